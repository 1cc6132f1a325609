"""The whole-life plans of the bridges, in the form in which money can be priced.

A plan is a *head*, the first work that is open to choice, and perhaps a *tail* that follows it. A plan
is named by the pair of their positions, with -1 for none.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from planning.engine.ledger import Ledger
from planning.engine.obligations import Obligations
from planning.engine.problem import MOST_INSTALMENTS
from planning.engine.segments import ranges, segment_best, segment_starts


def plan_keys(plans: NDArray) -> NDArray:
    """A number for each (bridge, head, tail): a tail implies its head, and a head its bridge."""
    bridge, head, tail = plans.T
    return np.select([tail >= 0, head >= 0], [3 * tail, 3 * head + 1], 3 * bridge + 2)


@dataclass(frozen=True)
class Choice:
    """A plan for each bridge, with its benefit less its price."""

    head: NDArray
    tail: NDArray
    surplus: NDArray


class Slots:
    """A *slot* stands for a group, a number of instalments and a year."""

    def __init__(self, ledger: Ledger) -> None:
        self._group, self._years = ledger.group.astype(np.int32), ledger.problem.years
        self.usage = _usage(ledger)
        """[slot, group × year]: the dollars paid for each dollar of cost."""
        room = (ledger.access @ ledger.amounts - ledger.drawn.sum(1)).ravel() + 1e-3
        self.dearest = np.minimum.reduceat(room[self.usage.indices] / self.usage.data, self.usage.indptr[:-1])
        """By slot, the most that one work may cost."""

    def at(self, bridge: NDArray, instalments: NDArray, year: NDArray) -> NDArray:
        return (self._group[bridge] * MOST_INSTALMENTS + instalments - 1) * self._years + year

    def of(self, works: pd.DataFrame) -> NDArray:
        return self.at(*(works[name].to_numpy() for name in ("bridge", "instalments", "year")))

    def affordable(self, works: pd.DataFrame) -> pd.DataFrame:
        """Without the works that would break the budget alone, which would only loosen the bound."""
        fits = works["cost"].to_numpy() <= self.dearest[self.of(works)]
        return works if fits.all() else works[fits].reset_index(drop=True)


class Works:
    """One level of works."""

    def __init__(self, frame: pd.DataFrame, slots: Slots) -> None:
        self.frame, self.slot = frame, slots.of(frame)
        self.bridge, self.cost, self.benefit = (
            frame[name].to_numpy() for name in ("bridge", "cost", "benefit")
        )

    def surplus(self, slot_prices: NDArray, which: NDArray | slice = slice(None)) -> NDArray:
        priced = slot_prices.take(self.slot[which])
        priced *= self.cost[which]
        return np.subtract(self.benefit[which], priced, out=priced)


class Columns:
    """The heads of one bridge are adjacent, and so are the tails of one head, which is their `parent`."""

    def __init__(
        self, obligations: Obligations, slots: Slots, heads: pd.DataFrame, tails: pd.DataFrame
    ) -> None:
        self.ledger, self.usage = obligations.ledger, slots.usage
        self.bridges = len(self.ledger.problem.bridges)
        self.required = np.isin(np.arange(self.bridges), obligations.movable["bridge"])
        self.heads, self.tails = Works(heads, slots), Works(tails, slots)

        self._head_starts = segment_starts(self.heads.bridge)
        self.tail_parent = self.tails.frame["parent"].to_numpy()
        self._tail_starts = segment_starts(self.tail_parent)
        self._tail_heads = self.tail_parent[self._tail_starts]
        self.first_tail, self.tail_count = np.zeros((2, len(heads)), np.int32)
        self.first_tail[self._tail_heads] = self._tail_starts
        self.tail_count[self._tail_heads] = np.diff(self._tail_starts, append=len(self.tail_parent))

    def head_surplus(self, slot_prices: NDArray) -> NDArray:
        """Of the best plan that starts with each head."""
        surplus = self.heads.surplus(slot_prices)
        if len(self._tail_starts):
            surplus[self._tail_heads] += np.maximum.reduceat(
                self.tails.surplus(slot_prices), self._tail_starts
            ).clip(0)
        return surplus

    def best(self, prices: NDArray) -> Choice:
        """The plan that each bridge would choose alone, at these prices of money, [group, year]."""
        slot_prices = self.usage @ prices.ravel()
        surpluses = self.head_surplus(slot_prices)
        heads = segment_best(surpluses, self._head_starts)
        heads = heads[(surpluses[heads] > 0) | self.required[self.heads.bridge[heads]]]
        (head, tail), surplus = np.full((2, self.bridges), -1, np.int32), np.zeros(self.bridges)
        head[self.heads.bridge[heads]], surplus[self.heads.bridge[heads]] = heads, surpluses[heads]

        tails = self.tails_of(heads)
        values = self.tails.surplus(slot_prices, tails)
        chosen = segment_best(values, segment_starts(self.tail_parent[tails]))
        tails = tails[chosen[values[chosen] > 0]]
        tail[self.tails.bridge[tails]] = tails
        return Choice(head, tail, surplus)

    def tails_of(self, heads: NDArray) -> NDArray:
        return ranges(self.first_tail[heads], self.tail_count[heads])

    def describe(self, head: NDArray, tail: NDArray) -> tuple[NDArray, sparse.csr_array]:
        """The benefit of these plans, and their spending, [plan, group × year]."""
        return self.totals(head, tail, np.arange(len(head)), len(head))

    def totals(
        self, head: NDArray, tail: NDArray, rows: NDArray, count: int
    ) -> tuple[NDArray, sparse.csr_array]:
        """As `describe`, with each plan added to its one of `count` rows."""
        benefit, spending = np.zeros(count), sparse.csr_array((count, self.usage.shape[1]))
        for works, index in (self.heads, head), (self.tails, tail):
            plans = np.flatnonzero(index >= 0)
            own = index[plans]
            benefit += np.bincount(rows[plans], works.benefit[own], count)
            costs = sparse.coo_array(
                (works.cost[own], (rows[plans], works.slot[own])), (count, self.usage.shape[0])
            )
            spending += costs.tocsr() @ self.usage
        return benefit, spending

    def locate(self, works: pd.DataFrame) -> tuple[NDArray, NDArray]:
        """By bridge, the head and tail of a programme that was chosen from the same menu."""
        head, tail = np.full((2, self.bridges), -1)
        key = ["bridge", "year", "treatment"]
        works = works.sort_values("year")[key]
        heads = self.heads.frame[key][np.isin(self.heads.bridge, works["bridge"])]
        found = works.merge(heads.reset_index()).drop_duplicates("bridge")
        head[found["bridge"]] = found["index"]
        tails = self.tails_of(found["index"].to_numpy())
        found = works.merge(self.tails.frame.iloc[tails][key].reset_index())
        tail[found["bridge"]] = found["index"]
        return head, tail


def _usage(ledger: Ledger) -> sparse.csr_array:
    inflation, years = ledger.problem.inflation, np.arange(ledger.problem.years)
    before = years[:, None] - years
    one_group = np.concatenate(
        [((before >= 0) & (before < n)) * inflation / n for n in range(1, MOST_INSTALMENTS + 1)]
    )
    return sparse.block_diag([sparse.csr_array(one_group)] * len(ledger.access), format="csr")
