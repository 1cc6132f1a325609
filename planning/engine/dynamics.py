"""How the components of one stock decay, and what each treatment would gain in each later year.

The worth of a component is its discounted utility for ever after, with no further work: V = u + d M V.
Worth is linear in the distribution of states, so the gain of a work is (worth after) - (worth before),
and the gains of successive works add up exactly to their gain over doing nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from forecasting.engine.work import lift
from planning.engine.problem import Problem, Stock, Treatment
from planning.engine.segments import ranges
from planning.engine.worth import utility

Protection = tuple[float, int]
UNPROTECTED: Protection = (0.0, 0)


def by_curve(chances: NDArray, curves: NDArray, tables: NDArray) -> NDArray:
    """chances[i] @ tables[curves[i]] for every i, without a copy of the table for each."""
    result = np.empty((len(chances), tables.shape[-1]), np.result_type(chances, tables))
    order = np.argsort(curves, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(curves[order])) + 1):
        if len(rows):
            result[rows] = chances[rows] @ tables[curves[rows[0]]]
    return result


def decay(chances: NDArray, curves: NDArray, stock: Stock, slows: NDArray) -> NDArray:
    """[series, state] a year later, with the share `slows` of each series' decay held back."""
    return chances + (1 - slows[:, None]) * (by_curve(chances, curves, stock.curves) - chances)


def treat(chances: NDArray, treatment: Treatment, stock: Stock) -> NDArray:
    """[..., state] after the work."""
    return lift(chances, stock.scale, treatment.raises_to, treatment.renews)


class Prospects(NamedTuple):
    """By [bridge, years later, treatment]. Ratings are expected NBI equivalents just before the work."""

    gain: NDArray
    treated_lowest: NDArray
    others_lowest: NDArray


class Dynamics:
    def __init__(self, problem: Problem, stock: Stock) -> None:
        self.problem, self.stock = problem, stock
        series = stock.series
        self.counts = np.bincount(series["bridge"], minlength=len(problem.bridges))
        self.starts = self.counts.cumsum() - self.counts
        self.curve, self.new_curve = series["curve"].to_numpy(int), series["new_curve"].to_numpy(int)
        self.treated = np.stack([series["component"].isin(each.components) for each in problem.treatments], 1)

        self.untouched = [stock.chances.astype(np.float32)]
        """[year + 1][series, state] with no work."""
        self._slows, self._slowed_until = series["slows"].to_numpy(), series["slowed_until"].to_numpy()
        for year in range(problem.years):
            after = decay(self.untouched[-1], self.curve, stock, self._slows * (year <= self._slowed_until))
            self.untouched.append(after.astype(np.float32))

        self._curves = stock.curves.astype(float)
        self._identity = np.eye(stock.scale.size)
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
        treatments, later = self.problem.treatments, self.problem.years - year - 1
        counts = self.counts[bridges]
        starts = counts.cumsum() - counts
        rows = ranges(self.starts[bridges], counts)
        chances, curves = self.untouched[year + 1][rows].astype(float), self.curve[rows]

        width = len(treatments) + 2
        found = np.empty((len(rows), later * width))
        touched = np.zeros(len(rows), bool) if done is None else self.treated[rows, done]
        left = (self._slowed_until[rows] - year).clip(0)
        slows = self._slows[rows] * (left > 0)
        for protection in {UNPROTECTED, *zip(slows[left > 0].tolist(), left[left > 0].tolist(), strict=True)}:
            own = ~touched & (slows == protection[0]) & (left == protection[1])
            found[own] = by_curve(chances[own], curves[own], self._table(protection)[..., : later * width])
        if done is not None:
            work = treatments[done]
            curves = (self.new_curve[rows] if work.renews else curves)[touched]
            after = treat(chances[touched], work, self.stock)
            found[touched] = by_curve(after, curves, self._table(_protection(work))[..., : later * width])
        by_year = found.reshape(len(rows), later, width)

        worth_after, worth, rating = (
            by_year[..., :-2],
            by_year[..., -2:-1],
            by_year[..., -1:].astype(np.float32),
        )
        for index, each in enumerate(treatments):
            if each.renews:
                worth_after[..., index] = self._worth_after[self.new_curve[rows], :1, index]
        treated = self.treated[rows, None]
        gain = np.add.reduceat((worth_after - worth) * treated, starts) / counts[:, None, None]
        return Prospects(
            gain * self._discount ** np.arange(year + 1, self.problem.years)[:, None],
            np.minimum.reduceat(np.where(treated, rating, np.inf), starts),
            np.minimum.reduceat(np.where(treated, np.inf, rating), starts),
        )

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
