"""The forms that start calculations."""

from urllib.parse import urlencode

from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from assets.models import Bridge
from core.errors import Refused
from core.models import Job
from core.views import job_page
from core.web.requests import UserRequest, keys, posted
from structures import services
from structures.engine import definitions
from structures.engine.bracing.calculator import calculate
from structures.engine.bracing.options import SECTIONS, BracingCase, section_name
from structures.engine.documents import Document
from structures.engine.girders.model import GirderModel
from structures.engine.quantities import SMALL_LENGTH
from structures.engine.sheet import as_stored
from structures.engine.truss.model import Truss
from structures.engine.twin import components
from structures.forms import MethodForm, OptionsForm, StructureForm, show_refusal
from structures.methods import METHODS
from structures.models import Calculation, Measurement, Structure
from structures.views.lookups import from_query, get_visible

MAX_PIECES = 100


def _method_form(
    request: UserRequest,
    name: str,
    subject: Structure | Measurement | Calculation | None,
    structure: Structure | None = None,
    context: Document | None = None,
    initial: Document | None = None,
) -> HttpResponse:
    """Show a method's form under the name of `subject`, and start the calculation when it is posted."""
    bridge = subject.bridge if subject else None
    parent = subject if isinstance(subject, Calculation) else None
    form = MethodForm(
        None if "propose" in request.POST else posted(request),
        METHODS[name],
        Measurement.objects.visible_to(request.user).filter(bridge=bridge),
        structure.pk if structure else parent.structure_id if parent else None,
        initial,
    )
    if form.is_valid():
        asked = services.CalculationRequest(
            name, form.options, structure=structure, parent=parent, measurements=form.measurements()
        )
        with show_refusal(form):
            return redirect("awaited", services.start_calculation(asked, request.user).pk)
    common = {"method": METHODS[name], "subject": subject, "bridge": bridge, "form": form}
    return render(request, "structures/ask.html", common | (context or {}))


def on_structure(request: UserRequest, pk: int, name: str) -> HttpResponse:
    structure = get_visible(request, Structure, pk)
    if name not in METHODS or METHODS[name].structure != structure.kind:
        raise Http404
    model, fields = definitions.model_of(structure.definition), METHODS[name].options_model.model_fields
    context: Document = {"blocks": [as_stored(definitions.drawing(model))]}
    initial = None
    if isinstance(model, GirderModel) and name == "twin":
        pieces = min(max([*keys(request.POST, "pieces"), 0]) or fields["pieces"].default, MAX_PIECES)
        context["blocks"] = [as_stored(components.plot(model, pieces))]
    takes_losses = "losses" in fields
    if (
        isinstance(model, Truss)
        and takes_losses
        and (proposal := services.propose_losses(structure.bridge, model))
    ):
        losses, context["advice"] = proposal
        context["may_propose"] = "propose" not in request.GET and "propose" not in request.POST
        if not context["may_propose"]:
            initial = request.POST.dict() | {"losses": f"{losses}\n{request.POST.get('losses', '')}".strip()}
    return _method_form(request, name, structure, structure, context, initial)


def update_twin(request: UserRequest, pk: int) -> HttpResponse:
    return _method_form(request, "twin-update", get_visible(request, Calculation, pk, method="twin"))


def compare(request: UserRequest, pk: int) -> HttpResponse:
    measurement = get_visible(request, Measurement, pk)
    others = Measurement.objects.visible_to(request.user).filter(
        bridge=measurement.bridge, kind=measurement.kind
    )
    references = others.exclude(pk=pk).by_relevance(measurement.structure_id, "-intact")
    structure = measurement.structure
    if structure and structure.bridge_id != measurement.bridge_id:
        structure = None
    initial = {"slot_measurement": [pk], "slot_reference": list(references[:1])}
    return _method_form(request, "examine", measurement, structure, initial=initial)


def bracing_study(request: UserRequest) -> HttpResponse:
    return _method_form(request, "bracing-study", None)


def bracing(request: UserRequest) -> HttpResponse:
    """Calculate at once from the query. A POST stores the same case as a calculation."""
    query = request.GET.dict()
    if plates := SECTIONS.get(str(query.pop("section", ""))):
        given = {
            key: value for key, value in query.items() if BracingCase.us_keys().get(key, key) not in plates
        }
        sizes = {SMALL_LENGTH.key(name): f"{SMALL_LENGTH.convert(mm):.4g}" for name, mm in plates.items()}
        return redirect(f"{request.path}?{urlencode(given | sizes)}")
    study = from_query(request, "study", Calculation, method="bracing-study")
    form = OptionsForm(query, BracingCase).with_defaults()
    about = StructureForm(posted(request), request.user, from_query(request, "bridge", Bridge))
    method, sections = METHODS["bracing"], {name: section_name(name) for name in SECTIONS}
    context = {"method": method, "form": form, "about": about, "study": study, "sections": sections}
    if form.is_valid():
        try:
            outcome = calculate(BracingCase(**form.options), weights=bytes(study.stored) if study else None)
            context["sheet"] = as_stored(outcome.sheet)
            if about.is_valid():
                name, bridge = about.cleaned_data["name"], about.cleaned_data["bridge"]
                asked = services.CalculationRequest("bracing", form.options, name, bridge, parent=study)
                return redirect("awaited", services.start_calculation(asked, request.user).pk)
        except Refused as refusal:
            context["refusal"] = str(refusal)
    return render(request, "structures/bracing.html", context)


def wait_for_job(request: UserRequest, pk: int) -> HttpResponse:
    """Show a job's page until its calculation exists, and then redirect to that."""
    calculation = (
        Calculation.objects.visible_to(request.user)
        .filter(job=get_visible(request, Job, pk))
        .only("pk")
        .first()
    )
    return redirect(calculation) if calculation else job_page(request, pk)
