"""Write the stored, metric definition of a beam or grillage in the units that it was typed in."""

from collections.abc import Iterator

import numpy as np
from pydantic import JsonValue

from core.units import Unit
from structures.engine.documents import Document
from structures.engine.girders.definition import GirderPart


def as_typed(document: Document) -> Document:
    """Return the definition with US keys if most of its values were typed in US units, or else as it is."""
    votes = [unit.is_typed(value) for unit, value in _values(document) if value]
    return _in_us_units(document) if 2 * sum(votes) > len(votes) else document


def _values(part: Document) -> Iterator[tuple[Unit, float]]:
    """Yield every value that has a unit, with its US unit."""
    for key, value in part.items():
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, dict):
                yield from _values(each)
            elif key in GirderPart.QUANTITIES:
                yield GirderPart.QUANTITIES[key].us, each


def _in_us_units(part: Document) -> Document:
    """Convert every entry but those that were typed in metric units among the US ones."""
    converted: Document = {}
    for key, value in part.items():
        quantity = GirderPart.QUANTITIES.get(key)
        if isinstance(value, dict):
            converted[key] = _in_us_units(value)
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            converted[key] = list(map(_in_us_units, value))
        elif quantity and not _is_typed_in_metric(np.ravel(value).tolist(), quantity.us):
            converted[quantity.us_key(key)] = _converted(value, quantity.us)
        else:
            converted[key] = value
    return converted


def _is_typed_in_metric(values: list[float], us: Unit) -> bool:
    return all(map(Unit("metric").is_typed, values)) and not all(map(us.is_typed, values))


def _converted(stored: float | list[float], unit: Unit) -> JsonValue:
    if isinstance(stored, list):
        return [_converted(each, unit) for each in stored]
    value = unit.unrounded(stored)
    return int(value) if value.is_integer() else value
