"""A table of bridges: their facts, with no ratings."""

from datetime import date

from assets.facts import FACT_COLUMNS, FACTS
from assets.scale import COMPONENTS
from core.tables.reading import Layout, Table
from inspections.formats import table as inspections
from inspections.formats.reading import Options, Reading
from inspections.formats.spellings import OTHER_TABLES, respell
from inspections.formats.table import US_UNITS

EXPECTS = "a table of bridges, with bridge_id and facts such as name or year_built"
DATE_WORDS = {"date", "inspected", "inspection", "insp", "survey", "surveyed"}
RATING_WORDS = {*COMPONENTS, "rating", "condition", "cond", "bci", "score", "super", "sub", "element"}


def _matches(keys: list[str]) -> bool:
    """Inspections under headings of an agency's own must not pass for facts: they need a mapping."""
    present = set(keys)
    if "bridge_id" not in present or not present.isdisjoint([*COMPONENTS, "date"]):
        return False
    unknown = present - {*inspections.KNOWN, ""}
    if "year" in present:
        return not unknown and not present.isdisjoint([*FACTS, *US_UNITS])
    words = {word for name in unknown for word in name.split("_")}
    inspected = words & DATE_WORDS and words & RATING_WORDS
    return "facts_year" in present or not (
        present.isdisjoint([*FACTS, *US_UNITS]) or inspected or unknown & OTHER_TABLES - {"work"}
    )


LAYOUT = Layout("Bridges table", _matches, rename=respell)


def read(table: Table, options: Options) -> Reading:
    """Where `scale_assumed`, a bridge that has a scale already keeps it."""
    reading, cells = Reading.of(table), table.cells
    if cells.empty:
        return reading
    inspections.read_identity(reading, cells, options)
    mark = inspections.decimal_mark(cells, [], table.separator)
    inspections.read_ratings(reading, cells, [], options, mark)
    inspections.read_own_facts(reading, cells, mark)
    year = options.year or date.today().year
    assumed = cells.loc[reading.rows.index, "scale"] == "" if "scale" in cells else True
    reading.rows = reading.rows.assign(year=year, date="", federal=False, scale_assumed=assumed)
    if column := next((name for name in ("facts_year", "year") if name in cells), None):
        inspections.read_facts_year(reading, cells, column, options, f"Its facts were dated {year}.")
    else:
        reading.year = year
        reading.tell(f"It has no ratings, so it gave facts, as of {year}, and no inspections.")
    inspections.drop_twins(reading, ["year"], FACT_COLUMNS)
    return reading
