"""Displacements, member forces and reactions under each load case."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from core.errors import Refused
from core.progress import Progress, silent, stage
from structures.engine.sheet import Block, KeyFigure, Outcome, Sheet, Table
from structures.engine.truss import drawing, report_parts
from structures.engine.truss import load_path as paths
from structures.engine.truss.limits import Limits
from structures.engine.truss.losses import parse_losses
from structures.engine.truss.mechanics import Bars, State
from structures.engine.truss.model import AXES, Truss
from structures.engine.truss.options import AnalysisOptions
from structures.engine.truss.verification import SolverRun, verify_state
from structures.engine.wording import join_names, sig_figs

MAX_NETWORK_NODES = 300
AGREEMENT = 5e-4
STAGES = (1, 4, 16)
"""For each of the network's attempts, the stages in which the load is applied."""


def analyse(truss: Truss, options: AnalysisOptions, progress: Progress = silent) -> Outcome:
    run, losses = SolverRun(options), parse_losses(options.losses, truss)
    run.require_small(len(truss.node_ids), MAX_NETWORK_NODES, "nodes")
    truss = truss.with_losses(losses)
    truss.require_stable()
    bars, split = Bars.of(truss, options.response == "linear"), 0.1 if run.asked == "network" else 1
    if bars.linear:
        with run.timed("fem"):
            states = [State(bars, u, 1) for u in bars.unloaded.solve(truss.loads.T).T]
        warnings = instability_warning(Bars.of(truss), stage(progress, 0, split))
    else:
        with run.timed("fem"):
            followed = _paths(bars, stage(progress, 0, split))
        states = [_end(path, case) for case, path in enumerate(followed)]
        warnings = _unloading_warning(followed)
    if run.asked == "network":
        states = _by_network(states, run, stage(progress, split, 1))

    def by_case(values: list) -> dict:
        return dict(zip(truss.case_ids, values, strict=True))

    held = np.flatnonzero(truss.fixed.any(axis=1))
    reactions = [each.reactions(load) for each, load in zip(states, truss.nodal_loads, strict=True)]
    limits = Limits(truss)
    result = {
        "displacements": by_case([report_parts.by_node(truss, each.u) for each in states]),
        "forces": by_case([report_parts.by_member(truss, each.forces) for each in states]),
        "stresses": by_case([report_parts.by_member(truss, _stresses(each)) for each in states]),
        "reactions": by_case([{truss.node_ids[i]: each[i].tolist() for i in held} for each in reactions]),
        "utilisation": max(map(limits.largest, states)) if len(limits.index) else None,
        "residual": max(each.residual(load) for each, load in zip(states, truss.loads, strict=True)),
        "response": options.response,
        "losses": losses,
    }
    return Outcome(result | run.result(truss), _sheet(states, limits, result, losses, run, warnings))


def instability_warning(bars: Bars, progress: Progress) -> list[str]:
    """Warn if the truss loses its stability under a load case, which a linear analysis cannot show."""
    try:
        ends = zip(_paths(bars, progress), bars.truss.case_ids, strict=True)
    except paths.Stalled as error:
        return [f"Overall stability was not checked. {error}"]
    unstable = [(path.end.factor, name) for path, name in ends if path.ending == "critical"]
    return [
        f"The linear response is misleading here: the truss loses its stability at {sig_figs(factor)} times "
        f"load case {name}, before it carries the whole load."
        for factor, name in sorted(unstable)[:1]
    ]


def _paths(bars: Bars, progress: Progress) -> list[paths.LoadPath]:
    loads = bars.truss.loads
    return [
        paths.follow(bars, load, lambda state: state.factor, stage(progress, case / len(loads), 1))
        for case, load in enumerate(loads)
    ]


def _end(path: paths.LoadPath, case: int) -> State:
    """Return the state under the whole load. Raises Refused if the stable path stops short of it."""
    bars, truss = path.end.bars, path.end.bars.truss
    name, load = truss.case_ids[case], truss.loads[case]
    if path.beyond:
        mode = paths.lowest_mode(path.beyond)
        node, axis = truss.place(int(abs(mode).argmax()))
        kind = "a limit point" if paths.kind_of(bars, load, mode) == "limit" else "a bifurcation"
        raise Refused(
            f"The truss cannot carry load case {name}. It loses its stability at a load factor of "
            f"{sig_figs(path.end.factor, 6)}, at {kind} where node {node} gives way in {axis}."
        )
    if path.ending == "none" and load.any():
        member = truss.member_ids[abs(path.end.strains * (bars.areas > 0)).argmax()]
        raise Refused(
            f"Load case {name} strains member {member} by more than {paths.MAX_STRAIN:.0%}, at a load factor "
            f"of {sig_figs(path.end.factor)}. Check the units of E, the areas and the loads."
        )
    return State(bars, path.end.u, 1)


def _unloading_warning(followed: list[paths.LoadPath]) -> list[str]:
    bars = followed[0].end.bars
    unloads = np.zeros(len(bars.areas), bool)
    for path in followed:
        peaks = abs(np.array([each.strains for each in path.states])).max(axis=0)
        unloads |= (bars.curves.yielded(peaks) > 0) & (abs(path.end.strains) < 0.99 * peaks)
    members = join_names([bars.truss.member_ids[each] for each in np.flatnonzero(unloads)])
    return [
        f"As the load rises, these members yield and then unload: {members}. They are taken back down the "
        "same curve, whereas real ones keep a permanent set, so the result is approximate."
    ] * bool(members)


def _by_network(references: list[State], run: SolverRun, progress: Progress) -> list[State]:
    from structures.engine.truss.networks import energy

    bars, states = references[0].bars, []
    for case, (load, reference) in enumerate(zip(bars.truss.loads, references, strict=True)):
        train = partial(energy.displacements, bars, load, progress=stage(progress, case / len(references), 1))
        attempts = (partial(train, stages, run.seed + number) for number, stages in enumerate(STAGES))
        state = run.first_verified(
            attempts, partial(verify_state, reference=reference, load=load, tolerance=AGREEMENT)
        )
        if not state:
            run.fall_back(f" in load case {bars.truss.case_ids[case]}")
            return references
        states.append(state)
    return states


def _stresses(state: State) -> np.ndarray:
    return np.where(state.bars.areas > 0, state.stresses, 0)


def _sheet(
    states: list[State],
    limits: Limits,
    result: dict,
    losses: Mapping[str, float],
    run: SolverRun,
    warnings: list[str],
) -> Sheet:
    truss, linear = limits.truss, states[0].bars.linear
    length, force, stress = truss.units.length, truss.units.force, report_parts.stress_unit(truss)
    u = np.array([each.u for each in states])
    forces = report_parts.zero_round_off(np.array([each.forces for each in states]))
    used = np.array([limits.utilisations(each) for each in states])
    case, unknown = divmod(int(abs(u).argmax()), truss.size)
    node, axis = truss.place(unknown)
    largest, name = f"{sig_figs(abs(u[case, unknown]))} {length}", truss.case_ids[case]
    headline = f"The largest displacement is {largest}, at node {node} in {axis} under load case {name}."
    figures = [KeyFigure("Largest displacement", largest, f"node {node}, in {axis}")]
    for label, signed in (
        ("Greatest tension", forces.max(axis=0)),
        ("Greatest compression", -forces.min(axis=0)),
    ):
        if signed.max() > 0:
            member = truss.member_ids[signed.argmax()]
            figures.append(KeyFigure(label, f"{sig_figs(signed.max())} {force}", f"member {member}"))
    if used.size:
        worst, row = divmod(int(used.argmax()), used.shape[1])
        share, governing = report_parts.percent(result["utilisation"]), limits.governing(row)
        figures.append(KeyFigure("Utilization", share, str(governing)))
        if used.max() > 1 + 1e-6:
            warnings = [
                f"A limit is exceeded: {governing} is at {share} in load case {truss.case_ids[worst]}.",
                *warnings,
            ]
        headline += f" Its most used limit is {governing}, at {share}."
        warnings = warnings + report_parts.buckling_warning(
            report_parts.unchecked(limits, report_parts.compressed(forces))
        )
        warnings += report_parts.stress_warning(limits, forces)

    stresses = forces / np.where(truss.areas > 0, truss.areas, 1)
    cases = []
    for i, case_id in enumerate(truss.case_ids):
        extremes = map(sig_figs, [abs(u[i]).max(), stresses[i].max(), stresses[i].min()])
        cases.append(
            [case_id, *extremes, report_parts.percent(used[i].max(initial=0) if used.size else np.nan)]
        )
    headings = [f"Largest displacement ({length})", f"Highest stress ({stress})", f"Lowest stress ({stress})"]
    blocks: list[Block] = [
        report_parts.outline(truss, losses),
        drawing.forces(truss, f"Member forces, load case {name}", forces[case], case),
        drawing.displaced(truss, f"Displaced shape, load case {name}", truss.at_nodes(u[case])),
        report_parts.table("Load cases", ["Load case", *headings, "Utilization"], cases),
        run.table(
            "displacements", [("Largest force out of balance, relative", sig_figs(result["residual"], 2))]
        ),
        _members(truss, forces, stresses, limits.by_member(used.max(axis=0))),
        *_nodes(truss, case, u[case], result["reactions"]),
        *report_parts.inputs(truss, losses),
    ]
    conventional = "a sparse linear solve" if linear else "Newton's method with arc-length steps from no load"
    method = (
        "A network from node coordinates to displacements was trained on each case's total potential energy, "
        f"with no data. Its answer is in equilibrium and within {AGREEMENT:.2%} of {conventional}."
        if run.solver == "network"
        else f"The displacements come from {conventional}."
    )
    sentences = [method, "Tension is positive.", *report_parts.assumptions(limits, linear)]
    return Sheet(headline, figures, run.warnings() + warnings, blocks, sentences)


def _members(truss: Truss, forces: np.ndarray, stresses: np.ndarray, used: np.ndarray) -> Table:
    """Tabulate the members. `forces` and `stresses` are (cases, members)."""
    length, force = truss.units.length, truss.units.force
    peaks = stresses[abs(stresses).argmax(axis=0), np.arange(len(used))]
    columns = {f"Length ({length})": truss.lengths, f"Area ({length}²)": truss.areas}
    if len(forces) == 1:
        columns[f"Force ({force})"] = forces[0]
    else:
        columns |= {
            f"Highest force ({force})": forces.max(axis=0),
            f"Lowest force ({force})": forces.min(axis=0),
        }
    columns[f"Largest stress ({report_parts.stress_unit(truss)})"] = peaks
    rows = [
        [each.id, " to ".join(each.nodes), *map(sig_figs, values), report_parts.percent(share)]
        for each, share, *values in zip(truss.definition.members, used, *columns.values(), strict=True)
    ]
    ranks = abs(peaks) if np.isnan(used).all() else np.nan_to_num(used)
    return report_parts.table("Members", ["Member", "Nodes", *columns, "Utilization"], rows, ranks, words=2)


def _nodes(truss: Truss, case: int, u: np.ndarray, reactions: dict) -> list[Table]:
    axes, moved = AXES[: truss.dimensions], report_parts.zero_round_off(truss.at_nodes(u))
    rows = [[name, *map(sig_figs, each)] for name, each in zip(truss.node_ids, moved, strict=True)]
    held = [
        [name, node, *map(sig_figs, values)]
        for name, each in reactions.items()
        for node, values in zip(each, report_parts.zero_round_off(np.array(list(each.values()))), strict=True)
    ]
    lengths, forces = (
        [f"{axis} ({unit})" for axis in axes] for unit in (truss.units.length, truss.units.force)
    )
    title = f"Displacements, load case {truss.case_ids[case]}"
    return [
        report_parts.table(title, ["Node", *lengths], rows, abs(moved).max(axis=1)),
        report_parts.table("Reactions", ["Load case", "Node", *forces], held, words=2),
    ]
