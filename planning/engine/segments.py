"""Arrays in which the rows of one bridge, or of one parent, are adjacent."""

import numpy as np
from numpy.typing import NDArray


def segment_starts(keys: NDArray) -> NDArray:
    return np.flatnonzero(np.diff(keys, prepend=-1))


def segment_best(values: NDArray, starts: NDArray) -> NDArray:
    """The position of the first greatest value in each run of an array."""
    if not len(values):
        return starts
    best = np.repeat(np.maximum.reduceat(values, starts), np.diff(starts, append=len(values)))
    hits = np.flatnonzero(values == best)
    return hits[np.searchsorted(hits, starts)]


def ranges(starts: NDArray, counts: NDArray) -> NDArray:
    """The ranges [start, start + count), end to end."""
    return np.repeat(starts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
