"""The files that can be made of some bridges, for the command, the portal and the API alike."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import pandas as pd
from django.db.models import QuerySet
from django.http import FileResponse

from core.downloads import attachment
from core.errors import Refused
from core.tables.writing import EXCEL_ROWS, write_csv, write_excel, write_workbook
from inspections.exports import element_xml, fhwa, geojson, tables
from inspections.models import Profile

Writer = Callable[[QuerySet[Any], IO[bytes]], int]
"""Given Bridges, it writes a file and returns its number of rows."""
PARTS = {
    "bridges": tables.bridges_table,
    "inspections": tables.ratings_table,
    "elements": tables.elements_table,
    "work": tables.work_table,
}


@dataclass(frozen=True)
class Export:
    title: str
    about: str
    writers: dict[str, Writer]
    """By the suffix of the file, the usual one first."""


def _table(make: Callable[[QuerySet[Any]], pd.DataFrame]) -> dict[str, Writer]:
    return {
        "csv": lambda bridges, file: write_csv([make(bridges)], file),
        "xlsx": lambda bridges, file: write_excel([make(bridges)], file),
    }


def _points(bridges: QuerySet[Any], file: IO[bytes]) -> int:
    return geojson.write(Profile.objects.live().filter(bridge__in=bridges), file)


def _archive(bridges: QuerySet[Any], file: IO[bytes]) -> int:
    rows = 0
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, make in PARTS.items():
            if len(table := make(bridges)):
                with archive.open(f"{name}.csv", "w", force_zip64=True) as member:
                    rows += write_csv([table], member)
    return rows


def _workbook(bridges: QuerySet[Any], file: IO[bytes]) -> int:
    sheets = {name.title(): make(bridges) for name, make in PARTS.items()}
    if max(map(len, sheets.values())) > EXCEL_ROWS:
        raise Refused("A table has more rows than an Excel sheet holds. Export the zip of CSV files instead.")
    write_workbook(sheets, file)
    return sum(map(len, sheets.values()))


EXPORTS = {
    "inspections": Export(
        "Inspections", "Every rating, with the facts of its time.", _table(tables.inspections_table)
    ),
    "all": Export(
        "All records",
        "Bridges, inspections, elements and work. Importing it gives the same data.",
        {"zip": _archive, "xlsx": _workbook},
    ),
    "bridges": Export("Bridges", "The facts of each bridge, year by year.", _table(tables.bridges_table)),
    "elements": Export(
        "Elements", "Every element inspection, with environments and defects.", _table(tables.elements_table)
    ),
    "work": Export(
        "Work history", "Work that was done, with its cost and assumed effect.", _table(tables.work_table)
    ),
    "element-xml": Export(
        "Element XML", "The latest elements, in FHWA's format.", {"xml": element_xml.write}
    ),
    "fhwa": Export(
        "FHWA inventory", "Each bridge's row as it came in, with what has changed since.", {"txt": fhwa.write}
    ),
    "geojson": Export(
        "GeoJSON", "A point for each bridge, with its latest facts and ratings.", {"geojson": _points}
    ),
}


def response(name: str, suffix: str, bridges: QuerySet[Any]) -> FileResponse:
    if name not in EXPORTS:
        raise Refused(f"There is no export named “{name[:40]}”. There are: {', '.join(EXPORTS)}.")
    writers = EXPORTS[name].writers
    if (suffix := suffix or next(iter(writers))) not in writers:
        raise Refused(f"The export “{name}” comes as {' or '.join(writers)}.")
    return attachment(f"{name}.{suffix}", partial(writers[suffix], bridges))
