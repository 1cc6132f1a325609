"""Describing a table's columns, so that a user can say what they mean."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from assets.facts import FACTS
from assets.scale import COMPONENTS
from core.errors import Refused
from core.tables.archives import ZIP
from core.tables.reading import Layout, Mapping, key, read_tables
from core.tables.workbooks import OLE
from inspections.elements.catalogue import STATES
from inspections.formats import elements, inventory, snbi, table, wide, work
from inspections.formats.reading import Reading

PEEK_BYTES = 200_000
SAMPLES = 3
TARGETS = {
    "Bridge and date": {
        "bridge_id": "Bridge number", "agency": "Agency or state", "date": "Date", "year": "Year",
        "scale": "Rating scale",
    },
    "Ratings": {name: f"{name.title()} rating" for name in COMPONENTS},
    "Facts": {
        name: f"{fact.label} ({fact.unit})" if fact.unit else fact.label for name, fact in FACTS.items()
    },
    "Facts in US units": {
        "length_ft": "Length (ft)", "width_ft": "Width (ft)", "max_span_ft": "Longest span (ft)",
        "deck_area_ft2": "Deck area (ft²)", "detour_mi": "Detour (miles)",
    },
    "Elements": {
        "element": "Element number", "parent": "Parent element", "environment": "Environment",
        "defect": "Defect number", "total": "Total quantity",
        **{name: f"Quantity in state {name[-1]}" for name in STATES},
    },
    "Work": {"work": "Work done", "cost": "Cost ($)"},
}  # fmt: skip
LABELS = {name: words for group in TARGETS.values() for name, words in group.items()}


class NeedsHelp(Exception):
    """A table could not be read, and mapping its columns or stating an option may help."""

    def __init__(self, problem: str, table: dict[str, Any]) -> None:
        super().__init__(problem)
        self.table = table


def of(name: str, reading: Reading) -> dict[str, Any] | None:
    """The columns of a table that has been read, unless it is of a format whose columns are fixed."""
    own = [each.LAYOUT.name for each in (table, wide, inventory, elements, work)]
    if reading.format not in own or reading.titles.get("bridge_id") == "STRUCNUM":
        return None
    return _described(name, reading.titles, reading.written)


def used(reading: Reading, mappings: Sequence[Mapping]) -> tuple[Any, ...]:
    """The mapping that a table was read with, if any, in a fixed order."""
    written = set(map(key, reading.titles.values()))
    return tuple(sorted(next((each for each in mappings if each.keys() <= written), {}).items()))


def peek(name: str, raw: bytes) -> dict[str, Any] | None:
    """The columns of a table of no known layout. Its header is the first nearly full row of words."""
    if elements.is_xml(raw) or snbi.is_json(raw):
        return None
    raw, widths = raw if raw.startswith((ZIP, OLE)) else raw[:PEEK_BYTES], [0]

    def words(keys: list[str]) -> int:
        return sum(any(map(str.isalpha, each)) for each in keys)

    def measure(keys: list[str]) -> bool:
        widths.append(words(keys))
        return False

    try:
        read_tables(raw, [Layout("", measure)])
        found = read_tables(raw, [Layout("", lambda keys: words(keys) >= max(2, 0.8 * max(widths)))])
    except Refused:
        return None
    return _described(name, found[0].titles, found[0].cells) if found and len(found[0].cells) else None


def _described(name: str, titles: dict[str, str], cells: pd.DataFrame) -> dict[str, Any]:
    top = cells.head(200)
    columns = [
        {
            "title": title,
            "target": target if target in LABELS else "",
            "samples": [cell[:40] for cell in top[target].unique() if cell][:SAMPLES],
        }
        for target, title in titles.items()
        if target in cells and (target in LABELS or target not in table.KNOWN)
    ]
    return {"name": name, "columns": columns}
