"""The calculator's sheet."""

import numpy as np
from scipy.optimize import brentq

from structures.engine.bracing import equations, plots
from structures.engine.bracing.limits import CRITICAL_SHARE, MODES, buckling_mode
from structures.engine.bracing.model import Forces
from structures.engine.bracing.options import BracingCase
from structures.engine.bracing.pair import KN, KNM, GirderPair
from structures.engine.bracing.scores import NAMES, OWN_MODEL, UNITS, worst
from structures.engine.bracing.solution import TOLERANCE, Solution
from structures.engine.bracing.surrogate import Surrogate
from structures.engine.quantities import (
    FORCE,
    LENGTH,
    MOMENT,
    ROTATIONAL_STIFFNESS,
    SMALL_AREA,
    SMALL_INERTIA,
    SMALL_LENGTH,
    STRESS,
    WARPING_CONSTANT,
)
from structures.engine.sheet import KeyFigure, Plot, Sheet, Table

LOADINGS = {
    "distributed": "Evenly distributed load",
    "uniform-moment": "Equal end moments",
    "midspan-point": "Point load at midspan",
    "quarter-point": "Point load at the brace nearest the quarter point",
}


def calculation_sheet(
    case: BracingCase, found: Solution, network: Surrogate, sensitivities: list[Plot]
) -> Sheet:
    pair, moment, critical = found.model.pair, found.moment, found.model.critical_moment
    one, both = found.forces, found.response.both_imperfect
    source = "finite-element model" if found.withheld else "network"
    load = "the design strength of " if case.moment_knm is None else ""
    headline = (
        f"At {load}{_moment(moment)} in each girder, a brace takes up to {_moment(both.greatest_moment)} if "
        f"both girders are imperfect, and {_moment(one.greatest_moment)} if one is."
    )
    other_end = f"{source}; {_moment(one.least_moment)} at the other end"
    force_one, force_both = (FORCE.text(each.force / KN, 3) for each in (one, both))
    figures = [
        KeyFigure("Brace moment, both imperfect", _moment(both.greatest_moment), "finite-element model"),
        KeyFigure("Brace moment, one imperfect", _moment(one.greatest_moment), other_end),
        KeyFigure("Brace force, one imperfect", force_one, f"{source}; {force_both} with both"),
        KeyFigure("Share of the buckling moment", f"{moment / critical:.0%}", f"of {_moment(critical)}"),
    ]
    tables = [_side_by_side(found), _strengths(found), _bars(found), _stiffnesses(found), _inputs(case, pair)]
    drawings = [plots.cross_section(pair), plots.plan(pair), *sensitivities, plots.bar_forces(found)]
    return Sheet(headline, figures, _warnings(found), [*tables, *drawings], _method(found, network))


def _moment(moment: float) -> str:
    return MOMENT.text(moment / KNM, 3)


def _warnings(found: Solution) -> list[str]:
    pair, moment, response = found.model.pair, found.moment, found.response
    warnings = []
    cause, strength = min(equations.strengths(pair).items(), key=lambda each: each[1])
    if moment > 1.001 * strength:
        warnings.append(
            f"The moment is above the design strength of {_moment(strength)}, set by {cause}. "
            f"{MODES[0] if cause == equations.GLOBAL_BUCKLING else buckling_mode(found.model)}"
        )
    if response.stress > pair.fy:
        elastic = brentq(lambda each: found.model.respond(each).stress - pair.fy, 0, moment, rtol=1e-3)
        warnings.append(
            f"With sideways bending, the flange tips reach {STRESS.text(response.stress, 3)}, and first "
            f"yield at a moment of {_moment(elastic)}. The model is elastic, so above that the braces may "
            "take more."
        )
    required = equations.requirements(pair, moment)[-1]
    if pair.total_stiffness < required.stiffness:
        reason = " No brace can make that up: the girders' own β_g is less."
        warnings.append(
            f"The bracing has {pair.total_stiffness / required.stiffness:.0%} of the stiffness that "
            f"{required.edition} requires.{reason * (pair.girder_stiffness <= required.stiffness)}"
        )
    if _bar_stresses(found).max() > pair.fy:
        warnings.append(
            f"A brace's bar reaches {STRESS.text(_bar_stresses(found).max(), 3)}, past the girders' yield "
            "strength. The forces hold only while the bars stay elastic."
        )
    return warnings


def _side_by_side(found: Solution) -> Table:
    def cells(forces: Forces) -> list[str]:
        return [
            quantity.number(value / size, 3) for value, (quantity, size) in zip(forces, UNITS, strict=True)
        ]

    response = found.response
    network = ["withheld"] * 3 if found.predicted is None else cells(found.predicted)
    rejected = found.withheld and found.predicted is not None
    rows = [
        [f"Network, one girder imperfect{' (rejected)' if rejected else ''}", *network],
        ["Finite-element model, one girder imperfect", *cells(response.one_imperfect)],
        ["Finite-element model, both girders imperfect", *cells(response.both_imperfect)],
    ]
    for each in equations.requirements(found.model.pair, found.moment):
        rows.append([f"{each.edition}, Appendix 6", MOMENT.number(each.moment / KNM, 3), "–", "–"])
    note = f"The network is within {TOLERANCE:.0%} of the finite-element check, so its answer stands."
    if found.withheld:
        note = f"{found.withheld} The finite-element model gives the result."
    headings = [quantity.label(name) for name, (quantity, _) in zip(NAMES.values(), UNITS, strict=True)]
    return Table("Side by side", ["Method", *headings], rows, note, wide=True)


def _areas(pair: GirderPair) -> np.ndarray:
    return np.array([pair.strut, pair.strut, pair.diagonal])


def _bar_stresses(found: Solution) -> np.ndarray:
    return np.abs(found.response.bars).max(axis=(0, 1)) / _areas(found.model.pair)


def _bars(found: Solution) -> Table:
    pair = found.model.pair
    lengths = pair.spacing, pair.spacing, pair.diagonal_length
    rows = [
        [
            name,
            SMALL_LENGTH.number(length),
            SMALL_AREA.number(area),
            FORCE.number(stress * area / KN, 3),
            STRESS.number(stress, 3),
        ]
        for name, length, area, stress in zip(
            plots.BARS, lengths, _areas(pair), _bar_stresses(found), strict=True
        )
    ]
    return Table(
        "Bars of the worst brace",
        [
            "Bar",
            SMALL_LENGTH.label("Length"),
            SMALL_AREA.label("Area"),
            FORCE.label("Force"),
            STRESS.label("Stress"),
        ],
        rows,
        "The worst of one or both girders imperfect. Take each force as tension and as compression. The "
        "bars' own buckling and their connections are not checked.",
    )


def _stiffnesses(found: Solution) -> Table:
    pair = found.model.pair
    rows = {
        "One frame, β_b": pair.brace_stiffness,
        "The girders in their planes, β_g": pair.girder_stiffness,
        "Provided: the two in series, β_T": pair.total_stiffness,
    }
    rows |= {
        f"Required by {each.edition}": each.stiffness for each in equations.requirements(pair, found.moment)
    }
    cells = [[name, ROTATIONAL_STIFFNESS.number(value / KNM)] for name, value in rows.items()]
    return Table(
        "Stiffness",
        ["", ROTATIONAL_STIFFNESS.symbol],
        cells,
        f"The requirements are for LRFD, with φ = {equations.PHI}.",
    )


def _strengths(found: Solution) -> Table:
    pair = found.model.pair
    strengths = equations.strengths(pair)
    unbraced = equations.lateral_buckling_stress(pair, pair.span, pair.cb_span) * pair.section.sx
    rows = [
        (name.capitalize(), equations.SOURCES.get(name, "Closed forms"), m) for name, m in strengths.items()
    ]
    rows.append(("Design strength", "The least of the above", min(strengths.values())))
    rows.append(("Elastic buckling", "Finite-element model", found.model.critical_moment))
    rows.append(("With no braces", "AASHTO 6.10.8.2.3", unbraced))
    headings = ["Limit", "From", MOMENT.label("Moment"), STRESS.label("Stress")]
    cells = [
        [name, source, MOMENT.number(m / KNM), STRESS.number(m / pair.section.sx, 3)]
        for name, source, m in rows
    ]
    note = f"{equations.AASHTO}. Nominal values, with no resistance factor."
    return Table("Strength of one girder", headings, cells, note, words=2, wide=True)


def _inputs(case: BracingCase, pair: GirderPair) -> Table:
    section = pair.section
    height = "" if case.loading == "uniform-moment" else f", at the {case.load_height.replace('-', ' ')}"
    inertias = (SMALL_INERTIA.number(each) for each in (section.ix, section.iy, section.j))
    rows = [
        [
            SMALL_LENGTH.label("Depth; web thickness"),
            "; ".join(map(SMALL_LENGTH.typed, [section.depth, section.web])),
        ],
        [SMALL_LENGTH.label("Flanges"), " × ".join(map(SMALL_LENGTH.typed, [section.width, section.flange]))],
        [LENGTH.label("Span; girder spacing"), "; ".join(map(LENGTH.typed, [case.span_m, case.spacing_m]))],
        ["Braces", f"{pair.braces}, every {LENGTH.text(pair.unbraced_length / 1000)}"],
        [
            STRESS.label("Yield strength; Young's modulus"),
            "; ".join(map(STRESS.typed, [pair.fy, pair.modulus])),
        ],
        ["Loading", LOADINGS[case.loading] + height],
        [SMALL_INERTIA.label("I_x; I_y; J"), "; ".join(inertias)],
        [WARPING_CONSTANT.label("C_w"), WARPING_CONSTANT.number(section.cw)],
        ["C_b of the span; of the critical segment", f"{pair.cb_span:.3f}; {pair.cb_segment:.3f}"],
    ]
    return Table("Inputs and properties", ["", "Value"], rows, words=2)


def _method(found: Solution, network: Surrogate) -> list[str]:
    response, held_out = found.response, network.scores["held_out"]
    return [
        "The finite-element model has two elastic beams with warping, on supports that hold twist, and "
        "pin-ended Z-frames between the flanges, at full-depth stiffeners. It has no deck, lateral bracing, "
        "wind or overhang brackets.",
        "An imperfect girder's top flange is out of line by L/2000 over the span, L_b/500 at the brace "
        "nearest the peak moment and L_b/2000 within the next segment. Each figure is for the worst "
        "direction. The network learned the case of one imperfect girder, but both may be imperfect: design "
        "for the greater figure, and for no less than the code requires.",
        "A brace's horizontal forces on a girder make a couple, the brace moment, and a net push, the brace "
        "force. The greatest and least moments are at the two ends of the braces.",
        f"The model holds up to {CRITICAL_SHARE:.0%} of the buckling moment. Here the girders twist by up to "
        f"{response.twist:.3f} rad, the braces pass {response.shifted / found.moment:.0%} of one girder's "
        f"moment to the other, and the flange tips reach {STRESS.text(response.stress, 3)}.",
        f"On held-out cases the network's mean error is at most {worst(held_out, 'mean_error'):.1%}, and it "
        f"under-predicts the greatest moment by at worst {held_out['greatest_moment']['worst_under']:.1%}. "
        f"{OWN_MODEL}",
        "The AISC 360-22 brace equations were compared with a transcript of the specification. Those of "
        "360-10 and 360-16, the Commentary's and all AASHTO clauses come from secondary sources, and the "
        "factors 1.1 and 70% of 6.10.3.4.2 were not checked against any text: confirm them in the edition in "
        "force. C_b is AISC's throughout.",
    ]
