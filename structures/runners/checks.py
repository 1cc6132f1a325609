"""Trusses and bracing."""

from collections.abc import Callable

from structures.engine.sheet import Outcome
from structures.inputs import Inputs


def truss(given: Inputs) -> Outcome:
    from structures.engine.truss import solving

    solvers: dict[str, Callable[..., Outcome]] = {
        "truss-analyse": solving.analyse,
        "truss-critical": solving.critical,
        "truss-size": solving.size,
        "truss-capacity": solving.capacity,
    }
    return solvers[given.context.job.kind](given.model, given.options, given.progress)


def bracing(given: Inputs) -> Outcome:
    from structures.engine.bracing.calculating import calculate

    return calculate(given.options, given.progress, bytes(given.parent.stored) if given.parent else None)
