"""FHWA's National Bridge Inventory, in the delimited form of any year since 1992."""

import re
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd

from assets import states
from assets.facts import FACTS
from assets.scale import NBI
from core.errors import Refused
from core.tables import values
from core.tables.reading import Layout, Table
from inspections.formats.columns import parse_ratings, read_facts, read_id
from inspections.formats.federal import keep_positions_in_state, padded, year_of_file
from inspections.formats.reading import ABSENT, Options, Reading, because
from inspections.formats.table import EARLIEST_INSPECTION

STATE, NUMBER, RECORD_TYPE = "state_code_001", "structure_number_008", "record_type_005a"
INSPECTED, LATITUDE, LONGITUDE = "date_of_inspect_090", "lat_016", "long_017"
APPROACH_WIDTH = "appr_width_mt_032"
RATINGS = {
    "deck": "deck_cond_058",
    "superstructure": "superstructure_cond_059",
    "substructure": "substructure_cond_060",
    "culvert": "culvert_cond_062",
}
FACT_ITEMS = {
    "carries": "facility_carried_007",
    "crosses": "features_desc_006a",
    "location": "location_009",
    "district": "highway_district_002",
    "county": "county_code_003",
    "owner": "owner_022",
    "status": "open_closed_posted_041",
    "material": "structure_kind_043a",
    "design": "structure_type_043b",
    "year_built": "year_built_027",
    "year_rebuilt": "year_reconstructed_106",
    "length_m": "structure_len_mt_049",
    "width_m": "deck_width_mt_052",
    "spans": "main_unit_spans_045",
    "max_span_m": "max_span_len_mt_048",
    "road_class": "functional_class_026",
    "nhs": "highway_system_104",
    "lanes": "traffic_lanes_on_028a",
    "adt": "adt_029",
    "adt_year": "year_adt_030",
    "truck_pct": "percent_adt_truck_109",
    "detour_km": "detour_kilos_019",
    "scour": "scour_critical_113",
    "fracture_critical": "fracture_092a",
    "interval_months": "inspect_freq_months_091",
}
COLUMNS = [STATE, NUMBER, RECORD_TYPE, INSPECTED, LATITUDE, LONGITUDE, APPROACH_WIDTH]
COLUMNS += [*RATINGS.values(), *FACT_ITEMS.values()]
AREAS = ["deck_area", "cat29"]
FILE_YEAR = "file_year"
"""No item of FHWA's: an export adds it where the dates alone would suggest too early a year."""
LAYOUT = Layout(
    "FHWA delimited",
    lambda keys: STATE in keys and NUMBER in keys,
    {*COLUMNS, *AREAS, FILE_YEAR},
    full_rows=True,
)
ROUTE_UNDER = "[2A-Za-z]"


def read(table: Table, options: Options) -> Reading:
    if missing := [column.upper() for column in (INSPECTED, *RATINGS.values()) if column not in table.cells]:
        raise Refused(f"It looks like an FHWA file, but lacks {', '.join(missing)}.")
    reading = Reading.of(table)
    optional = [name for name in (*AREAS, FILE_YEAR) if name in table.cells]
    cells = _as_written(table.cells.reindex(columns=[*COLUMNS, *optional], fill_value=""))
    route_under = cells[RECORD_TYPE].str.fullmatch(ROUTE_UNDER)
    reading.skip(route_under)
    cells = cells[~route_under] if route_under.any() else cells

    agency, causes = values.parse_each(cells[STATE], states.code_for_fips, "")
    reading.rows["agency"] = agency.astype(str)
    reading.reject(STATE, causes.mask(causes + agency.astype(str) == "", "The state code is missing."))
    read_id(reading, NUMBER, cells[NUMBER])
    if reading.rows.empty:
        return reading
    reading.census = reading.rows.groupby("agency")["number"].nunique().to_dict()

    mark = values.decimal_mark([cells[FACT_ITEMS["length_m"]], cells[FACT_ITEMS["width_m"]]], table.separator)
    for component, column in RATINGS.items():
        reading.rows[component], causes = (
            part[reading.rows.index] for part in parse_ratings(cells[column], NBI, mark)
        )
        reading.reject(column, causes)
    reading.rows = reading.rows.assign(overall="", scale=NBI.name)
    _read_dates(reading, cells[INSPECTED], options.year or _stated_year(cells))
    _drop_duplicates(reading)
    _note_unread(reading, [*cells.drop(reading.rows.index).to_dict("records"), *table.fragments])
    cells = cells.loc[reading.rows.index]
    _read_facts(reading, cells, mark)
    _read_coordinates(reading, cells)
    return reading


def _as_written(cells: pd.DataFrame) -> pd.DataFrame:
    """Take the single quotes off text items, and the .0 that another program may have put on codes."""
    text = [FACT_ITEMS[name] for name in ("carries", "crosses", "location")]

    def unquoted(cell: str) -> str:
        return cell[1:-1].strip() if len(cell) > 1 and cell[0] == cell[-1] == "'" else cell

    def whole(cell: str) -> str:
        return cell[:-2] if cell[-2:] in (".0", ",0") and cell[:-2].isdecimal() else cell

    for name in cells.columns.drop(NUMBER):
        cells[name] = values.map_distinct(cells[name], unquoted if name in text else whole)
    return cells


def _stated_year(cells: pd.DataFrame) -> int | None:
    years = pd.to_numeric(cells.get(FILE_YEAR, pd.Series(dtype=str)), errors="coerce")
    years = years[years.between(EARLIEST_INSPECTION, date.today().year + 1)]
    return int(years.max()) if len(years) else None


def month(text: str) -> str:
    """Item 90, MMYY, as a date. An export writes 00 for a month that is not known."""
    if re.fullmatch(r"00(?!00)\d\d", text):
        return str(values.full_year(int(text)))
    if not re.fullmatch(r"\d{3,4}", text) or not 1 <= int(text[:-2]) <= 12:
        raise ValueError("is not a month and year (MMYY)")
    return f"{values.full_year(int(text[-2:]))}-{int(text[:-2]):02}"


def inspection_dates(cells: pd.Series, stated_year: int | None) -> tuple[pd.Series, pd.Series, int]:
    """The dates of item 90, the cause wherever the file's year stands in, and the year that they suggest."""
    dates, causes = values.parse_each(cells, month, "")
    dates = dates.astype(str)
    inferred = year_of_file(dates)
    year = stated_year or inferred
    late = dates >= str(max(year, inferred) + 1)
    causes = causes.mask(late, "“" + cells + "” is after the year of the file.")
    causes = causes.mask((causes == "") & (dates == ""), "The inspection date is missing.")
    return dates.where(causes == "", str(year)), causes, inferred


def _read_dates(reading: Reading, cells: pd.Series, stated_year: int | None) -> None:
    rated = (~reading.rows[list(RATINGS)].isin(["", ABSENT])).any(axis=1)
    dates, causes, inferred = inspection_dates(cells[reading.rows.index], stated_year)
    reading.year = stated_year or inferred
    if not reading.year and len(dates):
        raise Refused("It has no inspection dates from which to tell its year. State the year.")
    if not stated_year:
        reading.tell(f"Its year was taken to be {inferred}, from its inspection dates.")
    elif inferred and abs(inferred - stated_year) > 1:
        reading.tell(f"Its inspection dates suggest {inferred}, not {stated_year}.")
    reading.note(INSPECTED, causes[rated], f"The ratings were dated {reading.year}.")
    reading.rows = reading.rows.assign(date=dates.where(rated, ""), year=reading.year, federal=True)


def _drop_duplicates(reading: Reading) -> None:
    """Of several rows for one bridge, the one inspected last describes it."""
    rows = reading.rows[reading.rows.duplicated(["agency", "number"], keep=False)]
    rows = rows.sort_values("date", ascending=False, kind="stable")
    kept = rows.index.to_series().groupby([rows["agency"], rows["number"]]).transform("first")
    cause = "The same bridge is on line " + kept.astype(str) + ", whose inspection is no older."
    reading.reject(NUMBER, because(kept != rows.index, cause))


def _note_unread(reading: Reading, rows: list[dict[str, str]]) -> None:
    for row in rows:
        with suppress(ValueError, KeyError):
            reading.unread.append([states.code_for_fips(row[STATE].strip()), row[NUMBER].strip()])


def _read_facts(reading: Reading, cells: pd.DataFrame, mark: str) -> None:
    fracture, county, district = (FACT_ITEMS[name] for name in ("fracture_critical", "county", "district"))
    cells = cells.assign(
        **{
            fracture: cells[fracture].str[:1],
            county: padded(cells[county], 3),
            district: padded(cells[district], 2),
        }
    )
    read_facts(reading, cells, FACT_ITEMS, mark)
    rows = reading.rows
    # A culvert under fill has no deck width, and is measured by the roadway.
    approach = values.parse_each(cells[APPROACH_WIDTH], lambda text: values.number(text, mark))[0].astype(
        float
    )
    rows["width_m"] = rows["width_m"].fillna(approach.where(approach > 0))
    rows["deck_area_m2"] = (rows["length_m"] * rows["width_m"]).round(2)
    for column in cells.columns.intersection(AREAS):
        stated = cells.loc[rows["deck_area_m2"].isna(), column]
        area = values.parse_each(stated, lambda text: values.number(text, mark))[0].astype(float)
        rows["deck_area_m2"] = rows["deck_area_m2"].fillna(
            area.where((area > 0) & (area <= FACTS["deck_area_m2"].most))
        )
    rows["region"] = rows["agency"]
    rows["adt_year"] = rows["adt_year"].where(rows["adt"].notna())


def _degrees(text: str) -> float:
    """Items 16 and 17: unsigned degrees, minutes, seconds and hundredths."""
    degrees, rest = divmod(abs(values.number(text, "", whole=True)), 1_000_000)
    minutes, seconds = rest // 10_000, rest % 10_000 / 100
    if minutes > 60 or seconds > 60:
        raise ValueError("has more than 60 minutes or seconds")
    return round(degrees + minutes / 60 + seconds / 3600, 6) or np.nan


def _read_coordinates(reading: Reading, cells: pd.DataFrame) -> None:
    rows, columns = reading.rows, {"latitude": LATITUDE, "longitude": LONGITUDE}
    for (name, column), edge in zip(columns.items(), ("south", "west"), strict=True):
        degrees, causes = values.parse_each(cells[column], _degrees)
        reading.note(column, causes, "The position was left out.")
        signs = {state.code: np.sign(getattr(state, edge)) for state in states.STATES}
        rows[name] = degrees.astype(float) * rows["agency"].map(signs).astype(float)
    keep_positions_in_state(reading, cells, columns)
