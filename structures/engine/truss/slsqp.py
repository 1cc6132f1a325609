"""Conventional sizing: sequential quadratic programming (SLSQP) with exact gradients, from several starts."""

from functools import lru_cache

import numpy as np
from scipy.optimize import minimize

from core.errors import Refused
from core.progress import Progress, stage
from structures.engine.truss.sizing_problem import SizingProblem
from structures.engine.wording import sig_figs

FEASIBLE = 1e-6
ITERATIONS = 300
MANY_GROUPS = 50
"""Beyond this the starts are fewer, by the square, since a start's time grows with the cube of the groups."""


def lightest(
    problem: SizingProblem, starts: int, seed: int, progress: Progress
) -> tuple[np.ndarray, list[float]]:
    """Return the best areas, and each start's final weight. Raises Refused if none meets the limits."""
    rng, designs, nearest = np.random.default_rng(seed), [], (np.inf, problem.upper)
    starts = max(1, round(starts * min(1, MANY_GROUPS / len(problem.start)) ** 2))
    for number in range(starts):
        report = stage(progress, number / starts, (number + 1) / starts)
        areas = problem.start if not number else _random(problem, rng, even=number == 1)
        areas, largest = problem.scale_to_limits(areas, report)
        if largest > 1 + FEASIBLE:
            areas, largest = problem.scale_to_limits(_descend(problem, areas, report, False), report)
            nearest = min(nearest, (largest, areas), key=lambda each: each[0])
        if largest <= 1 + FEASIBLE:
            lighter, largest = problem.scale_to_limits(_descend(problem, areas, report, True), report)
            improved = largest <= 1 + FEASIBLE and problem.weights @ lighter < problem.weights @ areas
            designs.append(lighter if improved else areas)
    if not designs:
        values = problem.utilisations(nearest[1])
        case, row = np.unravel_index(values.argmax(), values.shape)
        raise Refused(
            f"No areas within the bounds were found to meet the limits. At best, "
            f"{problem.governing(int(row))} is at {sig_figs(nearest[0], 5)} times its limit in load case "
            f"{problem.truss.case_ids[case]}. Raise max_area, or ease that limit."
        )
    weights = [float(problem.weights @ each) for each in designs]
    return designs[int(np.argmin(weights))], weights


def _random(problem: SizingProblem, rng: np.random.Generator, even: bool) -> np.ndarray:
    """Return equal areas about as large as the limits need, or ones scattered around those."""
    level = np.full(len(problem.start), problem.start.mean())
    level *= problem.utilisations(level).max()
    return problem.clip_to_bounds(level if even else level * np.exp(rng.uniform(-3, 0.5, len(level))))


def _descend(problem: SizingProblem, areas: np.ndarray, progress: Progress, lighten: bool) -> np.ndarray:
    """Lower the weight, or else the largest utilization until it is 1.

    Only the rows that come near their limits are given to SLSQP, and it runs again if another is broken.
    Its unknowns are the roots of the groups' shares of the weight, in which the curvature is nearly even.
    """
    moving = problem.upper > problem.lower
    if not moving.any():
        return areas
    watched = np.zeros(0, int)
    for _ in range(12):
        values = problem.respond(areas)[0]
        if len(watched) and values.max() <= max(values.ravel()[watched].max(), 1) + 1e-9:
            break
        watched = np.union1d(watched, _near(values, len(areas)))
        areas = _slsqp(problem, areas, moving, watched, progress, lighten)
    return areas


def _near(values: np.ndarray, groups: int) -> np.ndarray:
    """Return the flat indexes of the most used rows' worst cases, and of the most used values of all."""
    count = 4 * groups + 40
    worst = np.ravel_multi_index((values.argmax(axis=0), np.arange(values.shape[1])), values.shape)
    by_row = worst[np.argsort(-values.ravel()[worst])[:count]]
    return np.union1d(by_row, np.argsort(-values.ravel())[:count])


def _slsqp(
    problem: SizingProblem,
    start: np.ndarray,
    moving: np.ndarray,
    rows: np.ndarray,
    progress: Progress,
    lighten: bool,
) -> np.ndarray:
    """Run SLSQP. The last unknown is the utilization allowed: 1 to lighten, or else the objective."""
    unit = (problem.weights @ start) / problem.weights[moving]

    def areas_at(x: np.ndarray) -> np.ndarray:
        areas = start.copy()
        areas[moving] = unit * x[:-1] ** 2
        return problem.clip_to_bounds(areas)

    @lru_cache(maxsize=1)
    def slack(key: bytes) -> tuple[np.ndarray, np.ndarray]:
        progress(0, "Searching for the lightest areas")
        x = np.frombuffer(key)
        values, gradients = problem.respond(areas_at(x))
        chosen = np.unravel_index(rows, values.shape)
        by_x = -gradients[chosen][:, moving] * 2 * unit * x[:-1]
        return x[-1] - values[chosen], np.column_stack([by_x, np.ones(len(rows))])

    def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
        if lighten:
            return x[:-1] @ x[:-1] / 4, np.append(x[:-1] / 2, 0)
        return x[-1], np.append(0 * x[:-1], 1)

    lower, upper, first = (np.sqrt(each[moving] / unit) for each in (problem.lower, problem.upper, start))
    allowed = 1 if lighten else max(1, problem.respond(start)[0].max())
    found = minimize(
        objective,
        np.append(first, allowed),
        jac=True,
        method="SLSQP",
        bounds=[*zip(lower, upper, strict=True), (1, allowed)],
        constraints={
            "type": "ineq",
            "fun": lambda x: slack(x.tobytes())[0],
            "jac": lambda x: slack(x.tobytes())[1],
        },
        options={"maxiter": ITERATIONS, "ftol": 1e-10 if problem.linear else 1e-8},
    )
    return areas_at(found.x) if np.isfinite(found.x).all() else start
