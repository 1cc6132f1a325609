"""Measurements as arrays."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Modes:
    """One measurement of the modes, in any sign and scale. Repeated measurements make a list of these.

    frequencies: (modes,) in Hz, rising.
    positions:   (points,) in meters, in order of girder and then position.
    girders:     (points,) from 1.
    shapes:      (modes, points).
    date:        the day in ISO 8601, or '' if the file does not say.
    states_unit: whether the title of the positions has their unit.
    """

    frequencies: np.ndarray
    positions: np.ndarray
    girders: np.ndarray
    shapes: np.ndarray
    date: str = ""
    states_unit: bool = True


@dataclass(frozen=True)
class Accelerations:
    """A record of (samples, channels), evenly spaced in time. `unit` and `date` are '' unless stated."""

    rate_hz: float
    channels: list[str]
    values: np.ndarray
    unit: str = ""
    date: str = ""


@dataclass(frozen=True)
class Readings:
    """Static readings, a row of `values` for each time that the sensors were read.

    values: a column for each sensor, named by `core.spreadsheets.reader.key`; NaN where one was not read.
    titles: each column's name as the file has it.
    cases:  each row's load case, or ''.
    tests:  each row's test or survey, or ''.
    times:  each row's date or time in ISO 8601, or ''.
    """

    values: pd.DataFrame
    titles: dict[str, str]
    cases: list[str]
    tests: list[str]
    times: list[str]


MeasuredData = list[Modes] | Accelerations | Readings
