"""ARIMA for each series, with a pooled random walk for those that cannot carry a model of their own."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from forecasting.engine import kalman
from forecasting.engine.credit import credibility
from forecasting.engine.forecaster import Evidence, Forecast
from forecasting.engine.panel import WIDTH, Panel, notch
from forecasting.engine.results import Progress
from forecasting.engine.storage import stored
from forecasting.engine.timeline import batches, ranges

YEARS = 25
FEWEST_RATINGS = 5
REPAIR = 1.5
"""A rise of this many notches is a repair, and the series starts anew there."""
POOLED_WORTH = 10.0
"""A series' own model is averaged with the pooled one, which counts as this many ratings."""
PRIOR_STEPS = 20.0
TREND_DAMPING = 0.9
"""A series' own trend gives way to the pooled one by this factor a year."""
WIDTHS = np.geomspace(0.2, 2, 11)
MOST_CALIBRATED = 2_000


@stored
@dataclass(frozen=True)
class Arima:
    drift: NDArray[np.float64]
    """Pooled points a year, by component; never above 0."""
    variance: NDArray[np.float64]
    """Pooled variance of a year's change, by component."""
    width: float
    """Multiplies the standard deviations. Changes of rating have heavy tails, so the best is seldom 1."""

    @classmethod
    def fit(cls, evidence: Evidence, progress: Progress) -> "Arima":
        progress(0, "Fitting ARIMA")
        panel = evidence.panel
        weight = credibility(panel) * panel.follows

        def total(values: NDArray) -> NDArray:
            return np.bincount(panel.component, weight * values, WIDTH)

        rise = -np.subtract.outer(np.arange(panel.scale.size), np.arange(panel.scale.size))
        moves = evidence.chain.matrices * evidence.ages.chances[-1][:, None]
        years = total(panel.gap) + PRIOR_STEPS
        drift = (total(panel.change) + PRIOR_STEPS * (moves * rise).sum((1, 2))) / years
        variance = (total(panel.change**2) + PRIOR_STEPS * (moves * rise**2).sum((1, 2))) / years
        return cls(drift.clip(max=0), variance, cls(drift.clip(max=0), variance, 1.0)._best_width(evidence))

    def predict(self, evidence: Evidence, records: NDArray, steps: int) -> Forecast:
        generated = evidence.generated.usable if evidence.generated and evidence.bpm_weight else None
        values, noise = recent_values(evidence.panel, records, generated, evidence.bpm_weight)
        mean, spread, own = self._moments(evidence.panel, records, values, noise, steps)
        chances = on_scale(mean, self.width * spread, evidence.panel.scale.size)
        return Forecast(chances, np.where(own, "arima", "arima-pooled"))

    def _moments(self, panel: Panel, records: NDArray, values: NDArray, noise: NDArray, steps: int) -> tuple:
        """Mean and standard deviation [series, step], and which series had a model of their own."""
        pooled_drift, pooled_variance = (
            part[panel.component[records], None] for part in (self.drift, self.variance)
        )
        own, change, variance, growth = forecast_shapes(values, noise, steps)
        count = (np.isfinite(values) / (1 + noise)).sum(1, keepdims=True) * own[:, None]
        share = count / (count + POOLED_WORTH)
        variance = share * variance[:, None] + (1 - share) * pooled_variance
        trust = share * TREND_DAMPING ** np.arange(steps)
        yearly = trust * np.diff(change, prepend=0) + (1 - trust) * pooled_drift
        # A fitted model can claim that its errors never grow; none is held surer than half a random walk.
        walk = np.arange(1, steps + 1)
        growth = walk + share * (growth.clip(walk / 2, walk * 2) - walk)
        mean = (panel.position[records, None] + yearly.cumsum(1)).clip(0, panel.scale.size - 1)
        return mean, np.sqrt(variance * growth), own

    def _best_width(self, evidence: Evidence) -> float:
        """The width with the least CRPS on each series' last rating, from up to five years before."""
        panel = evidence.panel
        ends = panel.latest[panel.follows[panel.latest]]
        if len(ends) < 30:
            return 1.0
        ends = ends[:: 1 + len(ends) // MOST_CALIBRATED]
        origins = np.minimum(panel.timeline.at_or_after(panel.series[ends], panel.time[ends] - 5), ends - 1)
        years = panel.time[ends] - panel.time[origins]
        mean, spread, _ = self._moments(panel, origins, *recent_values(panel, origins), int(years.max()))
        cases = np.arange(len(ends)), years - 1
        truth = np.arange(panel.scale.size) >= panel.state[ends, None]

        def error(width: float) -> float:
            return (
                (on_scale(mean[cases], width * spread[cases], panel.scale.size).cumsum(1) - truth) ** 2
            ).sum()

        return float(min(WIDTHS, key=error))


def recent_values(
    panel: Panel, records: NDArray, generated: Panel | None = None, weight: float = 1.0
) -> tuple[NDArray, NDArray]:
    """Each series' last YEARS since its last repair, less its latest rating: values and noise [series, year].

    Generated ratings fill unobserved years as noisy measurements, with variance 1 / weight - 1.
    """
    series, time = panel.series[records], panel.time[records]
    repaired = panel.change >= REPAIR * notch(panel.scale)
    restart = np.maximum.accumulate(np.where(repaired | ~panel.follows, np.arange(len(panel)), 0))[records]
    start = np.where(repaired[restart], panel.time[restart], 0).clip(time - YEARS + 1)
    values, noise = np.full((len(records), YEARS), np.nan), np.zeros((len(records), YEARS))
    for source, variance in ((generated, 1 / (weight or 1) - 1), (panel, 0.0)):
        if source is not None:
            first, last = (
                source.timeline.at_or_after(series, start),
                source.timeline.at_or_before(series, time),
            )
            row, found = ranges(first, np.where(first < 0, -1, last + 1))
            cells = row, source.time[found] - time[row] + YEARS - 1
            values[cells], noise[cells] = source.position[found] - panel.position[records[row]], variance
    return values, noise


def forecast_shapes(values: NDArray, noise: NDArray, steps: int) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Fit each distinct series once.

    Returns whether a series got a model (it is neither short nor constant, and the fit is finite), its
    expected change [series, step], the variance of its shocks, and its error variance in those units.
    """
    own = (np.isfinite(values).sum(1) >= FEWEST_RATINGS) & (np.nan_to_num(values) != 0).any(1)
    change, growth = np.zeros((2, len(values), steps))
    variance = np.zeros(len(values))
    rows = np.flatnonzero(own)
    keys = np.hstack([np.nan_to_num(values[rows], nan=np.inf).round(6) + 0.0, noise[rows]])
    _, example, shape = np.unique(
        keys.view(f"V{keys.shape[1] * 8}").ravel(), return_index=True, return_inverse=True
    )
    for part in batches(len(example), 1_000):
        fit, fitted = kalman.select(values[rows[example[part]]], noise[rows[example[part]]])
        means, variances = fit.forecast(steps)
        inside = (shape >= part.start) & (shape < part.stop)
        target, source = rows[inside], shape[inside] - part.start
        own[target] = (fitted & np.isfinite(means + variances).all(1))[source]
        change[target], growth[target], variance[target] = (
            means[source],
            variances[source],
            fit.variance[source],
        )
    return own, np.nan_to_num(change), np.nan_to_num(variance), np.nan_to_num(growth)


def on_scale(mean: NDArray, spread: NDArray, size: int) -> NDArray[np.float32]:
    """Chances [..., state] of a rounded normal. What falls off the scale goes to its end states."""
    below = ndtr((np.arange(size - 1) + 0.5 - mean[..., None]) / spread[..., None].clip(1e-6))
    return np.diff(below, prepend=0, append=1).astype(np.float32)
