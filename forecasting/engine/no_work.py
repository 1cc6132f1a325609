"""One-year matrices with repairs switched off, calibrated to service lives."""

import numpy as np
from numpy.typing import NDArray

from assets.scale import COMPONENTS, Scale
from forecasting.engine.chain import Chain
from forecasting.engine.lives import DEFAULT_LIVES, FAMILIES
from forecasting.engine.panel import notch
from forecasting.engine.prior import rows_to_one

PACES = 1.2 ** np.arange(-3, 4)
"""Speeds of decay relative to peers; a service life is divided by its series' pace."""
USUAL_PACE = len(PACES) // 2
LONGEST_LIFE = 400
MOST_LIKELY_FALL = 0.95


def curve_index(components: NDArray, component: NDArray, family: NDArray, pace: NDArray | int) -> NDArray:
    """The place in `curves(..., components, ...)` of each series."""
    return (np.searchsorted(components, component) * len(FAMILIES) + family) * len(PACES) + pace


def curves(
    scale: Scale, chain: Chain, components: NDArray, lives: dict[tuple[str, str], float]
) -> NDArray[np.float32]:
    """[curve, from, to] by component, material family and pace. `lives` overrides the defaults."""
    result = []
    for component in components:
        decay = _Decay(scale, chain.matrices[component])
        for family in FAMILIES:
            key = COMPONENTS[component], family
            # An assumed life gives way to records that show faster decay; the agency's own figure does not.
            loss = decay.loss_for(lives.get(key, min(DEFAULT_LIVES[key], decay.recorded_life)))
            result += [decay.matrix(loss, pace) for pace in PACES]
    return np.array(result, np.float32).reshape(-1, scale.size, scale.size)


def median_years_to_poor(scale: Scale, matrix: NDArray) -> float:
    """When the chance of poor, from just good, reaches a half; interpolated between years."""
    chances, poor = np.eye(scale.size)[scale.good_state], 0.0
    for year in range(LONGEST_LIFE):
        chances = chances @ matrix
        before, poor = poor, chances[: scale.fair_state].sum()
        if poor >= 0.5:
            return year + (0.5 - before) / (poor - before)
    return LONGEST_LIFE


class _Decay:
    """Falls as a chain makes them, at a yearly loss of points that can be set.

    Recorded falls from fair and poor ratings look slow because agencies act first. So every state from just
    good down loses at least one common amount a year, and the service life sets that amount.
    """

    def __init__(self, scale: Scale, fitted: NDArray) -> None:
        self.scale = scale
        self.states = np.arange(scale.size)
        drop = np.subtract.outer(self.states, self.states)
        self.landing = rows_to_one(fitted * (drop > 0))
        self.stride = (self.landing * drop).sum(1).clip(1)
        # Rises of less than half a notch are scatter between inspectors, and offset falls of the same kind.
        unrepaired = fitted * (drop > -notch(scale) / 2)
        self.recorded_loss = (unrepaired * drop).sum(1)
        self.recorded_life = median_years_to_poor(scale, unrepaired + np.diag(1 - unrepaired.sum(1)))

    def matrix(self, loss: float, pace: float = 1.0) -> NDArray[np.float64]:
        calibrated = (self.states >= self.scale.fair_state) & (self.states <= self.scale.good_state)
        losses = np.where(calibrated, loss, self.recorded_loss.clip(loss))
        falls = self.landing * (pace * losses / self.stride).clip(max=MOST_LIKELY_FALL)[:, None]
        return falls + np.diag(1 - falls.sum(1))

    def loss_for(self, life: float) -> float:
        """Bisect on the logarithm of the yearly loss."""
        low, high = 1e-4, float(self.scale.size)
        for _ in range(14):
            middle = np.sqrt(low * high)
            slow = median_years_to_poor(self.scale, self.matrix(middle)) > life
            low, high = (middle, high) if slow else (low, middle)
        return float(np.sqrt(low * high))
