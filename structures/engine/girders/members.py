"""The Euler-Bernoulli element with Saint-Venant torsion and consistent mass.

Its unknowns are deflection and slope at one end, the same at the other, and then the twist at each.
"""

import numpy as np

_STIFFNESS = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]])
_MASS = np.array([[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]]) / 420


def stiffness(length: np.ndarray, bending: np.ndarray, torsion: np.ndarray) -> np.ndarray:
    """(members, 6, 6), from EI and GJ."""
    return _joined(length, bending / length**3, _STIFFNESS, torsion / length, np.array([[1, -1], [-1, 1]]))


def mass(length: np.ndarray, per_metre: np.ndarray, polar: np.ndarray) -> np.ndarray:
    """(members, 6, 6), from the mass and the polar moment of mass of a metre."""
    return _joined(length, per_metre * length, _MASS, polar * length, np.array([[2, 1], [1, 2]]) / 6)


def _joined(
    length: np.ndarray, bending: np.ndarray, shape: np.ndarray, twisting: np.ndarray, twist: np.ndarray
) -> np.ndarray:
    scale = length[:, None] ** np.array([0, 1, 0, 1])
    matrices = np.zeros((len(length), 6, 6))
    matrices[:, :4, :4] = bending[:, None, None] * scale[:, :, None] * shape * scale[:, None, :]
    matrices[:, 4:, 4:] = twisting[:, None, None] * twist
    return matrices


def deflections(share: np.ndarray, length: np.ndarray) -> np.ndarray:
    """(points, 4): Hermite's cubics at a share of the way along."""
    rest = 1 - share
    return np.column_stack(
        [
            rest**2 * (1 + 2 * share),
            length * share * rest**2,
            share**2 * (1 + 2 * rest),
            -length * share**2 * rest,
        ]
    )


def curvatures(share: np.ndarray, length: np.ndarray) -> np.ndarray:
    """(points, 4): sagging is positive."""
    return -np.column_stack(
        [
            (12 * share - 6) / length**2,
            (6 * share - 4) / length,
            (6 - 12 * share) / length**2,
            (6 * share - 2) / length,
        ]
    )


def clamped(at: float, load: np.ndarray, length: float) -> tuple[np.ndarray, np.ndarray]:
    """EI times the deflection and the curvature at `at`, for unit forces at `load`, with both ends clamped.

    This is what the cubics miss inside a loaded element. `at` and `load` are shares of its length.
    """
    x, near = np.where(at <= load, at, 1 - at), np.where(at <= load, load, 1 - load)
    far = 1 - near
    return (
        length**3 * far**2 * x**2 * (3 * near - (3 * near + far) * x) / 6,
        length * far**2 * ((3 * near + far) * x - near),
    )
