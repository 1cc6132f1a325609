"""Drawings of the girders, and plots of how the brace forces answer to a change."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from core.errors import Refused
from core.progress import Progress
from structures.engine.bracing import equations
from structures.engine.bracing.limits import CRITICAL_SHARE, check_proportions
from structures.engine.bracing.model import imperfection
from structures.engine.bracing.pair import KN, KNM, GirderPair
from structures.engine.bracing.solution import Solution, solve
from structures.engine.bracing.surrogate import Surrogate
from structures.engine.quantities import FORCE, LENGTH, MOMENT, ROTATIONAL_STIFFNESS, SMALL_LENGTH
from structures.engine.sheet import Plot, Series, Tone

BARS: dict[str, Tone] = {"Top strut": "second", "Bottom strut": "third", "Diagonal": "accent"}
GAP = [np.nan]
BRACES_SHOWN = 6
"""More and fewer than the case has."""


def sensitivities(found: Solution, network: Surrogate, progress: Progress) -> list[Plot]:
    """Plot the brace moment against one input at a time, with the others held."""
    pair, moment = found.model.pair, found.moment
    most = min(CRITICAL_SHARE * found.model.critical_moment, *equations.section_strengths(pair).values())
    stiffnesses = pair.brace_stiffness * np.logspace(-2, 1, 13)
    counts = range(max(1, pair.braces - BRACES_SHOWN), pair.braces + BRACES_SHOWN + 1)
    spacings = pair.spacing * np.linspace(0.5, 2, 13)
    moments = np.sort([moment, *most * np.linspace(0.1, 0.999, 12)])
    by_stiffness = [(each / KNM, pair.with_brace_stiffness(each), moment) for each in stiffnesses]
    by_count = [(each, replace(pair, braces=each), moment) for each in counts]
    by_spacing = [(each / 1000, replace(pair, spacing=each), moment) for each in spacings]
    by_moment = [(each / KNM, pair, each) for each in moments]
    sweeps = [
        ("brace stiffness", "β_b", ROTATIONAL_STIFFNESS, pair.brace_stiffness / KNM, by_stiffness),
        ("number of braces", "Braces", None, pair.braces, by_count),
        ("girder spacing", "Spacing", LENGTH, pair.spacing / 1000, by_spacing),
        ("girders' moment", "Moment in each girder", MOMENT, moment / KNM, by_moment),
    ]
    plots = []
    for index, (name, axis, quantity, here, cases) in enumerate(sweeps):
        progress(index / len(sweeps), f"Varying the {name}")
        marks = [found.forces.greatest_moment / KNM, found.response.both_imperfect.greatest_moment / KNM]
        series = [*_curves(cases, network), Series("This case", [here, here], marks, "points", "alarm")]
        title = f"Brace moment against the {name}"
        note = "Curves stop where the finite-element model does not hold."
        series = [each.converted(quantity, MOMENT) for each in series]
        axes = quantity.label(axis) if quantity else axis, MOMENT.label("Greatest brace moment")
        plots.append(Plot(title, series, *axes, note, log_x=index == 0))
    return plots


def cross_section(pair: GirderPair) -> Plot:
    section, spacing = pair.section, pair.spacing / 1000
    quarter = np.array(
        [(section.web, section.web_depth), (section.width, section.web_depth), (section.width, section.depth)]
    )
    half = np.vstack([quarter[::-1] * [1, -1], quarter])
    x, y = np.vstack([half, half[::-1] * [-1, 1], half[:1]]).T / 2000
    level = section.flange_distance / 2000
    bars = zip(BARS.items(), [(level, level), (-level, -level), (level, -level)], strict=True)
    frame = [Series(name, [0, spacing], ends, "thick", tone) for (name, tone), ends in bars]
    girders = Series("", np.concatenate([x, GAP, x + spacing]), np.concatenate([y, GAP, y]), "line", "ink")
    series = [each.converted(LENGTH, LENGTH) for each in [*frame, girders]]
    return Plot("Section at a brace", series, LENGTH.label("Across"), LENGTH.label("Height"), to_scale=True)


def plan(pair: GirderPair) -> Plot:
    span, spacing = pair.span / 1000, pair.spacing / 1000
    braces = _brace_positions(pair)
    x = np.linspace(0, pair.span, 12 * (pair.braces + 1) + 1)
    shift = imperfection(pair, x)[0]
    drawn = shift / shift.max() * spacing / 3
    series = [
        Series("Girders", [0, span, *GAP, 0, span], [0, 0, *GAP, spacing, spacing], "thick", "ink"),
        Series("Braces", np.repeat(braces, 3), np.tile([0, spacing, *GAP], pair.braces)),
        Series("Supports", [0, span, 0, span], [0, 0, spacing, spacing], "supports", "ink"),
        Series("Imperfection of a top flange", x / 1000, drawn, "dashed", "alarm"),
    ]
    note = f"The imperfection is at most {SMALL_LENGTH.text(shift.max(), 2)}, and is drawn larger."
    series = [each.converted(LENGTH, LENGTH) for each in series]
    return Plot("Plan", series, LENGTH.label("Position"), LENGTH.label("Across"), note)


def bar_forces(found: Solution) -> Plot:
    positions, forces = _brace_positions(found.model.pair), np.abs(found.response.bars).max(axis=0) / KN
    bars = zip(BARS.items(), forces.T, strict=True)
    series = [
        Series(name, positions, each, "points", tone).converted(LENGTH, FORCE) for (name, tone), each in bars
    ]
    note = "The imperfection peaks at one brace here. It could be at any, so size all for the greatest."
    return Plot("Bar forces in each brace", series, LENGTH.label("Position"), FORCE.label("Force"), note)


def _brace_positions(pair: GirderPair) -> np.ndarray:
    return np.arange(1, pair.braces + 1) * pair.unbraced_length / 1000


def _curves(cases: Sequence[tuple[float, GirderPair, float]], network: Surrogate) -> list[Series]:
    values = np.full((len(cases), 4), np.nan)
    for row, (_, pair, moment) in zip(values, cases, strict=True):
        with suppress(Refused):
            check_proportions(pair)
            found = solve(pair, moment, network)
            row[:] = (
                found.response.both_imperfect.greatest_moment,
                found.response.one_imperfect.greatest_moment,
                np.nan if found.withheld else found.forces.greatest_moment,
                equations.requirements(pair, moment)[-1].moment,
            )
    x, (both, one, predicted, required) = [each[0] for each in cases], values.T / KNM
    series = [
        Series("Both girders imperfect", x, both, "line", "second"),
        Series("One girder imperfect", x, one),
        Series("Network", x, predicted, "points"),
        Series("AISC 360-22", x, required, "dashed", "third"),
    ]
    return [each for each in series if np.isfinite(each.y).any()]
