"""How the components of one stock decay, and what each treatment would gain in each later year.

The worth of a component is its discounted utility for ever after, with no further work: V = u + d M V.
Worth is linear in the distribution of states, so the gain of a work is (worth after) - (worth before),
and the gains of successive works add up exactly to their gain over doing nothing. So gains are
worked out only for each *kind* of component in each state today, and a bridge's are a mix of those.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from forecasting.engine.work import lift
from planning.engine.problem import Problem, Stock, Treatment
from planning.engine.segments import ranges, segment_starts
from planning.engine.worth import utility

Protection = tuple[float, int]
UNPROTECTED: Protection = (0.0, 0)
KIND = ["component", "curve", "new_curve", "slows", "slowed_until"]


def _by_curve(chances: NDArray, curves: NDArray, tables: NDArray) -> NDArray:
    """chances[i] @ tables[curves[i]] for every i, without a copy of the table for each."""
    order = np.argsort(curves.astype(np.min_scalar_type(len(tables))), kind="stable")
    ordered, places = chances.take(order, 0), np.empty_like(order)
    for start, end in pairwise([*segment_starts(curves[order]).tolist(), len(order)]):
        ordered[start:end] = ordered[start:end] @ tables[curves[order[start]]]
    places[order] = np.arange(len(order))
    return ordered.take(places, 0)


def decay(chances: NDArray, curves: NDArray, stock: Stock, slows: NDArray) -> NDArray:
    """[series, state] a year later, with the share `slows` of each series' decay held back."""
    return chances + (1 - slows[:, None]) * (_by_curve(chances, curves, stock.curves) - chances)


def treat(chances: NDArray, treatment: Treatment, stock: Stock) -> NDArray:
    """[..., state] after the work."""
    return lift(chances, stock.scale, treatment.raises_to, treatment.renews)


class Prospects(NamedTuple):
    """By [years later, treatment, bridge]. Ratings are expected NBI equivalents just before the work."""

    gain: NDArray
    treated_lowest: NDArray
    others_lowest: NDArray


class Dynamics:
    def __init__(self, problem: Problem, stock: Stock) -> None:
        self.problem, self.stock = problem, stock
        series = stock.series
        self.counts = np.bincount(series["bridge"], minlength=len(problem.bridges))
        self.starts = self.counts.cumsum() - self.counts
        self._kind = series.groupby(KIND, sort=False).ngroup().to_numpy(np.int32)
        kinds = series.iloc[np.unique(self._kind, return_index=True)[1]]
        self._curve, self._new_curve = kinds["curve"].to_numpy(int), kinds["new_curve"].to_numpy(int)
        self._slows, self._slowed_until = kinds["slows"].to_numpy(), kinds["slowed_until"].to_numpy()
        self._component, names = kinds["component"].factorize()
        self._treats = np.stack([names.isin(each.components) for each in problem.treatments], 1)
        """[component, treatment]."""

        self._curves = stock.curves.astype(float)
        self._identity = np.eye(stock.scale.size)
        self._untouched = [np.tile(self._identity.astype(np.float32), (len(kinds), 1, 1))]
        """[year + 1][kind, state today, state] with no work."""
        for year in range(problem.years):
            before, slows = self._untouched[-1], self._slows * (year <= self._slowed_until)
            change = (1 - slows[:, None, None]) * (before @ self._curves[self._curve] - before)
            self._untouched.append((before + change).astype(np.float32))

        self._utility, self._discount = utility(stock.scale), 1 / (1 + problem.discount_rate)
        self._worth = np.linalg.solve(self._identity - self._discount * self._curves, self._utility)
        self._worth_after = np.stack(
            [
                self._worths(_protection(each))[-1] @ treat(self._identity, each, stock).T
                for each in problem.treatments
            ],
            axis=-1,
        )
        self._tables: dict[Protection, NDArray] = {}

    def prospects(self, bridges: NDArray, year: int, done: int | None) -> Prospects:
        """For the years after `year`, in which treatment `done` (or none) was the bridges' first work."""
        treatments, later = len(self.problem.treatments), self.problem.years - year - 1
        counts, states = self.counts[bridges], self.stock.scale.size
        rows = ranges(self.starts[bridges], counts)
        present = np.bincount(self._kind[rows], minlength=len(self._curve)) > 0
        gains, ratings = self._by_kind(np.flatnonzero(present), year, done)

        first_column = (present.cumsum(dtype=np.int32) - 1)[self._kind[rows]] * states
        mix = (
            self.stock.chances[rows].ravel(),
            np.add.outer(first_column, np.arange(states, dtype=np.int32)).ravel(),
        )
        ends = np.arange(len(rows) + 1, dtype=np.int32) * states
        by_series = sparse.csr_array((*mix, ends), (len(rows), len(gains)))
        by_bridge = sparse.csr_array((*mix, ends[np.r_[0, counts.cumsum()]]), (len(bridges), len(gains)))
        gain = np.divide((by_bridge @ gains).T, counts, order="C")

        rating = np.full((len(self._treats), len(bridges), later), np.inf, np.float32)
        rating[self._component[self._kind[rows]], np.arange(len(bridges)).repeat(counts)] = (
            by_series @ ratings
        )
        rating = np.ascontiguousarray(rating.transpose(0, 2, 1))
        lowest = np.full((2, later, treatments, len(bridges)), np.inf, np.float32)
        for (component, treatment), treated in np.ndenumerate(self._treats):
            own = lowest[0 if treated else 1, :, treatment]
            np.minimum(own, rating[component], out=own)
        return Prospects(gain.reshape(later, treatments, len(bridges)), *lowest)

    def _by_kind(self, kinds: NDArray, year: int, done: int | None) -> tuple[NDArray, NDArray]:
        """By kind × state today: gains, [years later × treatment], and ratings, [years later]."""
        treatments, later = self.problem.treatments, self.problem.years - year - 1
        chances, curves = self._untouched[year + 1][kinds].astype(float), self._curve[kinds]
        treated, new_curves = self._treats[self._component[kinds]], self._new_curve[kinds]
        left = (self._slowed_until[kinds] - year).clip(0)
        slows = self._slows[kinds] * (left > 0)
        if done is not None:
            work, touched = treatments[done], treated[:, done]
            chances[touched] = treat(chances[touched], work, self.stock)
            slows[touched], left[touched] = _protection(work)
            curves = np.where(touched & work.renews, new_curves, curves)

        width = len(treatments) + 2
        found = np.empty((*chances.shape[:2], later * width))
        for protection in set(zip(slows.tolist(), left.tolist(), strict=True)):
            own = (slows == protection[0]) & (left == protection[1])
            found[own] = chances[own] @ self._table(protection)[curves[own], :, : later * width]
        by_year = found.reshape(*chances.shape[:2], later, width)

        for index, each in enumerate(treatments):
            if each.renews:
                by_year[..., index] = self._worth_after[new_curves, :1, index, None]
        discounts = self._discount ** np.arange(year + 1, self.problem.years)
        gains = (by_year[..., :-2] - by_year[..., -2:-1]) * (treated[:, None, None] * discounts[:, None])
        return gains.reshape(-1, later * len(treatments)), by_year[..., -1].reshape(-1, later)

    def _slowed(self, share: float) -> NDArray:
        return (1 - share) * self._curves + share * self._identity

    def _worths(self, protection: Protection) -> list[NDArray]:
        """[years of protection left][curve, state]."""
        worths, slowed = [self._worth], self._slowed(protection[0])
        for _ in range(protection[1]):
            worths.append(self._utility + self._discount * np.matvec(slowed, worths[-1]))
        return worths

    def _table(self, protection: Protection) -> NDArray:
        """[curve, state now, years later × (worth after each treatment, worth, expected rating)]."""
        if protection not in self._tables:
            share, years = protection
            worths, slowed = self._worths(protection), self._slowed(share)
            ratings = np.broadcast_to(self.stock.scale.nbi_equivalents, self._worth.shape)
            rolled, columns = self._identity, []
            for later in range(1, self.problem.years + 1):
                rolled = rolled @ (slowed if later <= years else self._curves)
                standing = np.stack([worths[max(years - later, 0)], ratings], axis=-1)
                columns.append(rolled @ np.concatenate([self._worth_after, standing], axis=-1))
            self._tables[protection] = np.concatenate(columns, axis=-1)
        return self._tables[protection]


def _protection(treatment: Treatment) -> Protection:
    return (
        (treatment.slows, treatment.slows_years) if treatment.slows and treatment.slows_years else UNPROTECTED
    )
