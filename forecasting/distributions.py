"""Packing distributions for storage, and the figures that derive from them. No Django."""

import zlib

import numpy as np
from numpy.typing import NDArray

from assets.scale import Scale

UNITS = 50_000
"""Chances are stored in steps of 1/50,000, which five decimals write exactly."""
FIGURE_UNITS = np.array([UNITS] * 4 + [1, 1])


def pack(chances: NDArray) -> bytes:
    """[year, state]. Rounding the running total keeps each sum at 1, and never makes a later year better."""
    running = chances.cumsum(-1, dtype=np.float64)
    running = np.rint(running / running[..., -1:] * UNITS)
    return zlib.compress(np.diff(running, prepend=0).astype("<u2").tobytes(), 1)


def unpack(packed: bytes | memoryview, size: int) -> NDArray[np.float64]:
    return np.frombuffer(zlib.decompress(packed), "<u2").reshape(-1, size) / UNITS


def band(chances: NDArray, scale: Scale) -> tuple[NDArray, NDArray]:
    """The smaller and the larger rating that enclose the central 90%."""
    running = chances.cumsum(-1)
    worst, best = (scale.grid[(running >= share).argmax(-1)] for share in (0.05, 0.95))
    return np.minimum(worst, best), np.maximum(worst, best)


def figures(chances: NDArray, scale: Scale) -> dict[str, NDArray]:
    lower, upper = band(chances, scale)
    poor = chances[..., : scale.fair_state].sum(-1)
    return {
        "mean": (chances @ scale.grid).round(5),
        "lower": lower,
        "upper": upper,
        "chance_poor": poor.round(5),
    }


def pack_figures(figures: NDArray) -> bytes:
    """An element's [year, 6]: four shares, and two values of the health index."""
    return zlib.compress(np.rint(figures * FIGURE_UNITS).astype("<u2").tobytes(), 1)


def unpack_figures(packed: bytes | memoryview) -> NDArray[np.float64]:
    return np.frombuffer(zlib.decompress(packed), "<u2").reshape(-1, len(FIGURE_UNITS)) / FIGURE_UNITS
