"""The interface that every forecasting method offers, and what it is given."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from core.progress import Progress, stage
from forecasting.engine.bpm import Bpm
from forecasting.engine.chain import Chain
from forecasting.engine.ensemble import FULL, Effort
from forecasting.engine.generated import Generated
from forecasting.engine.level import AgeTable
from forecasting.engine.panel import Panel
from forecasting.engine.storage import stored

FULL_BPM_WEIGHT = 0.1
"""The most that a generated rating is worth, where an observed one is worth 1."""


@dataclass(frozen=True)
class Evidence:
    """A panel with the parts that all methods share, fitted on it and nothing else."""

    panel: Panel
    chain: Chain
    ages: AgeTable
    seed: int
    effort: Effort = FULL
    bpm: Bpm | None = None
    generated: Generated | None = None
    bpm_weight: float = 0.0

    @classmethod
    def gather(
        cls, panel: Panel, with_bpm: bool, seed: int, effort: Effort, progress: Progress
    ) -> "Evidence":
        progress(0, "Fitting the Markov chain")
        chain = Chain.fit(panel)
        ages = AgeTable.fit(panel, chain)
        if not with_bpm or not len(panel):
            return cls(panel, chain, ages, seed, effort)
        bpm = Bpm.fit(panel, chain, ages, effort, seed, stage(progress, 0.05, 0.8))
        generated = Generated.of(panel, bpm, seed, stage(progress, 0.8, 1))
        return cls(panel, chain, ages, seed, effort, bpm, generated, FULL_BPM_WEIGHT)


@dataclass(frozen=True)
class Forecast:
    chances: NDArray[np.float32]
    """[series, years ahead - 1, state], under usual upkeep."""
    method: NDArray[np.str_]
    """By series, the method that really made it: a stand-in reports under its own name."""


class Forecaster(Protocol):
    """A frozen dataclass marked `stored`, so that `storage` can save and load it."""

    @classmethod
    def fit(cls, evidence: Evidence, progress: Progress) -> Self: ...

    def predict(self, evidence: Evidence, records: NDArray, steps: int) -> Forecast:
        """The `steps` years after each of `records`, from what was known at that record."""
        ...


@stored
@dataclass(frozen=True)
class Mixture:
    """Fitted models whose distributions are averaged with `weights`."""

    models: dict[str, Forecaster]
    weights: dict[str, float]

    def predict(self, evidence: Evidence, records: NDArray, steps: int) -> Forecast:
        forecasts = {name: self.models[name].predict(evidence, records, steps) for name in self.weights}
        if len(forecasts) == 1:
            return next(iter(forecasts.values()))
        chances = np.sum([self.weights[name] * each.chances for name, each in forecasts.items()], axis=0)
        return Forecast(chances, np.full(len(records), "+".join(self.weights)))
