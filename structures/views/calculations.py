"""Finished calculations, and the review of findings."""

from io import BytesIO

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from assets.models import Bridge
from core.access import visible
from core.errors import Refused
from core.views import activity, page_of
from structures import describing, findings, keeping, printing
from structures.forms import BridgeForm
from structures.models import Calculation, Measurement, Review, Structure
from structures.views.records import asked_for, find

UPDATES_SHOWN = 10


def listing(request: HttpRequest) -> HttpResponse:
    bridge = asked_for(request)
    groups = {
        "findings": ("Damage findings", findings.standing(request.user)),
        "all": ("All", visible(Calculation, request.user)),
    }
    groups = {
        name: (label, rows.filter(bridge=bridge) if bridge else rows)
        for name, (label, rows) in groups.items()
    }
    show = "findings" if request.GET.get("show") == "findings" else "all"
    context = {
        "tabs": [(name, label, rows.count()) for name, (label, rows) in reversed(groups.items())],
        "show": show,
        "bridge": bridge,
        "page": page_of(request, groups[show][1].select_related("bridge").defer(*Calculation.HEAVY)),
    }
    return render(request, "structures/calculations.html", activity(request.user) | context)


def page(request: HttpRequest, pk: int) -> HttpResponse:
    calculation, note = find(request, Calculation, pk), request.POST.get("note", "")
    if request.method == "POST":
        try:
            findings.review(calculation, request.POST.get("state", ""), note, request.user)
            return redirect(calculation)
        except Refused as refusal:
            messages.error(request, str(refusal))
    states = findings.NEXT[Review(calculation.review)] if calculation.review else []
    obstacle = findings.obstacle(calculation)
    others = visible(Calculation, request.user).defer(*Calculation.HEAVY)
    context = {
        "calculation": calculation,
        "sheet": calculation.sheet,
        "notice": describing.simulation_notice(calculation),
        "inputs": describing.inputs(calculation),
        "decisions": [
            (each, findings.VERBS[each]) for each in states if not (obstacle and each == Review.CONFIRMED)
        ],
        "obstacle": obstacle,
        "note": note,
        "parent": others.filter(pk=calculation.parent_id).first(),
        "updates": others.filter(parent=calculation)[:UPDATES_SHOWN],
        "structure": visible(Structure, request.user)
        .filter(pk=calculation.structure_id)
        .only("name")
        .first(),
        "measurements": visible(Measurement, request.user).filter(calculations=calculation),
        "keep": BridgeForm(bridges=Bridge.objects.none()),
    }
    return render(request, "structures/calculation.html", context)


def sheet(request: HttpRequest, pk: int) -> FileResponse:
    pdf = printing.pdf(find(request, Calculation, pk))
    return FileResponse(BytesIO(pdf), filename=f"calculation-{pk}.pdf")


def file(request: HttpRequest, pk: int) -> FileResponse:
    calculation = find(request, Calculation, pk)
    if not calculation.file_name:
        raise Http404
    return FileResponse(BytesIO(calculation.stored), as_attachment=True, filename=calculation.file_name)


@require_POST
def keep(request: HttpRequest, pk: int) -> HttpResponse:
    calculation, form = (
        find(request, Calculation, pk),
        BridgeForm(request.POST, bridges=visible(Bridge, request.user)),
    )
    if not form.is_valid() or not form.cleaned_data["bridge"]:
        raise Refused(next((str(each[0]) for each in form.errors.values()), "Type the number of the bridge."))
    keeping.keep_with(calculation, form.cleaned_data["bridge"], request.user)
    return redirect(calculation)


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    keeping.delete(find(request, Calculation, pk), request.user)
    return redirect("calculations")
