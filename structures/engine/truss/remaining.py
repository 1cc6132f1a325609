"""What a truss still carries after section losses, and what governs it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from core.progress import Progress, silent, stage
from structures.engine.sheet import Block, Figure, Outcome, Sheet, Table, figure
from structures.engine.truss import path as paths
from structures.engine.truss import reporting
from structures.engine.truss.checking import NAMES, Run
from structures.engine.truss.drawing import drawing
from structures.engine.truss.limits import (
    BUCKLING,
    COMPRESSION,
    DISPLACEMENT,
    INSTABILITY,
    TENSION,
    Governing,
    Limits,
)
from structures.engine.truss.losses import parse_losses
from structures.engine.truss.mechanics import Bars, State
from structures.engine.truss.model import Truss
from structures.engine.truss.options import CapacityOptions
from structures.engine.truss.points import MAX_NETWORK_NODES, SAME_FACTOR, Point, first_points, lowest


@dataclass(frozen=True)
class _Rating:
    limits: Limits
    points: list[Point]

    @property
    def worst(self) -> Point:
        return lowest(self.points)

    def governing(self, point: Point) -> Governing | None:
        """For a displacement, the member is the one that adds most to it. For instability, it is the one that
        has just yielded, or else the one whose compression drives the mode most."""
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

    def described(self, point: Point) -> dict[str, Any]:
        governing = self.governing(point)
        return {
            "load_factor": point.factor,
            "governing": governing and asdict(governing),
            "solver": point.solver,
        }


def capacity(truss: Truss, options: CapacityOptions, progress: Progress = silent) -> Outcome:
    run, losses = Run(options), parse_losses(options.losses, truss)
    run.require_small(len(truss.node_ids), MAX_NETWORK_NODES, "nodes")
    truss.require_stable()
    weakened = truss.weakened(losses)
    weakened.require_stable()

    def rated(each: Truss, report: Progress) -> _Rating:
        limits = Limits(each)
        return _Rating(limits, first_points(Bars.of(each), list(range(len(each.loads))), limits, run, report))

    before = rated(truss, stage(progress, 0, 0.45))
    after = rated(weakened, stage(progress, 0.45, 0.9)) if losses else before
    worst, governing = after.worst, after.governing(after.worst)
    forces = np.array([each.state.forces for each in after.points])
    unchecked = reporting.unchecked(after.limits, reporting.compressed(forces))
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
    warnings = run.warnings() + _warnings(after, forces) + reporting.buckling_warning(unchecked)
    sheet = _sheet(before, after, losses, run, warnings, stage(progress, 0.9, 1))
    return Outcome(result | run.result(truss), sheet)


def _warnings(rating: _Rating, forces: np.ndarray) -> list[str]:
    limits, worst = rating.limits, rating.worst
    warnings = [f"The truss does not carry load case {worst.name} within its limits."] * bool(
        worst.factor and worst.factor < 1 - 1e-6
    )
    return warnings + reporting.stress_warning(limits, forces)


def _factor(value: float | None) -> str:
    return figure(value) if value else "–"


def _sheet(
    before: _Rating,
    after: _Rating,
    losses: Mapping[str, float],
    run: Run,
    warnings: list[str],
    progress: Progress,
) -> Sheet:
    truss, worst, governing = after.limits.truss, after.worst, after.governing(after.worst)
    headline = (
        f"No capacity is given: no load case reaches a limit within a strain of {paths.MAX_STRAIN:.0%}."
    )
    figures: list[Figure] = []
    blocks: list[Block] = [reporting.outline(truss, losses)] if losses or not governing else []
    if governing and worst.factor:
        opening = "With these losses the truss" if losses else "The truss"
        headline = (
            f"{opening} carries {figure(worst.factor)} times load case {worst.name}, governed by {governing}."
        )
        figures = [Figure("Load factor", figure(worst.factor), f"load case {worst.name}")]
        if losses and (whole := before.worst.factor):
            figures.append(Figure("Before the losses", figure(whole), str(before.governing(before.worst))))
            figures.append(Figure("Capacity left", reporting.percent(worst.factor / whole)))
        figures.append(Figure("Governing member", str(governing.member), governing.limit))
        blocks.insert(
            0, drawing(truss, [str(governing.member)], f"Member {governing.member}", "Governing member")
        )
        blocks += [_by_limit(before, after, progress), _members(after, losses)]
    rows = [
        [
            new.name,
            str(after.governing(new) or "–"),
            NAMES[new.solver],
            _factor(old.factor),
            _factor(new.factor),
        ]
        for old, new in zip(before.points, after.points, strict=True)
    ]
    headings = ["Load case", "Governed by", "Solver", "Before the losses", "After"]
    residual = [("Largest force out of balance, relative", figure(worst.state.residual(worst.load), 2))]
    blocks.insert(1, reporting.table("Load factors", headings, rows, words=3))
    blocks += [run.table("load factor", residual), *reporting.inputs(truss, losses)]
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
        *reporting.assumptions(after.limits, linear=False),
    ]
    return Sheet(headline, figures, warnings, blocks, method)


def _by_limit(before: _Rating, after: _Rating, progress: Progress) -> Table:
    """Each kind of limit taken alone, since a displacement limit can hide a loss of strength."""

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
        return (
            figure(path.end.factor)
            if path.ending == ("goal" if rows.any() else "critical")
            else "not reached"
        )

    kinds = (TENSION, COMPRESSION, BUCKLING, DISPLACEMENT, INSTABILITY)
    rows = [[kind.capitalize(), alone(before, kind), alone(after, kind)] for kind in kinds]
    title = f"Load factor for each limit alone, load case {after.worst.name}"
    return Table(title, ["Limit", "Before the losses", "After"], rows, "By finite elements.")


def _largest(limits: Limits, rows: np.ndarray, state: State) -> float:
    return limits.utilisations(state)[rows].max(initial=0)


def _members(rating: _Rating, losses: Mapping[str, float]) -> Table:
    truss, state = rating.limits.truss, rating.worst.state
    used = rating.limits.by_member(rating.limits.utilisations(state))
    forces = reporting.cleaned(state.forces)
    rows = [
        [
            truss.member_ids[i],
            reporting.percent(losses.get(truss.member_ids[i], 0)),
            figure(forces[i]),
            reporting.percent(used[i]),
        ]
        for i in np.lexsort([-abs(forces), -np.nan_to_num(used)])[:15]
    ]
    headings = ["Member", "Loss", f"Force ({truss.units.force})", "Utilisation"]
    return Table(f"The most used members at that load, load case {rating.worst.name}", headings, rows)
