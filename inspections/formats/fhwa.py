"""FHWA's National Bridge Inventory, in the delimited form of any year since 1992."""

import math
import re
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd

from assets import states
from assets.scale import NBI
from core.errors import Refused
from core.tables import values
from core.tables.reading import Layout, Remark, Table
from inspections.formats.columns import parse_ratings, read_facts, read_id
from inspections.formats.reading import ABSENT, Options, Reading, because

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
LAYOUT = Layout("FHWA delimited", lambda keys: STATE in keys and NUMBER in keys, set(COLUMNS), full_rows=True)
BORDER_DEGREES = 0.1


def read(table: Table, options: Options) -> Reading:
    if missing := [column.upper() for column in (INSPECTED, *RATINGS.values()) if column not in table.cells]:
        raise Refused(f"It looks like an FHWA file, but lacks {', '.join(missing)}.")
    reading = Reading.of(table)
    cells = _as_written(table.cells.reindex(columns=COLUMNS, fill_value=""))
    route_under = cells[RECORD_TYPE].str.fullmatch("[2A-Za-z]")
    reading.skip(route_under)
    cells = cells[~route_under]

    agency, causes = values.parse_each(cells[STATE], states.code_for_fips, "")
    reading.reject(STATE, causes.mask(causes + agency.astype(str) == "", "The state code is missing."))
    reading.rows["agency"] = agency.astype(str)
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
    _read_dates(reading, cells[INSPECTED], options.year)
    _drop_duplicates(reading)
    _note_unread(reading, [*cells.drop(reading.rows.index).to_dict("records"), *table.fragments])
    cells = cells.loc[reading.rows.index]
    _read_facts(reading, cells, mark)
    _read_coordinates(reading, cells)
    return reading


def _as_written(cells: pd.DataFrame) -> pd.DataFrame:
    """Take the single quotes off text items, and the .0 that another program may have put on codes."""
    text = [FACT_ITEMS[name] for name in ("carries", "crosses", "location")]
    for name in cells.columns.drop(NUMBER):
        pattern = r"^'(.*)'$" if name in text else r"^(\d+)[.,]0$"
        cells[name] = cells[name].map(
            {cell: re.sub(pattern, r"\1", cell).strip() for cell in cells[name].unique()}
        )
    return cells.astype(str)


def _month(text: str) -> float:
    """Item 90, MMYY, in years: January 2020 is 2020.04."""
    if not re.fullmatch(r"\d{3,4}", text) or not 1 <= int(text[:-2]) <= 12:
        raise ValueError("is not a month and year (MMYY)")
    return values.full_year(int(text[-2:])) + (int(text[:-2]) - 0.5) / 12


def _read_dates(reading: Reading, cells: pd.Series, stated_year: int | None) -> None:
    """A file is submitted in the spring of its year, so its newest inspections lie around that New Year."""
    rated = (~reading.rows[list(RATINGS)].isin(["", ABSENT])).any(axis=1)
    times, causes = values.parse_each(cells[reading.rows.index], _month)
    times = times.astype(float)
    inferred = 0
    if times.notna().any():
        inferred = min(math.floor(times.quantile(0.95, interpolation="higher") + 0.5), date.today().year)
    reading.year = stated_year or inferred
    if not reading.year and len(times):
        raise Refused("It has no inspection dates from which to tell its year. State the year.")
    if not stated_year:
        reading.notes.append(
            Remark(0, "", f"Its year was taken to be {inferred}, from its inspection dates.")
        )
    elif inferred and abs(inferred - stated_year) > 1:
        reading.notes.append(Remark(0, "", f"Its inspection dates suggest {inferred}, not {stated_year}."))

    late = times >= max(reading.year, inferred) + 1
    causes = causes.mask(late, "“" + cells + "” is after the year of the file.")
    causes = causes.mask((causes == "") & times.isna(), "The inspection date is missing.")
    reading.note(INSPECTED, causes[rated], f"The ratings were dated {reading.year}.")
    months = times.map({time: f"{int(time)}-{int(time % 1 * 12) + 1:02}" for time in times.dropna().unique()})
    reading.rows["date"] = months.astype(str).where(causes == "", str(reading.year)).where(rated, "")
    reading.rows = reading.rows.assign(year=reading.year, federal=True)


def _drop_duplicates(reading: Reading) -> None:
    """Of several rows for one bridge, the one inspected last describes it."""
    rows = reading.rows.sort_values("date", ascending=False, kind="stable")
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
            county: cells[county].mask(cells[county].str.isdigit(), cells[county].str.zfill(3)),
            district: cells[district].mask(cells[district].str.isdigit(), cells[district].str.zfill(2)),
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
    rows = reading.rows
    extent = pd.DataFrame(states.STATES).set_index("code").loc[rows["agency"]].set_axis(rows.index)
    for name, column, low, high in [
        ("latitude", LATITUDE, "south", "north"),
        ("longitude", LONGITUDE, "west", "east"),
    ]:
        degrees, causes = values.parse_each(cells[column], _degrees)
        degrees = degrees.astype(float) * np.sign(extent[low])
        outside = (degrees < extent[low] - BORDER_DEGREES) | (degrees > extent[high] + BORDER_DEGREES)
        causes = causes.mask(outside, "“" + cells[column] + "” lies outside " + extent["name"] + ".")
        reading.note(column, causes, "The position was left out.")
        rows[name] = degrees.mask(outside)
    rows.loc[rows[["latitude", "longitude"]].isna().any(axis=1), ["latitude", "longitude"]] = np.nan
