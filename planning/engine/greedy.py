"""The strategies that decide one year at a time."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from planning.engine.ledger import Ledger
from planning.engine.menu import Menu, begins, join
from planning.engine.obligations import Obligations

Ranking = Callable[[pd.DataFrame, Ledger], list[int]]
"""Books some of one year's candidate works, at most one a bridge, and returns their labels."""


def year_by_year(menu: Menu, obligations: Obligations, ranking: Ranking) -> pd.DataFrame:
    """All the works of the programme, the obligations included."""
    ledger = obligations.ledger.copy()
    for work in obligations.movable.itertuples():
        ledger.book(work)
    chosen = [obligations.fixed, obligations.movable]
    settled = join(chosen)
    waiting = join(
        [menu.firsts(obligations.free), menu.seconds(settled.drop_duplicates("bridge", keep=False))]
    )
    for year in range(menu.problem.years):
        due = begins(waiting) == year
        taken = waiting.loc[ranking(waiting[due], ledger)]
        chosen.append(taken)
        waiting = waiting[~due & ~waiting["bridge"].isin(taken["bridge"])]
        waiting = join([waiting, menu.seconds(taken[taken["parent"] < 0])])
    return join(chosen)


def worst_first(candidates: pd.DataFrame, ledger: Ledger) -> list[int]:
    """The worst bridge gets the best-value work that mends its worst part. What is left preserves others."""
    ranked = candidates.assign(value=candidates["benefit"] / candidates["cost"])
    ranked["lowest"] = ranked["lowest"].where(ranked["fixes"], np.inf)
    return first_fit(
        ranked.sort_values(["lowest", "value"], ascending=[True, False]).itertuples(), ledger, {}
    )


def benefit_cost(candidates: pd.DataFrame, ledger: Ledger) -> list[int]:
    """Steps up to a dearer work compete with first steps, by extra benefit for each extra dollar."""
    held: dict[int, Any] = {}
    for work in _steps(candidates).itertuples():
        if cheaper := held.get(work.bridge):
            ledger.release(cheaper)
        if ledger.book(work):
            held[work.bridge] = work
        elif cheaper:
            ledger.book(cheaper)
    return first_fit(by_value(candidates).itertuples(), ledger, held)


def by_value(works: pd.DataFrame) -> pd.DataFrame:
    return works.iloc[np.argsort(-(works["benefit"] / works["cost"]).to_numpy(), kind="stable")]


def first_fit(works: Iterable[Any], ledger: Ledger, held: dict[int, Any]) -> list[int]:
    for work in works:
        if work.bridge not in held and ledger.book(work):
            held[work.bridge] = work
    return [work.Index for work in held.values()]


def _steps(candidates: pd.DataFrame) -> pd.DataFrame:
    """The works on each bridge's upper hull of benefit against cost, steepest first."""
    steps, rest = [], candidates.assign(extra_cost=candidates["cost"], extra=candidates["benefit"])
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
    return pd.concat(steps).sort_values("slope", ascending=False, kind="stable") if steps else candidates
