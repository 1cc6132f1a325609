"""Static readings, set against the gauges and load cases of a model."""

import numpy as np
import pandas as pd

from core.errors import Refused
from core.spreadsheets.reader import key
from structures.engine.girders.model import READINGS, GirderModel
from structures.engine.measurements.columns import column_of
from structures.engine.measurements.records import Readings
from structures.engine.wording import join_names

MAX_VALUES = 50_000_000


def gauge_readings(model: GirderModel, readings: Readings) -> np.ndarray:
    """Return (sets, gauges, load cases), NaN where unread.

    They are in mm and microstrain, which a column with no unit is taken to have.
    """
    titles = [readings.titles[name] for name in readings.values]
    ids = {key(each.id) for each in model.definition.sensors}
    if not model.gauges:
        raise Refused("The structure has no deflection or strain sensors to match the readings to.")
    columns = [column_of(gauge.id, titles, ids) for gauge in model.gauges]
    if not any(columns):
        raise Refused(
            f"No column is a sensor of the structure. The file has {join_names(titles)}, "
            f"and the structure has {join_names([each.id for each in model.gauges])}."
        )
    sets, cases = _sets_and_cases(model, readings)
    shape = (int(sets.max()) + 1, len(model.gauges), len(model.definition.load_cases))
    if np.prod(shape) > MAX_VALUES:
        raise Refused(f"Sets, gauges and load cases make more than the limit of {MAX_VALUES:,} readings.")
    found = np.full(shape, np.nan)
    for index, (gauge, column) in enumerate(zip(model.gauges, columns, strict=True)):
        if column:
            place, unit = column
            if unit and unit.kind != gauge.kind:
                raise Refused(
                    f"The column “{titles[place]}” is in {unit.name}, "
                    f"but sensor {gauge.id} reads {gauge.kind}, in {READINGS[gauge.kind].symbol}."
                )
            found[sets, index, cases] = readings.values.iloc[:, place] * (unit.factor if unit else 1)
    return found


def set_labels(model: GirderModel, readings: Readings) -> list[str]:
    """Label each set of `gauge_readings` with its first time, or else its test, or else ''."""
    _, firsts = np.unique(_sets_and_cases(model, readings)[0], return_index=True)
    return [readings.times[row] or readings.tests[row] for row in firsts]


def _sets_and_cases(model: GirderModel, readings: Readings) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's set and load case. A set holds one row of each load case, from one test and time.

    Where load cases never share a time, they were applied in turn, and those of one day go together.
    """
    ids = [each.id for each in model.definition.load_cases]
    if not ids:
        raise Refused("The structure has no load cases, so its gauges' readings cannot be computed.")
    known = {name.casefold(): index for index, name in enumerate(ids)} | ({"": 0} if len(ids) == 1 else {})
    for name in dict.fromkeys(readings.cases):
        if name.casefold() not in known:
            cause = f"The load case “{name[:60]}” is unknown" if name else "Readings need a load_case"
            raise Refused(f"{cause}: the structure has {join_names(ids)}.")
    cases = np.array([known[name.casefold()] for name in readings.cases])
    rows = pd.DataFrame({"test": readings.tests, "time": readings.times, "case": cases})
    if rows.groupby(["test", "time"])["case"].nunique().max() == 1:
        rows["time"] = rows["time"].str.slice(0, 10)
    rows["repeat"] = rows.groupby(["test", "time", "case"]).cumcount()
    return rows.groupby(["test", "time", "repeat"], sort=False).ngroup().to_numpy(), cases
