"""Writing tables in which users' text stays text."""

import io
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import IO, Any

import pandas as pd

from core.errors import Refused

EXCEL_ROWS = 1_048_575
_FORMULA = r"^(?='*[=+\-@\t\r])(?![+-]?\d+(?:\.\d+)?$)"


def write_table(parts: Iterable[pd.DataFrame], path: Path) -> int:
    """Write frames of the same columns as one table, and return its number of rows."""
    return write_file(
        path, partial(write_excel if Path(path).suffix.lower() == ".xlsx" else write_csv, parts)
    )


def write_file(path: Path, write: Callable[[IO[bytes]], int]) -> int:
    """Returns what `write` does. If that refuses, a file of that name is left as it was."""
    try:
        with tempfile.TemporaryFile() as made:
            count = write(made)
            made.seek(0)
            with Path(path).open("wb") as file:
                shutil.copyfileobj(made, file)
    except OSError as error:
        raise Refused(f"Cannot write {path}: {error.strerror}.") from error
    return count


def write_csv(parts: Iterable[pd.DataFrame], file: IO[bytes]) -> int:
    """UTF-8. Text that a spreadsheet would run as a formula gets an apostrophe, which import removes."""
    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    rows = 0
    for index, part in enumerate(parts):
        safe = part.copy()
        for name in part.select_dtypes(["str", "object"]):
            safe[name] = _defuse(part[name])
        whole = [
            name for name, values in part.select_dtypes("float").items() if (values.dropna() % 1 == 0).all()
        ]
        safe = safe.astype(dict.fromkeys(whole, "Int64"))
        header = list(_defuse(part.columns.to_series())) if index == 0 else False
        safe.to_csv(text, index=False, header=header, lineterminator="\n")
        rows += len(part)
    text.detach()
    return rows


def write_excel(parts: Iterable[pd.DataFrame], file: IO[bytes]) -> int:
    frames, rows = [], 0
    for part in parts:
        frames.append(part)
        if (rows := rows + len(part)) > EXCEL_ROWS:
            raise Refused("The table has more rows than an Excel sheet holds. Write it as CSV.")
    write_workbook({"Spankeep": pd.concat(frames)}, file)
    return rows


def write_workbook(tables: dict[str, pd.DataFrame], file: IO[bytes]) -> None:
    """A sheet for each table. Columns whose heading has a $ are shown as money."""
    with pd.ExcelWriter(file, engine="xlsxwriter") as writer:
        bold, money = writer.book.add_format({"bold": True}), writer.book.add_format({"num_format": "#,##0"})
        for name, table in tables.items():
            sheet = writer.book.add_worksheet(name)
            sheet.add_write_handler(str, _write_text)
            sheet.set_row(0, None, bold)
            table.to_excel(writer, sheet_name=name, index=False, freeze_panes=(1, 0))
            sheet.autofit(500)
            for index, heading in enumerate(table):
                if "$" in heading:
                    sheet.set_column(index, index, max(16, len(heading) + 2), money)


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> int:
    """Left to itself, xlsxwriter makes formulas of =x and {=x}, and links of addresses."""
    return sheet.write_string(row, column, text, style) if text else 0


def defused(text: str) -> str:
    """With an apostrophe if a spreadsheet would run it as a formula. Import removes that."""
    return re.sub(_FORMULA, "'", text)


def _defuse(cells: pd.Series) -> pd.Series:
    return cells.map({cell: defused(str(cell)) for cell in cells.dropna().unique()})
