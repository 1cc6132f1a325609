"""An ensemble of time-delay networks: training on a panel, in either direction of time, and prediction."""

from dataclasses import dataclass, fields

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from forecasting.engine.chain import LONGEST_GAP, Chain
from forecasting.engine.credit import credibility, recency
from forecasting.engine.features import WINDOW, Scaler
from forecasting.engine.network import Transitions, initial_weights, shifts
from forecasting.engine.panel import Panel, notch
from forecasting.engine.results import Progress
from forecasting.engine.runtime import Weights, arrays, one_thread, tensor, tensors
from forecasting.engine.storage import stored
from forecasting.engine.timeline import batches, ranges

HORIZON = 10
MOST_EXAMPLES = 100_000
FEWEST_EXAMPLES = 150
BATCH, EPOCHS, FEWEST_STEPS = 256, 6, 60
LEARNING_RATE, WEIGHT_DECAY = 0.01, 0.3
FOLDS = 8
"""Each member leaves out one such share of the bridges, on which the strength of the shifts is set."""
STRENGTHS = (0.0, 0.3, 0.6, 0.8, 1.0)


@dataclass(frozen=True)
class Effort:
    members: int
    steps: int


FULL, QUICK = Effort(members=4, steps=400), Effort(members=2, steps=200)


@dataclass(frozen=True)
class Examples:
    """Starting points for training, each with the ratings that followed it."""

    inputs: NDArray[np.float32]
    bridge: NDArray[np.int64]
    component: NDArray[np.int64]
    state: NDArray[np.int64]
    generated: NDArray[np.float32]
    targets: NDArray[np.float32]
    """Position by [example, years ahead - 1]."""
    weights: NDArray[np.float32]
    """Shaped like `targets`, and 0 in years with no inspection."""

    @classmethod
    def of(
        cls, panel: Panel, origins: NDArray, inputs: NDArray, horizon: int, worth: float | None = None
    ) -> "Examples":
        """`worth` is the weight of origins that were generated rather than observed."""
        last = panel.timeline.at_or_before(panel.series[origins], panel.time[origins] + horizon)
        example, later = ranges(origins + 1, last + 1)
        cells = example, panel.time[later] - panel.time[origins[example]] - 1
        doubt = np.log(credibility(panel)).cumsum()
        targets, weights = np.zeros((2, len(origins), horizon), np.float32)
        targets[cells] = panel.position[later]
        weights[cells] = recency(panel)[later] * np.exp(doubt[later] - doubt[origins[example]]) * (worth or 1)
        generated = np.full(len(origins), worth is not None, np.float32)
        starts = panel.bridge[origins], panel.component[origins], panel.state[origins]
        return cls(inputs, *starts, generated, targets, weights)

    def __add__(self, other: "Examples") -> "Examples":
        names = [field.name for field in fields(self)]
        return Examples(*(np.concatenate([getattr(self, name), getattr(other, name)]) for name in names))


def training_horizon(panel: Panel) -> int:
    """Years ahead to train on: HORIZON, or more where inspections are that far apart."""
    gaps = panel.gap[panel.follows]
    return int(np.clip(np.quantile(gaps, 0.9) if len(gaps) else 0, HORIZON, LONGEST_GAP))


def training_origins(panel: Panel, horizon: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Records that a later one follows within `horizon` years; at most MOST_EXAMPLES of them."""
    origins = np.flatnonzero(panel.follows & (panel.gap <= horizon)) - 1
    return np.sort(rng.permutation(origins)[:MOST_EXAMPLES])


@stored
@dataclass(frozen=True)
class Ensemble:
    chain: Chain
    scaler: Scaler
    weights: dict[str, NDArray]
    trained_years: int

    def predict(self, inputs: NDArray, component: NDArray, state: NDArray, steps: int) -> NDArray[np.float32]:
        """Chances [series, step, state], averaged over the members, from unscaled inputs."""
        weights, transitions = tensors(self.weights), Transitions(self.chain, self.trained_years)
        members = len(self.weights["head"])
        result = np.empty((len(inputs), steps, transitions.size), np.float32)
        with one_thread(), torch.no_grad():
            for rows in batches(len(inputs), 10_000 // transitions.size + 1):
                outputs = shifts(weights, tensor(self.scaler(inputs[rows])).expand(members, -1, -1))
                starts = tensor(component[rows]).expand(members, -1), tensor(state[rows]).expand(members, -1)
                for step, chances in enumerate(transitions.roll(outputs, *starts, steps)):
                    result[rows, step] = chances.mean(0).T.cpu().numpy()
        return result / result.sum(-1, keepdims=True)


def train(
    examples: Examples, scaler: Scaler, channels: int, chain: Chain, panel: Panel, effort: Effort,
    rng: np.random.Generator, progress: Progress,
) -> Ensemble:  # fmt: skip
    """Minimise the weighted CRPS of every later rating, so uneven intervals need no interpolation."""
    trained_years = int(np.flatnonzero(examples.weights.any(0)).max()) + 1
    loss = _Loss(examples, scaler, Transitions(chain, trained_years), notch(panel.scale))
    facts = examples.inputs.shape[1] - WINDOW * channels
    weights = tensors(initial_weights(rng, effort.members, channels, facts, panel.scale.size))
    fold = rng.permutation(examples.bridge.max() + 1)[examples.bridge] % FOLDS
    steps = int(np.clip(EPOCHS * len(fold) / BATCH, FEWEST_STEPS, effort.steps))
    worth = examples.weights.sum(1, dtype=np.float64)
    draws = np.array(
        [_draw(worth * (fold != member), steps * BATCH, rng) for member in range(effort.members)]
    )

    decayed = [value.requires_grad_() for name, value in weights.items() if "bias" not in name]
    biases = [value.requires_grad_() for name, value in weights.items() if "bias" in name]
    groups = [{"params": decayed, "weight_decay": WEIGHT_DECAY}, {"params": biases, "weight_decay": 0.0}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    with one_thread():
        for step in range(steps):
            if step % 20 == 0:
                progress(step / steps, "Training the time-delay network")
            for group in optimiser.param_groups:
                group["lr"] = LEARNING_RATE * min((step + 1) / 15, 1) * (1 - step / steps)
            optimiser.zero_grad()
            loss(weights, draws[:, step * BATCH : (step + 1) * BATCH]).backward()
            optimiser.step()
        held_out = np.array(
            [_draw(worth * (fold == member), 8 * BATCH, rng) for member in range(effort.members)]
        )
        with torch.no_grad():
            strength = min(STRENGTHS, key=lambda strength: float(loss(weights, held_out, strength)))
    fitted = arrays(weights)
    fitted |= {name: fitted[name] * np.float32(strength) for name in ("head", "head_bias")}
    return Ensemble(chain, scaler, fitted, trained_years)


def _draw(worth: NDArray, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Examples in proportion to their worth, by systematic sampling, in random order."""
    edges = (worth + 1e-12).cumsum()
    points = (np.arange(count) + rng.random()) * edges[-1] / count
    return rng.permutation(np.searchsorted(edges, points).clip(max=len(worth) - 1))


class _Loss:
    """Mean CRPS, in notches, of examples that were drawn in proportion to their total weight."""

    def __init__(self, examples: Examples, scaler: Scaler, transitions: Transitions, unit: float) -> None:
        self.transitions, self.unit = transitions, unit
        self.inputs = tensor(scaler(examples.inputs))
        self.component, self.state = tensor(examples.component), tensor(examples.state)
        self.generated, self.targets = tensor(examples.generated), tensor(examples.targets)
        self.weights = tensor(examples.weights / examples.weights.sum(1, keepdims=True).clip(1e-20))
        self.running_sum = tensor(np.tri(transitions.size))
        self.upper_edges = tensor(np.arange(1.0, transitions.size + 1)[:, None])

    def __call__(self, weights: Weights, chosen: NDArray, strength: float = 1.0) -> Tensor:
        """`chosen` holds each member's examples, [member, example]."""
        rows, years = tensor(chosen), self.transitions.trained_years
        # Generated pasts hold no rebuilds. A bias of their own keeps that out of real forecasts.
        outputs = strength * shifts(weights, self.inputs[rows])
        outputs = outputs + self.generated[rows, None] * weights["generated_bias"]
        rolled = self.transitions.roll(outputs, self.component[rows], self.state[rows], years)
        below = self.running_sum @ torch.stack(list(rolled))
        targets, worth = (
            values[rows][..., :years].permute(2, 0, 1) for values in (self.targets, self.weights)
        )
        truth = (self.upper_edges - targets.contiguous()[:, :, None]).clamp(0, 1)
        return ((below - truth).square().sum(2) * worth).sum() / (rows.shape[1] * self.unit)
