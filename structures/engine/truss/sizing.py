"""The lightest areas that meet the limits in every load case."""

import json
from dataclasses import replace
from functools import partial

import numpy as np

from core.progress import Progress, silent, stage
from structures.engine.sheet import Block, KeyFigure, Outcome, Plot, Sheet, Table
from structures.engine.truss import drawing, report_parts, slsqp
from structures.engine.truss.analysis import instability_warning
from structures.engine.truss.materials import Curves
from structures.engine.truss.model import Truss
from structures.engine.truss.options import SizingOptions
from structures.engine.truss.sizing_problem import SizingProblem
from structures.engine.truss.verification import SolverRun
from structures.engine.wording import join_names, sig_figs

MAX_NETWORK_MEMBERS = 300
FEASIBLE = 1e-4
ATTEMPTS = 2
MOST_HEAVIER = 0.01

Design = tuple[np.ndarray, list[Block]]
"""The areas, and what the network has to show of its training."""


def size(truss: Truss, options: SizingOptions, progress: Progress = silent) -> Outcome:
    run = SolverRun(options)
    run.require_small(len(truss.member_ids), MAX_NETWORK_MEMBERS, "members")
    truss.require_stable()
    problem = SizingProblem(truss, options.response == "linear", options.least_critical_factor)
    split, last = 0.1 if run.asked == "network" else 0.95, stage(progress, 0.95, 1)
    with run.timed("fem"):
        conventional, ends = slsqp.lightest(problem, options.starts, options.seed, stage(progress, 0, split))

    def judge(design: Design) -> tuple[str, float]:
        excess = problem.utilisations(design[0], last).max() - 1 if np.isfinite(design[0]).all() else np.inf
        heavier = float(problem.weights @ design[0] / min(ends) - 1)
        if not excess <= FEASIBLE:
            return f"its design broke a limit by {sig_figs(100 * excess, 2)}%", heavier
        return f"its design was {heavier:.1%} heavier" * (heavier > MOST_HEAVIER), heavier

    design = None
    if run.asked == "network":
        train = partial(_train, problem, options, progress=stage(progress, split, 0.95))
        design = run.first_verified((partial(train, seed=run.seed + i) for i in range(ATTEMPTS)), judge)
        if not design:
            run.fall_back()
    areas, training = design or (conventional, [])
    used = problem.utilisations(areas, last)
    forces = problem.linear_forces(areas)
    result = {
        "weight": float(problem.weights @ areas),
        "areas": areas.tolist(),
        "max_violation": max(0.0, float(used.max()) - 1),
        "groups": truss.group_ids,
        "weight_before": float(problem.weights @ [each.area for each in truss.definition.groups]),
        "weight_fem": min(ends),
        "buckling_unchecked": report_parts.unchecked(problem.limits, report_parts.compressed(forces)),
        "response": options.response,
        "network": options.network if run.asked == "network" else None,
    }
    warnings = run.warnings() + report_parts.buckling_warning(result["buckling_unchecked"])
    warnings += report_parts.stress_warning(problem.limits, forces)
    if problem.linear:
        nonlinear = replace(problem.with_areas(areas), curves=Curves(truss), linear=False)
        warnings += instability_warning(nonlinear, last) or _nonlinear_excess(problem, areas, last)
    sheet = _sheet(problem, result, used, ends, run)
    sheet = replace(
        sheet, warnings=warnings, blocks=[*sheet.blocks, *training, *report_parts.inputs(truss, {})]
    )
    return Outcome(result | run.result(truss), sheet, stored=_file(truss, areas))


def _nonlinear_excess(problem: SizingProblem, areas: np.ndarray, progress: Progress) -> list[str]:
    """Warn of a limit that analysis and capacity, which are nonlinear, will find exceeded."""
    used = SizingProblem(problem.truss, False, problem.margin).utilisations(areas, progress)
    worst = used[:, : len(problem.limits.index)].max(axis=0)
    if worst.max(initial=0) <= 1 + 10 * FEASIBLE:
        return []
    return [
        "These areas meet the limits on linear response. On nonlinear response, which analysis and capacity "
        f"follow, {problem.governing(int(worst.argmax()))} is at {report_parts.percent(worst.max())}. Size "
        "on nonlinear response to allow for that."
    ]


def _train(problem: SizingProblem, options: SizingOptions, seed: int, progress: Progress) -> Design:
    """Size the truss by the network that the options name."""
    from structures.engine.truss.networks import energy_force, tuned

    if options.network != "tuned":
        return energy_force.size(problem, seed, progress), []
    areas, trials = tuned.size(problem, options.trials, seed, progress)
    rows = []
    for number, each in enumerate(trials, 1):
        values = sig_figs(each.rate, 2), sig_figs(each.penalty, 2), sig_figs(each.weight, 5)
        rows.append([str(number), each.shape.activation, f"{each.shape.depth} × {each.shape.width}", *values])
    weight = f"Weight ({problem.truss.units.force})"
    headings = ["Trial", "Activation", "Layers × units", "Learning rate", "Penalty", weight]
    note = f"After brief training, scaled to the limits. The best {tuned.FINALISTS} were trained to the end."
    return areas, [Table("Bayesian tuning", headings, rows, note, words=2, wide=True)]


def _file(truss: Truss, areas: np.ndarray) -> bytes:
    document = truss.definition.to_document()
    for group, area in zip(document["groups"], areas.tolist(), strict=True):
        if "second_moment" in group:
            group["second_moment"] *= (area / group["area"]) ** 2
        group["area"] = area
    return json.dumps(document, indent=1, ensure_ascii=False).encode()


def _sheet(
    problem: SizingProblem, result: dict, used: np.ndarray, ends: list[float], run: SolverRun
) -> Sheet:
    truss, areas, force = problem.truss, np.array(result["areas"]), problem.truss.units.force
    case, row = divmod(int(used.argmax()), used.shape[1])
    weight = f"{sig_figs(result['weight'], 6)} {force}"
    change = result["weight"] / result["weight_before"] - 1
    before = f"{sig_figs(result['weight_before'], 6)} {force}"
    governing = f"{problem.governing(row)}, {truss.case_ids[case]}"
    figures = [KeyFigure("Weight", weight), KeyFigure("Against the file's areas", f"{change:+.1%}", before)]
    figures.append(KeyFigure("Utilization", report_parts.percent(used.max()), governing))
    agreeing = sum(each <= 1.001 * min(ends) for each in ends)
    checks = [
        ("Largest excess over a limit, relative", sig_figs(result["max_violation"], 2)),
        ("Finite elements: least weight", f"{sig_figs(min(ends), 6)} {force}"),
        ("Finite elements: starts that came within 0.1% of it", f"{agreeing} of {len(ends)}"),
    ]
    tables = [_groups(problem, areas, used), _binding(problem, used), run.table("weight", checks)]
    blocks: list[Block] = [_areas_plot(problem, areas), *tables]
    methods = {
        None: "Sequential quadratic programming with exact gradients set out from several designs, and the "
        "lightest result is kept.",
        "tuned": "A network from member coordinates to areas was trained on the weight and on penalties for "
        "the limits, with finite elements giving the response at each step. A Gaussian process chose its "
        "settings by expected improvement. Any small excess left was removed by raising all areas together.",
        "energy-force": "A network from member coordinates to areas and redundant forces was trained on the "
        "weight, the limits and compatibility, with no finite-element solve.",
    }
    method = [
        methods[result["network"] if run.solver == "network" else None],
        "A separate finite-element analysis of these areas confirms every limit in every load case. A "
        "lighter design may exist. Areas are continuous: check the truss again with the sections that you "
        "choose.",
    ]
    if not problem.linear:
        method.append(f"The truss stays stable up to {problem.margin:g} times each load case.")
    if kept := [each.id for each in truss.definition.groups if not each.min_area]:
        method.append(f"These groups have no bounds and keep their areas: {join_names(kept)}.")
    headline = f"The lightest design found weighs {weight} and meets the limits in every load case."
    return Sheet(
        headline, figures, [], blocks, method + report_parts.assumptions(problem.limits, problem.linear)
    )


def _areas_plot(problem: SizingProblem, areas: np.ndarray) -> Plot:
    truss, unit = problem.truss, f"{problem.truss.units.length}²"
    least, areas = (areas <= 1.001 * problem.lower)[truss.group], areas[truss.group]
    half = areas.max() / 2
    series = [
        drawing.lines(truss, "At the least area allowed", least, "dashed", "faint"),
        drawing.lines(truss, f"Up to {sig_figs(half)} {unit}", ~least & (areas <= half), "line", "accent"),
        drawing.lines(truss, f"Over {sig_figs(half)} {unit}", ~least & (areas > half), "thick", "accent"),
    ]
    return drawing.view(truss, "Areas", series, [f"{sig_figs(each)} {unit}" for each in areas])


def _groups(problem: SizingProblem, areas: np.ndarray, used: np.ndarray) -> Table:
    truss, unit = problem.truss, f"({problem.truss.units.length}²)"
    by_group = np.full(len(areas), np.nan)
    np.fmax.at(by_group, truss.group, problem.limits.by_member(used.max(axis=0)[: len(problem.limits.index)]))
    rows = []
    for i, name in enumerate(truss.group_ids):
        members = join_names([truss.member_ids[each] for each in np.flatnonzero(truss.group == i)], most=3)
        bounds = f"{sig_figs(problem.lower[i])} to {sig_figs(problem.upper[i])}"
        weight = sig_figs(problem.weights[i] * areas[i])
        rows.append([name, members, sig_figs(areas[i], 5), bounds, weight, report_parts.percent(by_group[i])])
    headings = [f"Area {unit}", f"Bounds {unit}", f"Weight ({truss.units.force})", "Stress or buckling used"]
    return report_parts.table("Areas by group", ["Group", "Members", *headings], rows, words=2)


def _binding(problem: SizingProblem, used: np.ndarray) -> Table:
    worst = used.max(axis=0)
    rows = []
    for row in np.flatnonzero(worst >= min(0.999, worst.max())).tolist():
        case = problem.truss.case_ids[used[:, row].argmax()]
        rows.append([str(problem.governing(row)), case, report_parts.percent(worst[row])])
    return report_parts.table("Limits that govern", ["Limit", "Load case", "Utilization"], rows, words=2)
