"""From the best fractional programme to whole projects, one split bridge at a time.

A *plan* here is a row of (bridge, head, tail).
"""

import numpy as np
from numpy.typing import NDArray

from planning.engine.columns import Columns, plan_keys
from planning.engine.master import Master
from planning.engine.prices import Prices, group_prices
from planning.engine.segments import segment_starts

OPEN_BRIDGES = 1200
NEW_PLANS = 300
RIVALS = 3
NEGLIGIBLE = 0.001
"""The share of the benefit that may be left to split bridges, which are then dropped and fitted again."""
WORTH_PRICING = 2e-4


def dive(columns: Columns, prices: Prices, start: NDArray) -> NDArray | None:
    """The plan of each bridge that was settled, or None if forced projects leave no way.

    `start` is a feasible programme. The dearest split bridge takes the best of its plans; the cheaper ones
    make way, and are offered new plans as the prices move.
    """
    opened = _open_bridges(columns, prices)
    clear = prices.mixed[~np.isin(prices.mixed[:, 0], opened)]
    way_out = np.where(
        columns.required[opened, None], start[opened], np.c_[opened, np.full((len(opened), 2), -1)]
    )
    programme = _Programme(columns, opened, clear, prices.bound)
    programme.add(way_out)
    programme.add(prices.mixed[np.isin(prices.mixed[:, 0], opened)])
    master = programme.master
    if not master.solve():
        return None

    priced_at = np.inf
    while True:
        if priced_at - master.benefit > WORTH_PRICING * prices.bound:
            programme.reprice()
            priced_at = master.benefit
        values = master.values
        split = np.flatnonzero(np.abs(values - 0.5) < 0.5 - 1e-7)
        required = columns.required[programme.plans[split, 0]]
        if not required.any() and programme.benefit[split] @ values[split] <= NEGLIGIBLE * prices.bound:
            return np.r_[clear, programme.plans[values > 1 - 1e-7]]
        bridge = programme.plans[split[np.lexsort([programme.cost[split], required])[-1]], 0]
        rivals = split[programme.plans[split, 0] == bridge]
        rivals = rivals[np.argsort(-values[rivals], kind="stable")[:RIVALS]].tolist()
        if not programme.settle(bridge, list(dict.fromkeys([*rivals, int(np.searchsorted(opened, bridge))]))):
            return None


def _open_bridges(columns: Columns, prices: Prices) -> NDArray:
    """The split and forced bridges, the dearest, and those nearest a tie between work and none."""
    heads = columns.heads
    starts = segment_starts(heads.bridge)
    surplus = np.maximum.reduceat(columns.head_surplus(columns.usage @ prices.by_group.ravel()), starts)
    margin = np.abs(surplus) / np.maximum.reduceat(heads.benefit, starts).clip(1e-9)
    spending = columns.describe(prices.mixed[:, 1], prices.mixed[:, 2])[1].sum(1)
    dearest = prices.mixed[np.argsort(-spending, kind="stable")[:OPEN_BRIDGES], 0]
    nearest = np.r_[heads.bridge[starts][np.argsort(margin, kind="stable")[:OPEN_BRIDGES]], dearest]
    split = np.bincount(prices.mixed[:, 0], minlength=columns.bridges) > 1
    return np.union1d(nearest, np.flatnonzero(split | columns.required))


class _Programme:
    """The linear programme over the open bridges' plans. Its first columns are their ways out."""

    def __init__(self, columns: Columns, opened: NDArray, clear: NDArray, bound: float) -> None:
        self.columns, self.opened, self.bound = columns, opened, bound
        spent = columns.describe(clear[:, 1], clear[:, 2])[1].sum(0)
        self.master = Master(columns.ledger, len(opened), abs(bound) / columns.bridges, spent)
        self.plans, self.benefit, self.cost = np.empty((0, 3), int), np.empty(0), np.empty(0)
        self.unsettled = np.isin(np.arange(columns.bridges), opened)

    def add(self, plans: NDArray) -> None:
        plans = plans[~np.isin(plan_keys(plans), plan_keys(self.plans))]
        benefit, spending = self.columns.describe(plans[:, 1], plans[:, 2])
        self.master.add(benefit, spending, np.searchsorted(self.opened, plans[:, 0]))
        self.plans = np.r_[self.plans, plans]
        self.benefit, self.cost = np.r_[self.benefit, benefit], np.r_[self.cost, spending.sum(1)]

    def reprice(self) -> None:
        """Offer each unsettled bridge its best plan at the present prices, until little is gained."""
        ledger, master = self.columns.ledger, self.master
        for _ in range(10):
            choice = self.columns.best(
                group_prices(ledger.access, master.pot_prices.reshape(ledger.amounts.shape))
            )
            gain = (choice.surplus[self.opened] - master.set_prices) * self.unsettled[self.opened]
            if gain.clip(0).sum() < WORTH_PRICING * self.bound:
                return
            most = np.argsort(-gain, kind="stable")[:NEW_PLANS]
            bridges = self.opened[most[gain[most] > 0]]
            self.add(np.c_[bridges, choice.head[bridges], choice.tail[bridges]])
            master.solve()

    def settle(self, bridge: int, candidates: list[int]) -> bool:
        """Fix the bridge to the candidate column that leaves the most benefit."""
        master, before, outcomes = self.master, self.master.benefit, {}
        self.unsettled[bridge] = False
        for column in candidates:
            master.limit(column, 1, 1)
            if master.solve():
                if before - master.benefit > WORTH_PRICING * self.bound:
                    self.reprice()
                if before - master.benefit < WORTH_PRICING * self.bound / 10:
                    return True
                outcomes[column] = master.benefit
            master.limit(column, 0, np.inf)
        if outcomes:
            master.limit(max(outcomes, key=outcomes.__getitem__), 1, 1)
        return bool(outcomes) and master.solve()
