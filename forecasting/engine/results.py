"""What the engine is asked for and what it returns. Cheap to import: no torch, no statsmodels."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MODELS = ("best", "tdnn", "arima", "markov", "persistence")


@dataclass(frozen=True)
class Options:
    model: str = "best"
    bpm: bool = True
    seed: int = 0
    service_lives: dict[tuple[str, str], float] = field(default_factory=dict)
    """Median years from just good to poor with no work, by (component, material family)."""


@dataclass(frozen=True)
class Outlooks:
    """Forecasts for some bridges.

    series:  one row for each series, sorted by bridge: bridge, component, last_year, last_rating (NaN if
             never rated), method (the model that really made it), curve and new_curve (indices into the
             run's no-work matrices: for the component as it is, and once it is replaced), work_year (a
             build or rebuild since the last inspection, else NaN) and absent (a later inspection found
             no such component).
    upkeep, no_work: chances by [series, year - first_year, state]. A series' `last_year` holds its
             starting state, and earlier years are all zero. The starting state is the last rating, or
             an estimate if there is none or work was done since.
    """

    series: pd.DataFrame
    first_year: int
    upkeep: NDArray[np.float32]
    no_work: NDArray[np.float32]


@dataclass(frozen=True)
class Past:
    """Generated history, never an observation.

    rows:    bridge, component, year, passed (whether the series passed its check), sorted in that order.
    chances: [row, state].
    """

    rows: pd.DataFrame
    chances: NDArray[np.float32]
