"""What a truss still carries after section losses, and what governs it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np

from core.progress import Progress, silent, stage
from structures.engine.documents import Document
from structures.engine.sheet import Block, KeyFigure, Outcome, Sheet, Table
from structures.engine.truss import load_path as paths
from structures.engine.truss import report_parts
from structures.engine.truss.drawing import drawing
from structures.engine.truss.limits import INSTABILITY, LIMIT_KINDS, Governing, Limits
from structures.engine.truss.losses import parse_losses
from structures.engine.truss.mechanics import Bars, State
from structures.engine.truss.model import Truss
from structures.engine.truss.options import CapacityOptions
from structures.engine.truss.path_ends import MAX_NETWORK_NODES, SAME_FACTOR, PathEnd, lowest, path_ends
from structures.engine.truss.verification import NAMES, SolverRun
from structures.engine.wording import sig_figs


@dataclass(frozen=True)
class _Rating:
    limits: Limits
    points: list[PathEnd]

    @property
    def worst(self) -> PathEnd:
        return lowest(self.points)

    def governing(self, point: PathEnd) -> Governing | None:
        """Return the limit that governs, and its member.

        For a displacement, the member is the one that adds most to it. For instability, it is the one that
        has just yielded, or else the one whose compression drives the mode most.
        """
        state, truss = point.state, self.limits.truss
        if not point.factor:
            return None
        if point.mode is None:
            row = int(self.limits.utilisations(state).argmax())
            governing = self.limits.governing(row)
            if governing.member:
                return governing
            unit = np.zeros(truss.size)
            unknown = self.limits.index[row] - self.limits.members
            unit[unknown] = np.sign(state.u[unknown])
            shares = state.parts(point.path.end.solve(unit))[0] * state.forces
            return replace(governing, member=truss.member_ids[shares.argmax()])
        along, across = state.parts(point.mode)
        softened = (point.path.end.axial - (point.path.beyond or state).axial) * along**2
        shares = softened - state.transverse * (across**2).sum(axis=1)
        return Governing(
            INSTABILITY, truss.member_ids[shares.argmax()], *truss.place(int(abs(point.mode).argmax()))
        )

    def described(self, point: PathEnd) -> Document:
        governing = self.governing(point)
        limit = governing and asdict(governing)
        return {"load_factor": point.factor, "governing": limit, "solver": point.solver}


def capacity(truss: Truss, options: CapacityOptions, progress: Progress = silent) -> Outcome:
    run, losses = SolverRun(options), parse_losses(options.losses, truss)
    run.require_small(len(truss.node_ids), MAX_NETWORK_NODES, "nodes")
    truss.require_stable()
    weakened = truss.with_losses(losses)
    weakened.require_stable()

    def rated(each: Truss, report: Progress) -> _Rating:
        limits = Limits(each)
        return _Rating(limits, path_ends(Bars.of(each), list(range(len(each.loads))), limits, run, report))

    before = rated(truss, stage(progress, 0, 0.45))
    after = rated(weakened, stage(progress, 0.45, 0.9)) if losses else before
    worst, governing = after.worst, after.governing(after.worst)
    forces = np.array([each.state.forces for each in after.points])
    unchecked = report_parts.unchecked(after.limits, report_parts.compressed(forces))
    result = {
        "load_factor": worst.factor,
        "load_factor_before": before.worst.factor,
        "load_case": worst.name if governing else None,
        "governing_member": governing and governing.member,
        "governing_limit": governing and governing.limit,
        "cases": {
            old.name: {"before": before.described(old), "after": after.described(new)}
            for old, new in zip(before.points, after.points, strict=True)
        },
        "buckling_unchecked": unchecked,
        "losses": losses,
    }
    warnings = run.warnings() + _warnings(after, forces) + report_parts.buckling_warning(unchecked)
    sheet = _sheet(before, after, losses, run, warnings, stage(progress, 0.9, 1))
    return Outcome(result | run.result(truss), sheet)


def _warnings(rating: _Rating, forces: np.ndarray) -> list[str]:
    limits, worst = rating.limits, rating.worst
    warnings = report_parts.stress_warning(limits, forces)
    if worst.factor and worst.factor < 1 - 1e-6:
        warnings.insert(0, f"The truss does not carry load case {worst.name} within its limits.")
    return warnings


def _factor(value: float | None) -> str:
    return sig_figs(value) if value else "–"


def _sheet(
    before: _Rating,
    after: _Rating,
    losses: Mapping[str, float],
    run: SolverRun,
    warnings: list[str],
    progress: Progress,
) -> Sheet:
    truss, worst, governing = after.limits.truss, after.worst, after.governing(after.worst)
    headline = (
        f"No capacity is given: no load case reaches a limit within a strain of {paths.MAX_STRAIN:.0%}."
    )
    figures: list[KeyFigure] = []
    blocks: list[Block] = [report_parts.outline(truss, losses)] if losses or not governing else []
    if governing and worst.factor:
        opening = "With these losses the truss" if losses else "The truss"
        carried = f"{sig_figs(worst.factor)} times load case {worst.name}"
        headline = f"{opening} carries {carried}, governed by {governing}."
        figures = [KeyFigure("Load factor", sig_figs(worst.factor), f"load case {worst.name}")]
        if losses and (whole := before.worst.factor):
            figures.append(
                KeyFigure("Before the losses", sig_figs(whole), str(before.governing(before.worst)))
            )
            figures.append(KeyFigure("Capacity left", report_parts.percent(worst.factor / whole)))
        figures.append(KeyFigure("Governing member", str(governing.member), governing.limit))
        blocks.insert(
            0, drawing(truss, [str(governing.member)], f"Member {governing.member}", "Governing member")
        )
        blocks += [_by_limit(before, after, progress), _members(after, losses)]
    rows = []
    for old, new in zip(before.points, after.points, strict=True):
        factors = _factor(old.factor), _factor(new.factor)
        rows.append([new.name, str(after.governing(new) or "–"), NAMES[new.solver], *factors])
    headings = ["Load case", "Governed by", "Solver", "Before the losses", "After"]
    residual = [("Largest force out of balance, relative", sig_figs(worst.state.residual(worst.load), 2))]
    blocks.insert(1, report_parts.table("Load factors", headings, rows, words=3))
    blocks += [run.table("load factor", residual), *report_parts.inputs(truss, losses)]
    method = [
        "The load factor multiplies all of a case's loads, dead load included, until a limit on stress, "
        "member buckling or displacement is reached or the truss becomes unstable. It is not a rating factor "
        "on live load.",
        "A network gave each factor directly, trained on equilibrium and on reaching the first limit. Its "
        f"answer is within {SAME_FACTOR:.1%} of the one on the path that finite elements follow."
        if run.solver == "network"
        else "Each factor is found by following the load path with arc-length steps.",
        "A loss reduces a member's area over its whole length, for stiffness, strength and buckling alike. "
        "Where a displacement or instability governs, the member named is the one that contributes most.",
        *report_parts.assumptions(after.limits, linear=False),
    ]
    return Sheet(headline, figures, warnings, blocks, method)


def _by_limit(before: _Rating, after: _Rating, progress: Progress) -> Table:
    """Tabulate each kind of limit taken alone, since a displacement limit can hide a loss of strength."""

    def alone(rating: _Rating, kind: str) -> str:
        point, rows = rating.points[after.worst.case], rating.limits.kinds == kind
        if kind != INSTABILITY and not rows.any():
            return "not checked"
        try:
            path = paths.follow(
                point.state.bars, point.load, partial(_largest, rating.limits, rows), progress
            )
        except paths.Stalled:
            return "not found"
        reached = path.ending == ("goal" if rows.any() else "critical")
        return sig_figs(path.end.factor) if reached else "not reached"

    rows = [[kind.capitalize(), alone(before, kind), alone(after, kind)] for kind in LIMIT_KINDS]
    title = f"Load factor for each limit alone, load case {after.worst.name}"
    return Table(title, ["Limit", "Before the losses", "After"], rows, "By finite elements.")


def _largest(limits: Limits, rows: np.ndarray, state: State) -> float:
    return limits.utilisations(state)[rows].max(initial=0)


def _members(rating: _Rating, losses: Mapping[str, float]) -> Table:
    truss, state = rating.limits.truss, rating.worst.state
    used = rating.limits.by_member(rating.limits.utilisations(state))
    forces = report_parts.zero_round_off(state.forces)
    rows = []
    for i in np.lexsort([-abs(forces), -np.nan_to_num(used)])[:15]:
        loss = report_parts.percent(losses.get(truss.member_ids[i], 0))
        rows.append([truss.member_ids[i], loss, sig_figs(forces[i]), report_parts.percent(used[i])])
    headings = ["Member", "Loss", f"Force ({truss.units.force})", "Utilization"]
    return Table(f"The most used members at that load, load case {rating.worst.name}", headings, rows)
