"""The inventory facts of a bridge: their names in files, their words on pages and their valid values."""

import json
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from core.tables.values import as_json


@dataclass(frozen=True)
class Fact:
    """A count is whole. An amount may be 0, whereas a measure of 0 means that it is unknown."""

    label: str
    kind: Literal["text", "code", "flag", "year", "count", "amount", "measure", "degrees"]
    unit: str = ""
    most: float = 0


FACTS = {
    "name": Fact("Name", "text"),
    "carries": Fact("Carries", "text"),
    "crosses": Fact("Crosses", "text"),
    "location": Fact("Location", "text"),
    "region": Fact("Region", "text"),
    "district": Fact("District", "text"),
    "county": Fact("County", "text"),
    "owner": Fact("Owner", "code"),
    "status": Fact("Status", "code"),
    "material": Fact("Material", "code"),
    "design": Fact("Design", "code"),
    "year_built": Fact("Built", "year"),
    "year_rebuilt": Fact("Rebuilt", "year"),
    "year_retired": Fact("Retired", "year"),
    "length_m": Fact("Length", "measure", "m", 200_000),
    "width_m": Fact("Width", "measure", "m", 1000),
    "deck_area_m2": Fact("Deck area", "measure", "m²", 5_000_000),
    "spans": Fact("Main spans", "count", most=5000),
    "max_span_m": Fact("Longest span", "measure", "m", 10_000),
    "road_class": Fact("Road class", "code"),
    "nhs": Fact("National Highway System", "flag"),
    "lanes": Fact("Lanes", "count", most=99),
    "adt": Fact("Traffic", "count", "vehicles a day", 999_999),
    "adt_year": Fact("Traffic counted", "year"),
    "truck_pct": Fact("Trucks", "amount", "%", 100),
    "detour_km": Fact("Detour", "amount", "km", 1000),
    "scour": Fact("Scour", "code"),
    "fracture_critical": Fact("Fracture-critical", "flag"),
    "interval_months": Fact("Inspection interval", "count", "months", 999),
    "latitude": Fact("Latitude", "degrees", "°", 90),
    "longitude": Fact("Longitude", "degrees", "°", 180),
}
TEXT_FACTS = [name for name, fact in FACTS.items() if fact.kind in ("text", "code")]
FACT_COLUMNS = [*FACTS, "custom"]
MAX_TEXT = 200
MAX_ID = 64


def carry_forward(facts: pd.DataFrame) -> pd.DataFrame:
    """One row for each bridge and year, in which a fact that was left out keeps its last known value.

    `facts` has bridge, year and FACT_COLUMNS, and its later rows outrank earlier ones of the same year.
    """
    # A row that only says that its bridge exists must not hide a later year's facts from earlier years.
    stated = (facts[FACT_COLUMNS].notna() & (facts[FACT_COLUMNS] != "")).any(axis=1)
    facts = facts[stated | ~stated.groupby(facts["bridge"]).transform("any")]
    facts = facts.sort_values(["bridge", "year"], kind="stable")
    known = facts[list(FACTS)].assign(**{name: facts[name].mask(facts[name] == "") for name in TEXT_FACTS})
    known = known.groupby(facts["bridge"]).ffill().fillna(dict.fromkeys(TEXT_FACTS, ""))
    size = known["length_m"] * known["width_m"]
    resized = size.groupby(facts["bridge"]).diff().fillna(0).ne(0) | known["deck_area_m2"].isna()
    area = facts["deck_area_m2"].fillna(size.where(resized).round(2))
    known["deck_area_m2"] = area.groupby(facts["bridge"]).ffill()
    known["custom"] = pd.Series(_merged_custom(facts["bridge"], facts["custom"]), facts.index, dtype=str)
    # A rebuild before the latest build belongs to the structure that was replaced.
    known["year_rebuilt"] = known["year_rebuilt"].mask(known["year_rebuilt"] < known["year_built"])
    known[["bridge", "year"]] = facts[["bridge", "year"]]
    return known.drop_duplicates(["bridge", "year"], keep="last").reset_index(drop=True)


def _merged_custom(bridges: pd.Series, fields: pd.Series) -> list[str]:
    """Custom fields are JSON objects, and each key is carried forward like a fact."""
    merged, previous, known = [], None, ""
    for bridge, new in zip(bridges.tolist(), fields.tolist(), strict=True):
        if bridge != previous or not known:
            previous, known = bridge, new
        elif new and new != known:
            known = as_json(json.loads(known) | json.loads(new))
        merged.append(known)
    return merged
