"""The sheet on static readings: each sensor over time, and its change from the reference."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.errors import Refused
from core.progress import Progress
from structures.engine.measurements import estimates
from structures.engine.measurements.columns import US_UNITS, is_temperature, split_unit
from structures.engine.measurements.estimates import Change, Estimate, change, mean_of, signed
from structures.engine.measurements.reader import describe
from structures.engine.measurements.records import Readings
from structures.engine.measurements.report import Report, downsample, rounded
from structures.engine.sheet import TONES, KeyFigure, Plot, Series, Style, Table
from structures.engine.wording import join_names, pluralise, sig_figs

MAX_MEANS = 5000
ROWS_SHOWN, SENSORS_DRAWN, POINTS_DRAWN = 300, 24, 1000
DEGREES = 1
FOLLOWS = 0.8


@dataclass(frozen=True)
class Row:
    """One sensor in one test and load case, in its column's unit."""

    test: str
    case: str
    sensor: str
    count: int
    mean: Estimate
    before: Estimate | None
    moved: Change | None


def static_report(readings: Readings, reference: Readings | None, progress: Progress) -> Report:
    """Compare each test with the reference. Where the file names no tests, each day is one."""
    part, days = Report(), [each[:10] for each in readings.times]
    tests = pd.Series(readings.tests if any(readings.tests) else days)
    names, cases = tests.unique().tolist(), pd.Series(readings.cases)
    if reference:
        base, source = _in_same_terms(reference, readings).groupby(_folded(reference.cases)), "the reference"
    else:
        first = (tests == names[0]).to_numpy()
        base, source = readings.values[first].groupby(_folded(readings.cases)[first]), _test(names[0])
    baseline = {
        (case, sensor): values.dropna().to_numpy()
        for case, frame in base
        for sensor, values in frame.items()
        if values.count() and (reference or names[1:])
    }
    if len(names) > (most := max(2, MAX_MEANS // (cases.nunique() * len(readings.titles)))):
        names = [names[0], *names[1 - most :]]
        part.warnings.append(f"Only the first test and the latest {most - 1:,} are compared.")
    rows = []
    chosen = tests.isin(names)
    means = {place: mean_of(values) for place, values in baseline.items()}
    for (test, case), frame in readings.values[chosen].groupby([tests[chosen], cases[chosen]], sort=False):
        progress(frame.index[0] / len(tests), "Comparing readings")
        for sensor, column in zip(frame, frame.to_numpy().T, strict=True):
            if not len(values := column[~np.isnan(column)]):
                continue
            place, mean = (case.casefold(), sensor), mean_of(values)
            before = means.get(place) if reference or test != names[0] else None
            if before and len(values) == 1:
                error = float(baseline[place].std(ddof=1)) if before.freedom > 0 else np.nan
                mean = Estimate(mean.value, error, before.freedom)
            rows.append(
                Row(test, case, sensor, len(values), mean, before, change(mean, before) if before else None)
            )

    _add_headline(part, rows, readings, source if reference or names[1:] else "")
    _temperature(part, rows, readings)
    part.blocks += [_table(rows, readings, source), *_plots(readings, tests, means)]
    part.result["reference_test"] = names[0] if names[1:] and not reference else None
    part.result["readings"] = []
    for row in rows:
        entry = {
            "test": row.test,
            "load_case": row.case,
            "sensor": readings.titles[row.sensor],
            "count": row.count,
        }
        entry |= {"mean": row.mean.value, "standard_error": row.mean.error}
        if moved := row.moved:
            entry |= {"change": moved.value, "change_error": moved.error, "beyond_scatter": moved.clear}
        part.result["readings"].append(entry)
    if reference and (new := {row.sensor: 0 for row in rows if not row.before}):
        part.warnings.append(
            f"The reference lacks some readings of {join_names([readings.titles[each] for each in new])} in "
            "these load cases."
        )
    part.method.append(
        "Each value is a sensor's mean over one test and load case, in the unit of its column. Its standard "
        "error allows for readings that follow each other closely. A lone reading takes the reference's "
        "scatter. The error does not cover a sensor's drift, or a load that differs between tests."
    )
    return part


def _test(name: str) -> str:
    return name if name[:1].isdigit() and "-" in name else f"test {name or 'with no name'}"


def _folded(cases: list[str]) -> np.ndarray:
    return np.array([each.casefold() for each in cases], object)


def _in_same_terms(reference: Readings, readings: Readings) -> pd.DataFrame:
    """Return the reference under the readings' keys and in their units."""
    others = {
        split_unit(title)[0]: name for name, title in reference.titles.items() if name not in readings.titles
    }
    columns = {}
    for name, title in readings.titles.items():
        bare, unit = split_unit(title)
        if other := name if name in reference.titles else others.get(bare):
            its = split_unit(reference.titles[other])[1]
            if unit and its and unit.kind != its.kind:
                raise Refused(f"The column “{title}” is in {unit.name}, but in {its.name} in the reference.")
            if bool(unit) != bool(its) and (stated := unit or its) and stated.name in US_UNITS:
                raise Refused(
                    f"Of “{title}” and the reference's “{reference.titles[other]}”, only one has a unit. "
                    f"Give the other its unit too, such as “({stated.name})”."
                )
            columns[name] = (
                reference.values[other] * (its.factor if its else 1) / (unit.factor if unit else 1)
            )
    if not columns:
        raise Refused(
            f"The reference has none of these sensors. It has {join_names(list(reference.titles.values()))}, "
            f"and the readings have {join_names(list(readings.titles.values()))}."
        )
    return pd.DataFrame(columns)


def _add_headline(part: Report, rows: list[Row], readings: Readings, source: str) -> None:
    """Add the headline and key figures, from the latest test that can be compared."""
    sensors = {name for name, title in readings.titles.items() if not is_temperature(title)}
    compared = [(row, row.moved) for row in rows if row.moved and row.sensor in sensors]
    if not compared:
        lack = (
            f"None can be compared with {source}" if source else "There is no reference to compare them with"
        )
        part.headline = f"{describe(readings)}. {lack}."
        return
    latest = [each for each in compared if each[0].test == compared[-1][0].test]
    latest.sort(key=lambda each: (-np.nan_to_num(abs(each[1].value) / each[1].error), -abs(each[1].value)))
    row, moved = latest[0]
    clear, read = ({each.sensor for each, found in latest if found.clear or every} for every in (False, True))
    most = f"{readings.titles[row.sensor]}, by {signed(moved.value)}"
    if clear:
        verdict = (
            f"{len(clear)} of {pluralise(len(read), 'sensor')} moved beyond scatter, most clearly {most}"
        )
    elif all(np.isnan(found.error) for _, found in latest):
        verdict = f"the largest change is in {most}, of unknown error for want of repeated readings"
    else:
        verdict = "no sensor moved beyond its scatter"
    part.headline = f"From {source} to {_test(row.test) if row.test else 'these readings'}, {verdict}."
    for row, moved in latest[:3]:
        error = "" if np.isnan(moved.error) else f"standard error {sig_figs(moved.error, 2)}"
        remark = ", ".join(filter(None, [row.case and f"load case {row.case}", error]))
        part.figures.append(
            KeyFigure(f"Change of {readings.titles[row.sensor]}", signed(moved.value), remark)
        )


def _temperature(part: Report, rows: list[Row], readings: Readings) -> None:
    thermometers = {name for name, title in readings.titles.items() if is_temperature(title)}
    changes = pd.DataFrame(
        [(row.test, row.case, row.sensor, row.moved.value) for row in rows if row.moved],
        columns=["test", "case", "sensor", "change"],
    ).pivot(index=["test", "case"], columns="sensor", values="change")
    measured = [name for name in changes if name in thermometers]
    part.result["confounded_by_temperature"] = None
    if not measured:
        if len(changes):
            part.method.append("No temperature was compared, so its share in any change is unknown.")
        return
    name = changes[measured].abs().max().idxmax()
    largest, title = changes[name].loc[changes[name].abs().idxmax()], readings.titles[name]
    part.result["confounded_by_temperature"] = bool(abs(largest) >= DEGREES)
    if abs(largest) < DEGREES:
        part.method.append(f"Temperature ({title}) stayed within {DEGREES} degree of the reference.")
        return
    following = []
    for sensor in changes.columns.difference(measured):
        both = changes[[name, sensor]].dropna()
        by_case = [np.vstack([[0, 0], each]) for _, each in both.groupby(level=1) if len(each) > 1]
        ties = [np.corrcoef(each.T)[0, 1] for each in by_case if np.ptp(each, axis=0).all()]
        if ties and abs(tie := max(ties, key=abs)) >= FOLLOWS:
            following.append(f"{readings.titles[sensor]} (r = {tie:.2f})")
    part.warnings.append(
        f"Temperature ({title}) differs from the reference by up to {signed(largest, 3)} degrees"
        + (f", and from test to test it moves with {join_names(following)}" if following else "")
        + ". It confounds the changes: these readings cannot tell its effect from one of the structure."
    )


def _table(rows: list[Row], readings: Readings, source: str) -> Table:
    columns = ("Test", "test"), ("Load case", "case")
    labels = [(heading, name) for heading, name in columns if any(getattr(row, name) for row in rows)]
    compared = any(row.moved for row in rows)
    order = {name: index for index, name in enumerate(readings.titles)}
    cells = []
    for row in sorted(rows[-ROWS_SHOWN:], key=lambda row: order[row.sensor]):
        names = readings.titles[row.sensor], *(getattr(row, name) for _, name in labels)
        unchanged = ["–"] * 3 if compared else [sig_figs(row.mean.error, 2)]
        last = row.moved.cells() if row.moved else unchanged
        cells.append([*names, f"{row.count:,}", sig_figs(row.mean.value), *last])
    headings = ["Sensor", *(heading for heading, _ in labels), "Readings", "Mean"]
    headings += ["Change", *estimates.CHANGE_HEADINGS] if compared else estimates.CHANGE_HEADINGS[:1]
    note = (estimates.CHANGE_NOTE if compared else "") + (
        f" These are the last {ROWS_SHOWN} of {len(rows):,} rows." if rows[ROWS_SHOWN:] else ""
    )
    return Table(
        f"Change from {source}" if compared else "Means", headings, cells, note.strip(), 1 + len(labels), True
    )


def _axis(readings: Readings) -> tuple[np.ndarray, str]:
    if not all(readings.times) or len(set(readings.times)) < 2:
        return np.arange(1.0, len(readings.times) + 1), "Reading"
    moments = pd.to_datetime(readings.times, format="ISO8601")
    hours = np.asarray((moments - moments[0]).total_seconds() / 3600)
    unit, scale = ("Days", 24) if hours.max() > 72 else ("Hours", 1)
    return hours / scale, f"{unit} from {readings.times[0].replace('T', ' ')}"


def _plots(readings: Readings, tests: pd.Series, means: dict[tuple[str, str], Estimate]) -> list[Plot]:
    (x, axis), plots = _axis(readings), []
    (codes, cases), test_codes = pd.factorize(pd.Series(readings.cases)), pd.factorize(tests)[0]
    shown = cases[: len(TONES)]
    notes = [f"The first {len(shown)} load cases of {len(cases)} are drawn."] * (len(cases) > len(shown))
    notes += [f"The first {SENSORS_DRAWN} sensors are drawn."] * (len(readings.titles) > SENSORS_DRAWN)
    for sensor, title in list(readings.titles.items())[:SENSORS_DRAWN]:
        y, series = readings.values[sensor].to_numpy(), []
        for code, (case, tone) in enumerate(zip(shown, TONES, strict=False)):
            read = np.flatnonzero((codes == code) & ~np.isnan(y))
            read = read[downsample(y[read], POINTS_DRAWN // len(shown))]
            breaks = np.flatnonzero(np.diff(test_codes[read])) + 1
            style: Style = "line" if len(read) > 20 * (len(breaks) + 1) else "points"
            times, values = (rounded(np.insert(each[read], breaks, np.nan)) for each in (x, y))
            series.append(Series(case, times, values, style, tone))
            if before := means.get((case.casefold(), sensor)):
                name = "" if code else "Reference mean"
                series.append(Series(name, [x.min(), x.max()], [before.value] * 2, "dashed", "faint"))
        plots.append(Plot(title, series, axis, title, " ".join(notes)))
    return plots
