"""Simulated measurements of a model's modes."""

import numpy as np
from numpy.typing import ArrayLike

from structures.engine.girders.model import Model
from structures.engine.measurements.records import Modes


def exact(model: Model, count: int, factors: ArrayLike = 1.0, positions: ArrayLike | None = None) -> Modes:
    """The lowest modes at some positions on every girder, or else at every node."""
    along = model.stations if positions is None else np.asarray(positions, float)
    girders = np.arange(1, model.definition.girders + 1).repeat(len(along))
    points = np.tile(along, model.definition.girders)
    frequencies, vectors = model.modes(count, factors)
    return Modes(frequencies, points, girders, (model.interpolation(points, girders) @ vectors).T)


def noisy(
    modes: Modes, shape: float, frequency: float, count: int, random: np.random.Generator
) -> list[Modes]:
    """Measurements in any sign and scale, with Gaussian noise as shares of each mode's peak and frequency."""
    size = (count, *modes.shapes.shape)
    shapes = modes.shapes + shape * abs(modes.shapes).max(axis=1, keepdims=True) * random.normal(size=size)
    shapes *= (random.choice([-1, 1], size[:2]) * random.lognormal(size=size[:2]))[:, :, None]
    frequencies = modes.frequencies * (1 + frequency * random.normal(size=size[:2]))
    return [
        Modes(each[order], modes.positions, modes.girders, rows[order])
        for each, rows, order in zip(frequencies, shapes, np.argsort(frequencies), strict=True)
    ]
