"""The first critical point: the load at which the truss as a whole snaps through or buckles."""

from collections.abc import Mapping

from core.errors import Refused
from core.progress import Progress, silent, stage
from structures.engine.sheet import Block, KeyFigure, Outcome, Plot, Series, Sheet
from structures.engine.truss import drawing, report_parts
from structures.engine.truss import load_path as paths
from structures.engine.truss.limits import Limits
from structures.engine.truss.losses import parse_losses
from structures.engine.truss.mechanics import Bars
from structures.engine.truss.model import Truss
from structures.engine.truss.options import CriticalOptions
from structures.engine.truss.path_ends import MAX_NETWORK_NODES, SAME_FACTOR, PathEnd, lowest, path_ends
from structures.engine.truss.verification import NAMES, SolverRun
from structures.engine.wording import join_names, sig_figs

KINDS = {"limit": "limit point", "bifurcation": "bifurcation", None: "none"}


def critical(truss: Truss, options: CriticalOptions, progress: Progress = silent) -> Outcome:
    run, losses = SolverRun(options), parse_losses(options.losses, truss)
    run.require_small(len(truss.node_ids), MAX_NETWORK_NODES, "nodes")
    truss = truss.with_losses(losses)
    truss.require_stable()
    points = path_ends(Bars.of(truss), _cases(truss, options.load_case), None, run, progress)
    point = lowest(points)
    sheet = _sheet(point, points, losses, run, stage(progress, 1, 1))
    result = {
        "load_factor": point.factor,
        "load_case": point.name if point.factor else None,
        "kind": point.kind,
        "message": sheet.headline,
        "mode": None if point.mode is None else report_parts.by_node(truss, point.mode),
        "displacements": report_parts.by_node(truss, point.state.u) if point.factor else None,
        "residual": point.state.residual(point.load),
        "cases": {
            each.name: {"load_factor": each.factor, "kind": each.kind, "solver": each.solver}
            for each in points
        },
        "losses": losses,
    }
    return Outcome(result | run.result(truss), sheet)


def _cases(truss: Truss, chosen: str) -> list[int]:
    if not chosen:
        return list(range(len(truss.case_ids)))
    for spelling in (str, str.casefold):
        found = [case for case, name in enumerate(truss.case_ids) if spelling(name) == spelling(chosen)]
        if len(found) == 1:
            return found
    raise Refused(f"The truss has no load case {chosen}. It has {join_names(truss.case_ids)}.")


def _sheet(
    point: PathEnd, points: list[PathEnd], losses: Mapping[str, float], run: SolverRun, progress: Progress
) -> Sheet:
    truss = point.state.bars.truss
    limits = Limits(truss)
    rows = [
        [each.name, KINDS[each.kind], NAMES[each.solver], sig_figs(each.factor, 6) if each.factor else "–"]
        for each in points
    ]
    residual = [("Largest force out of balance, relative", sig_figs(point.state.residual(point.load), 2))]
    blocks: list[Block] = [
        report_parts.table(
            "Load cases", ["Load case", "Critical point", "Solver", "Load factor"], rows, words=3
        ),
        run.table("load factor", residual),
        report_parts.outline(truss, losses),
        *report_parts.inputs(truss, losses),
    ]
    method = [
        "A network gave the displacements and the load factor at once, trained on equilibrium and on a "
        "singular tangent stiffness, with no tracing of the path. Its answer is in equilibrium and within "
        f"{SAME_FACTOR:.1%} of the first critical point on the path that finite elements follow."
        if run.solver == "network"
        else "Arc-length steps follow the path from no load until the tangent stiffness stops being positive "
        "definite. A load does work on the mode of a limit point, and none on that of a bifurcation.",
        "This is the stability of the perfect truss as a whole, with members that stay straight. "
        "Imperfections lower it. A plane truss is taken as held in its plane.",
        *report_parts.assumptions(limits, linear=False),
    ]
    if not point.factor or point.mode is None:
        reason = f"it stays stable until a member's strain passes {paths.MAX_STRAIN:.0%}"
        reason = reason if any(each.load.any() for each in points) else "no load acts on a node that can move"
        return Sheet(f"The truss has no critical point: {reason}.", [], [], blocks, method)

    node, axis = truss.place(int(abs(point.mode).argmax()))
    verb = "reaches its limit load" if point.kind == "limit" else "buckles at a bifurcation"
    largest = f"{sig_figs(abs(point.state.u).max())} {truss.units.length}"
    figures = [
        KeyFigure("Critical load factor", sig_figs(point.factor, 5), f"load case {point.name}"),
        KeyFigure("Kind", KINDS[point.kind].capitalize(), f"node {node} gives way in {axis}"),
        KeyFigure("Largest displacement", largest, "at that load"),
    ]
    onward = -point.mode if point.kind == "limit" and point.mode @ point.load < 0 else point.mode
    plots = [_path_plot(point), drawing.displaced(truss, "Mode", truss.at_nodes(onward), true_size=False)]
    headline = f"The truss {verb} at {sig_figs(point.factor, 5)} times load case {point.name}."
    return Sheet(
        headline, figures, run.warnings() + _warnings(point, limits, progress), [*plots, *blocks], method
    )


def _warnings(point: PathEnd, limits: Limits, progress: Progress) -> list[str]:
    state = point.state
    warnings = ["The truss loses its stability before it carries this load."] * bool(state.factor < 1)
    if limits.largest(state) > 1:
        first = paths.follow(state.bars, point.load, limits.largest, progress).end
        governing = limits.governing(int(limits.utilisations(first).argmax()))
        warnings.append(
            f"This is not the truss's capacity: {governing} reaches its limit first, at a load factor of "
            f"{sig_figs(first.factor)}."
        )
    elif (strain := abs(state.strains[state.bars.areas > 0]).max()) > 0.005 and state.bars.curves.straight:
        warnings.append(
            f"The material is taken as elastic at a strain of {strain:.1%}. Steel yields far sooner."
        )
    return warnings + report_parts.buckling_warning(
        report_parts.unchecked(limits, report_parts.compressed(state.forces[None]))
    )


def _path_plot(point: PathEnd) -> Plot:
    truss, unknown = point.state.bars.truss, int(abs(point.state.u).argmax())
    states, (node, axis) = paths.sample(point.path, point.load), truss.place(unknown)
    sign = -1 if point.state.u[unknown] < 0 else 1
    movements, factors = [sign * each.u[unknown] for each in states], [each.factor for each in states]
    end = Series("Critical point", [sign * point.state.u[unknown]], [point.state.factor], "points", "alarm")
    series = [Series("Finite elements", movements, factors), end]
    along = f"Displacement of node {node} in {'−' * (sign < 0)}{axis} ({truss.units.length})"
    return Plot(f"Load path, load case {point.name}", series, along, "Load factor")
