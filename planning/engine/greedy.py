"""The strategies that decide one year at a time."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from planning.engine.ledger import Ledger
from planning.engine.menu import Menu, begins, join
from planning.engine.obligations import Obligations

PATIENCE = 0.9
AT_ONCE = 1000

Ranking = Callable[[pd.DataFrame, Ledger], list[int]]
"""Books some of one year's candidate works, at most one a bridge, and returns their labels."""


def programme(menu: Menu, obligations: Obligations, *rankings: Ranking) -> pd.DataFrame:
    """All its works, the obligations included: the best of the rankings, spending eagerly or patiently."""
    works = join(
        [menu.firsts(obligations.free), menu.beside(obligations.fixed), menu.seconds(obligations.movable)]
    )
    tried = (
        _year_by_year(menu, obligations, ranking, works, patient)
        for ranking in rankings
        for patient in (False, True)
    )
    return max(tried, key=lambda works: works["benefit"].sum())


def _year_by_year(
    menu: Menu, obligations: Obligations, ranking: Ranking, options: pd.DataFrame, patient: bool
) -> pd.DataFrame:
    ledger = obligations.ledger.copy()
    for work in obligations.movable.itertuples():
        ledger.book(work)

    def listed(works: pd.DataFrame) -> pd.DataFrame:
        return works[~_premature(works)] if patient else works

    chosen = [obligations.fixed, obligations.movable]
    waiting = listed(options)
    for year in range(menu.problem.years):
        due = begins(waiting) == year
        taken = waiting.loc[ranking(waiting[due], ledger)]
        chosen.append(taken)
        waiting = waiting[~due & ~waiting["bridge"].isin(taken["bridge"])]
        waiting = join([waiting, listed(menu.seconds(taken[taken["parent"] < 0]))])
    return join(chosen)


def _premature(works: pd.DataFrame) -> pd.Series:
    """What an agency with money to spare puts off: work that would gain more later, and a second work
    that shuts out a much better one.
    """
    backward = works.sort_values("year", ascending=False, kind="stable")
    same_later = backward.groupby(["bridge", "treatment"])["benefit"].cummax().reindex(works.index)
    any_later = backward.groupby("bridge")["benefit"].cummax().reindex(works.index)
    return (works["benefit"] < PATIENCE * same_later) | (
        (works["parent"] >= 0) & (works["benefit"] < any_later / 2)
    )


def worst_first(candidates: pd.DataFrame, ledger: Ledger) -> list[int]:
    """The worst bridge gets the best-value work that mends its worst part. What is left preserves others."""
    ranked = candidates.assign(value=candidates["benefit"] / candidates["cost"])
    ranked["lowest"] = ranked["lowest"].where(ranked["fixes"], np.inf)
    return first_fit(ranked.sort_values(["lowest", "value"], ascending=[True, False]), ledger, {})


def benefit_cost(candidates: pd.DataFrame, ledger: Ledger) -> list[int]:
    """Steps up to a dearer work compete with first steps, by extra benefit for each extra dollar."""
    held: dict[int, Any] = {}
    parts = _within_reach(_steps(candidates), "extra_cost", ledger)
    for work in chain.from_iterable(part.itertuples() for part in parts):
        if cheaper := held.get(work.bridge):
            ledger.release(cheaper)
        if ledger.book(work):
            held[work.bridge] = work
        elif cheaper:
            ledger.book(cheaper)
    return first_fit(by_value(candidates), ledger, {bridge: work.Index for bridge, work in held.items()})


def by_value(works: pd.DataFrame) -> pd.DataFrame:
    return works.iloc[np.argsort(-(works["benefit"] / works["cost"]).to_numpy(), kind="stable")]


def first_fit(works: pd.DataFrame, ledger: Ledger, held: dict[int, Any]) -> list[int]:
    """Books in order what fits, one work a bridge. `held` has the labels of those booked, by bridge."""
    for part in _within_reach(works, "cost", ledger):
        wanted = part[[bridge not in held for bridge in part["bridge"].tolist()]]
        firsts = wanted[~wanted["bridge"].duplicated()]
        if ledger.book_all(firsts):
            held.update(zip(firsts["bridge"].tolist(), firsts.index.tolist(), strict=True))
            continue
        for work in wanted.itertuples():
            if work.bridge not in held and ledger.book(work):
                held[work.bridge] = work.Index
    return list(held.values())


def _within_reach(works: pd.DataFrame, cost: str, ledger: Ledger) -> Iterator[pd.DataFrame]:
    """The rows in order, in parts, without those that the money left in their year can no longer pay."""
    year = works["year"].to_numpy()
    payment = works[cost].to_numpy() * ledger.problem.inflation[year] / works["instalments"].to_numpy()
    start, step = 0, AT_ONCE
    while start < len(works):
        ahead = slice(start, start + step)
        rows = start + np.flatnonzero(payment[ahead] <= ledger.left.sum(0)[year[ahead]] + 1)
        if len(rows):
            yield works.iloc[rows[:AT_ONCE]]
        start, step = (rows[AT_ONCE - 1] + 1, step) if len(rows) >= AT_ONCE else (start + step, 2 * step)


def _steps(candidates: pd.DataFrame) -> pd.DataFrame:
    """The works on each bridge's upper hull of benefit against cost, steepest first."""
    rest = candidates.assign(extra_cost=candidates["cost"], extra=candidates["benefit"], slope=0.0)
    steps = [rest[:0]]
    while len(rest):
        rest = rest.assign(slope=rest["extra"] / rest["extra_cost"])
        step = rest.loc[rest.groupby("bridge")["slope"].idxmax()]
        steps.append(step)
        reached = step.set_index("bridge")
        rest = rest.assign(
            extra_cost=rest["cost"] - rest["bridge"].map(reached["cost"]),
            extra=rest["benefit"] - rest["bridge"].map(reached["benefit"]),
        )
        rest = rest[(rest["extra_cost"] > 0) & (rest["extra"] > 0)]
    return pd.concat(steps).sort_values("slope", ascending=False, kind="stable")
