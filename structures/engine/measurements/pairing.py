"""Telling which modes are the same."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from structures.engine.girders.model import Model
from structures.engine.girders.shapes import mac

FREQUENCY_FACTOR = 1.5
UNSEEN = 0.02


class Pair(NamedTuple):
    one: int
    other: int
    mac: float


def pairs(
    frequencies: np.ndarray,
    shapes: np.ndarray,
    other_frequencies: np.ndarray,
    others: np.ndarray,
    least: float,
) -> list[Pair]:
    """One to one, by shape and frequency: at few points, a high mode can have the shape of a low one."""
    agreement, apart = mac(shapes, others), abs(np.log(frequencies[:, None] / other_frequencies))
    allowed = (agreement >= least) & (apart <= np.log(FREQUENCY_FACTOR))
    chosen = linear_sum_assignment(np.where(allowed, 1 - agreement + apart / 2, 1.1))
    return [
        Pair(int(one), int(other), float(agreement[one, other]))
        for one, other in zip(*chosen, strict=True)
        if allowed[one, other]
    ]


def model_modes(
    model: Model, count: int, positions: np.ndarray, girders: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, and shapes as rows at these points. A mode that hardly moves there gets zeros."""
    frequencies, vectors = model.modes(count)
    shapes = (model.interpolation(positions, girders) @ vectors).T
    peaks = abs(model.interpolation(model.middles, model.girders) @ vectors).max(axis=0)
    return frequencies, shapes * (abs(shapes).max(axis=1) > UNSEEN * peaks)[:, None]


def aligned(shapes: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Each row in the sign of `like`, and as long as it."""
    signs = np.where((shapes * like).sum(axis=-1, keepdims=True) < 0, -1, 1)
    lengths, wanted = (np.linalg.norm(each, axis=-1, keepdims=True) for each in (shapes, like))
    return shapes * signs * wanted / np.maximum(lengths, 1e-300)


def peaked(shapes: np.ndarray) -> np.ndarray:
    """Each row scaled so that its largest value is +1."""
    return shapes / np.take_along_axis(shapes, abs(shapes).argmax(axis=-1, keepdims=True), axis=-1)
