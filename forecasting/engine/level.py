"""The core of the Backward Prediction Model: ratings from age, the bridge's facts and non-bridge factors."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from core.progress import Progress
from forecasting.engine.chain import Chain
from forecasting.engine.features import Columns, Scaler, Vocabulary, as_table, is_measure
from forecasting.engine.inventory import Inventory
from forecasting.engine.panel import WIDTH, Panel, notch
from forecasting.engine.prior import by_age, rows_to_one
from forecasting.engine.runtime import Weights, arrays, one_thread, random_layer, tensor, tensors
from forecasting.engine.storage import stored

OLDEST = 100
HIDDEN, BATCH, EPOCHS, MOST_STEPS, MOST_RECORDS = 32, 512, 8, 400, 60_000
LEARNING_RATE, WEIGHT_DECAY = 0.01, 0.3
PRIOR_RATINGS = 10.0


@stored
@dataclass(frozen=True)
class AgeTable:
    """Ratings by age, smoothed, and leaning on the chain's path from new where they are few."""

    chances: NDArray[np.float64]
    """[age, state]; the last row is for an unknown age."""

    @classmethod
    def fit(cls, panel: Panel, chain: Chain) -> "AgeTable":
        size = panel.scale.size
        counts = np.zeros((OLDEST + 2, size))
        share = 1 / np.bincount(panel.series)[panel.series]
        np.add.at(counts, (_row(panel.inventory.age(panel.facts, panel.year)), panel.state), share)
        log_age = np.log(np.arange(OLDEST + 1) + 2)
        nearby = np.exp(-0.5 * (np.subtract.outer(log_age, log_age) / 0.12) ** 2)
        expected = by_age(panel.scale, chain.matrices.mean(0), OLDEST)
        known = nearby @ counts[:-1] + PRIOR_RATINGS * expected
        unknown = counts.sum(0) + PRIOR_RATINGS * expected[:60].mean(0)
        return cls(rows_to_one(np.vstack([known, unknown]) + 1e-3 / size))

    def at(self, age: NDArray) -> NDArray[np.float64]:
        return self.chances[_row(age)]


@stored
@dataclass(frozen=True)
class Level:
    """A network pooled over all bridges that tilts the age table toward better or worse ratings."""

    ages: AgeTable
    vocabulary: Vocabulary
    scaler: Scaler
    weights: dict[str, NDArray]
    usual_pull: NDArray[np.float64]
    """The mean of the uncentred `pull` by [state, direction]."""

    @classmethod
    def fit(cls, panel: Panel, ages: AgeTable, rng: np.random.Generator, progress: Progress) -> "Level":
        records = rng.permutation(len(panel))[:MOST_RECORDS]
        inventory, vocabulary = panel.inventory, Vocabulary.of(panel.inventory)
        rows, year = panel.facts[records], panel.year[records]
        columns = vocabulary.columns(inventory, panel.component[records], rows, year)
        table = as_table(columns)
        scaler = Scaler.fit(table, np.array(is_measure(columns)))
        inputs, state = tensor(scaler(table)), tensor(panel.state[records])
        base = tensor(np.log(ages.at(inventory.age(rows, year))))
        bumps = _bumps(panel.scale.size)
        head = np.zeros((HIDDEN, len(bumps)))
        weights = tensors(
            {"hidden": random_layer(rng, table.shape[1], HIDDEN), "bias": np.zeros(HIDDEN), "head": head}
        )
        optimiser = torch.optim.AdamW(
            [value.requires_grad_() for value in weights.values()], weight_decay=WEIGHT_DECAY
        )
        # Repeat inspections of a series say little that is new, so the number of series sets the effort.
        steps = min(MOST_STEPS, EPOCHS * len(panel.latest) // BATCH)
        with one_thread():
            for step in range(steps):
                if step % 100 == 0:
                    progress(step / steps, "Learning ratings from age, facts and factors")
                optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
                batch = tensor(rng.integers(len(records), size=BATCH))
                optimiser.zero_grad()
                logits = base[batch] + _tilt(weights, inputs[batch]) @ bumps
                torch.nn.functional.cross_entropy(logits, state[batch]).backward()
                optimiser.step()
        level = cls(ages, vocabulary, scaler, arrays(weights), np.zeros((panel.scale.size, 2)))
        states = panel.state[records]
        pull = level.pull(level.from_columns(columns, inventory.age(rows, year)), states, notch(panel.scale))
        sums = np.zeros_like(level.usual_pull)
        np.add.at(sums, states, pull)
        return replace(level, usual_pull=sums / np.bincount(states, minlength=len(sums)).clip(1)[:, None])

    @property
    def informed(self) -> bool:
        """Whether any age, fact or factor varied in training, so that it can tell bridges apart."""
        return bool((self.scaler.high > self.scaler.low)[WIDTH:].any())

    def chances(
        self, inventory: Inventory, component: NDArray, rows: NDArray, year: NDArray
    ) -> NDArray[np.float64]:
        """[row, state] for a component with the facts of inventory `rows`, in `year`."""
        return self.from_columns(
            self.vocabulary.columns(inventory, component, rows, year), inventory.age(rows, year)
        )

    def from_columns(self, columns: Columns, age: NDArray) -> NDArray[np.float64]:
        base = self.ages.at(age)
        with one_thread():
            tilt = _tilt(tensors(self.weights), tensor(self.scaler(as_table(columns)))) @ _bumps(
                base.shape[1]
            )
        return rows_to_one(base * np.exp(tilt.cpu().numpy()))

    def pull(self, chances: NDArray, state: NDArray, unit: float) -> NDArray[np.float64]:
        """[row, (down, up)]: the log-odds that a similar component is rated below, or above, `state`.

        They are taken against being within half a `unit` of it, and are 0 for the average one in that state.
        """
        lead = np.arange(chances.shape[1]) - state[:, None]
        below, above, near = (
            (chances * side).sum(1) + 0.02
            for side in (lead < -unit / 2, lead > unit / 2, np.abs(lead) <= unit / 2)
        )
        return np.log(np.column_stack([below / near, above / near])) - self.usual_pull[state]


def _row(age: NDArray) -> NDArray[np.int64]:
    return np.nan_to_num(age.clip(0, OLDEST), nan=OLDEST + 1).astype(np.int64)


def _bumps(size: int) -> Tensor:
    """At most ten overlapping triangles over the states, [bump, state], so that a tilt is smooth."""
    knots = np.linspace(0, size - 1, min(size, 10))
    return tensor((1 - np.abs(np.arange(size) - knots[:, None]) / knots[1]).clip(0))


def _tilt(weights: Weights, inputs: Tensor) -> Tensor:
    return torch.addmm(weights["bias"], inputs, weights["hidden"]).tanh() @ weights["head"]
