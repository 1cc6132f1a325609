"""Drawings of the girders, and plots of how the brace forces answer to a change."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from core.errors import Refused
from core.progress import Progress
from structures.engine.bracing import equations
from structures.engine.bracing.answering import Answer, answer
from structures.engine.bracing.limits import CRITICAL_SHARE, check_proportions
from structures.engine.bracing.model import imperfection
from structures.engine.bracing.network import Network
from structures.engine.bracing.pair import KN, KNM, Pair
from structures.engine.sheet import Plot, Series, Tone

BARS: dict[str, Tone] = {"Top strut": "second", "Bottom strut": "third", "Diagonal": "accent"}
GAP = [np.nan]
BRACES_SHOWN = 6
"""More and fewer than the case has."""


def sensitivities(found: Answer, network: Network, progress: Progress) -> list[Plot]:
    """One input changes in each plot. The girders' moment is held, but for its own plot."""
    pair, moment = found.model.pair, found.moment
    most = min(CRITICAL_SHARE * found.model.critical_moment, *equations.section_strengths(pair).values())
    stiffnesses = pair.brace_stiffness * np.logspace(-2, 1, 13)
    counts = range(max(1, pair.braces - BRACES_SHOWN), pair.braces + BRACES_SHOWN + 1)
    spacings = pair.spacing * np.linspace(0.5, 2, 13)
    moments = np.sort([moment, *most * np.linspace(0.1, 0.999, 12)])
    sweeps = [
        (
            "brace stiffness",
            "β_b (kN·m/rad)",
            pair.brace_stiffness / KNM,
            [(each / KNM, pair.stiffened(each), moment) for each in stiffnesses],
        ),
        (
            "number of braces",
            "Braces",
            pair.braces,
            [(each, replace(pair, braces=each), moment) for each in counts],
        ),
        (
            "girder spacing",
            "Spacing (m)",
            pair.spacing / 1000,
            [(each / 1000, replace(pair, spacing=each), moment) for each in spacings],
        ),
        (
            "girders' moment",
            "Moment in each girder (kN·m)",
            moment / KNM,
            [(each / KNM, pair, each) for each in moments],
        ),
    ]
    plots = []
    for index, (name, axis, here, cases) in enumerate(sweeps):
        progress(index / len(sweeps), f"Varying the {name}")
        marks = [found.forces.greatest_moment / KNM, found.response.both_imperfect.greatest_moment / KNM]
        plots.append(
            Plot(
                f"Brace moment against the {name}",
                [*_curves(cases, network), Series("This case", [here, here], marks, "points", "alarm")],
                x=axis,
                y="Greatest brace moment (kN·m)",
                note="Curves stop where the finite-element model does not hold.",
                log_x=index == 0,
            )
        )
    return plots


def cross_section(pair: Pair) -> Plot:
    section, spacing = pair.section, pair.spacing / 1000
    quarter = np.array(
        [(section.web, section.web_depth), (section.width, section.web_depth), (section.width, section.depth)]
    )
    half = np.vstack([quarter[::-1] * [1, -1], quarter])
    x, y = np.vstack([half, half[::-1] * [-1, 1], half[:1]]).T / 2000
    level = section.lever / 2000
    bars = zip(BARS.items(), [(level, level), (-level, -level), (level, -level)], strict=True)
    return Plot(
        "Section at a brace",
        [
            *(Series(name, [0, spacing], ends, "thick", tone) for (name, tone), ends in bars),
            Series("", np.concatenate([x, GAP, x + spacing]), np.concatenate([y, GAP, y]), "line", "ink"),
        ],
        x="Across (m)",
        y="Height (m)",
        to_scale=True,
    )


def plan(pair: Pair) -> Plot:
    span, spacing = pair.span / 1000, pair.spacing / 1000
    braces = _brace_positions(pair)
    x = np.linspace(0, pair.span, 12 * (pair.braces + 1) + 1)
    shift = imperfection(pair, x)[0]
    drawn = shift / shift.max() * spacing / 3
    return Plot(
        "Plan",
        [
            Series("Girders", [0, span, *GAP, 0, span], [0, 0, *GAP, spacing, spacing], "thick", "ink"),
            Series("Braces", np.repeat(braces, 3), np.tile([0, spacing, *GAP], pair.braces)),
            Series("Supports", [0, span, 0, span], [0, 0, spacing, spacing], "supports", "ink"),
            Series("Imperfection of a top flange", x / 1000, drawn, "dashed", "alarm"),
        ],
        x="Position (m)",
        y="Across (m)",
        note=f"The imperfection is at most {shift.max():.0f} mm, and is drawn larger.",
    )


def bar_forces(found: Answer) -> Plot:
    positions, forces = _brace_positions(found.model.pair), np.abs(found.response.bars).max(axis=0) / KN
    return Plot(
        "Bar forces in each brace",
        [
            Series(name, positions, each, "points", tone)
            for (name, tone), each in zip(BARS.items(), forces.T, strict=True)
        ],
        x="Position (m)",
        y="Force (kN)",
        note="The imperfection peaks at one brace here. It could be at any, so size all for the greatest.",
    )


def _brace_positions(pair: Pair) -> np.ndarray:
    return np.arange(1, pair.braces + 1) * pair.unbraced / 1000


def _curves(cases: Sequence[tuple[float, Pair, float]], network: Network) -> list[Series]:
    values = np.full((len(cases), 4), np.nan)
    for row, (_, pair, moment) in zip(values, cases, strict=True):
        with suppress(Refused):
            check_proportions(pair)
            found = answer(pair, moment, network)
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
