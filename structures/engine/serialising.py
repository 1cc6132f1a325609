"""Results and sheets as JSON can hold them."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

SHEET_DIGITS = 7


def plain(value: Any, digits: int = 17) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(name): plain(each, digits) for name, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(each, digits) for each in value]
    if isinstance(value, float):
        return float(f"{value:.{digits}g}") if math.isfinite(value) else None
    return value


def as_stored(part: Any) -> dict[str, Any]:
    """A Sheet, or one of its blocks."""
    return plain(asdict(part), SHEET_DIGITS)
