"""The part of a sheet on modes: their frequencies and shapes, beside the reference's and the model's."""

import numpy as np

from core import units
from structures.engine.girders.model import GirderModel
from structures.engine.measurements import mode_pairs, report
from structures.engine.measurements.estimates import CHANGE_HEADINGS, CHANGE_NOTE, Estimate, mean_of, signed
from structures.engine.measurements.mode_pairs import FREQUENCY_FACTOR, align, pair_modes, scale_to_peak
from structures.engine.measurements.records import Modes
from structures.engine.measurements.report import Report, frequency_result, percent_change, rounded
from structures.engine.quantities import BARE_POSITIONS, LENGTH
from structures.engine.sheet import KeyFigure, Plot, Series, Style, Table, Tone
from structures.engine.wording import join_names, pluralise, sig_figs

SHAPES_DRAWN = 12
POINTS_DRAWN = 500


def average_modes(measurements: list[Modes]) -> tuple[list[Estimate], Modes]:
    """Average the modes. Each measurement is paired with the first, since close modes may swap places."""
    first, frequencies, shapes = measurements[0], [], []
    for each in measurements:
        paired = pair_modes(first.frequencies, first.shapes, each.frequencies, each.shapes, 0)
        order = [pair.other for pair in paired] if len(paired) == len(first.shapes) else slice(None)
        frequencies.append(each.frequencies[order])
        shapes.append(align(each.shapes[order], first.shapes))
    rising = np.mean(frequencies, axis=0).argsort(kind="stable")
    means = [mean_of(each) for each in np.transpose(frequencies)[rising]]
    shape = scale_to_peak(np.mean(shapes, axis=0)[rising])
    return means, Modes(np.array([each.value for each in means]), first.positions, first.girders, shape)


def mode_report(
    measurements: list[Modes], reference: list[Modes] | None, model: GirderModel | None, least_mac: float
) -> Report:
    frequencies, modes = average_modes(measurements)
    hertz = join_names([f"{each:.4g}" for each in modes.frequencies])
    part = Report(f"{pluralise(len(frequencies), 'mode')}, at {hertz} Hz.")
    part.figures.append(KeyFigure("Lowest mode", f"{sig_figs(frequencies[0].value)} Hz"))
    if units.is_us() and not measurements[0].states_unit:
        part.warnings.append(BARE_POSITIONS)
    results = [
        frequency_result(each, None) | {"shape": shape}
        for each, shape in zip(frequencies, modes.shapes, strict=True)
    ]
    curves = [[_curve("Measured", modes, shape, "points", "accent")] for shape in modes.shapes]
    part.result = {"modes": results, "positions_m": modes.positions, "girders": modes.girders}
    part.result["measurements"] = len(measurements)
    rows = [
        [str(count), sig_figs(each.value, 5), sig_figs(each.error, 2)]
        for count, each in enumerate(frequencies, 1)
    ]
    part.blocks.append(Table("Modes", ["Mode", "Frequency (Hz)", "Standard error (Hz)"], rows))
    part.method.append(
        f"Frequencies and shapes are means of {pluralise(len(measurements), 'measurement')}, "
        "and standard errors come "
        "from their scatter. Shapes are scaled to a peak of 1."
    )
    if reference:
        _against_reference(part, frequencies, modes, reference, least_mac, curves)
    if model:
        _against_model(part, modes, model, least_mac, curves)
    if reference or model:
        part.method.append(
            f"Two modes are paired if their MAC, (φᵀψ)² / (φᵀφ·ψᵀψ), is at least {least_mac:g} and their "
            f"frequencies are within a factor of {FREQUENCY_FACTOR}."
        )
    note = "The girders are drawn end to end." if len(set(modes.girders)) > 1 else ""
    for count, series in enumerate(curves[:SHAPES_DRAWN], 1):
        title = f"Mode {count}, {sig_figs(modes.frequencies[count - 1])} Hz"
        part.blocks.append(
            Plot(title, _end_to_end(series[::-1]), LENGTH.label("Position"), "Amplitude (peak = 1)", note)
        )
    return part


Curve = tuple[Series, np.ndarray]
"""A shape by position, with each point's girder."""


def _curve(name: str, at: Modes, shape: np.ndarray, style: Style, tone: Tone) -> Curve:
    every = 1 + len(shape) // POINTS_DRAWN
    positions = LENGTH.convert(at.positions[::every])
    return Series(name, positions, shape[::every], style, tone), at.girders[::every]


def _end_to_end(curves: list[Curve]) -> list[Series]:
    length, found = 1.1 * max(np.max(series.x) for series, _ in curves), []
    for series, girders in curves:
        breaks, along = np.flatnonzero(np.diff(girders)) + 1, np.asarray(series.x) + (girders - 1) * length
        x, y = (rounded(np.insert(np.asarray(each, float), breaks, np.nan), 5) for each in (along, series.y))
        found.append(Series(series.name, x, y, series.style, series.tone))
    return found


def _against_reference(
    part: Report,
    now: list[Estimate],
    modes: Modes,
    reference: list[Modes],
    least: float,
    curves: list[list[Curve]],
) -> None:
    before, earlier = average_modes(reference)
    points = [each.girders * 10**12 + np.rint(each.positions * 1000).astype(int) for each in (modes, earlier)]
    _, own, its = np.intersect1d(*points, return_indices=True)
    if len(own) < 2:
        part.warnings.append(
            "The reference was measured at other points, so its modes cannot be paired with these."
        )
        return
    paired = pair_modes(
        modes.frequencies, modes.shapes[:, own], earlier.frequencies, earlier.shapes[:, its], least
    )
    rows = []
    for one, other, agreement in paired:
        part.result["modes"][one] |= frequency_result(now[one], before[other]) | {"reference_mac": agreement}
        moved = percent_change(now[one], before[other])
        rows.append([str(one + 1), sig_figs(before[other].value, 5), *moved.cells(2), f"{agreement:.4f}"])
        scale = _scale(earlier.shapes[other, its], modes.shapes[one, own])
        curves[one].append(_curve("Reference", earlier, scale * earlier.shapes[other], "dashed", "second"))
    report.add_summary(part, [(now[each.one], before[each.other]) for each in paired], "mode")
    if rows:
        headings = ["Mode", "Reference (Hz)", "Change (%)", *CHANGE_HEADINGS, "MAC"]
        part.blocks.append(Table("Change from the reference", headings, rows, CHANGE_NOTE))
    if alone := _unpaired(modes, [each.one for each in paired]):
        part.warnings.append(f"The reference has no mode like that at {alone} Hz.")
    if alone := _unpaired(earlier, [each.other for each in paired]):
        part.warnings.append(f"This measurement has no mode like the reference's at {alone} Hz.")


def _against_model(
    part: Report, modes: Modes, model: GirderModel, least: float, curves: list[list[Curve]]
) -> None:
    count = 2 * len(modes.frequencies) + 16
    frequencies, shapes = mode_pairs.model_modes(model, count, modes.positions, modes.girders)
    girders, along = np.unique(modes.girders), np.linspace(0, model.stations[-1], 81)
    places = np.tile(along, len(girders)), girders.repeat(len(along))
    drawn = Modes(frequencies, *places, mode_pairs.model_modes(model, count, *places)[1])
    paired, rows = pair_modes(modes.frequencies, modes.shapes, frequencies, shapes, least), []
    for one, other, agreement in paired:
        off = 100 * (modes.frequencies[one] / frequencies[other] - 1)
        found = {"model_mode": other + 1, "model_hz": frequencies[other], "model_difference_pct": off}
        part.result["modes"][one] |= found | {"model_mac": agreement}
        hertz = sig_figs(frequencies[other], 5)
        rows.append([str(one + 1), str(other + 1), hertz, signed(round(off, 2)), f"{agreement:.4f}"])
        scale = _scale(shapes[other], modes.shapes[one])
        curves[one].append(_curve("Model", drawn, scale * drawn.shapes[other], "line", "faint"))
    if rows:
        headings = ["Mode", "Model's mode", "Model (Hz)", "Difference (%)", "MAC"]
        part.blocks.append(Table("Against the model", headings, rows))
        part.figures.append(KeyFigure("Lowest MAC with the model", f"{min(each.mac for each in paired):.3f}"))
    if alone := _unpaired(modes, [each.one for each in paired]):
        part.warnings.append(f"The model has no mode like that at {alone} Hz.")


def _scale(shape: np.ndarray, like: np.ndarray) -> float:
    return float(shape @ like / (shape @ shape))


def _unpaired(modes: Modes, paired: list[int]) -> str:
    return join_names([f"{each:.4g}" for each in np.delete(modes.frequencies, paired)])
