"""The time-delay neural network as a forecaster, and what drives each of its forecasts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from core.progress import Progress
from forecasting.engine import ensemble
from forecasting.engine.baselines import Markov
from forecasting.engine.ensemble import Ensemble, Examples
from forecasting.engine.features import FIXED, OTHERS, Vocabulary
from forecasting.engine.forecaster import FULL_BPM_WEIGHT, Evidence, Forecast
from forecasting.engine.generated import YEARS
from forecasting.engine.inputs import Inputs
from forecasting.engine.level import Level
from forecasting.engine.panel import WIDTH, Panel, notch
from forecasting.engine.storage import stored

DRIVER_YEARS = 10
LARGE_NETWORK, LARGE_NETWORK_MEMBERS = 30_000, 2
"""Drivers cost more than the forecast itself, so for more bridges than this they use only some members."""
MOST_PEERS = 30_000
MOST_GENERATED = 30_000
SHORT = 3
"""Series with more ratings than this have enough history of their own to train on."""


@stored
@dataclass(frozen=True)
class Tdnn:
    vocabulary: Vocabulary
    level: Level | None
    network: Ensemble | None
    """None where there was too little to learn from; the Markov chain then stands in."""
    typical: NDArray[np.float32]
    """Mean inputs by [peer group, column]."""

    @classmethod
    def fit(cls, evidence: Evidence, progress: Progress) -> "Tdnn":
        panel, rng = evidence.panel, np.random.default_rng([evidence.seed, 3])
        vocabulary = Vocabulary.of(panel.inventory)
        level = evidence.bpm.level if evidence.bpm and evidence.bpm_weight else None
        level = level if level and level.informed else None
        horizon = ensemble.training_horizon(panel)
        sources: list[tuple[Panel, NDArray, float | None]] = [
            (panel, ensemble.training_origins(panel, horizon, rng), None)
        ]
        if level and evidence.generated:
            sources.append((*_lengthened(panel, evidence.generated.usable, rng), evidence.bpm_weight))
        sources = [source for source in sources if len(source[1])]
        if sum(len(origins) for _, origins, _ in sources) < ensemble.FEWEST_EXAMPLES:
            return cls(vocabulary, None, None, np.empty((0, 0), np.float32))

        parts = []
        for source, origins, worth in sources:
            progress(0, "Preparing the time-delay network")
            inputs = Inputs.of(source, origins, vocabulary, level)
            if worth is not None:
                # Components' pasts are drawn apart, so how they differ there means nothing.
                inputs.table[:, inputs.drivers == OTHERS] = np.nan
            parts.append(Examples.of(source, origins, inputs.table, horizon, worth))
        examples = sum(parts[1:], parts[0])
        pull = evidence.bpm_weight / FULL_BPM_WEIGHT if level else 0.0
        network = ensemble.train(examples, inputs, evidence.chain, pull, evidence.effort, rng, progress)
        peers = np.sort(rng.permutation(panel.latest)[:MOST_PEERS])
        table = pd.DataFrame(Inputs.of(panel, peers, vocabulary, level).table)
        means = (
            table.groupby(_peer_group(panel, peers)).mean().reindex(range(WIDTH * 10)).fillna(table.mean())
        )
        return cls(vocabulary, level, network, means.to_numpy(np.float32))

    def predict(self, evidence: Evidence, records: NDArray, steps: int) -> Forecast:
        if self.network is None:
            return Markov(evidence.chain).predict(evidence, records, steps)
        panel, records = evidence.panel.around(records)
        inputs = Inputs.of(panel, records, self.vocabulary, self.level)
        chances = self.network.predict(inputs.table, panel.component[records], panel.state[records], steps)
        return Forecast(chances, np.full(len(records), "tdnn"))

    def drivers(self, panel: Panel, records: NDArray) -> dict[str, NDArray[np.float64]]:
        """By driver, the points that it adds to each series' expected position DRIVER_YEARS on.

        That is the forecast less the one made with the driver's inputs set to their mean among peers: the
        same component at about the same rating. Drivers interact, so the effects need not add up.
        """
        network = self.network
        if network is None or not len(records):
            return {}
        if len(panel.inventory.keys) > LARGE_NETWORK:
            network = network.first(LARGE_NETWORK_MEMBERS)
        panel, records = panel.around(records)
        inputs = Inputs.of(panel, records, self.vocabulary, self.level)
        typical = self.typical[_peer_group(panel, records)]

        def expected(table: NDArray) -> NDArray[np.float64]:
            chances = network.predict(table, panel.component[records], panel.state[records], DRIVER_YEARS)
            return chances[:, -1] @ np.arange(float(panel.scale.size))

        actual = expected(inputs.table)
        varied = set(inputs.drivers[network.scaler.high > network.scaler.low].tolist()) - {FIXED}
        return {
            driver: actual - expected(np.where(inputs.drivers == driver, typical, inputs.table))
            for driver in sorted(varied)
        }


def _peer_group(panel: Panel, records: NDArray) -> NDArray[np.int64]:
    return panel.component[records] * 10 + np.rint(panel.position[records] / notch(panel.scale)).astype(
        np.int64
    )


def _lengthened(panel: Panel, drawn: Panel, rng: np.random.Generator) -> tuple[Panel, NDArray[np.int64]]:
    """The panel with one generated inspection before each short series' first, and the records added."""
    lead = rng.integers(2, YEARS + 1, len(panel.inventory.keys))[drawn.bridge]
    first, last = panel.timeline.first(drawn.series), panel.timeline.last(drawn.series)
    # With no build year, the bridge may not even have stood then.
    wanted = (last - first < SHORT) & np.isfinite(panel.inventory.renewed[drawn.bridge])
    early = drawn.select(wanted & (drawn.year == panel.year[first] - lead))
    joined = panel.joined(early)
    origins = joined.timeline.first(early.series)
    return joined, np.sort(rng.permutation(origins)[:MOST_GENERATED])
