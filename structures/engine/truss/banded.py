"""Sparse symmetric matrices in LAPACK's lower band storage: entry (i, j) lies at [i − j, j]."""

import numpy as np
from scipy.linalg import lapack


class Cholesky:
    """The factor of a positive definite matrix."""

    def __init__(self, band: np.ndarray) -> None:
        self.band = band

    def solve(self, loads: np.ndarray) -> np.ndarray:
        """`loads` is (size,) or (size, columns)."""
        return lapack.dpbtrs(self.band, loads, lower=1)[0]

    def dense(self) -> np.ndarray:
        """The lower triangle."""
        size = self.band.shape[1]
        lower = np.zeros((size, size))
        for offset, diagonal in enumerate(self.band):
            np.fill_diagonal(lower[offset:], diagonal[: size - offset])
        return lower


def factorised(band: np.ndarray) -> Cholesky | None:
    """None unless the matrix is positive definite."""
    factor, failed = lapack.dpbtrf(band, lower=1)
    return None if failed or not np.isfinite(factor[0]).all() else Cholesky(factor)
