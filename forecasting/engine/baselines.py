"""The two forecasts that any other has to beat."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.progress import Progress
from forecasting.engine.chain import Chain
from forecasting.engine.forecaster import Evidence, Forecast
from forecasting.engine.storage import stored


@stored
@dataclass(frozen=True)
class Persistence:
    """The last rating stands."""

    @classmethod
    def fit(cls, evidence: Evidence, progress: Progress) -> "Persistence":
        return cls()

    def predict(self, evidence: Evidence, records: NDArray, steps: int) -> Forecast:
        start = np.eye(evidence.panel.scale.size, dtype=np.float32)[evidence.panel.state[records]]
        return Forecast(np.repeat(start[:, None], steps, axis=1), np.full(len(records), "persistence"))


@stored
@dataclass(frozen=True)
class Markov:
    """Next year's rating depends on the component and this year's rating alone."""

    chain: Chain

    @classmethod
    def fit(cls, evidence: Evidence, progress: Progress) -> "Markov":
        return cls(evidence.chain)

    def predict(self, evidence: Evidence, records: NDArray, steps: int) -> Forecast:
        panel = evidence.panel
        start = np.eye(panel.scale.size)[panel.state[records]]
        return Forecast(
            self.chain.roll(panel.component[records], start, steps), np.full(len(records), "markov")
        )
