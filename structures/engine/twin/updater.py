"""Updating a twin with new readings, and simulating readings to try it out."""

import re
from collections.abc import Container
from dataclasses import asdict
from itertools import pairwise

import numpy as np
import pandas as pd

from core.dates import latest_today
from core.errors import Refused
from core.progress import Progress, silent
from structures.engine.documents import Document
from structures.engine.girders.model import READINGS
from structures.engine.sheet import Outcome
from structures.engine.twin import components, observability, sensor_model, storage
from structures.engine.twin.diagnosis import Diagnoser
from structures.engine.twin.history import History, ReadingSet
from structures.engine.twin.labels import alike_warning
from structures.engine.twin.responses import responses
from structures.engine.twin.update_report import describe_losses, explain, update_sheet

MAX_SETS = 2000
DATED = re.compile(r"\d{4}-\d\d-\d\d")
FALSE_ALARMS = 1e-3
"""How often noise alone may flag an update, and how often it may show a loss. Its sets share this chance."""


def update(
    stored: bytes,
    readings: np.ndarray,
    labels: list[str],
    earlier: list[Document],
    progress: Progress = silent,
    unreported: Container[int] = (),
) -> Outcome:
    """Diagnose new readings, and raise an alarm for damage that is new or worse.

    readings: (sets, gauges, load cases), oldest first, NaN where unread. `labels` name the sets.
    earlier:  the results of this twin's earlier updates, oldest first.
    unreported: the indexes of those with no finding that still stands. What they showed is new if it recurs.
    """
    twin = storage.load(stored)
    if len(readings) > MAX_SETS:
        raise Refused(f"There are {len(readings):,} sets of readings, past the limit of {MAX_SETS:,}.")
    readings = sensor_model.validate_readings(twin.model, readings)
    past: list[ReadingSet] = [each for result in earlier for each in result["sets"]]
    course = History([None] * len(twin.varied), [0.0] * len(twin.varied))
    for index, earlier_result in enumerate(earlier):
        for each in earlier_result["sets"]:
            course.follow(each, reported=index not in unreported)
    _require_in_order([each["label"] for each in past], labels)

    judge, sets = Diagnoser(twin, FALSE_ALARMS / len(readings)), []
    worse: dict[int, float] = {}
    unknown = None
    for index, (values, label) in enumerate(zip(readings, labels, strict=True)):
        progress(index / len(readings), "Judging the readings")
        sets.append({"label": label or f"Set {len(past) + index + 1}"} | asdict(judge.diagnose(values)))
        losses, new = course.follow(sets[-1])
        worse, unknown = worse | losses, sets[-1] if new else unknown

    alarms = [f"The twin finds new or worse damage: {describe_losses(twin, worse)}."] if worse else []
    alike = _alike(twin, course.state)
    alarms += [alike_warning(twin.varied[each] + 1, alike[each]) for each in worse if alike[each]]
    alarms += [explain(twin, unknown)] if unknown else []
    state = []
    for each, loss, others in zip(twin.varied, course.state, alike, strict=True):
        place = components.place(twin.model, twin.owners, each)
        state.append({"component": each + 1, "place": place, "loss": loss, "alike": others})
    result: Document = {"status": sets[-1]["status"], "classifier": twin.better, "state": state, "sets": sets}
    result["responses"] = responses(twin, course.state)
    sheet = update_sheet(twin, result, past)
    if past and not DATED.match(past[-1]["label"]):
        sheet.warnings.append("The readings of the previous update have no date. They are taken to be older.")
    return Outcome(result, sheet, " ".join(alarms))


def _require_in_order(past: list[str], labels: list[str]) -> None:
    """Raise Refused unless the sets are in order of date, since the last one gives the state."""
    before, days = ([each[:10] for each in some if DATED.match(each)] for some in (past, labels))
    if (before or days) and len(days) < len(labels):
        raise Refused(
            "Some readings have no date and others do, so it is not known which are the latest. "
            "Give the date on which each file was measured."
        )
    if days and max(days) > str(latest_today()):
        raise Refused(f"Some readings are dated {max(days)}, which is still to come.")
    for earlier, day in pairwise([max(before, default=""), *days]):
        if day < earlier:
            raise Refused(
                f"Readings of {day} come after those of {earlier}, and a twin only moves forward. "
                "Give them in order, or build another twin for the older ones."
            )


def _alike(twin: storage.Twin, state: list[float | None]) -> list[list[int]]:
    """Return for each loss the numbers of the other components in which a loss would read the same."""
    signs = observability.signatures(
        twin.sensing, observability.sensitivities(twin.model, twin.owners, twin.factors)
    )
    return [
        [other + 1 for other in observability.look_alikes(signs, each, loss or 0)]
        for each, loss in zip(twin.varied, state, strict=True)
    ]


def simulate(stored: bytes, losses: dict[int, float], seed: int = 0) -> pd.DataFrame:
    """Simulate one noisy set of readings: `load_case`, then a column for each sensor, with its unit.

    `losses` are fractions by component number, from 1. Any component may have one, varied or not.
    """
    twin = storage.load(stored)
    model, sensors, count = twin.model, twin.sensing, twin.owners.max() + 1
    for number, loss in losses.items():
        if not 1 <= number <= count:
            raise Refused(f"There is no component {number}: they run from 1 to {count}.")
        if not 0 <= loss <= 0.99:
            raise Refused(f"The loss of component {number} must be from 0 to 99%.")
    modelled = model.readings(twin.factors_with({number - 1: loss for number, loss in losses.items()}))
    values = np.full(modelled.shape, np.nan)
    values.flat[sensors.used] = np.random.default_rng(seed).normal(sensors.expected(modelled), sensors.noise)
    table = pd.DataFrame(
        {
            READINGS[gauge.kind].label(gauge.id): READINGS[gauge.kind].convert(own)
            for gauge, own in zip(model.gauges, values, strict=True)
        }
    )
    table.insert(0, "load_case", [each.id for each in model.definition.load_cases])
    return table
