"""Finding the table in a file, however it was saved."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple
from unicodedata import normalize

import pandas as pd
from bs4 import UnicodeDammit

from core.errors import Refused
from core.tables.workbooks import is_workbook, sheets

MAX_BYTES = 1024**3
MAX_ROWS = 5_000_000
MAX_COLUMNS = 1000
HEADER_WITHIN = 50
FRAGMENT_CELLS = 3
SEPARATORS = ",;\t|"


class Remark(NamedTuple):
    """Something to tell the user about one line."""

    line: int
    column: str
    cause: str


@dataclass(frozen=True)
class Layout:
    """A kind of table. `matches` is given the header's keys."""

    name: str
    matches: Callable[[list[str]], bool]
    only: Collection[str] | None = None
    """Keys of the columns to keep, if not all."""
    full_rows: bool = False
    """Whether a row must have every field; otherwise its last cells may be left off."""


@dataclass
class Table:
    """`cells` holds trimmed text, indexed by line number, under the header's keys."""

    layout: Layout
    sheet: str
    separator: str
    titles: dict[str, str]
    cells: pd.DataFrame
    broken: list[Remark] = field(default_factory=list)
    fragments: list[dict[str, str]] = field(default_factory=list)
    """The first cells of each row of the wrong length, which may still be in their places."""


Mapping = dict[str, str]
"""From the keys of a user's own columns to those of a layout."""
Row = tuple[int, list[str] | str]
"""A line number with its cells, or with the reason why it has none."""


def key(title: str) -> str:
    """'Deck Area (m²)' and 'deck_area_m2' are the same column."""
    return re.sub(r"[\W_]+", "_", normalize("NFKC", title).casefold()).strip("_")


def read_tables(raw: bytes, layouts: list[Layout], mappings: Sequence[Mapping] = ()) -> list[Table]:
    """The tables of known layout in a text file, or in the sheets of a workbook.

    A header that has all the columns of one of the `mappings` is renamed by the first such.
    """
    if len(raw) > MAX_BYTES:
        raise Refused("The file is larger than the limit of 1 GB.")
    if is_workbook(raw):
        found = [_table(enumerate(rows, 1), layouts, mappings, name, "") for name, rows in sheets(raw)]
        return [table for table in found if table]
    text = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""
    lines = io.StringIO(text.rstrip("\x1a").replace("\xa0", " "), newline="").readlines()
    if len(lines) > MAX_ROWS:
        raise Refused(f"The file has more than the limit of {MAX_ROWS:,} lines.")
    for separator in SEPARATORS:
        if table := _table(_split(lines, separator), layouts, mappings, "", separator):
            return [table]
    return []


def _split(lines: list[str], separator: str) -> Iterator[Row]:
    """A row with a stray quote is reported alone, and cannot swallow the rows after it."""
    start = 0
    while start < len(lines):
        first = start
        rest = (lines[index] for index in range(first, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield start + 1, cells
                start = first + reader.line_num
        except csv.Error:
            yield start + 1, _split_loosely(lines[start], separator)
            start += 1


def _split_loosely(line: str, separator: str) -> list[str] | str:
    """Text after a closing quote is harmless; an open quote is not."""
    if len(line) > csv.field_size_limit():
        return f"The line is longer than the limit of {csv.field_size_limit():,} characters."
    if line.count('"') % 2:
        return "A double quote is opened and never closed."
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _table(
    rows: Iterable[Row], layouts: list[Layout], mappings: Sequence[Mapping], sheet: str, separator: str
) -> Table | None:
    rows = iter(rows)
    for _, header in islice(rows, HEADER_WITHIN):
        if isinstance(header, list):
            written = [key(title) for title in header]
            mapping = next((each for each in mappings if each.keys() <= set(written)), {})
            keys = [mapping.get(name, name) for name in written]
            if layout := next((layout for layout in layouts if layout.matches(keys)), None):
                titles = _titles(header, keys, layout)
                return Table(layout, sheet, separator, titles, *_body(rows, written, keys, layout))
    return None


def _titles(header: list[str], keys: list[str], layout: Layout) -> dict[str, str]:
    if len(keys) > MAX_COLUMNS:
        raise Refused(f"The table has more than the limit of {MAX_COLUMNS:,} columns.")
    titles: dict[str, str] = {}
    for title, name in zip(header, keys, strict=True):
        if name in titles:
            raise Refused(f"The column “{title.strip()}” appears twice. Rename or remove one.")
        if name and (layout.only is None or name in layout.only):
            titles[name] = title.strip()
    return titles


def _body(
    rows: Iterator[Row], written: list[str], keys: list[str], layout: Layout
) -> tuple[pd.DataFrame, list[Remark], list[dict[str, str]]]:
    kept = [index for index, name in enumerate(keys) if name and (layout.only is None or name in layout.only)]
    width = max(index for index, name in enumerate(keys) if name) + 1
    body, lines, lengths, broken, fragments = [], [], [], [], []
    shared: dict[str, str] = {}  # Most cells repeat; one copy of each keeps a large file small.
    for line, cells in rows:
        if isinstance(cells, str):
            broken.append(Remark(line, "", cells))
        elif not any(map(str.strip, cells)) or _repeats_header(cells, written, kept[0]):
            continue
        elif any(map(str.strip, cells[width:])) or (layout.full_rows and len(cells) < width):
            broken.append(_wrong_length(line, len(cells), width))
            fragments.append(dict(zip(keys[:FRAGMENT_CELLS], cells, strict=False)))
        elif "\0" in "".join(cells):
            broken.append(Remark(line, "", "The row holds binary data."))
        else:
            lengths.append(len(cells))
            cells += [""] * (width - len(cells))
            body.append([shared.setdefault(cell, cell) for cell in map(cells.__getitem__, kept)])
            lines.append(line)
    frame = pd.DataFrame(
        body, index=pd.Index(lines, dtype="int64"), columns=[keys[i] for i in kept], dtype=object
    )
    # Spare separators on most rows are padding. On a few, they mean that a stray one has shifted the cells.
    counts = pd.Series(lengths, frame.index, int)
    shifted = counts[counts > max([len(keys), *counts.mode()[:1]])]
    broken += [_wrong_length(line, count, width) for line, count in shifted.items()]
    fragments += frame.loc[shifted.index].iloc[:, :FRAGMENT_CELLS].to_dict("records")
    return frame.drop(shifted.index).apply(_tidy).astype(str), broken, fragments


def _wrong_length(line: int, count: int, width: int) -> Remark:
    return Remark(line, "", f"The row has {count} fields, but the header has {width}.")


def _repeats_header(cells: list[str], keys: list[str], first: int) -> bool:
    """Files that were joined end to end repeat their header."""
    probe = cells[first] if first < len(cells) else ""
    return len(probe) >= len(keys[first]) and key(probe) == keys[first] and list(map(key, cells)) == keys


def _tidy(cells: pd.Series) -> pd.Series:
    """Trim, and undo the two ways of keeping a cell as text in a spreadsheet: '=x and ="007"."""
    marks = re.compile(r"""^'(?='*[=+\-@])(?!.*'$)|^="(.*)"$""")
    return cells.map({cell: marks.sub(r"\1", normalize("NFC", cell).strip()) for cell in cells.unique()})
