"""One drawn past for every series, and the checks that decide whether models may learn from it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from core.progress import Progress
from forecasting.engine.bpm import LONGEST, Bpm, current_life, unobserved
from forecasting.engine.chain import Chain
from forecasting.engine.panel import WIDTH, Panel, notch
from forecasting.engine.timeline import batches

YEARS = 8
"""How far before its first rating a series is lengthened for training."""
ALLOWANCE = 1.5
"""The largest error, in notches, with which a series passes a check."""
SHARED = 0.7
"""Correlation of a component's draw with that of its bridge."""
CHUNK = 4_000


@dataclass(frozen=True)
class Generated:
    drawn: Panel
    """Generated ratings, those of failed series included."""
    series: NDArray[np.int64]
    forward_error: NDArray[np.float64]
    """By series, in points: known ratings against their forecast from the drawn past. NaN if untested."""
    hidden_error: NDArray[np.float64]
    """By series, in points: the first known rating against its estimate when hidden. NaN if untested."""

    @classmethod
    def of(cls, panel: Panel, bpm: Bpm, seed: int, progress: Progress) -> "Generated":
        life = current_life(panel)
        series = life.series[life.latest]
        rng = np.random.default_rng([seed, 2])
        # One quantile for all of a series' years gives a path with each year's spread and no jitter.
        shared = rng.normal(size=len(panel.inventory.keys))[series // WIDTH]
        quantile = ndtr(SHARED * shared + np.sqrt(1 - SHARED**2) * rng.normal(size=len(series)))
        shortened = life.select(life.follows)
        rows, hidden_error = [np.empty((3, 0), np.int64)], np.full(len(series), np.nan)
        for part in batches(len(series), CHUNK):
            progress(part.start / len(series), "Generating and checking past ratings")
            first = life.timeline.first(series[part])
            owner, year = unobserved(life, series[part], life.year[first] - YEARS)
            below = bpm.chances(life, owner, year).cumsum(1)[:, :-1]
            state = (below < quantile[np.searchsorted(series, owner), None]).sum(1)
            rows.append(np.array([owner, year, state]))
            testable = shortened.timeline.first(series[part]) >= 0
            hidden = first[testable]
            estimate = bpm.chances(shortened, life.series[hidden], life.year[hidden]) @ np.arange(
                life.scale.size
            )
            hidden_error[part][testable] = np.abs(estimate - life.position[hidden])
        owner, year, state = np.concatenate(rows, axis=1)
        drawn = replace(life, series=owner, time=year, position=state.astype(float))
        return cls(drawn, series, _forward_error(life, drawn, bpm), hidden_error)

    @cached_property
    def failed(self) -> NDArray[np.int64]:
        return self.series[
            np.fmax(self.forward_error, self.hidden_error) > ALLOWANCE * notch(self.drawn.scale)
        ]

    @cached_property
    def usable(self) -> Panel:
        return self.drawn.select(~np.isin(self.drawn.series, self.failed))

    def report(self) -> dict:
        allowance = ALLOWANCE * notch(self.drawn.scale)
        findings = [
            f"{words} missed by {np.nanmean(errors):.2f} points on average, and "
            f"{np.sum(errors <= allowance):,} of {np.isfinite(errors).sum():,} series were within the "
            f"allowance of {allowance:.3g}."
            if np.isfinite(errors).any()
            else f"{words} could not be checked."
            for words, errors in (
                ("Forecasts of the known ratings from the generated past", self.forward_error),
                ("Estimates of a known year that was hidden", self.hidden_error),
            )
        ]
        return {"series": len(self.series), "withheld": len(self.failed), "summary": " ".join(findings)}


def _forward_error(life: Panel, drawn: Panel, bpm: Bpm) -> NDArray[np.float64]:
    """Fit a chain to the generated years before the first ratings, and forecast the known years with it."""
    past = drawn.select(life.timeline.at_or_before(drawn.series, drawn.year) < 0)
    chain = Chain.fit(past, prior=bpm.chain.matrices.mean(0))
    start = past.timeline.last(life.series)
    known, start = np.flatnonzero(start >= 0), start[start >= 0]
    years = (life.year[known] - past.year[start]).clip(max=LONGEST)
    means = chain.powers(years.max(initial=0)) @ np.arange(life.scale.size)
    errors = np.abs(means[years, life.component[known], past.state[start]] - life.position[known])
    index = np.searchsorted(life.latest, known)
    counts = np.bincount(index, minlength=len(life.latest))
    return np.bincount(index, errors, len(life.latest)) / np.where(counts > 0, counts, np.nan)
