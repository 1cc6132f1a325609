"""The calculator: the network's answer, checked by the finite-element model, beside the codes'."""

from typing import Any

import numpy as np

from core.progress import Progress, silent, stage
from structures.engine.bracing import equations
from structures.engine.bracing.answering import Answer, answer
from structures.engine.bracing.limits import check_proportions
from structures.engine.bracing.model import Forces
from structures.engine.bracing.network import Network, shipped
from structures.engine.bracing.options import Case
from structures.engine.bracing.pair import KN, KNM, Pair
from structures.engine.bracing.plotting import sensitivities
from structures.engine.bracing.showing import calculation_sheet
from structures.engine.sheet import Outcome


def calculate(case: Case, progress: Progress = silent, weights: bytes | None = None) -> Outcome:
    """`weights` is what a training stored. Without it, the shipped network answers."""
    network = shipped() if weights is None else Network.read(weights)
    pair = Pair.of(case)
    check_proportions(pair)
    progress(0, "Solving the finite-element model")
    moment = equations.design_strength(pair) if case.moment_knm is None else case.moment_knm * KNM
    found = answer(pair, moment, network)
    plots = sensitivities(found, network, stage(progress, 0.1, 1))
    return Outcome(_result(found), calculation_sheet(case, found, network, plots))


def _result(found: Answer) -> dict[str, Any]:
    pair, response = found.model.pair, found.response
    bars = np.abs(response.bars).max(axis=(0, 1)) / KN
    return {
        "moment_knm": found.moment / KNM,
        "design_strength_knm": equations.design_strength(pair) / KNM,
        "buckling_moment_knm": found.model.critical_moment / KNM,
        "source": "finite-element" if found.withheld else "network",
        "network_withheld": found.withheld,
        "one_girder_imperfect": _forces(found.forces),
        "both_girders_imperfect": _forces(response.both_imperfect),
        "network": None if found.predicted is None else _forces(found.predicted),
        "finite_element": _forces(response.one_imperfect),
        "bar_forces_kn": dict(zip(("top_strut", "bottom_strut", "diagonal"), bars.tolist(), strict=True)),
        "flange_tip_stress_mpa": response.stress,
        "brace_stiffness_knm_per_rad": pair.brace_stiffness / KNM,
        "total_stiffness_knm_per_rad": pair.total_stiffness / KNM,
        "required": {
            each.edition: {"moment_knm": each.moment / KNM, "stiffness_knm_per_rad": each.stiffness / KNM}
            for each in equations.requirements(pair, found.moment)
        },
    }


def _forces(forces: Forces) -> dict[str, float]:
    return {
        "greatest_moment_knm": forces.greatest_moment / KNM,
        "least_moment_knm": forces.least_moment / KNM,
        "force_kn": forces.force / KN,
    }
