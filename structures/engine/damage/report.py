"""The sheet of a damage identification."""

from itertools import cycle

import numpy as np

from structures.engine.damage.coverage import mirror_images
from structures.engine.damage.datum import TEMPERATURE
from structures.engine.damage.flexibility import Flexibility
from structures.engine.damage.least_squares import Comparison, Estimate
from structures.engine.damage.options import METHODS, DamageOptions
from structures.engine.girders.drawing import drawing
from structures.engine.girders.model import GirderModel
from structures.engine.girders.shapes import mac
from structures.engine.quantities import FLEXIBILITY, LENGTH
from structures.engine.sheet import TONES, Block, KeyFigure, Plot, Series, Sheet, Table
from structures.engine.wording import join_names, sig_figs

PLACES_NAMED = 5
MODES_DRAWN = 4
WORTH_LISTING = 0.05
"""The chance of damage from which an element is listed."""
MUCH = 0.1
"""A uniform change beyond this is pointed out."""


def sheet(comparison: Comparison, estimate: Estimate, options: DamageOptions) -> Sheet:
    model, loss = comparison.matcher.model, estimate.loss
    damaged, limits = np.flatnonzero(loss > 0), estimate.limit[: model.elements]
    if damaged.size:
        worst = int(loss.argmax())
        interval = f"95% interval {estimate.lower[worst]:.1%} to {estimate.upper[worst]:.1%}"
        first = KeyFigure("Largest loss", f"{loss[worst]:.1%}", f"{_place(model, worst)}; {interval}")
    elif estimate.fallen:
        first = KeyFigure("Largest loss", f"{-estimate.uniform:.1%}", "throughout; no one place stands out")
    else:
        first = KeyFigure("Largest loss", "None detectable")
    shape, frequency = (_percent(np.mean(each)) for each in (estimate.noise.shape, estimate.noise.frequency))
    blocks: list[Block] = [drawing(model, damaged.tolist(), "Stiffness lost"), _losses(model, estimate)]
    if (suspects := np.flatnonzero((loss > 0) | (estimate.chance >= WORTH_LISTING))).size:
        blocks.append(_suspects(model, estimate, suspects))
    cause = "too much for temperature" if estimate.fallen else "not counted as damage"
    figures = [
        first,
        KeyFigure("Smallest detectable loss", f"{np.median(limits):.1%}", "in the median element"),
        KeyFigure("Uniform change", f"{round(estimate.uniform, 3) + 0:+.1%}", f"of all stiffness; {cause}"),
        KeyFigure("Noise in the shapes", shape, f"{frequency} in the frequencies"),
    ]
    blocks += [*_flexibility(comparison, estimate), _shapes(comparison), _modes(comparison, estimate)]
    warnings, method = _warnings(comparison, estimate), _method(comparison, estimate, options)
    return Sheet(_headline(comparison, estimate), figures, warnings, blocks, method)


def _headline(comparison: Comparison, estimate: Estimate) -> str:
    model, loss, intact = comparison.matcher.model, estimate.loss, comparison.intact
    sentences = []
    if estimate.fallen:
        sentences.append(
            f"Stiffness has fallen by {-estimate.uniform:.0%} throughout, more than the {TEMPERATURE:.0%} "
            "that temperature can explain: widespread damage or added mass would do this."
        )
    if (loss > 0).any():
        sentences.append(
            f"{'More' if estimate.fallen else 'Stiffness'} has been lost: {_name_losses(model, loss)}."
        )
        errors = np.array([estimate.noise.frequency, estimate.noise.shape * intact.peaks])
        errors *= np.sqrt(1 / intact.counts + 1 / comparison.current.counts)
        if (images := mirror_images(model, comparison.baseline, errors, loss)).any():
            sentences.append(
                f"The sensors cannot tell this from its mirror image: {_name_losses(model, images)}."
            )
    elif (loss < 0).any() and not estimate.fallen:
        sentences.append(
            f"No loss was found, but stiffness has risen against the rest by {_name_losses(model, -loss)}."
        )
    elif not estimate.fallen:
        limits = estimate.limit[: model.elements]
        low, high = f"{limits.min():.1%}", f"{limits.max():.1%}"
        reach = low if low == high else f"{low} in the most telling element and {high} in the least"
        sentences.append(f"No damage detectable: the smallest loss that could have been seen is {reach}.")
        if estimate.uniform <= -0.01:
            sentences.append(f"All stiffness fell by {-estimate.uniform:.0%}, which temperature can explain.")
    return " ".join([*sentences, comparison.calibration.doubt]).strip()


def _percent(share: float) -> str:
    return f"{sig_figs(100 * share, 2)}%" if share >= 1e-5 else "under 0.001%"


def _place(model: GirderModel, member: int) -> str:
    if member < model.elements:
        return model.place(member)
    girder = model.nodes[member, 0] // len(model.stations) + 1
    position = model.coordinates[model.nodes[member, 0], 0]
    return f"the cross beam at {LENGTH.text(position)} between girders {girder} and {girder + 1}"


def _name_losses(model: GirderModel, sizes: np.ndarray) -> str:
    """Name the positive sizes, largest first. Neighbors that are equal are named together."""
    runs: list[list[int]] = []
    for member in np.flatnonzero(sizes > 0).tolist():
        joins = member < model.elements and member % (len(model.stations) - 1)
        if joins and abs(sizes[member] - sizes[member - 1]) < 5e-4:
            runs[-1].append(member)
        else:
            runs.append([member])
    words = []
    for first, *rest in sorted(runs, key=lambda run: -sizes[run[0]])[:PLACES_NAMED]:
        place = _place(model, first)
        if rest:
            start, end = model.coordinates[[model.nodes[first, 0], model.nodes[rest[-1], 1]], 0]
            girder = f"girder {model.girders[first]}, " if model.definition.girders > 1 else ""
            place = f"elements {first + 1} to {rest[-1] + 1} ({girder}{LENGTH.between(start, end)})"
        words.append(f"{sizes[first]:.1%} in {place}")
    if len(runs) > PLACES_NAMED:
        words.append(f"less in {len(runs) - PLACES_NAMED} more")
    return join_names(words, most=len(words))


def _warnings(comparison: Comparison, estimate: Estimate) -> list[str]:
    model, calibration = comparison.matcher.model, comparison.calibration
    found = [*estimate.warnings]
    if estimate.widespread:
        found.append(
            "Much of the structure changed, so the losses are measured against its stiffest part. A repair "
            "of that part, with a fall of all stiffness, would look the same."
        )
    if (estimate.loss < 0).any():
        found.append(
            f"Stiffness has risen by {_name_losses(model, -estimate.loss)}. Unless that is a repair, check "
            "that the intact and current surveys are not the wrong way round. A loss in all the rest, hidden "
            "by colder weather, would look the same."
        )
    if (estimate.chance[estimate.loss > 0] < 0.8).any():
        found.append("The place of the damage is uncertain. The table gives each element's chance.")
    if abs(estimate.uniform) > MUCH and not estimate.fallen:
        found.append(
            f"Stiffness changed by {estimate.uniform:+.0%} throughout, which is much for temperature. A "
            "change of mass, or damage that is spread evenly, would look the same."
        )
    if estimate.excess > 2:
        found.append(
            f"The fit leaves {estimate.excess:.2g} times the noise expected from {estimate.noise_source}, "
            "and the intervals allow for that. A sensor, a support or the mass may have changed."
        )
    local = calibration.factors[: model.elements] / calibration.overall
    if abs(np.log(local)).max() > np.log(1.5) or comparison.baseline.macs.min() < 0.95:
        found.append(
            f"The model fits the intact survey poorly: it needed local factors from {local.min():.2f} to "
            f"{local.max():.2f}, and its lowest MAC is {comparison.baseline.macs.min():.2f}. Check its "
            "sections and supports before relying on places and sizes."
        )
    return found + comparison.left_out


def _losses(model: GirderModel, estimate: Estimate) -> Plot:
    numbers = np.arange(1, model.elements + 1)
    loss, lower, upper, limit = (
        np.round(100 * each[: model.elements], 2)
        for each in (np.maximum(estimate.loss, 0), estimate.lower, estimate.upper, estimate.limit)
    )
    along = len(model.stations) - 1
    losses = Series("Loss, with its 95% interval", numbers, loss, "bars", "alarm", lower, upper)
    limits = Series("Smallest detectable loss", numbers, limit, "dashed", "ink")
    note = f"Each girder has {along} elements, numbered from the left." if along < model.elements else ""
    return Plot("Loss of stiffness by element", [losses, limits], "Element", "Loss (%)", note, wide=True)


def _suspects(model: GirderModel, estimate: Estimate, members: np.ndarray) -> Table:
    columns = np.maximum(estimate.loss, 0), estimate.lower, estimate.upper, estimate.limit
    rows = [
        [_place(model, n), *(f"{each[n]:.1%}" for each in columns), f"{estimate.chance[n]:.0%}"]
        for n in members.tolist()
    ]
    headings = ["Place", "Loss", "From", "To", "Detectable", "Chance of damage"]
    note = f"Places with a loss, or with a chance of {WORTH_LISTING:.0%} or more. Intervals are of 95%."
    return Table("Damaged and suspect places", headings, rows, note, wide=True)


def _flexibility(comparison: Comparison, estimate: Estimate) -> list[Plot]:
    flexibility, intact, current = Flexibility(comparison), comparison.intact, comparison.current
    change = flexibility.change(
        flexibility.matrix(intact.frequencies, intact.shapes),
        flexibility.matrix(current.frequencies, current.shapes) * (1 + estimate.uniform),
    )

    def lines(values: np.ndarray, at: np.ndarray | slice) -> list[Series]:
        positions, girders = LENGTH.convert(flexibility.positions[at]), flexibility.girders[at]
        several = comparison.matcher.model.definition.girders > 1
        return [
            Series(
                f"Girder {each}" * several, positions[girders == each], values[girders == each], "line", tone
            )
            for each, tone in zip(np.unique(girders).tolist(), cycle(TONES))
        ]

    bent = abs(flexibility.curvature(change))
    changes = lines(np.round(FLEXIBILITY.convert(1e9 * change), 7), slice(None))
    note = "The largest change in each column of F = Σ φφᵀ/ω², with the uniform change taken out."
    plots = [
        Plot(
            "Change of flexibility",
            changes,
            LENGTH.label("Position"),
            FLEXIBILITY.label("Largest change"),
            note,
        )
    ]
    curvatures = lines(np.round(FLEXIBILITY.convert(1e9 * bent) * LENGTH.unit.size**2, 9), flexibility.inner)
    note = "It peaks at both ends of a damaged element. Noise of 0.1% in the shapes makes peaks as high."
    plots.append(
        Plot(
            "Curvature of the change",
            curvatures,
            LENGTH.label("Position"),
            f"Curvature ({FLEXIBILITY.symbol} per {LENGTH.symbol}²)",
            note,
        )
    )
    return [each for each in plots if each.series]


def _shapes(comparison: Comparison) -> Plot:
    intact, points = comparison.intact, comparison.intact.points
    breaks = np.flatnonzero(np.diff(points.girders)) + 1
    x, series = np.insert(LENGTH.convert(points.positions), breaks, np.nan), []
    for mode, tone in zip(range(min(len(intact.peaks), MODES_DRAWN)), TONES, strict=False):
        peak = intact.shapes[mode, abs(intact.shapes[mode]).argmax()]
        before, after = (
            np.insert(np.round(each.shapes[mode] / peak, 4), breaks, np.nan)
            for each in (intact, comparison.current)
        )
        name = f"Mode {comparison.baseline.numbers[mode] + 1}"
        series += [Series(name, x, before, "line", tone), Series("", x, after, "points", tone)]
    note = "Lines are the intact survey, and points the current one."
    return Plot("Mode shapes", series, LENGTH.label("Position"), "Share of the peak", note, wide=True)


def _modes(comparison: Comparison, estimate: Estimate) -> Table:
    intact, current, baseline = comparison.intact, comparison.current, comparison.baseline
    alike = mac(intact.shapes, current.shapes).diagonal()
    rows = []
    for mode, number in enumerate(baseline.numbers):
        frequencies = [sig_figs(each.frequencies[mode], 5) for each in (baseline, intact, current)]
        change = f"{current.frequencies[mode] / intact.frequencies[mode] - 1:+.2%}"
        macs = f"{baseline.macs[mode]:.4f}", f"{alike[mode]:.4f}"
        rows.append([str(number + 1), *frequencies, change, *macs, _percent(estimate.noise.shape[mode])])
    headings = ["Mode", "Model (Hz)", "Intact (Hz)", "Current (Hz)", "Change"]
    headings += ["MAC, model and intact", "MAC, intact and current", "Noise in the shape"]
    return Table(
        "Modes", headings, rows, "The model is the calibrated one. A MAC of 1 is the same shape.", wide=True
    )


def _method(comparison: Comparison, estimate: Estimate, options: DamageOptions) -> list[str]:
    intact, calibration = comparison.intact, comparison.calibration
    local = calibration.factors / calibration.overall
    how = (
        "The change in frequencies and shapes is fitted by weighted least squares, with the exact model."
        if options.method == "least-squares"
        else "The curvature of the change of flexibility is matched to each element's signature, and "
        "a network with one hidden layer turns the match into a loss."
    )
    return [
        f"{METHODS[options.method]}, on {len(intact.frequencies)} modes at {len(intact.points.keys)} points. "
        f"Measurements averaged: {intact.counts.max()} intact and {comparison.current.counts.max()} current.",
        f"The model was first calibrated to the intact survey: an overall factor of "
        f"{calibration.overall:.3f}, and local ones from {local.min():.2f} to {local.max():.2f}. "
        "Losses are shares of that stiffness.",
        f"{how} A place is reported only if it explains more than noise and a uniform change would.",
        f"The noise is that of one measurement, from {estimate.noise_source}, and is taken to be independent "
        "from point to point. The smallest detectable loss is one that is found about nine times in ten when "
        "it is the only damage.",
        *estimate.checks,
        "Mass, supports and sensors are assumed to be the same in both surveys. A loss is a mean over its "
        "element: a single crack is a greater loss over a shorter length.",
    ]
