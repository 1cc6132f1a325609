"""Which whole-life plans are held in memory: all of them, those of a sample of bridges, or a shortlist."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.progress import Progress
from planning.engine.columns import Columns, Slots, Works
from planning.engine.menu import Menu, batches, join
from planning.engine.obligations import Obligations, observed
from planning.engine.segments import segment_best, segment_starts

SAMPLE = 5000
HEADS_A_BRIDGE = 5
TAILS_A_BRIDGE = 10
DEAREST = 500
"""This many bridges keep every plan: to fit large projects side by side takes a wide choice."""


def every_plan(menu: Menu, obligations: Obligations) -> Columns:
    slots = Slots(obligations.ledger)
    heads = join([menu.firsts(obligations.free), _ruled(menu, obligations)])
    return Columns(obligations, slots, *_with_tails(menu, slots, heads))


def sample(menu: Menu, obligations: Obligations) -> Columns:
    """Every plan of a few bridges, each scaled up to stand for others like it. It only estimates prices."""
    slots, stands_for, ruled = Slots(obligations.ledger), _draw(obligations), _ruled(menu, obligations)
    free = obligations.free[stands_for[obligations.free] > 0]
    heads = join([menu.firsts(free), ruled[stands_for[ruled["bridge"]] > 0]])
    scaled = [
        works.assign(**{name: works[name] * stands_for[works["bridge"]] for name in ("cost", "benefit")})
        for works in _with_tails(menu, slots, heads)
    ]
    return Columns(obligations, slots, *scaled)


def shortlist(menu: Menu, obligations: Obligations, prices: NDArray, progress: Progress) -> Columns:
    """Prices every plan, a batch of bridges at a time, and keeps those that lose least.

    Each bridge's best is among them, so the bound at these `prices`, [group, year], holds for every plan.
    """
    slots = Slots(obligations.ledger)
    slot_prices = slots.usage @ prices.ravel()
    free = obligations.free
    dearest = free[np.argsort(-menu.problem.costs[free].max(1), kind="stable")[:DEAREST]]
    in_full = join([menu.firsts(dearest), _ruled(menu, obligations)])
    heads, tails = ([each] for each in _with_tails(menu, slots, in_full))
    parts = batches(np.setdiff1d(free, dearest))
    for index, bridges in enumerate(parts):
        progress(index / len(parts), "Weighing whole-life plans")
        firsts, seconds = _least_losing(menu, slots, slot_prices, bridges)
        tails.append(seconds.assign(parent=seconds["parent"] + sum(map(len, heads))))
        heads.append(firsts)
    return Columns(obligations, slots, join(heads), join(tails))


def _ruled(menu: Menu, obligations: Obligations) -> pd.DataFrame:
    return join([obligations.choices, menu.beside(obligations.fixed)])


def _with_tails(menu: Menu, slots: Slots, heads: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    heads = slots.affordable(heads).sort_values("bridge", kind="stable", ignore_index=True)
    return heads, slots.affordable(menu.seconds(heads[heads["parent"] < 0]))


def _draw(obligations: Obligations) -> NDArray:
    """By bridge, how many it stands for, or 0. Weighty bridges, and those of small groups, are drawn most.

    They are taken at even steps along the order of group, condition and importance, so nothing is random.
    """
    problem, group = obligations.ledger.problem, obligations.ledger.group
    bridges = problem.bridges
    size = problem.costs.mean(1) * bridges["importance"].to_numpy() + 1
    size = size / np.sqrt(np.bincount(group, size))[group]
    chance = (SAMPLE * size / size.sum()).clip(max=1)
    chance[obligations.movable["bridge"]] = 1
    lowest = observed(problem).groupby("bridge")["rating"].min().round().reindex(bridges.index)
    order = np.lexsort([bridges["importance"], lowest, bridges["culvert"], group])
    drawn = chance == 1
    drawn[order] |= np.diff(np.floor(chance[order].cumsum() + 0.5), prepend=0) > 0
    return drawn / chance


def _least_losing(
    menu: Menu, slots: Slots, slot_prices: NDArray, bridges: NDArray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Heads and their tails. A loss counts against the plan's own size, so that all bridges compete."""
    heads = slots.affordable(menu.firsts(bridges))
    if heads.empty:
        return heads, heads
    own, following = Works(heads, slots).surplus(slot_prices), _best_tail(menu, slots, slot_prices, heads)
    surplus, starts = own + following, segment_starts(heads["bridge"].to_numpy())
    most = np.maximum.reduceat(surplus, starts).clip(0).repeat(np.diff(starts, append=len(heads)))
    size = heads["benefit"].to_numpy() + most
    kept = _least((most - surplus) / size, HEADS_A_BRIDGE * len(bridges), starts)

    heads = heads.iloc[kept].reset_index(drop=True)
    tails = slots.affordable(menu.seconds(heads))
    parent = tails["parent"].to_numpy()
    loss = (most - own)[kept][parent] - Works(tails, slots).surplus(slot_prices)
    return heads, tails.iloc[
        _least(loss / size[kept][parent], TAILS_A_BRIDGE * len(bridges), segment_starts(parent))
    ]


def _best_tail(menu: Menu, slots: Slots, slot_prices: NDArray, heads: pd.DataFrame) -> NDArray:
    """The surplus of the best work after each head, or 0, without listing any."""
    problem, best = menu.problem, np.zeros(len(heads))
    for grid in menu.second_grids(heads):
        cost, instalments = (
            np.ascontiguousarray(each[grid.bridges].T) for each in (problem.costs, problem.instalments)
        )
        slot = slots.at(grid.bridges, instalments, np.arange(grid.first_year, problem.years)[:, None, None])
        surplus = grid.benefit - slot_prices.take(slot) * cost
        surplus *= grid.open & (cost <= slots.dearest.take(slot))
        best[grid.places] = surplus.max((0, 1), initial=0)
    return best


def _least(losses: NDArray, count: int, starts: NDArray) -> NDArray:
    """The positions, in order, of the `count` least losses and of the least in each run."""
    if len(losses) <= count:
        return np.arange(len(losses))
    kept = losses < np.partition(losses, count)[count]
    kept[segment_best(-losses, starts)] = True
    return np.flatnonzero(kept)
