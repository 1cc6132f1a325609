"""The strategy that decides all years at once, and says how far it can be from the best."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.progress import Progress
from planning.engine import greedy
from planning.engine.columns import Columns
from planning.engine.diving import dive
from planning.engine.ledger import Ledger
from planning.engine.menu import Menu, join
from planning.engine.obligations import Obligations
from planning.engine.prices import find_prices
from planning.engine.searching import search

GOOD_GAP = 0.005


@dataclass(frozen=True)
class Optimum:
    """`prices` [bridge, year] is the benefit that one more dollar would buy."""

    works: pd.DataFrame
    bound: float
    prices: NDArray


def optimise(menu: Menu, obligations: Obligations, progress: Progress) -> Optimum:
    progress(0, "Ranking year by year, for a start")
    rankings = greedy.benefit_cost, greedy.worst_first
    works = max((greedy.programme(menu, obligations, ranking) for ranking in rankings), key=_benefit)
    progress(0.2, "Listing whole-life plans")
    columns, settled = Columns(menu, obligations), _benefit(obligations.fixed)
    if columns.heads.frame.empty:
        return Optimum(works, settled, np.zeros((columns.bridges, menu.problem.years)))

    def plans_of(programme: pd.DataFrame) -> NDArray:
        return np.c_[np.arange(columns.bridges), *columns.locate(programme)]

    def better(plans: NDArray | None) -> pd.DataFrame:
        found = None if plans is None else _booked(columns, obligations, plans)
        return works if found is None else max(works, found, key=_benefit)

    start = plans_of(works)
    prices = find_prices(
        columns,
        (start[:, 1], start[:, 2]),
        lambda share: progress(0.4 + share / 2, "Pricing each year's money"),
    )
    progress(0.9, "Rounding to whole projects")
    bound = prices.bound
    works = better(dive(columns, prices, start))
    if _benefit(works) < (1 - GOOD_GAP) * (bound + settled):
        progress(0.95, "Closing the gap")
        plans, bound = search(columns, prices, plans_of(works), GOOD_GAP)
        works = better(plans)
    # Rounding error aside, the bound is never below the benefit.
    return Optimum(works, max(bound + settled, _benefit(works)), prices.by_group[obligations.ledger.group])


def _benefit(works: pd.DataFrame) -> float:
    return float(works["benefit"].sum())


def _booked(columns: Columns, obligations: Obligations, plans: NDArray) -> pd.DataFrame | None:
    """The plans as works, checked to the dollar, with what money is left spent on the best value."""
    ledger = obligations.ledger.copy()
    heads, tails = columns.heads.frame, columns.tails.frame
    head, tail = (index[index >= 0] for index in plans[:, 1:].T)
    held = _fit(heads.iloc[head], ledger, columns.required)
    if columns.required.sum() > columns.required[heads["bridge"][held]].sum():
        return None
    following = _fit(tails.iloc[tail[np.isin(columns.tail_parent[tail], held)]], ledger, columns.required)

    held += _fill(heads[~heads["bridge"].isin(heads["bridge"][held])], ledger)
    alone = np.setdiff1d(np.array(held, int), columns.tail_parent[following])
    following += _fill(tails.iloc[columns.tails_of(alone)], ledger)
    return join([obligations.fixed, heads.iloc[held], tails.iloc[following]])


def _fit(works: pd.DataFrame, ledger: Ledger, required: NDArray) -> list[int]:
    """Payments are rounded up to whole dollars, so the last may not fit: let that be the cheapest."""
    order = np.lexsort([-works["cost"], ~required[works["bridge"]]])
    return greedy.first_fit(works.iloc[order], ledger, {})


def _fill(works: pd.DataFrame, ledger: Ledger) -> list[int]:
    return greedy.first_fit(greedy.by_value(works), ledger, {})
