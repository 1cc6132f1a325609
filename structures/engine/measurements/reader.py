"""Reading a file of modes, accelerations or static readings, told apart by its content."""

from dataclasses import replace

import numpy as np
import pandas as pd

from core.errors import Refused
from core.progress import Progress, silent
from core.spreadsheets.reader import MAX_COLUMNS, key
from core.spreadsheets.values import map_distinct
from structures.engine.measurements.columns import (
    METRES,
    MODES,
    is_temperature,
    kind_from_title,
    position_unit,
    split_unit,
)
from structures.engine.measurements.records import Accelerations, MeasuredData, Modes, Readings
from structures.engine.measurements.table import MAX_CELLS, MeasurementTable, cell_error, load
from structures.engine.measurements.times import row_times
from structures.engine.quantities import SMALL_LENGTH
from structures.engine.wording import join_names, pluralise

KINDS = ("modes", "accelerations", "readings")
MAX_ROWS = 1_000_000
MAX_MODES = 100
MAX_MEASUREMENTS = 10_000
LEAST_SAMPLES = 256
STATIC_UP_TO_HZ = 1
DYNAMIC_FROM_HZ = 10


def read(raw: bytes, kind: str = "", progress: Progress = silent) -> MeasuredData:
    """Parse a file of one of KINDS, or of the kind that its content shows. Raises Refused."""
    if kind not in ("", *KINDS):
        raise Refused(f"The kind of measurement must be one of {join_names(KINDS)}.")
    grid = load(raw, progress)
    held = {"modes": "modes", "long": "readings"}.get(grid.layout)
    if kind == "modes" and held != kind:
        raise Refused(f"Modes need the columns {join_names(list(MODES))}.")
    if kind and held and held != kind:
        raise Refused(f"The file holds {held}, not {kind}.")
    if held == "modes":
        return _modes(grid)
    if not grid.numbers.notna().to_numpy().any():
        raise Refused("The table has no column of numbers from a sensor.")
    seconds, times = row_times(grid)
    if (kind or held or _wide_kind(grid, seconds)) == "accelerations":
        return replace(_accelerations(grid, seconds), date=times[0][:10])
    return _readings(grid, seconds, times)


def kind_of(measured: MeasuredData) -> str:
    if isinstance(measured, list):
        return "modes"
    return "accelerations" if isinstance(measured, Accelerations) else "readings"


def dates_of(measured: MeasuredData) -> list[str]:
    """Return the days that the file states, in ISO 8601 and in order."""
    if isinstance(measured, Readings):
        times = measured.times
    else:
        times = [each.date for each in measured] if isinstance(measured, list) else [measured.date]
    return sorted({time[:10] for time in times if time})


def describe(measured: MeasuredData) -> str:
    """Return one line, such as '3 modes at 21 points, 20 measurements'."""
    if isinstance(measured, list):
        modes, points = measured[0].shapes.shape
        repeats = pluralise(len(measured), "measurement")
        return f"{pluralise(modes, 'mode')} at {pluralise(points, 'point')}, {repeats}"
    if isinstance(measured, Accelerations):
        seconds = len(measured.values) / measured.rate_hz
        channels = pluralise(len(measured.channels), "channel")
        return f"{channels} of acceleration at {measured.rate_hz:.5g} Hz for {seconds:,.0f} s"
    parts = [
        f"{pluralise(len(measured.values), 'reading')} of {pluralise(measured.values.shape[1], 'sensor')}"
    ]
    for labels, noun in (measured.cases, "load case"), (measured.tests, "test"):
        if count := len(set(labels) - {""}):
            parts.append(pluralise(count, noun))
    return ", ".join(parts)


def modes_table(measurements: list[Modes]) -> pd.DataFrame:
    """Return the table that `read` takes, with `girder` and `measurement` only where they are needed."""
    frames = []
    for count, each in enumerate(measurements, 1):
        mode, point = np.indices(each.shapes.shape).reshape(2, -1)
        columns = {"measurement": count, "mode": mode + 1, "frequency_hz": each.frequencies[mode]}
        columns |= {"girder": each.girders[point], "position_m": each.positions[point]}
        frames.append(pd.DataFrame(columns | {"amplitude": each.shapes.ravel()}))
    table = pd.concat(frames, ignore_index=True)
    return table.drop(columns=[name for name in ("measurement", "girder") if (table[name] == 1).all()])


def _labels(grid: MeasurementTable, *roles: str) -> pd.Series:
    """Return the labels of these roles as one text, with 1.0 and 1 alike."""
    columns = [
        map_distinct(grid.labels[name], lambda cell: cell.removesuffix(".0") if cell[:-2].isdigit() else cell)
        for name in grid.named(*roles)
    ]
    if not columns:
        return pd.Series("", grid.labels.index)
    return columns[0].str.cat(columns[1:], sep=" ").str.strip() if columns[1:] else columns[0]


def _ranks(labels: pd.Series) -> np.ndarray:
    """Rank labels from 0: by value if all are numbers, and otherwise by first appearance."""
    codes, distinct = pd.factorize(labels)
    values = pd.to_numeric(pd.Series(distinct), errors="coerce").to_numpy(float)
    return codes if np.isnan(values).any() else values.argsort(kind="stable").argsort()[codes]


def _limit_rows(grid: MeasurementTable) -> None:
    if len(grid.labels) > MAX_ROWS:
        raise Refused(
            f"The table has more than the limit of {MAX_ROWS:,} rows for modes and static readings."
        )


def _mode_rows(grid: MeasurementTable) -> pd.DataFrame:
    if missing := [name for name in MODES if not grid.one(name)]:
        raise Refused(f"The table of modes has no column {join_names(missing)}.")
    _limit_rows(grid)
    mode, frequency, position, amplitude = map(grid.one, MODES)
    repeats = ("test", "repeat") if grid.named("test", "repeat") else ("date", "time")
    rows = pd.DataFrame({"measurement": _labels(grid, *repeats), "mode": _labels(grid, "mode")})
    grid.forbid(rows["mode"] == "", mode, "the mode is missing.")
    for name in position, amplitude:
        grid.forbid(grid.numbers[name].isna(), name, "the value is missing.")
    rows["date"] = row_times(grid)[1]
    rows["girder"] = 1
    if girder := grid.one("girder"):
        stated = grid.numbers[girder]
        grid.forbid(~stated.isin(range(1, 1001)), girder, "a girder is a whole number from 1.")
        rows["girder"] = stated.astype(int)
    unit = position_unit(grid.titles[position]) or "m"
    rows["position"] = (grid.numbers[position] * METRES[unit]).round(9)
    grid.forbid(rows["position"].abs() > 1e6, position, "the position is too far from the origin.")
    rows["amplitude"], stated = grid.numbers[amplitude], grid.numbers[frequency]
    rows["frequency"] = stated.groupby([rows["measurement"], rows["mode"]]).transform("first")
    grid.forbid(
        ~rows["frequency"].between(1e-3, 1e6), frequency, "a frequency from 0.001 to 1,000,000 Hz is needed."
    )
    hint = "Tell repeated measurements apart by a column “measurement”"
    differs = abs(stated / rows["frequency"] - 1) > 1e-5
    grid.forbid(differs, frequency, f"this mode has another frequency above. {hint}.")
    twice = rows.duplicated(["measurement", "mode", "girder", "position"])
    grid.forbid(
        twice, position, f"this mode already has this point. {hint}, and girders by a column “girder”."
    )
    return rows


def _modes(grid: MeasurementTable) -> list[Modes]:
    rows = _mode_rows(grid)
    stated_unit = position_unit(grid.titles[grid.one("position_m")])
    point_codes = rows.groupby(["girder", "position"]).ngroup().to_numpy()
    codes = _ranks(rows["measurement"]), _ranks(rows["mode"]), point_codes
    firsts = [rows.iloc[np.unique(each, return_index=True)[1]] for each in codes]
    measurements, modes, points = size = tuple(map(len, firsts))
    if modes > MAX_MODES or measurements > MAX_MEASUREMENTS:
        raise Refused(
            f"The table is past the limit of {MAX_MODES} modes or {MAX_MEASUREMENTS:,} measurements."
        )

    def named(measurement: int, mode: int) -> str:
        label = firsts[0]["measurement"].iloc[measurement][:60]
        return f"Mode {firsts[1]['mode'].iloc[mode][:60]}" + (f" of measurement {label}" if label else "")

    flat = np.ravel_multi_index(codes, size)
    if len(rows) < measurements * modes * points:
        gap = np.setdiff1d(np.arange(len(rows) + 1), flat)[0]
        measurement, mode, point = map(int, np.unravel_index(gap, size))
        girder, position = firsts[2][["girder", "position"]].iloc[point]
        unit = stated_unit or "m"
        on_girder = f" on girder {girder:g}" if grid.one("girder") else ""
        where = f"{position / METRES[unit]:g} {unit}{on_girder}"
        raise Refused(
            f"{named(measurement, mode)} has no amplitude at {where}. "
            "Every mode needs the same points, and every measurement the same modes."
        )
    rows = rows.iloc[flat.argsort()]
    shapes, frequencies = (rows[name].to_numpy().reshape(size) for name in ("amplitude", "frequency"))
    if (still := np.argwhere(abs(shapes).max(axis=2) < 1e-100)).size:
        raise Refused(f"{named(*still[0])} is zero at every point.")
    positions, girders = firsts[2]["position"].to_numpy(copy=True), firsts[2]["girder"].to_numpy(copy=True)
    orders = frequencies[:, :, 0].argsort(axis=1, kind="stable")
    return [
        Modes(
            frequencies[index, order, 0],
            positions,
            girders,
            shapes[index, order],
            time[:10],
            bool(stated_unit),
        )
        for index, (order, time) in enumerate(zip(orders, firsts[0]["date"], strict=True))
    ]


def _sensors(grid: MeasurementTable) -> list[str]:
    """Return the keys of the columns that hold numbers other than temperatures."""
    counts = grid.numbers.count()
    return [name for name, count in counts.items() if count and not is_temperature(grid.titles[name])]


def _wide_kind(grid: MeasurementTable, seconds: pd.Series) -> str:
    """Tell the kind by the sensors' units and names, or failing those by how fast they were read."""
    titles = [grid.titles[name] for name in _sensors(grid)]
    said = {kind_from_title(title): title for title in reversed(titles)}
    ask = "State whether the file holds accelerations or readings"
    if said.keys() == {"accelerations"}:
        return "accelerations"
    if said.keys() >= {"accelerations", "readings"}:
        raise Refused(f"“{said['accelerations']}” is an acceleration and “{said['readings']}” is not. {ask}.")
    steps = np.diff(np.unique(seconds.dropna()))
    if "" not in said or "readings" in said or grid.named("case") or not len(steps):
        return "readings"
    rate = 1 / np.median(steps)
    if rate <= STATIC_UP_TO_HZ * 1.01 and len(seconds) < DYNAMIC_FROM_HZ * len(steps):
        return "readings"
    if rate >= DYNAMIC_FROM_HZ * 0.99 and _labels(grid, "test").nunique() == 1:
        return "accelerations"
    raise Refused(
        f"The columns have no units, and {rate:.3g} times a second could be vibration or a static test. "
        f"{ask}, or add units to the header, as in “{said['']} (g)” or “{said['']} ({SMALL_LENGTH.symbol})”."
    )


def _accelerations(grid: MeasurementTable, seconds: pd.Series) -> Accelerations:
    clocks = grid.named("time") or grid.named("date")
    if not clocks:
        raise Refused("Accelerations need a column “time_s”, or a column “time” of timestamps.")
    names = [name for name in _sensors(grid) if kind_from_title(grid.titles[name]) != "readings"]
    if not names:
        raise Refused(f"No column is an acceleration: the file has {join_names(list(grid.titles.values()))}.")
    grid.forbid(seconds.isna(), clocks[0], "the time is missing.")
    for name in names:
        grid.forbid(grid.numbers[name].isna(), name, "a sample is missing. Use a stretch that has no gap.")
    if len(seconds) < LEAST_SAMPLES:
        raise Refused(
            f"The record has {pluralise(len(seconds), 'sample')}, and needs at least {LEAST_SAMPLES}."
        )
    order = np.argsort(seconds.to_numpy(), kind="stable")
    rate = _rate(seconds.iloc[order], grid.titles[clocks[0]])
    units = [split_unit(grid.titles[name])[1] for name in names]
    first = next(filter(None, units), None)
    values = np.empty((len(order), len(names)))
    for index, (name, unit) in enumerate(zip(names, units, strict=True)):
        values[:, index] = grid.numbers[name].to_numpy()[order] * (
            unit.factor / first.factor if unit and first else 1
        )
    return Accelerations(
        rate, [grid.titles[name] for name in names], values, first.name if first and all(units) else ""
    )


def _rate(seconds: pd.Series, title: str) -> float:
    """Return the sampling rate. Times may be rounded, but by no more than half a step."""
    times, lines = seconds.to_numpy() - seconds.iloc[0], seconds.index
    steps, counts = np.diff(times), np.arange(len(times))
    if not steps.all():
        at = steps.argmin()
        cause = f"the time is that of line {lines[at]}. Give each sample its own time, with enough decimals."
        raise cell_error(lines[at + 1], title, cause)
    if (gaps := np.flatnonzero(steps > 1.75 * (usual := np.median(steps)))).size:
        cause = f"there is a gap of {steps[gaps[0]]:.4g} s, where samples are {usual:.4g} s apart."
        raise cell_error(lines[gaps[0] + 1], title, f"{cause} Use a stretch that has no gap.")
    step, start = np.polyfit(counts, times, 1)
    if (off := abs(times - start - step * counts)).max() > step / 2:
        cause = f"the sampling is uneven: this time is {off.max():.3g} s from an even step of {step:.4g} s."
        raise cell_error(lines[off.argmax()], title, f"{cause} Resample the record.")
    if not 1e-6 <= step <= 1 / STATIC_UP_TO_HZ * 0.99:
        raise Refused(f"Samples {step:.4g} s apart show no vibration of a bridge. Is “{title}” in seconds?")
    return float(f"{1 / step:.7g}")


def _readings(grid: MeasurementTable, seconds: pd.Series, times: list[str]) -> Readings:
    """Return the readings in order of time if each has a date, and otherwise of test and time."""
    _limit_rows(grid)
    rows = pd.DataFrame({"case": _labels(grid, "case"), "test": _labels(grid, "test"), "time": times})
    for name in grid.named("case", "test"):
        totals = grid.labels[name].str.casefold().isin(["total", "sum", "mean", "average"])
        grid.forbid(totals, name, "this row sums up others. Remove it.")
    rows["case"] = rows["case"].groupby(rows["case"].str.casefold()).transform("first")
    rows["seconds"], rows["repeat"] = seconds, _ranks(_labels(grid, "repeat"))
    values, titles = grid.numbers, grid.titles
    if grid.layout == "long":
        rows, values, titles = _pivot(grid, rows)
    rows["rank"] = _ranks(rows["test"])
    first = ["seconds", "rank"] if all(times) else ["rank", "seconds"]
    rows = rows[values.notna().any(axis=1)].sort_values([*first, "repeat"], kind="stable")
    values = values.loc[rows.index].dropna(axis=1, how="all").reset_index(drop=True)
    titles = {key(titles[name]): titles[name] for name in values}
    labels = (rows[name].tolist() for name in ("case", "test", "time"))
    return Readings(values.set_axis(list(titles), axis=1), titles, *labels)


def _pivot(grid: MeasurementTable, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, str]]:
    """Make a row for each test, load case, time and repeat. A sensor that recurs starts another row."""
    value, titles = grid.one("value"), _labels(grid, "sensor")
    grid.forbid(map_distinct(titles, key) == "", grid.one("sensor"), "the sensor is missing.")
    units = _labels(grid, "unit")
    units = units.mask(units == "", stated.name if (stated := split_unit(grid.titles[value])[1]) else "")
    titles = titles.mask(units != "", titles + " (" + units + ")")
    columns, names = pd.factorize(map_distinct(titles, key))
    groups = rows.groupby(list(rows), sort=False, dropna=False).ngroup()
    places = (
        groups.groupby([groups, groups.groupby([groups, columns]).cumcount()], sort=False).ngroup().to_numpy()
    )
    if len(names) > MAX_COLUMNS or (places.max() + 1) * len(names) > MAX_CELLS:
        raise Refused(f"The table is past the limit of {MAX_COLUMNS:,} sensors or {MAX_CELLS:,} cells.")
    cells = np.full((places.max() + 1, len(names)), np.nan)
    cells[places, columns] = grid.numbers[value]
    temperatures = grid.numbers.drop(columns=[value, *names], errors="ignore").groupby(places).mean()
    written = dict(zip(names, titles.iloc[np.unique(columns, return_index=True)[1]], strict=True))
    firsts = rows.iloc[np.unique(places, return_index=True)[1]].reset_index(drop=True)
    return firsts, pd.DataFrame(cells, columns=names).join(temperatures), grid.titles | written
