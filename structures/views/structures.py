"""Structures: the list, one of them, and adding and editing."""

from io import BytesIO
from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from assets.models import Bridge
from core.access import visible
from core.errors import Conflict, Refused
from core.views import keys, page_of, posted
from structures import keeping, modelling
from structures.engine.girders import standard as girders
from structures.engine.serialising import as_stored
from structures.engine.truss import standard as trusses
from structures.forms import DocumentForm, StructureForm
from structures.models import Calculation, Structure
from structures.options import RecordForm
from structures.views.records import asked_for, find

BUILDERS: dict[str, Any] = {"girders": girders, "truss": trusses}
SOURCES = {"girders": "Beam or grillage", "truss": "Pratt, Warren or Howe truss", "file": "From a file"}
CALCULATIONS_SHOWN = 10


def listing(request: HttpRequest) -> HttpResponse:
    rows = visible(Structure, request.user).select_related("bridge").defer("definition")
    return render(request, "structures/structures.html", {"page": page_of(request, rows)})


def page(request: HttpRequest, pk: int) -> HttpResponse:
    structure = find(request, Structure, pk)
    calculations = visible(Calculation, request.user).filter(structure=structure).defer(*Calculation.HEAVY)
    context = {
        "structure": structure,
        "blocks": [as_stored(block) for block in modelling.blocks(structure)],
        "calculations": calculations.select_related("bridge")[:CALCULATIONS_SHOWN],
    }
    return render(request, "structures/structure.html", context)


def new(request: HttpRequest) -> HttpResponse:
    source = request.GET.get("from", "") if request.GET.get("from") in SOURCES else "girders"
    builder, bridge = BUILDERS.get(source), asked_for(request)
    about = StructureForm(posted(request), bridges=visible(Bridge, request.user), bridge=bridge)
    form: Any = (
        RecordForm(posted(request), record=builder.Standard)
        if builder
        else DocumentForm(posted(request), request.FILES or None)
    )
    if about.is_valid() and form.is_valid():
        try:
            document = (
                builder.standard(builder.Standard(**form.options))
                if builder
                else form.cleaned_data["document"]
            )
            values = about.cleaned_data
            return redirect(modelling.add(document, values["name"], values["bridge"], request.user))
        except Refused as refusal:
            form.add_error(None, str(refusal))
    context = {"about": about, "form": form, "bridge": bridge, "source": source, "sources": SOURCES}
    return render(request, "structures/structure_form.html", context)


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    structure = find(request, Structure, pk)
    about = StructureForm(
        posted(request),
        initial={"name": structure.name},
        bridges=visible(Bridge, request.user),
        bridge=structure.bridge,
    )
    text = modelling.as_text(modelling.tidied(structure.definition))
    form = DocumentForm(posted(request), request.FILES or None, initial={"text": text})
    version = next(iter(keys(request.POST, "version")), structure.version)
    if about.is_valid() and form.is_valid():
        name, bridge = about.cleaned_data["name"], about.cleaned_data["bridge"]
        try:
            modelling.change(structure, form.cleaned_data["document"], name, bridge, version, request.user)
            return redirect(structure)
        except Conflict as conflict:
            form.add_error(None, f"{conflict} Saving again replaces theirs.")
            version = structure.version
        except Refused as refusal:
            form.add_error(None, str(refusal))
    context = {
        "about": about,
        "form": form,
        "structure": structure,
        "bridge": structure.bridge,
        "version": version,
    }
    return render(request, "structures/structure_form.html", context)


def file(request: HttpRequest, pk: int) -> FileResponse:
    structure = find(request, Structure, pk)
    text = modelling.as_text(modelling.tidied(structure.definition))
    name = f"{slugify(structure.name) or 'structure'}.json"
    return FileResponse(BytesIO(text.encode()), as_attachment=True, filename=name)


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    keeping.delete(find(request, Structure, pk), request.user)
    return redirect("structures")
