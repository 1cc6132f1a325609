"""Comparing mode shapes, which are rows."""

import numpy as np


def unit(shapes: np.ndarray) -> np.ndarray:
    """Each of length 1, whatever its scale, or 0 throughout."""
    scaled = shapes / np.maximum(abs(shapes).max(axis=-1, keepdims=True, initial=0), 1e-300)
    return scaled / np.maximum(np.linalg.norm(scaled, axis=-1, keepdims=True), 1)


def mac(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """(these, those): the modal assurance criterion, (φᵀψ)² / (φᵀφ·ψᵀψ), or 0 for no shape."""
    return (unit(these) @ unit(those).T) ** 2
