"""The price of each year's money, by column generation.

At any prices, the money's worth plus each bridge's best surplus is an upper bound on benefit. The master
problem mixes whole proposals for blocks of bridges, so its size does not grow with the network.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.progress import Progress
from planning.engine.columns import Choice, Columns, plan_keys
from planning.engine.master import Master

BLOCKS = 100
ROUNDS = 80
TOLERANCE = 2e-4


@dataclass(frozen=True)
class Prices:
    """`by_pot` [pot, year], which is `by_group` [group, year], gave `bound` over the plans that were
    offered. `mixed` holds the (bridge, head, tail) of each that has a share in the best fractional programme.
    """

    by_pot: NDArray
    by_group: NDArray
    bound: float
    mixed: NDArray


def respond(columns: Columns, pot_prices: NDArray) -> tuple[Choice, float]:
    """What the bridges choose at these prices, and the bound that follows."""
    ledger = columns.ledger
    by_group = group_prices(ledger.access, pot_prices)
    choice = columns.best(by_group)
    money = (pot_prices * ledger.amounts).sum() - (by_group * ledger.drawn.sum(1)).sum()
    return choice, money + choice.surplus.sum()


def find_prices(columns: Columns, start: NDArray, progress: Progress, guess: NDArray | None = None) -> Prices:
    """`start` is a feasible programme: a (bridge, head, tail) for each bridge. `guess` is by pot and year."""
    ledger, blocks = columns.ledger, min(BLOCKS, columns.bridges)
    block = np.empty(columns.bridges, np.int32)
    block[np.argsort(ledger.problem.bridges["area_m2"].to_numpy(), kind="stable")] = (
        np.arange(columns.bridges) % blocks
    )
    first_benefit = columns.describe(start[:, 1], start[:, 2])[0].sum()
    pot_prices, size = guess, first_benefit or columns.heads.benefit.max()
    if pot_prices is None:
        pot_prices = np.full(ledger.amounts.shape, first_benefit / max(ledger.amounts.sum(), 1) / 2)
    else:
        size = max(size, respond(columns, pot_prices)[1])
    master, proposals = Master(ledger, blocks, size / 1000), []

    def propose(head: NDArray, tail: NDArray) -> None:
        master.add(*columns.totals(head, tail, block, blocks), np.arange(blocks))
        proposals.append((head, tail))

    propose(start[:, 1], start[:, 2])
    bound, best_prices = np.inf, pot_prices
    for round_number in range(ROUNDS):
        progress(round_number / ROUNDS, "Pricing each year's money")
        choice, total = respond(columns, pot_prices)
        if total < bound:
            bound, best_prices = total, pot_prices
        propose(choice.head, choice.tail)
        if not master.solve():
            return Prices(best_prices, group_prices(ledger.access, best_prices), bound, start)
        if bound - master.benefit <= TOLERANCE * abs(bound):
            break
        # The master's prices swing wildly at first; staying near the best so far saves many rounds.
        pot_prices = (best_prices + master.pot_prices.reshape(best_prices.shape)) / 2

    shares = master.values.reshape(len(proposals), blocks)
    used = [np.flatnonzero(share[block] > 1e-9) for share in shares]
    mixed = np.concatenate(
        [np.c_[own, head[own], tail[own]] for own, (head, tail) in zip(used, proposals, strict=True)]
    )
    mixed = mixed[np.unique(plan_keys(mixed), return_index=True)[1]]
    return Prices(
        best_prices, group_prices(ledger.access, best_prices), bound, mixed[np.lexsort(mixed.T[::-1])]
    )


def group_prices(access: NDArray, pot_prices: NDArray) -> NDArray:
    """A group pays the price of its cheapest pot."""
    return np.where(access[..., None], pot_prices, np.inf).min(1)
