"""The formats of bridges, inspections, elements and work."""

from inspections.elements import storing
from inspections.formats import elements, fhwa, table
from inspections.importing import bridges
from inspections.importing.registry import Format

FORMATS = [
    Format(fhwa.LAYOUT, fhwa.read, bridges.store, "an FHWA delimited file (STATE_CODE_001, …)"),
    Format(table.LAYOUT, table.read, bridges.store, table.EXPECTS),
    Format(elements.LAYOUT, elements.read, storing.store, elements.EXPECTS),
]
