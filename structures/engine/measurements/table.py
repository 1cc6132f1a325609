"""The one table of measurements in a file, as labels and numbers."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.errors import Refused
from core.progress import Progress
from core.spreadsheets import archives
from core.spreadsheets.reader import HEADER_WITHIN, Layout, Table, key, place, read_tables, text_lines, tidy
from core.spreadsheets.regular import LEAST_LINES, regular_cells
from core.spreadsheets.values import BLANKS, decimal_mark, number, parse_each
from core.spreadsheets.workbooks import is_workbook, sheets
from structures.engine.measurements.columns import LABELS, LONG, MODES, SECONDS, UNITS, is_temperature, role
from structures.engine.wording import join_names

MAX_BYTES = 500_000_000
MAX_CELLS = 30_000_000
LARGEST = 1e19
CELLS_AT_ONCE = 300_000
CELLS_FOR_MARK = 20_000
HEADERS_TRIED = 20
NUMERIC = {"frequency_hz", "position_m", "amplitude", "girder", "value"}
_NUMBER_LIKE = r"\s*[-+−]?[.,]?\d"


@dataclass(frozen=True)
class MeasurementTable:
    """A file's `labels` and `numbers`, by line and by the header's keys. `layout` is a key of ROLES."""

    layout: str
    titles: dict[str, str]
    labels: pd.DataFrame
    numbers: pd.DataFrame
    mark: str

    def named(self, *roles: str) -> list[str]:
        """Return the keys of the columns that have one of these roles."""
        return [name for name in self.titles if role(name, self.layout) in roles]

    def one(self, wanted: str) -> str:
        """Return the key of the column with a role, or ''."""
        if len(names := self.named(wanted)) > 1:
            one, other = (self.titles[name] for name in names[:2])
            raise Refused(f"The columns “{one}” and “{other}” both give the {wanted}. Remove one.")
        return names[0] if names else ""

    def forbid(self, wrong: pd.Series, name: str, cause: str) -> None:
        """Raise Refused for the first line at which `wrong` is true."""
        if wrong.any():
            raise cell_error(wrong.idxmax(), self.titles[name], cause)


def cell_error(line: int, title: str, cause: str) -> Refused:
    return Refused(f"Line {line}, column “{title[:60]}”: {cause}")


def require_parsed(parsed: tuple[pd.Series, pd.Series], title: str) -> pd.Series:
    """Return the values from a parser of `core.spreadsheets.values`, if no cell failed."""
    values, causes = parsed
    if (failed := causes != "").any():
        raise cell_error(failed.idxmax(), title, causes[failed].iloc[0])
    return values


def numbers(cells: pd.Series, mark: str, title: str) -> pd.Series:
    """Parse numbers, with NaN for a blank. Plain ones are converted at once, and others one by one."""
    written = cells.tolist()
    joined = "\n".join(written)
    if mark and not re.search(rf"[^0-9eE+\- \n{mark}]", joined):
        with suppress(ValueError):
            plain = np.array(joined.replace(",", ".").split("\n") if mark == "," else written, float)
            if len(plain) == len(cells) and (abs(plain) < LARGEST).all():
                return pd.Series(plain, cells.index)

    def parse(cell: str) -> float:
        if abs(value := number(cell, mark)) >= LARGEST:
            raise ValueError("is too large")
        return value

    return require_parsed(parse_each(tidy(cells), parse), title).astype(float)


def load(raw: bytes, progress: Progress) -> MeasurementTable:
    found = [(name, lines, table) for name, lines in _sources(raw) if lines and (table := _find(lines))]
    found = [each for each in found if _holds_readings(each[2])] or found[:1]
    if not found:
        raise Refused(
            "No table of measurements was found. Modes need the columns mode, frequency_hz, position_m and "
            "amplitude. Accelerations and static readings need a header with a column for each sensor."
        )
    if len(found) > 1:
        raise Refused(f"The file holds several tables: {join_names([each[0] for each in found])}. Keep one.")
    _, lines, table = found[0]
    if len(lines) * len(table.header) > MAX_CELLS:
        raise Refused(f"The table has more than the limit of {MAX_CELLS:,} cells. Split the record.")
    layout, titles, units_line = table.layout.name, dict(table.titles), 0
    if _has_units_row(table):
        units_line, units = table.cells.index[0], table.cells.iloc[0].str.strip("()[]")
        for name, title in table.titles.items():
            if key(units[name]) and not key(title).endswith(f"_{key(units[name])}"):
                titles[name] = f"{title} ({units[name]})"
    roles = {name: role(name, layout) for name in titles}
    numeric = [
        name for name in titles if roles[name] in NUMERIC or (not roles[name] and _is_sensor(table, name))
    ]
    textual = [name for name in titles if roles[name] not in {"", "aside", *NUMERIC}]

    labels: list[pd.DataFrame] = []
    values, mark = [], ""
    for cells in _parts(lines, table):
        progress(sum(map(len, labels)) / len(lines), "Reading the file")
        cells = cells[cells.index != units_line]
        if not labels:
            glance = cells.head(CELLS_FOR_MARK // len(titles))
            timed = [name for name in textual if roles[name] == "time"]
            mark = decimal_mark((glance[name] for name in numeric + timed), table.separator)
        labels.append(pd.DataFrame({name: tidy(cells[name]) for name in textual}, cells.index))
        values.append(
            pd.DataFrame({name: numbers(cells[name], mark, titles[name]) for name in numeric}, cells.index)
        )
    if not sum(map(len, labels)):
        raise Refused("The table has a header but no rows.")
    return MeasurementTable(layout, titles, pd.concat(labels), pd.concat(values), mark)


def _sources(raw: bytes) -> Iterator[tuple[str, list[str]]]:
    """Yield the lines of a text file, of each sheet of a workbook or of each file in an archive."""
    for member, content in archives.unpacked(raw):
        if len(content) > MAX_BYTES:
            raise Refused(f"The file is larger than the limit of {MAX_BYTES // 10**6} MB. Split the record.")
        if not is_workbook(content):
            yield member, text_lines(content)
            continue
        for name, rows in sheets(content):
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerows(
                [" ".join(c.split()) for c in row] for row in rows
            )
            yield place(member, name), text.getvalue().splitlines(keepends=True)


def _read(lines: list[str], *layouts: Layout) -> Table | None:
    return next(iter(read_tables("".join(["\ufeff", *lines]).encode(), list(layouts))), None)


def _find(lines: list[str]) -> Table | None:
    """Find the table's first rows. Any words could name sensors, so such a header needs numbers below."""

    def roles(keys: list[str], layout: str) -> set[str]:
        return {role(name, layout) for name in keys[:1000]}

    def modal(keys: list[str]) -> bool:
        found = roles(keys, "modes") & set(MODES)
        return len(found) >= 3 or found == {"mode", "frequency_hz"}

    def labelled(keys: list[str]) -> bool:
        return sum(map(bool, keys)) > 1 and bool(roles(keys, "wide") & set(LABELS))

    def worded(keys: list[str]) -> bool:
        return any(keys) and not any(name[:1].isdigit() for name in keys)

    head = [line if len(line) < 50_000 else "\n" for line in lines[: 2 * HEADER_WITHIN]]
    if table := _read(
        head, Layout("modes", modal), Layout("long", lambda keys: roles(keys, "long") >= set(LONG))
    ):
        return table
    tried: list[list[str]] = []

    def untried(matches: Callable[[list[str]], bool]) -> Layout:
        return Layout("wide", lambda keys: keys not in tried and matches(keys))

    doubtful = None
    for matches in (labelled, worded):
        while len(tried) < HEADERS_TRIED and (table := _read(head, untried(matches))):
            if _holds_readings(table):
                return table
            tried.append(list(map(key, table.header)))
            doubtful = doubtful or (table if matches is labelled else None)
        if doubtful:
            break
    return doubtful


def _holds_readings(table: Table) -> bool:
    if table.layout.name != "wide":
        return True
    cells = table.cells.iloc[int(_has_units_row(table)) :]
    sensors = cells[[name for name in cells if not role(name, "wide")]].head(20)
    if sensors.empty or len(table.broken) > len(cells):
        return False
    numeric = sensors.map(lambda cell: bool(re.fullmatch(rf"{_NUMBER_LIKE}[\d.,eE+\-−' ]*", cell))).any(
        axis=1
    )
    written = (sensors != "").any(axis=1)
    starts_well = bool(numeric[written].head(1).all()) and all(
        each.line > cells.index[0] for each in table.broken
    )
    return bool(starts_well and numeric.any())


def _has_units_row(table: Table) -> bool:
    """Tell whether the first row gives the units, as loggers often do."""
    cells = [cell for cell in table.cells.head(1).to_numpy().ravel() if key(cell)]
    known = [key(cell) in {*UNITS, *SECONDS, "hz"} or is_temperature(cell) for cell in cells]
    has_numbers = any(re.match(_NUMBER_LIKE, cell) for cell in cells)
    return any(known) and not has_numbers and 2 * sum(known) >= len(cells)


def _is_sensor(table: Table, name: str) -> bool:
    """Tell whether a column is a sensor's. In a wide table, any is but one that holds only words."""
    if table.layout.name != "wide":
        return table.layout.name == "long" and is_temperature(table.titles[name])
    cells = table.cells[name]
    written = cells[~cells.str.casefold().isin(BLANKS)]
    return len(written) < 3 or bool(written.str.match(_NUMBER_LIKE).any())


def _parts(lines: list[str], table: Table) -> Iterator[pd.DataFrame]:
    """Yield the cells in parts, since as text they take ten times the memory that they do as numbers."""
    keys = list(map(key, table.header))
    places = [keys.index(name) for name in table.titles]
    first = min([*table.cells.index[:1], *(each.line for each in table.broken)], default=len(lines) + 1) - 1
    layout, size = Layout("", lambda found: found == keys), max(LEAST_LINES, CELLS_AT_ONCE // len(keys))
    for start in range(first, len(lines), size):
        body = lines[start : start + size]
        cells = regular_cells(body, table.separator, len(keys), places) if keys[-1] else None
        if cells is not None and cells.iloc[:, 0].str.match(_NUMBER_LIKE).all():
            yield cells.set_axis(list(table.titles), axis=1).set_axis(cells.index + start + 1)
        elif part := _read(lines[:first] + body, layout):
            if part.broken:
                line, _, cause = min(part.broken)
                raise Refused(f"Line {line + start - first}: {cause}")
            yield part.cells.set_axis(part.cells.index + start - first)
