"""A table with a row for each bridge and a column of ratings for each year."""

import re
from collections.abc import Iterable
from datetime import date

import pandas as pd

from assets.facts import FACT_COLUMNS
from assets.scale import COMPONENTS
from core.errors import Refused
from core.tables import values
from core.tables.reading import Layout, Table, key
from inspections.formats import table as inspections
from inspections.formats.reading import ABSENT, Options, Reading, because
from inspections.formats.spellings import OTHER_TABLES, respell

EXPECTS = "a table with bridge_id and a column for each year"
_WORD, _YEAR = "|".join([*COMPONENTS, "bci", "rating", "condition"]), r"(?:19|20)\d\d"
_HEADING = re.compile(rf"(?:({_WORD})_?)?({_YEAR})(?:_0|_?({_WORD}))?")


def year_columns(keys: Iterable[str]) -> dict[str, tuple[str, str]]:
    """For headings like '2019' and 'deck_2019', the year and the component, or '' if none is named."""
    found = {}
    for match in filter(None, map(_HEADING.fullmatch, keys)):
        word = match[1] or match[3]
        found[match[0]] = match[2], word if word in COMPONENTS else ""
    return found


def _matches(keys: list[str]) -> bool:
    others = {*COMPONENTS, *OTHER_TABLES, "year", "facts_year"}
    return "bridge_id" in keys and others.isdisjoint(keys) and bool(year_columns(keys))


def _rename(keys: list[str]) -> list[str]:
    """A column such as Inspection Date or Deck Rating says nothing of the years, and stays a custom field."""
    return [
        old if new in (*COMPONENTS, "date", "year") else new
        for old, new in zip(keys, respell(keys), strict=True)
    ]


LAYOUT = Layout("Table by year", _matches, rename=_rename)


def read(table: Table, options: Options) -> Reading:
    reading = Reading.of(table)
    if not table.cells.empty:
        read_cells(reading, table.cells, table.separator, options)
    return reading


def read_cells(reading: Reading, cells: pd.DataFrame, separator: str, options: Options) -> None:
    """The facts belong to the file's year: that of its last column with a rating, unless one is stated."""
    columns = year_columns(cells)
    if len(set(columns.values())) < len(columns):
        raise Refused("Two of its columns rate the same thing in the same year. Rename or remove one.")
    inspections.read_identity(reading, cells, options)
    mark = inspections.decimal_mark(cells, list(columns), separator)
    inspections.read_ratings(reading, cells, list(columns), options, mark)
    named = cells.get("component", pd.Series("", cells.index, dtype=str))
    components, causes = values.parse_each(named, _component, "overall")
    reading.rows["component"] = components[reading.rows.index].astype(str)
    reading.reject("component", causes)
    for column, (year, _) in columns.items():
        if int(year) > date.today().year:
            reading.reject(column, because(reading.rows[column] != "", f"{year} is in the future."))
    inspections.read_own_facts(reading, cells.drop(columns=[*columns, "component"], errors="ignore"), mark)
    inspections.drop_twins(reading, ["component"], [*columns, *FACT_COLUMNS])
    used = [int(year) for column, (year, _) in columns.items() if (reading.rows[column] != "").any()]
    reading.year = options.year or max(used, default=date.today().year)
    reading.rows = _by_inspection(reading.rows.assign(year=reading.year, federal=False), columns)


def _component(text: str) -> str:
    if key(text) not in COMPONENTS:
        raise ValueError(f"is not one of {', '.join(COMPONENTS)}")
    return key(text)


def _by_inspection(rows: pd.DataFrame, columns: dict[str, tuple[str, str]]) -> pd.DataFrame:
    """A row for each line and year with a rating, and an undated one for a line that has none."""
    bridges, parts = rows.drop(columns=[*columns, "component"]), []
    for year in sorted({year for year, _ in columns.values()}):
        ratings = pd.DataFrame("", rows.index, list(COMPONENTS), dtype=str)
        for column in (column for column in columns if columns[column][0] == year):
            for name in COMPONENTS:
                of = rows["component"] == name if not columns[column][1] else columns[column][1] == name
                ratings[name] = ratings[name].mask((rows[column] != "") & of, rows[column])
        given = ~ratings.isin(["", ABSENT])
        inspected = given.any(axis=1).groupby([rows["agency"], rows["number"]]).transform("any")
        kept = inspected & (ratings != "").any(axis=1)
        parts.append(bridges[kept].assign(date=year, **ratings[kept]))
    dated = pd.concat(parts)
    return pd.concat([dated, bridges.drop(dated.index.unique()).assign(date="")]).sort_index(kind="stable")
