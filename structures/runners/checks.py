"""Trusses and bracing."""

from structures.engine.sheet import Outcome
from structures.inputs import Inputs


def analyse(given: Inputs) -> Outcome:
    from structures.engine.truss import solving

    return solving.analyse(given.model, given.options, given.progress)


def critical(given: Inputs) -> Outcome:
    from structures.engine.truss import solving

    return solving.critical(given.model, given.options, given.progress)


def size(given: Inputs) -> Outcome:
    from structures.engine.truss import solving

    return solving.size(given.model, given.options, given.progress)


def capacity(given: Inputs) -> Outcome:
    from structures.engine.truss import solving

    return solving.capacity(given.model, given.options, given.progress)


def bracing(given: Inputs) -> Outcome:
    from structures.engine.bracing.calculating import calculate

    return calculate(given.options, given.progress, bytes(given.parent.stored) if given.parent else None)
