"""Trusses and bracing."""

from structures.engine.sheet import Outcome
from structures.inputs import Inputs


def truss(given: Inputs) -> Outcome:
    from structures.engine.truss import solving

    solve = {
        "truss-analyse": solving.analyse,
        "truss-critical": solving.critical,
        "truss-size": solving.size,
        "truss-capacity": solving.capacity,
    }[given.context.job.kind]
    return solve(given.model, given.options, given.progress)


def bracing(given: Inputs) -> Outcome:
    from structures.engine.bracing.calculating import calculate

    return calculate(given.options, given.progress, bytes(given.parent.stored) if given.parent else None)
