"""List, show, add and edit structures."""

from io import BytesIO

from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from assets.models import Bridge
from core import preferences
from core.errors import Conflict, Refused
from core.web.requests import UserRequest, keys, page_of, posted
from structures import services
from structures.engine import definitions
from structures.engine.girders import standard as girders
from structures.engine.sheet import as_stored
from structures.engine.truss import standard as trusses
from structures.forms import DocumentForm, OptionsForm, StructureForm, show_refusal
from structures.models import Calculation, Structure
from structures.views.lookups import from_query, get_visible

TEMPLATES: dict[str, type[girders.StandardGirders | trusses.StandardTruss]] = {
    "girders": girders.StandardGirders,
    "truss": trusses.StandardTruss,
}
SOURCES = {"girders": "Beam or grillage", "truss": "Pratt, Warren or Howe truss", "file": "From a file"}
CALCULATIONS_SHOWN = 10


def index(request: UserRequest) -> HttpResponse:
    rows = Structure.objects.visible_to(request.user).select_related("bridge").defer("definition")
    return render(request, "structures/structures.html", {"page": page_of(request, rows)})


def detail(request: UserRequest, pk: int) -> HttpResponse:
    structure = get_visible(request, Structure, pk)
    calculations = Calculation.objects.visible_to(request.user).filter(structure=structure).summaries()
    blocks = list(map(as_stored, definitions.blocks(definitions.model_of(structure.definition))))
    latest = calculations.select_related("bridge")[:CALCULATIONS_SHOWN]
    context = {"structure": structure, "blocks": blocks, "calculations": latest}
    return render(request, "structures/structure.html", context)


def create(request: UserRequest) -> HttpResponse:
    source = request.GET.get("from", "") if request.GET.get("from") in SOURCES else "girders"
    template, bridge = TEMPLATES.get(source), from_query(request, "bridge", Bridge)
    about = StructureForm(posted(request), request.user, bridge)
    data = posted(request)
    form = OptionsForm(data, template) if template else DocumentForm(data, request.FILES or None)
    if about.is_valid() and form.is_valid():
        name, owner = about.cleaned_data["name"], about.cleaned_data["bridge"]
        with show_refusal(form):
            if template and isinstance(form, OptionsForm):
                with preferences.using_units(template.units_of(form.cleaned_data)):
                    document = template(**form.options).definition()
            else:
                document = form.cleaned_data["document"]
            return redirect(services.add_structure(document, name, owner, request.user))
    context = {"about": about, "form": form, "bridge": bridge, "source": source, "sources": SOURCES}
    return render(request, "structures/structure_form.html", context)


def edit(request: UserRequest, pk: int) -> HttpResponse:
    structure = get_visible(request, Structure, pk)
    about = StructureForm(posted(request), request.user, structure.bridge)
    about.initial["name"] = structure.name
    text = definitions.as_text(structure.definition)
    form = DocumentForm(posted(request), request.FILES or None, initial={"text": text})
    version = next(iter(keys(request.POST, "version")), structure.version)
    if about.is_valid() and form.is_valid():
        name, bridge = about.cleaned_data["name"], about.cleaned_data["bridge"]
        try:
            services.change_structure(
                structure, form.cleaned_data["document"], name, bridge, version, request.user
            )
            return redirect(structure)
        except Conflict as conflict:
            form.add_error(None, f"{conflict} Saving again replaces theirs.")
            version = structure.version
        except Refused as refusal:
            form.add_error(None, str(refusal))
    context = {"about": about, "form": form, "structure": structure, "version": version}
    return render(request, "structures/structure_form.html", context)


def download(request: UserRequest, pk: int) -> FileResponse:
    structure = get_visible(request, Structure, pk)
    content = BytesIO(definitions.as_text(structure.definition).encode())
    return FileResponse(
        content, as_attachment=True, filename=f"{slugify(structure.name) or 'structure'}.json"
    )


@require_POST
def delete(request: UserRequest, pk: int) -> HttpResponse:
    services.delete_structure(get_visible(request, Structure, pk), request.user)
    return redirect("structures")
