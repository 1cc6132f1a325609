"""Where each load case's path first ends: at a critical point or, given limits, at the first one reached."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from core.progress import Progress, stage
from structures.engine.truss import load_path as paths
from structures.engine.truss.limits import Limits
from structures.engine.truss.mechanics import Bars, State
from structures.engine.truss.verification import SolverRun, verify_state
from structures.engine.wording import sig_figs

MAX_NETWORK_NODES = 120
SAME_FACTOR, SAME_SHAPE = 1e-3, 1e-2
WEIGHTS = (1, 0.1, 0.01, 10)
"""For each of the network's attempts, how much the singularity counts against equilibrium."""


@dataclass(frozen=True)
class PathEnd:
    """Where a path ends. `mode` is None unless it is unstable. `path` is always by finite elements."""

    case: int
    path: paths.LoadPath
    state: State
    mode: np.ndarray | None
    solver: str = "fem"

    @property
    def name(self) -> str:
        return self.state.bars.truss.case_ids[self.case]

    @property
    def load(self) -> np.ndarray:
        return self.state.bars.truss.loads[self.case]

    @property
    def factor(self) -> float | None:
        return None if self.path.ending == "none" else float(self.state.factor)

    @property
    def kind(self) -> str | None:
        return None if self.mode is None else paths.kind_of(self.state.bars, self.load, self.mode)


def path_ends(
    bars: Bars, cases: list[int], limits: Limits | None, run: SolverRun, progress: Progress
) -> list[PathEnd]:
    """Find each case's end. The network, if asked for, tries each once and the governing one repeatedly."""
    points, split = [], 0.1 if run.asked == "network" else 1
    with run.timed("fem"):
        for done, case in enumerate(cases):
            report = stage(progress, split * done / len(cases), 1)
            path = paths.follow(
                bars, bars.truss.loads[case], limits.largest if limits else paths.no_goal, report
            )
            points.append(
                PathEnd(case, path, path.end, paths.lowest_mode(path.beyond) if path.beyond else None)
            )
    if run.asked == "fem" or run.failure:
        return points
    found, governing = {}, lowest(points)
    for done, point in enumerate(sorted(points, key=lambda each: each is not governing)):
        report = stage(progress, split + (1 - split) * done / len(cases), 1)
        weights = WEIGHTS if point is governing else WEIGHTS[:1]
        attempts = [
            partial(_train, point, limits, each, run.seed + i, report) for i, each in enumerate(weights)
        ]
        found[point.case] = point.factor and run.first_verified(attempts, partial(_verify, point))
        if point is governing and not found[point.case]:
            run.fault = run.fault if point.factor else "finite elements show that there is no point to find"
            run.fall_back(f" in load case {point.name}" * bool(point.factor))
            return points
    return [found[each.case] or each for each in points]


def lowest(points: list[PathEnd]) -> PathEnd:
    """Return the end of least load factor. Cases that differ only by rounding go by their order."""
    factors = np.array([np.inf if each.factor is None else each.path.end.factor for each in points])
    return points[int((factors <= factors.min() * (1 + 1e-9)).argmax())]


def _train(point: PathEnd, limits: Limits | None, weight: float, seed: int, progress: Progress) -> PathEnd:
    from structures.engine.truss.networks import critical

    state, mode = critical.first_point(point.state.bars, point.load, limits, weight, seed, progress)
    unstable = not limits or limits.largest(state) < 1 - SAME_FACTOR
    return replace(point, state=state, mode=paths.scale_to_peak(mode) if unstable else None, solver="network")


def _verify(reference: PathEnd, found: PathEnd) -> tuple[str, float]:
    fault = verify_state(found.state, reference.state, found.load, SAME_SHAPE)[0]
    difference = float(abs(found.state.factor / reference.state.factor - 1))
    if not fault and not difference <= SAME_FACTOR:
        fault = f"its load factor was {sig_figs(100 * difference, 2)}% off"
    if not fault and found.kind != reference.kind:
        fault = "it found another way of failing"
    return fault, difference
