"""What a measurement shows, and how it differs from a reference. It judges no damage, and raises no alarm."""

from core.errors import Refused
from core.progress import Progress, silent, stage
from structures.engine.girders.model import GirderModel
from structures.engine.measurements.modal import IdentifiedModes, identify, sensor_channels
from structures.engine.measurements.mode_report import mode_report
from structures.engine.measurements.options import ExamineOptions
from structures.engine.measurements.reader import describe, kind_of, modes_table
from structures.engine.measurements.records import Accelerations, MeasuredData, Modes, Readings
from structures.engine.measurements.report import Report
from structures.engine.measurements.spectrum_report import spectrum_report
from structures.engine.measurements.static_report import static_report
from structures.engine.sheet import Outcome, Sheet, Table
from structures.engine.wording import join_names, pluralise

UNCONFIRMED = "The peaks are not confirmed as modes: traffic and machines make peaks too."


def examine(
    measured: MeasuredData,
    reference: MeasuredData | None,
    model: GirderModel | None,
    options: ExamineOptions,
    progress: Progress = silent,
) -> Outcome:
    """Describe a measurement. The outcome stores the modes found in accelerations, as CSV."""
    stored = b""
    if isinstance(measured, Readings) and isinstance(reference, Readings | None):
        parts = [static_report(measured, reference, progress)]
    elif isinstance(measured, Readings) or isinstance(reference, Readings):
        raise Refused(
            "Static readings cannot be compared with modes or accelerations. Choose another reference."
        )
    elif isinstance(measured, list):
        earlier = _reference_modes(reference, model, options, progress)
        parts = [mode_report(measured, earlier, model, options.least_mac)]
    else:
        parts, stored = _vibration(measured, reference, model, options, progress)
    inputs = f"Measured: {describe(measured)}." + (f" Reference: {describe(reference)}." if reference else "")
    sheet = Sheet(
        parts[0].headline,
        parts[0].figures,
        [each for part in parts for each in part.warnings],
        [each for part in parts for each in part.blocks],
        list(dict.fromkeys([inputs, *(each for part in parts for each in part.method)])),
    )
    result = {name: value for part in parts for name, value in part.result.items()}
    return Outcome(
        {"kind": kind_of(measured), "description": describe(measured)} | result, sheet, stored=stored
    )


def _reference_modes(
    reference: Accelerations | list[Modes] | None,
    model: GirderModel | None,
    options: ExamineOptions,
    progress: Progress,
) -> list[Modes] | None:
    if not isinstance(reference, Accelerations):
        return reference
    if not model:
        raise Refused("The reference is a record of accelerations, and finding its modes needs a structure.")
    try:
        return identify(reference, model, options, progress).measurements
    except Refused as error:
        raise Refused(f"The reference gives no modes. {error}") from None


def _vibration(
    record: Accelerations,
    reference: Accelerations | list[Modes] | None,
    model: GirderModel | None,
    options: ExamineOptions,
    progress: Progress,
) -> tuple[list[Report], bytes]:
    peaks = spectrum_report(record, reference, options, stage(progress, 0, 0.1))
    try:
        if len(record.channels) < 2:
            raise Refused("One channel gives no mode shapes.")
        if not model:
            raise Refused("Mode shapes need a structure that says where the sensors are.")
        found = identify(record, model, options, stage(progress, 0.1, 0.55))
    except Refused as error:
        peaks.warnings.insert(0, f"{UNCONFIRMED} {error}" if peaks.result["peaks"] else str(error))
        peaks.result["modes"] = []
        return [peaks], b""
    try:
        earlier = _reference_modes(reference, model, options, stage(progress, 0.55, 1))
    except Refused as error:
        earlier = None
        peaks.warnings.append(f"Only the peaks are compared. {error}")
    modes = mode_report(found.measurements, earlier, model, options.least_mac)
    _explain(modes, found, len(sensor_channels(record, model)))
    return [modes, peaks], modes_table(found.measurements).to_csv(index=False, lineterminator="\n").encode()


def _explain(part: Report, found: IdentifiedModes, sensors: int) -> None:
    table = part.blocks[0]
    assert isinstance(table, Table)
    table.headings.append("Damping (%)")
    for row, result, damping in zip(table.rows, part.result["modes"], found.dampings, strict=True):
        row.append(f"{100 * damping:.1f}")
        result["damping_pct"] = 100 * damping
    part.result |= {"window_s": found.window_s, "left_out_hz": found.left_out}
    part.method.insert(
        0,
        f"The modes come from {sensors} sensors by covariance-driven stochastic subspace identification "
        f"(pyOMA-2), in {pluralise(len(found.measurements), 'window')} of {found.window_s:,.0f} s. A mode "
        "must recur as the order of the fit grows, be damped, have a nearly real shape, make a peak of its "
        "own and be like one of the model's.",
    )
    if len(found.measurements) == 1:
        part.warnings.append(
            "The record is too short or too noisy to split into repeated measurements, "
            "so the modes have no standard error."
        )
    if found.left_out:
        part.warnings.append(
            f"The modes at {join_names([f'{each:.4g}' for each in found.left_out])} Hz are left out: "
            "they are like "
            "none of the model's, or too few windows show them."
        )
    if found.unplaced:
        part.warnings.append(f"The structure has no acceleration sensor for {join_names(found.unplaced)}.")
