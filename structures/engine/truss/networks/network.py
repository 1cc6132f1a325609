"""A small fully connected network from the coordinates of nodes or members to values at each of them.

The losses are written in NumPy with their exact gradients in the outputs, and torch carries those back to
the weights.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from scipy.optimize import minimize

from core.progress import Progress
from structures.engine.truss.model import Truss

ACTIVATIONS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "tanh": torch.tanh,
    "sine": torch.sin,
    "softplus": torch.nn.functional.softplus,
}
MEMORY = 20
PACE = 0.05
REPORT_EVERY = 20

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]
"""From the outputs (points, channels) to the loss and its gradient in them."""


@dataclass(frozen=True)
class Shape:
    """`depth` hidden layers of `width` units, before a last one of sines with a unit or more for each point."""

    depth: int = 1
    width: int = 8
    activation: str = "tanh"


class Network:
    """Its outputs start at zero.

    Neighbouring points give nearly equal features, which would leave training all but stalled. So the
    output layer reads features that are whitened once, at the start, and the hidden layers, whose effect
    that magnifies, take smaller steps.
    """

    def __init__(self, points: np.ndarray, channels: int, rng: np.random.Generator, shape: Shape) -> None:
        count = len(points)
        if len(np.unique(points.round(6), axis=0)) < count:
            points = np.column_stack([points, np.linspace(-1, 1, count)])
        self._points, self._activation = torch.tensor(points), ACTIVATIONS[shape.activation]
        sizes = [points.shape[1], *[shape.width] * shape.depth, count + count // 4 + 4]
        self._shapes = [each for a, b in pairwise(sizes) for each in [(a, b), (1, b)]] + [(count, channels)]
        layers = [rng.normal(0, 1 / np.sqrt(each[0]), each) for each in self._shapes]
        layers[-1] *= 0
        layers[-3] *= 2 * np.sqrt(count)
        self._counts = [each.size for each in layers]
        self._first = torch.tensor(np.concatenate([each.ravel() for each in layers]))
        self.weights, self.steps = np.zeros(len(self._first)), 0
        self._paces = torch.ones_like(self._first)
        _, values, right = torch.linalg.svd(self._features(self._first)[0], full_matrices=False)
        values = values.clamp(min=1e-6)
        self._whitening = right.T / values
        self._paces[: -self._counts[-1]] = PACE * values[-1] / count

    def outputs(self) -> np.ndarray:
        return self._forward(torch.from_numpy(self.weights)).numpy()

    def lbfgs(self, loss: Loss, steps: int, progress: Progress, tolerance: float, stride: float = 1) -> None:
        """Until no gradient exceeds `tolerance`. The first step moves the weights by `stride`."""

        def scaled(x: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = self._evaluate(stride * x, loss, progress)
            return value, stride * gradient

        options = {"maxfun": steps, "maxiter": steps, "maxcor": MEMORY, "ftol": 0, "gtol": stride * tolerance}
        self.weights = (
            stride * minimize(scaled, self.weights / stride, jac=True, method="L-BFGS-B", options=options).x
        )

    def adam(self, loss: Loss, steps: int, rate: float, progress: Progress) -> None:
        weights = torch.from_numpy(self.weights)
        optimiser = torch.optim.Adam([weights], rate)
        for _ in range(steps):
            weights.grad = torch.from_numpy(self._evaluate(self.weights, loss, progress)[1])
            optimiser.step()

    def _features(self, parameters: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The last hidden layer's values, and the output layer's weights."""
        *hidden, last = (
            each.view(shape) for each, shape in zip(parameters.split(self._counts), self._shapes, strict=True)
        )
        values = self._points
        for weight, bias in zip(hidden[:-2:2], hidden[1:-2:2], strict=True):
            values = self._activation(torch.addmm(bias, values, weight))
        return torch.addmm(hidden[-1], values, hidden[-2]).sin(), last

    def _forward(self, weights: torch.Tensor) -> torch.Tensor:
        features, last = self._features(torch.addcmul(self._first, self._paces, weights))
        return features @ (self._whitening @ last)

    def _evaluate(self, weights: np.ndarray, loss: Loss, progress: Progress) -> tuple[float, np.ndarray]:
        if not self.steps % REPORT_EVERY:
            progress(0, "Training the network")
        self.steps += 1
        leaf = torch.from_numpy(weights).requires_grad_()
        outputs = self._forward(leaf)
        if not outputs.isfinite().all():
            raise FloatingPointError
        value, gradient = loss(outputs.detach().numpy())
        return value, torch.autograd.grad(outputs, leaf, torch.from_numpy(gradient))[0].numpy()


def standardised(points: np.ndarray) -> np.ndarray:
    """Each coordinate from −1 to 1."""
    low, high = points.min(axis=0), points.max(axis=0)
    return (2 * points - low - high) / np.maximum(high - low, 1e-9 * (high - low).max() or 1)


def member_points(truss: Truss) -> np.ndarray:
    """(members, features): the middle, and the products of the direction's components."""
    i, j = np.triu_indices(truss.dimensions)
    middles = standardised(truss.coordinates)[truss.ends].mean(axis=1)
    return np.column_stack([middles, truss.directions[:, i] * truss.directions[:, j]])
