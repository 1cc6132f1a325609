"""The price of each year's money, by column generation.

At any prices, the money's worth plus each bridge's best surplus is an upper bound on benefit. The master
problem mixes whole proposals for blocks of bridges, so its size does not grow with the network.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from planning.engine.columns import Columns
from planning.engine.master import Master

BLOCKS = 100
ROUNDS = 80
TOLERANCE = 2e-4


@dataclass(frozen=True)
class Prices:
    """`by_group` [group, year] gave `bound`. `mixed` holds the (bridge, head, tail) of every plan that has
    a share in the best fractional programme.
    """

    by_group: NDArray
    bound: float
    mixed: NDArray


def find_prices(
    columns: Columns, start: tuple[NDArray, NDArray], progress: Callable[[float], None]
) -> Prices:
    """`start` is a feasible programme: a head and a tail for each bridge."""
    ledger, blocks = columns.ledger, min(BLOCKS, columns.bridges)
    block = np.empty(columns.bridges, int)
    block[np.argsort(ledger.problem.bridges["area_m2"].to_numpy(), kind="stable")] = (
        np.arange(columns.bridges) % blocks
    )
    members = sparse.csr_array((np.ones(columns.bridges), (block, np.arange(columns.bridges))))
    first_benefit = columns.describe(*start)[0].sum()
    master = Master(ledger, blocks, (first_benefit or columns.heads.benefit.max()) / 1000)
    proposals = []

    def propose(head: NDArray, tail: NDArray) -> None:
        benefit, spending = columns.describe(head, tail)
        master.add(members @ benefit, members @ spending, np.arange(blocks))
        proposals.append((head, tail))

    propose(*start)
    pot_prices = np.full(ledger.amounts.shape, first_benefit / max(ledger.amounts.sum(), 1) / 2)
    bound, best_prices = np.inf, pot_prices
    for round_number in range(ROUNDS):
        progress(round_number / ROUNDS)
        by_group = group_prices(ledger.access, pot_prices)
        choice = columns.best(by_group)
        total = (
            (pot_prices * ledger.amounts).sum()
            - (by_group * ledger.drawn.sum(1)).sum()
            + choice.surplus.sum()
        )
        if total < bound:
            bound, best_prices = total, pot_prices
        propose(choice.head, choice.tail)
        if not master.solve():
            return Prices(
                group_prices(ledger.access, best_prices), bound, np.c_[np.arange(columns.bridges), *start]
            )
        if bound - master.benefit <= TOLERANCE * abs(bound):
            break
        # The master's prices swing wildly at first; staying near the best so far saves many rounds.
        pot_prices = (best_prices + master.pot_prices.reshape(best_prices.shape)) / 2

    shares = master.values.reshape(len(proposals), blocks)
    mixed = [
        np.c_[np.arange(columns.bridges), *plans][share[block] > 1e-9]
        for plans, share in zip(proposals, shares, strict=True)
    ]
    return Prices(group_prices(ledger.access, best_prices), bound, np.unique(np.concatenate(mixed), axis=0))


def group_prices(access: NDArray, pot_prices: NDArray) -> NDArray:
    """A group pays the price of its cheapest pot."""
    return np.where(access[..., None], pot_prices, np.inf).min(1)
