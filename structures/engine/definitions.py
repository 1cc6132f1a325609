"""Turn a structure's JSON definition, of girders or of a truss, into its model."""

import json
from dataclasses import replace

from pydantic import JsonValue

from core import preferences
from core.errors import Refused
from structures.engine.documents import Document, folded
from structures.engine.girders import definition as girders
from structures.engine.girders import drawing as girder_drawing
from structures.engine.girders.as_typed import as_typed
from structures.engine.girders.model import GirderModel
from structures.engine.girders.plausibility import check_dimensions
from structures.engine.kinds import GIRDERS, TRUSS
from structures.engine.sheet import Block, Plot
from structures.engine.truss import definition as trusses
from structures.engine.truss import drawing as truss_drawing
from structures.engine.truss import report_parts
from structures.engine.truss.model import Truss


def kind_of(document: Document) -> str:
    keys = set(map(folded, document))
    if keys & {"nodes", "members"}:
        return TRUSS
    if keys & {"spans_m", "spans_ft", "elements", "section"}:
        return GIRDERS
    raise Refused(
        "This is no structure: a beam or grillage has spans_m or spans_ft, and a truss has nodes and members."
    )


def girder_model(document: Document) -> GirderModel:
    return GirderModel(girders.GirderDefinition.from_document(document))


def model_of(document: Document) -> GirderModel | Truss:
    """Build the model. Raises Refused if the document is invalid, or the structure is a mechanism."""
    if kind_of(document) == GIRDERS:
        return girder_model(document)
    truss = Truss(trusses.TrussDefinition.from_document(document))
    truss.require_stable()
    return truss


def plausible_model(document: Document, kind: str = "") -> GirderModel | Truss:
    """Build the model of new input. Also refuses another `kind`, and sizes that no real structure has."""
    if kind not in ("", kind_of(document)):
        needed = "a truss" if kind == TRUSS else "a beam or a grillage"
        raise Refused(f"This needs {needed}, which that is not.")
    model = model_of(document)
    if isinstance(model, Truss):
        model.require_slender()
    else:
        with preferences.using_units(girders.GirderDefinition.units_of(document)):
            check_dimensions(model)
    return model


def as_text(document: Document) -> str:
    """Return JSON in the standard spelling and order of keys, with a line for each sensor, node or member.

    A beam or grillage that was typed in US units comes back in them.
    """

    def entry(value: JsonValue) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n    " + ",\n    ".join(map(entry, value)) + "\n  ]"
        return json.dumps(value, ensure_ascii=False)

    tidy = model_of(document).definition.to_document()
    if kind_of(document) == GIRDERS:
        tidy = as_typed(tidy)
    return "{\n" + ",\n".join(f"  {entry(name)}: {entry(value)}" for name, value in tidy.items()) + "\n}\n"


def drawing(model: GirderModel | Truss) -> Plot:
    if isinstance(model, Truss):
        return replace(truss_drawing.drawing(model), note=model.definition.description)
    return girder_drawing.drawing(model)


def blocks(model: GirderModel | Truss) -> list[Block]:
    """Return the structure's drawing, followed by tables of what it is made of."""
    tables = report_parts.inputs(model, {}) if isinstance(model, Truss) else girder_drawing.tables(model)
    return [drawing(model), *tables]
