"""The formats that import recognises. Higher apps add their own."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from core.errors import Refused
from core.tables.reading import Layout, Table, read_tables
from inspections.formats import elements
from inspections.formats.reading import Options, Reading
from inspections.importing.batch import Batch, Upload

Store = Callable[[Batch, list[Upload]], None]


@dataclass(frozen=True)
class Format:
    layout: Layout
    read: Callable[[Table, Options], Reading]
    store: Store
    expects: str
    """What its header holds, to tell a user whose file is not recognised."""


class Unrecognised(Refused):
    """A file has no header of a known layout. Mapping its columns may help."""


FORMATS: dict[str, Format] = {}


def register(format: Format) -> None:
    FORMATS[format.layout.name] = format


def read_file(raw: bytes, name: str, options: Options) -> list[tuple[str, Reading]]:
    """Each table in a file, with the name of its sheet."""
    if not raw.strip():
        raise Refused("The file is empty.")
    options = _dated_by_name(options, name, raw)
    layouts = [format.layout for format in FORMATS.values()]
    tables = (
        [elements.xml_table(raw, options.year)]
        if elements.is_xml(raw)
        else read_tables(raw, layouts, options.mappings)
    )
    if not tables:
        expected = "; or ".join(format.expects for format in FORMATS.values())
        raise Unrecognised(f"No known header was found. Expected {expected}.")
    found = [(table.sheet, FORMATS[table.layout.name].read(table, options)) for table in tables]
    return [(sheet, reading) for sheet, reading in found if reading.total] or found[:1]


def _dated_by_name(options: Options, name: str, raw: bytes) -> Options:
    """Element XML holds no date, but FHWA names it like 2015OR_ElementData.xml."""
    named = re.match(r"(20\d\d)[A-Z]{2}_ElementData", name, re.IGNORECASE)
    return (
        replace(options, year=int(named[1]))
        if named and not options.year and elements.is_xml(raw)
        else options
    )
