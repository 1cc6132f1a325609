"""Turn a structure's JSON definition, of girders or of a truss, into its model."""

import json
import math
from contextlib import suppress

from pydantic import JsonValue

from core import preferences
from core.errors import Refused
from structures.engine.documents import Document
from structures.engine.girders import definition as girders
from structures.engine.girders import drawing as girder_drawing
from structures.engine.girders.model import GirderModel
from structures.engine.girders.plausibility import check_dimensions
from structures.engine.kinds import GIRDERS, TRUSS
from structures.engine.quantities import Quantity
from structures.engine.sheet import Block
from structures.engine.truss import definition as trusses
from structures.engine.truss import drawing as truss_drawing
from structures.engine.truss.model import Truss


def kind_of(document: Document) -> str:
    keys = {name.strip().casefold() for name in document}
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
        with suppress(_NotTypedInUSUnits):
            tidy = _in_us_units(tidy)
    return "{\n" + ",\n".join(f"  {entry(name)}: {entry(value)}" for name, value in tidy.items()) + "\n}\n"


class _NotTypedInUSUnits(Exception):
    """A value is no round figure in US units, so writing it in them would change it."""


def _in_us_units(part: Document) -> Document:
    def convert(value: JsonValue, quantity: Quantity | None) -> JsonValue:
        if isinstance(value, dict):
            return _in_us_units(value)
        if isinstance(value, list):
            return [convert(each, quantity) for each in value]
        if not quantity or not isinstance(value, int | float):
            return value
        typed = quantity.us.shown(value)
        if not math.isclose(quantity.us.stored(typed), value, rel_tol=1e-13):
            raise _NotTypedInUSUnits
        return int(typed) if typed.is_integer() else typed

    converted = {}
    for key, value in part.items():
        quantity = girders.GirderPart.QUANTITIES.get(key)
        converted[quantity.us_key(key) if quantity else key] = convert(value, quantity)
    return converted


def blocks(model: GirderModel | Truss) -> list[Block]:
    """Return the structure's drawing, followed by tables of what it is made of."""
    if isinstance(model, Truss):
        return [truss_drawing.drawing(model)]
    return [girder_drawing.drawing(model), *girder_drawing.tables(model)]
