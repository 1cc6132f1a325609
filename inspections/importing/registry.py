"""The formats that import recognises. Higher apps add their own."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from core.errors import Refused
from core.tables.archives import unpacked
from core.tables.reading import Layout, Table, place, read_tables
from inspections.formats import elements, fixed_width, snbi
from inspections.formats.reading import Foreign, Options, Reading
from inspections.importing.batch import Batch, Upload

Store = Callable[[Batch, list[Upload]], None]


@dataclass(frozen=True)
class Format:
    layout: Layout
    read: Callable[[Table, Options], Reading]
    store: Store
    expects: str
    """What its header holds, to tell a user whose file is not recognised. It may be blank."""
    first: bool = False
    """Whether it is tried before those of other apps, whose tests of a header are looser."""


class Unrecognised(Refused):
    """A file has no header of a known layout. Mapping its columns may help."""


FORMATS: dict[str, Format] = {}


def register(format: Format) -> None:
    FORMATS[format.layout.name] = format


def read_file(raw: bytes, name: str, options: Options) -> list[tuple[str, Reading]]:
    """Each table in a file, with its place there: a sheet, a member of an archive, or both."""
    if not raw.strip():
        raise Refused("The file is empty.")
    found, passed_over = [], []
    for member, content in unpacked(raw):
        try:
            readings = _read(content, f"{name}/{member}", options)
        except Foreign:
            if not member:
                raise
            readings = []
        except Refused as error:
            if not member:
                raise
            raise Refused(f"{member}: {error}") from error
        found += [(place(member, sheet), reading) for sheet, reading in readings]
        passed_over += [] if readings else [member]
    if not found:
        expected = "; or ".join(format.expects for format in FORMATS.values() if format.expects)
        raise Unrecognised(f"No known header was found. Expected {expected}.")
    found = [(where, reading) for where, reading in found if reading.total] or found[:1]
    for member in passed_over:
        found[0][1].tell(f"{member}, in the same archive, is in no known format and was left out.")
    return found


def _read(raw: bytes, path: str, options: Options) -> list[tuple[str, Reading]]:
    if snbi.is_json(raw):
        return snbi.read_json(raw, options)
    if elements.is_xml(raw):
        # Element XML holds no date, but FHWA names it like 2015OR_ElementData.xml.
        named = re.findall(r"(?:^|[/\\])(20\d\d)[A-Z]{2}_ElementData", path, re.IGNORECASE)
        options = replace(options, year=options.year or (int(named[-1]) if named else None))
        tables = [elements.xml_table(raw, options.year)]
    elif fixed_width.recognises(raw):
        tables = [fixed_width.table(raw)]
    else:
        formats = sorted(FORMATS.values(), key=lambda format: not format.first)
        tables = read_tables(raw, [format.layout for format in formats], options.mappings)
    return [(table.sheet, FORMATS[table.layout.name].read(table, options)) for table in tables]
