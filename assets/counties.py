"""The names of US counties. A county's code means something only together with its state."""

import re
from functools import cache

import pandas as pd

from assets.states import by_name
from core.maps.outlines import county_file

KINDS = {
    "County": "County", "Parish": "Parish", "City": "City", "Borough": "Borough", "CA": "Census Area",
    "Cty&Bor": "City and Borough", "Muny": "Municipality", "Muno": "Municipio",
}  # fmt: skip
"""The Census Bureau's codes for what a county or its equivalent is called."""
OTHER_YEARS = {
    "02063": "Chugach Census Area", "02066": "Copper River Census Area", "02158": "Kusilvak Census Area",
    "09110": "Capitol Planning Region", "09120": "Greater Bridgeport Planning Region",
    "09130": "Lower Connecticut River Valley Planning Region", "09140": "Naugatuck Valley Planning Region",
    "09150": "Northeastern Connecticut Planning Region", "09160": "Northwest Hills Planning Region",
    "09170": "South Central Connecticut Planning Region", "09180": "Southeastern Connecticut Planning Region",
    "09190": "Western Connecticut Planning Region", "12025": "Dade County",
    "46102": "Oglala Lakota County",
}  # fmt: skip
"""Codes that inventories use, and that ended before the Census file was made or began after it."""


def county_name(county: str, *places: str) -> str:
    """Return a county's name: 'Allegany County' for '001' in 'MD'. An agency's own words are unchanged.

    The first of `places` that names a state is the county's state, so pass a bridge's region and agency.
    A federal code has three digits, or five with the state's. Any other number is the agency's own.
    """
    if not (county.isascii() and county.isdigit()):
        return county
    state = next(filter(None, map(by_name, places)), None)
    if state and (name := all_names().get(county if county[:-3] == state.fips else state.fips + county)):
        return name
    return f"County {county}"


def county_names(counties: pd.Series, regions: pd.Series, agencies: pd.Series) -> pd.Series:
    """Return `county_name` for each row of three columns."""
    rows = list(zip(counties.fillna(""), regions.fillna(""), agencies.fillna(""), strict=True))
    names = {row: county_name(*row) for row in set(rows)}
    return pd.Series([names[row] for row in rows], counties.index, dtype=str)


def counties_of(state: str) -> dict[str, str]:
    """Return the names of a state's counties by their three-digit codes, in the order of the names."""
    found = by_name(state)
    names = [(name, code[2:]) for code, name in all_names().items() if found and code[:2] == found.fips]
    return {code: name for name, code in sorted(names)}


def codes_named(text: str, names: dict[str, str]) -> list[str]:
    """Return the codes among `names` that text names, with or without a word such as 'County'."""
    wanted = _letters(text)
    exact = [code for code, name in names.items() if _letters(name) == wanted]
    longer = {wanted + _letters(kind) for kind in KINDS.values()}
    return exact or [code for code, name in names.items() if _letters(name) in longer]


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())


@cache
def all_names() -> dict[str, str]:
    """Return every county's name by its five-digit code."""
    with county_file() as file:
        records = file.records(fields=["FIPS", "NAME", "LSAD"])
    return OTHER_YEARS | {code: f"{name} {KINDS.get(kind, '')}".strip() for code, name, kind in records}
