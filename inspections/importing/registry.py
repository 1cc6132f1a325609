"""The formats that import recognises. Higher apps add their own."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from core.errors import Refused
from core.models import Revision
from core.progress import Progress
from core.tables.reading import Layout, Table, read_tables
from inspections.formats import elements
from inspections.formats.reading import Options, Reading
from inspections.models import Source


@dataclass
class Batch:
    """An import in progress. `changed` means that its revision has rows; `on_landing` makes other changes."""

    revision: Revision
    progress: Progress
    simulated: bool = False
    changed: bool = False
    counts: dict[str, int] = field(
        default_factory=lambda: dict.fromkeys(
            ["bridges_created", "bridges_retired", "inspections_created"], 0
        )
    )
    on_landing: list[Callable[[], Any]] = field(default_factory=list)


@dataclass
class Upload:
    """A table that has been read. A repeat was stored by an earlier import."""

    source: Source
    reading: Reading
    repeat: bool = False


Store = Callable[[Batch, list[Upload]], None]


@dataclass(frozen=True)
class Format:
    layout: Layout
    read: Callable[[Table, Options], Reading]
    store: Store
    expects: str
    """What its header holds, to tell a user whose file is not recognised."""


FORMATS: dict[str, Format] = {}


def register(format: Format) -> None:
    FORMATS[format.layout.name] = format


def read_file(raw: bytes, options: Options) -> list[tuple[str, Reading]]:
    """Each table in a file, with the name of its sheet."""
    if not raw.strip():
        raise Refused("The file is empty.")
    layouts = [format.layout for format in FORMATS.values()]
    tables = (
        [elements.xml_table(raw, options.year)]
        if elements.is_xml(raw)
        else read_tables(raw, layouts, options.mappings)
    )
    if not tables:
        expected = "; or ".join(format.expects for format in FORMATS.values())
        raise Refused(f"No known header was found. Expected {expected}.")
    found = [(table.sheet, FORMATS[table.layout.name].read(table, options)) for table in tables]
    return [(sheet, reading) for sheet, reading in found if reading.total] or found[:1]
