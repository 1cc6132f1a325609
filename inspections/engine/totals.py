"""Counting bridges, in a form that can be added up over groups and adjusted when a few bridges change.

Every figure is a whole number, so adding and subtracting never leaves a rounding error.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from assets.scale import CLASSES

GROUP_COLUMNS = ["agency", "owner", "district"]
"""The columns by which a user can be limited."""
CHOICE_COLUMNS = [*GROUP_COLUMNS, "county", "material", "design", "status"]
SUMMARY_COLUMNS = [
    "bridge", "bridge__agency", *CHOICE_COLUMNS[1:], "condition", "deck_area_m2", "year_built",
    "year_retired", "inspections",
]  # fmt: skip
INSPECTION_COLUMNS = ["bridge", "date", "condition"]
MM2_PER_M2 = 1_000_000
VALID_YEARS, RECENT_YEARS = 4, 2
"""An inspection describes its bridge for the longest routine interval, and is recent for the usual one."""

Counts = Mapping[str, Mapping[str, int]]
"""By measure, a number for each key. `_present` and `_past` list the measures."""
Group = tuple[str, ...]
Term = tuple[str, pd.Series | np.ndarray, pd.Series | np.ndarray, ArrayLike]
"""A measure, and for each row its group, its key and the amount that it adds."""


class Tally(defaultdict[str, Counter[str]]):
    """Counts that others can be added to."""

    def __init__(self) -> None:
        super().__init__(Counter)

    def add(self, counts: Counts) -> None:
        for measure, numbers in counts.items():
            self[measure].update(numbers)

    def without_zeros(self) -> Counts:
        kept = {name: {key: n for key, n in numbers.items() if n} for name, numbers in self.items()}
        return {name: numbers for name, numbers in kept.items() if numbers}


Changes = defaultdict[Group, Tally]


def no_changes() -> Changes:
    return defaultdict(Tally)


def count(
    tallies: Changes,
    summaries: pd.DataFrame,
    inspections: pd.DataFrame,
    sign: int = 1,
) -> None:
    """Add bridges to the tallies of their groups, or take them out with a `sign` of -1."""
    if summaries.empty:
        return
    bridges = summaries[SUMMARY_COLUMNS].rename(columns={"bridge__agency": "agency"}).set_index("bridge")
    bridges["group"] = bridges.groupby(GROUP_COLUMNS, sort=False).ngroup()
    bridges["area"] = (bridges["deck_area_m2"].fillna(0) * MM2_PER_M2).round().astype("int64")
    names = bridges.drop_duplicates("group")[GROUP_COLUMNS].itertuples(index=False, name=None)
    by_number = [tallies[name] for name in names]
    for measure, groups, keys, amounts in *_present(bridges), *_past(bridges, inspections):
        codes, distinct = pd.factorize(keys)
        rows, cells = pd.factorize(np.asarray(groups) * len(distinct) + codes)
        sums, texts = np.zeros(len(cells), np.int64), list(map(str, distinct.tolist()))
        np.add.at(sums, rows, np.asarray(amounts))
        for cell, total in zip(cells.tolist(), sums.tolist(), strict=True):
            group, key = divmod(cell, len(texts))
            by_number[group][measure][texts[key]] += sign * total


def _present(bridges: pd.DataFrame) -> Iterator[Term]:
    """Yield the bridges by condition, and by each filter's value."""
    groups, in_service = bridges["group"], bridges["year_retired"].isna()
    condition = bridges["condition"].where(in_service, "retired")
    yield "bridges", groups, condition, 1
    yield "area", groups, condition, bridges["area"]
    yield "inspections", groups, condition, bridges["inspections"]
    yield "bridge_keys", groups, condition, bridges.index
    for name in CHOICE_COLUMNS:
        yield name, groups, bridges[name], 1


def _past(bridges: pd.DataFrame, inspections: pd.DataFrame) -> Iterator[Term]:
    """Yield the inspections of each year, and the yearly changes in what stood and in its condition."""
    rows = inspections.loc[inspections["condition"] != "", INSPECTION_COLUMNS].sort_values("date")
    rows = rows.join(bridges[["group", "area", "year_retired"]], on="bridge", how="inner")
    year = rows["date"].map({date: int(date[:4]) for date in rows["date"].unique()}).astype(int)
    yield "inspected_in", rows["group"], year, 1

    first = bridges["year_built"].fillna(year.groupby(rows["bridge"]).min())
    yield from _period("standing", bridges["group"], first, bridges["year_retired"], 1)
    next_year = year.groupby(rows["bridge"]).shift(-1)
    end = np.fmin(np.fmin(year + VALID_YEARS, next_year), rows["year_retired"])
    yield from _period("recent", rows["group"], year, np.fmin(end, year + RECENT_YEARS), 1)
    for name in CLASSES:
        start = year.where(rows["condition"] == name)
        yield from _period(f"{name}_count", rows["group"], start, end, 1)
        yield from _period(f"{name}_area", rows["group"], start, end, rows["area"])


def _period(
    measure: str, groups: pd.Series, start: pd.Series, end: pd.Series, amount: ArrayLike
) -> Iterator[Term]:
    """Add an amount in the year `start`, and take it off again in the year `end`, if there is one."""
    amounts, numbers = np.broadcast_to(amount, len(groups)), groups.to_numpy()
    first, after = (years.to_numpy(float, na_value=np.nan) for years in (start, end))
    begins = ~np.isnan(first) & ~(after <= first)
    ends = begins & ~np.isnan(after)
    yield measure, numbers[begins], first[begins].astype(int), amounts[begins]
    yield measure, numbers[ends], after[ends].astype(int), -amounts[ends]
