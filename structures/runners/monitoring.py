"""Calculations on measurements."""

from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd

from core.errors import Refused
from core.progress import stage
from structures.engine.girders.model import Model
from structures.engine.measurements import reading
from structures.engine.measurements.options import ModalOptions
from structures.engine.measurements.records import Accelerations, Measured, Modes, Readings
from structures.engine.sheet import Outcome
from structures.findings import repaired_since
from structures.inputs import Inputs
from structures.models import Measurement
from structures.starting import entry_of


def _modes(given: Inputs, slot: str) -> list[Modes]:
    found = []
    for each in given.measured(slot):
        if isinstance(each, Accelerations):
            from structures.engine.measurements.modal import identify_modes

            found += identify_modes(each, given.model, ModalOptions(), stage(given.progress, 0, 0.1))
        elif isinstance(each, list):
            found += each
    return found


def _readings(model: Model, measured: list[Measured]) -> np.ndarray | None:
    sets = [reading.gauge_readings(model, each) for each in measured if isinstance(each, Readings)]
    return np.concatenate(sets) if sets else None


def examine(given: Inputs) -> Outcome:
    """A new file is compared with its bridge's latest reference of its kind, and kept even if that fails."""
    from structures.engine.measurements import examining

    (measured,), (entry,) = given.measured("measurement"), given.files["measurement"]
    new = "intact" in entry and given.bridge and not given.files["reference"]
    if new and not entry["intact"]:
        alike = {"kind": reading.kind_of(measured), "simulated": entry["simulated"]}
        references = Measurement.objects.filter(bridge=given.bridge, intact=True, **alike)
        given.files["reference"] = [entry_of(each) for each in references[:1]]
    reference = next(iter(given.measured("reference")), None)
    try:
        outcome = examining.examine(measured, reference, given.model, given.options, given.progress)
    except Refused as refusal:
        if not new or not (reference or given.model):
            raise
        given.files["reference"] = []
        outcome = examining.examine(measured, None, None, given.options, given.progress)
        outcome.sheet.warnings.insert(
            0, f"It cannot be compared with the reference or the structure. {refusal}"
        )
    if outcome.stored and entry["simulated"]:
        modes = pd.read_csv(BytesIO(outcome.stored), dtype=str).assign(simulated="yes")
        return replace(outcome, stored=modes.to_csv(index=False).encode())
    return outcome


def calibrate(given: Inputs) -> Outcome:
    from structures.engine.girders import calibrating

    readings = _readings(given.model, given.measured("intact"))
    return calibrating.calibrate(given.model, _modes(given, "intact"), readings, given.progress)


def damage(given: Inputs) -> Outcome:
    from structures.engine.damage.identifying import identify

    intact, current = _modes(given, "intact"), _modes(given, "current")
    outcome = identify(given.model, intact, current, given.options, given.progress)
    references = {entry["path"] for entry in given.files["intact"]}
    if twice := [entry["name"] for entry in given.files["current"] if entry["path"] in references]:
        outcome.sheet.warnings.insert(
            0, f"{twice[0]} is given as both intact and current, which hides any damage."
        )
    return outcome


def build_twin(given: Inputs) -> Outcome:
    from structures.engine.twin.building import build

    factors = np.array(calibrate(given).result["factors"]) if given.files["intact"] else None
    baseline = _readings(given.model, given.measured("intact"))
    return build(given.model, given.options, baseline, given.progress, factors)


def update_twin(given: Inputs) -> Outcome:
    """Each bridge has a course of its own, and so have simulated readings."""
    from structures.engine.twin.storage import model_of
    from structures.engine.twin.updating import DATED, update

    assert given.parent
    stored = bytes(given.parent.stored)
    model, sets, labels = model_of(stored), [], []
    for entry, each in zip(given.files["readings"], given.measured("readings"), strict=True):
        assert isinstance(each, Readings)
        sets.append(reading.gauge_readings(model, each))
        for label in reading.set_labels(model, each):
            labels.append(label if DATED.match(label) else f"{entry['date']} {label}".strip())
    earlier = given.parent.children.filter(bridge=given.bridge, simulated=given.simulated).order_by("pk")
    results = list(earlier.values_list("result", flat=True))
    return update(stored, np.concatenate(sets), labels, results, given.progress, repaired_since(earlier))
