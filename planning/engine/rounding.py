"""From the best fractional programme to whole projects."""

import numpy as np
from numpy.typing import NDArray

from planning.engine.columns import Columns
from planning.engine.master import Master
from planning.engine.prices import Prices

NEAR_PLANS = 6000
PLANS_A_BRIDGE = 12
PLANS_A_SPLIT_BRIDGE = 60
EXACT_PLANS = 4000
NODES = 200


class Losses:
    """How far plans fall short of their bridge's best, at the final prices."""

    def __init__(self, columns: Columns, prices: Prices) -> None:
        self.columns = columns
        self.slot_prices = columns.usage @ prices.by_group.ravel()
        self.best = columns.best(prices.by_group).surplus
        self.of_heads = self.best[columns.heads.bridge] - columns.head_surplus(self.slot_prices)

    def plans(self, heads: NDArray, idle: NDArray) -> tuple[NDArray, NDArray]:
        """(bridge, head, tail) of all plans that start with these heads or leave `idle` alone; their losses."""
        columns = self.columns
        tails = columns.tails_of(heads)
        idle = idle[~columns.required[idle]]
        head = np.r_[heads, columns.tail_parent[tails]]
        surplus = columns.heads.surplus(self.slot_prices, head)
        surplus[len(heads) :] += columns.tails.surplus(self.slot_prices, tails)
        bridge, nothing = np.r_[columns.heads.bridge[head], idle], np.full(len(idle), -1)
        plans = np.c_[bridge, np.r_[head, nothing], np.r_[np.full(len(heads), -1), tails, nothing]]
        return plans, self.best[bridge] - np.r_[surplus, np.zeros(len(idle))]


def dive(columns: Columns, prices: Prices, losses: Losses, start: NDArray) -> NDArray | None:
    """Settle the split bridges, dearest first, letting the cheaper ones that are near a tie make way.

    Returns a (bridge, head, tail) for each bridge, or None if forced projects leave no way.
    """
    plans = _near_ties(columns, prices, losses, start)
    _, sets, counts = np.unique(plans[:, 0], return_inverse=True, return_counts=True)
    clear, plans = plans[counts[sets] == 1], plans[counts[sets] > 1]
    open_bridges, sets = np.unique(plans[:, 0], return_inverse=True)
    if not len(plans):
        return clear
    benefit, spending = columns.describe(plans[:, 1], plans[:, 2])
    spent = columns.describe(clear[:, 1], clear[:, 2])[1].sum(0)
    master = Master(columns.ledger, len(open_bridges), benefit.mean(), spent)
    master.add(benefit, spending, sets)
    size = spending.sum(1) + 1e18 * columns.required[plans[:, 0]]
    if not master.solve():
        return None
    while len(split := np.flatnonzero(np.abs((values := master.values) - 0.5) < 0.5 - 1e-7)):
        rivals = split[sets[split] == sets[split[size[split].argmax()]]]
        column, before = rivals[values[rivals].argmax()], master.benefit
        master.limit(column, 1, 1)
        taken = master.benefit if master.solve() else -np.inf
        if before - taken > 1e-5 * abs(prices.bound):
            master.limit(column, 0, 0)
            if not (master.solve() and master.benefit >= taken):
                master.limit(column, 1, 1)
                if not master.solve():
                    return None
    return np.r_[clear, plans[values > 0.5]]


def _near_ties(columns: Columns, prices: Prices, losses: Losses, start: NDArray) -> NDArray:
    """The mixed plans, those that lose least for their size, and for each open bridge a way out."""
    heads = columns.heads
    mixed = np.bincount(prices.mixed[:, 0], minlength=columns.bridges) > 1
    size = np.zeros(columns.bridges)
    np.maximum.at(size, heads.bridge, heads.benefit)
    size = size.clip(1e-9)
    relative = losses.of_heads / size[heads.bridge]
    near = _least(relative, heads.bridge, PLANS_A_SPLIT_BRIDGE)
    near = near[mixed[heads.bridge[near]] | (relative[near] < 0.05)]
    plans, loss = losses.plans(near, np.unique(heads.bridge[near]))
    loss /= size[plans[:, 0]]

    known = np.isin(_keys(plans), _keys(prices.mixed))
    others = np.flatnonzero(~known)
    nearest = others[_least(loss[others], plans[others, 0], PLANS_A_BRIDGE)]
    nearest = nearest[np.argsort(loss[nearest], kind="stable")[:NEAR_PLANS]]
    largest = np.flatnonzero(mixed)[
        np.argsort(-size[mixed], kind="stable")[: NEAR_PLANS // PLANS_A_SPLIT_BRIDGE]
    ]
    of_split = np.flatnonzero(np.isin(plans[:, 0], largest))
    of_split = of_split[_least(loss[of_split], plans[of_split, 0], PLANS_A_SPLIT_BRIDGE)]

    opened = np.unique(np.r_[plans[nearest, 0], np.flatnonzero(mixed | columns.required)])
    way_out = np.where(
        columns.required[opened, None], start[opened], np.c_[opened, np.full((len(opened), 2), -1)]
    )
    return np.unique(np.r_[prices.mixed, plans[nearest], plans[of_split], way_out], axis=0)


def search(
    columns: Columns, prices: Prices, losses: Losses, best: NDArray, gap: float
) -> tuple[NDArray | None, float]:
    """An integer programme over the plans that lose least: its programme, and a bound on every programme.

    A programme that uses any other plan falls below the bound of the prices by at least that plan's loss.
    """
    shortfall = prices.bound - columns.describe(best[:, 1], best[:, 2])[0].sum()
    order = np.argsort(losses.of_heads, kind="stable")
    limit = min([shortfall, *losses.of_heads[order[EXACT_PLANS : EXACT_PLANS + 1]]])
    plans, loss = losses.plans(order[:EXACT_PLANS], np.arange(columns.bridges))
    limit = min([limit, *np.sort(loss)[EXACT_PLANS : EXACT_PLANS + 1]])
    plans = np.unique(np.r_[plans[loss < limit], best], axis=0)
    benefit, spending = columns.describe(plans[:, 1], plans[:, 2])
    master = Master(columns.ledger, columns.bridges, benefit.mean())
    master.add(benefit, spending, plans[:, 0])
    values, bound = master.solve_whole(np.isin(_keys(plans), _keys(best)), gap, NODES)
    return (None if values is None else plans[values > 0.5]), min(
        prices.bound, max(bound, prices.bound - limit)
    )


def _keys(plans: NDArray) -> NDArray:
    """A number for each plan: a tail implies its head, and a head its bridge."""
    bridge, head, tail = plans.T
    return np.select([tail >= 0, head >= 0], [3 * tail, 3 * head + 1], 3 * bridge + 2)


def _least(values: NDArray, groups: NDArray, count: int) -> NDArray:
    """The positions of the `count` least values of each group."""
    order = np.lexsort([values, groups])
    return order[np.arange(len(order)) - np.searchsorted(groups[order], groups[order]) < count]
