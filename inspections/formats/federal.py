"""What the readers of FHWA's formats share: states, US units, and the year of a file."""

import math
import re
from datetime import date

import numpy as np
import pandas as pd

from assets import states
from assets.scale import COMPONENTS, NBI
from core.errors import Refused
from core.tables import values
from inspections.formats.columns import parse_ratings, read_facts, read_id
from inspections.formats.reading import ABSENT, Reading
from inspections.formats.table import EARLIEST_INSPECTION, decimal_mark, drop_repeats

FORMER_NUMBER = "Former number"
"""The title of the custom field that holds a bridge's earlier id."""
FOOT, MILE = 0.3048, 1.609344
US_UNITS = dict.fromkeys(["length_m", "width_m", "max_span_m", "approach_m"], FOOT)
US_UNITS |= {"deck_area_m2": FOOT**2, "detour_km": MILE}


def padded(codes: pd.Series, digits: int) -> pd.Series:
    """Numeric codes with their leading zeros."""
    found = {text: re.fullmatch(r"(\d+)(?:[.,]0)?", text) for text in codes.unique()}
    return codes.map(
        {text: match[1].zfill(digits) if match else text for text, match in found.items()}
    ).astype(str)


def year_of_file(dates: pd.Series) -> int:
    """A file is submitted in spring, so its newest inspections lie around its New Year. 0 if it has none."""
    up_to = dates[dates != ""].value_counts().sort_index().cumsum()
    if up_to.empty:
        return 0
    late = up_to.index[up_to > math.ceil(0.95 * (up_to.iloc[-1] - 1))][0]
    return min(int(late[:4]) + (late[5:7] > "06"), date.today().year)


def read_identity(reading: Reading, cells: pd.DataFrame, default_state: str) -> None:
    """Read state, as a code or a name, and bridge_id."""

    def state(text: str) -> str:
        found = states.by_name(text)
        return found.code if found else states.code_for_fips(re.sub(r"[.,]0$", "", text))

    agency, causes = values.parse_each(cells["state"].replace("", default_state), state, "")
    reading.rows["agency"] = agency.astype(str)
    missing = "The state is missing. Add its column, or state it as the agency."
    reading.reject("state", causes.mask(causes + agency.astype(str) == "", missing))
    read_id(reading, "bridge_id", cells["bridge_id"])


def read_bridges(
    reading: Reading, cells: pd.DataFrame, separator: str, units: dict[str, float], decimals: int
) -> None:
    """Read the ratings, facts and former id of rows that have their identity, year and date.

    `units` has the factor that makes a column metric, and lengths are rounded to `decimals`.
    """
    mark = decimal_mark(cells, [], separator)
    reading.rows = reading.rows.assign(scale=NBI.name, federal=False, **dict.fromkeys(COMPONENTS, ""))
    for name in cells.columns.intersection(COMPONENTS):
        reading.rows[name], causes = parse_ratings(cells.loc[reading.rows.index, name], NBI, mark)
        reading.reject(name, causes)
    cells = cells.loc[reading.rows.index]
    codes = {
        name: padded(cells[name], size) for name, size in [("county", 3), ("district", 2)] if name in cells
    }
    read_facts(reading, cells.assign(**codes), {name: name for name in cells}, mark)
    rows = reading.rows
    if "approach_m" in cells:  # A culvert under fill has no deck width, and is measured by the roadway.
        approach = values.parse_each(cells["approach_m"], lambda text: values.number(text, mark))[0]
        approach = approach.astype(float) * units["approach_m"] / units["width_m"]
        rows["width_m"] = rows["width_m"].fillna(approach.where(approach > 0))
    for name in rows.columns.intersection(list(units)):
        rows[name] = (rows[name] * units[name]).round(2 if name == "deck_area_m2" else decimals)
    rows["deck_area_m2"] = rows["deck_area_m2"].fillna((rows["length_m"] * rows["width_m"]).round(2))
    rows["region"] = rows["agency"]
    keep_positions_in_state(reading, cells, {name: name for name in ("latitude", "longitude")})
    former = cells["former"].where(cells["former"] != rows["number"], "")
    rows["custom"] = former.map(lambda text: values.as_json({FORMER_NUMBER: text} if text else {})).astype(
        str
    )
    drop_repeats(reading, ["year", "date"])
    rated = (~reading.rows[list(COMPONENTS)].isin(["", ABSENT])).any(axis=1)
    reading.rows["date"] = reading.rows["date"].where(rated, "")
    reading.rows = reading.rows.sort_values("year", kind="stable")  # Of two reports, the later prevails.


def date_rows(
    reading: Reading, years: pd.Series, dates: pd.Series, causes: pd.Series, rated: pd.Series
) -> None:
    """Give each row its year and its inspection's date. The year stands in for a date that is no use."""
    if (years == 0).any():
        raise Refused("Nothing in it tells its year. State the year (--year).")
    known = dates != ""
    impossible = known & ((dates > date.today().isoformat()) | (dates < str(EARLIEST_INSPECTION)))
    causes = causes.mask(impossible, dates + " is no possible date of an inspection.")
    causes = causes.mask(~known & (causes == ""), "The inspection date is missing.")
    reading.note("date", causes[rated], "The ratings were dated by the year.")
    dates = dates.where(causes == "", years.astype(str))
    reading.rows = reading.rows.assign(year=years[reading.rows.index], date=dates[reading.rows.index])


def keep_positions_in_state(reading: Reading, cells: pd.DataFrame, columns: dict[str, str]) -> None:
    """Leave out positions that are incomplete, zero or elsewhere. `columns` is by fact."""
    rows = reading.rows
    of_state = rows.groupby("agency").indices
    for name, column in columns.items():
        degrees, outside = rows[name].mask(rows[name] == 0), np.full(len(rows), "", object)
        for state in states.STATES:
            if (own := of_state.get(state.code)) is not None:
                outside[own[state.beyond(name, degrees.to_numpy()[own])]] = state.name
        if (wrong := outside != "").any():
            causes = "“" + cells[column][rows.index[wrong]] + "” lies outside " + outside[wrong] + "."
            reading.note(column, causes, "The position was left out.")
        rows[name] = degrees.mask(wrong)
    rows.loc[rows[list(columns)].isna().any(axis=1), list(columns)] = np.nan
