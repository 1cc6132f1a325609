"""Timing the two solvers, and letting a network's answer through only once finite elements confirm it."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from core.errors import Refused
from structures.engine.documents import Document
from structures.engine.sheet import Table
from structures.engine.truss.mechanics import State
from structures.engine.truss.model import Truss
from structures.engine.truss.options import SolverOptions
from structures.engine.wording import sig_figs

BALANCED = 1e-4
NAMES = {"fem": "Finite elements", "network": "Network"}

Answer = TypeVar("Answer")


class SolverRun:
    """One calculation's record of which solver answered, and how well.

    fault:      why the network's answer was last turned down.
    failure:    the same, if the result is the conventional solver's because of it.
    difference: the largest relative difference between the solvers, over the answers let through.
    """

    def __init__(self, options: SolverOptions) -> None:
        self.asked, self.seed = options.solver, options.seed
        self.seconds: dict[str, float] = {}
        self.fault, self.failure, self.trainings = "", "", 0
        self.difference: float | None = None

    @property
    def solver(self) -> str:
        return "fem" if self.failure else self.asked

    def require_small(self, count: int, most: int, things: str) -> None:
        if self.asked == "network" and count > most:
            raise Refused(
                f"For this calculation the network takes up to {most:,} {things}, and the truss has "
                f"{count:,}. Choose the solver fem."
            )

    @contextmanager
    def timed(self, solver: str) -> Iterator[None]:
        """Time the block on one thread: matrices are small, and sums must not depend on the cores."""
        start = time.process_time()
        with threadpool_limits(1), np.errstate(all="ignore"):
            yield
        self.seconds[solver] = self.seconds.get(solver, 0) + time.process_time() - start

    def first_verified(
        self, attempts: Iterable[Callable[[], Answer]], judge: Callable[[Answer], tuple[str, float]]
    ) -> Answer | None:
        """Return the first answer in which `judge` finds no fault. `judge` also gives the difference."""
        from forecasting.engine.runtime import one_thread

        for attempt in attempts:
            self.trainings += 1
            try:
                with one_thread(), self.timed("network"):
                    answer = attempt()
            except (FloatingPointError, np.linalg.LinAlgError):
                self.fault = "its training diverged"
                continue
            fault, difference = judge(answer)
            if not fault:
                self.difference = max(difference, -np.inf if self.difference is None else self.difference)
                return answer
            self.fault = fault
        return None

    def fall_back(self, where: str = "") -> None:
        self.failure, self.difference = f"{self.fault}{where}", None

    def result(self, truss: Truss) -> Document:
        return {
            "units": truss.units.model_dump(),
            "solver": self.solver,
            "solver_asked": self.asked,
            "network_failure": self.failure or None,
            "network_difference": self.difference,
            "seconds": {name: self.seconds.get(name) for name in NAMES},
        }

    def warnings(self) -> list[str]:
        said = f"The network's answer was turned down: {self.failure}. This is the finite-element result."
        return [said] if self.failure else []

    def table(self, compared: str, checks: list[tuple[str, str]]) -> Table:
        rows = [("Result from", NAMES[self.solver]), *checks]
        if self.difference is not None:
            rows.append(
                (f"Network against finite elements: {compared}", f"{sig_figs(100 * self.difference, 2)}%")
            )
        rows += [(f"{NAMES[name]}: CPU time", f"{each:.2f} s") for name, each in self.seconds.items()]
        if self.trainings:
            rows.append(("Network trainings, and seed", f"{self.trainings}, {self.seed}"))
        return Table("Checks", ["Check", "Value"], list(map(list, rows)))


def verify_state(found: State, reference: State, load: np.ndarray, tolerance: float) -> tuple[str, float]:
    """Return the fault in a network's state, or '', and the relative difference in displacements."""
    difference = float(abs(found.u - reference.u).max() / (abs(reference.u).max() or 1))
    if not (residual := found.residual(load)) <= BALANCED:
        return f"it was out of equilibrium by {sig_figs(100 * residual, 2)}%", difference
    if not difference <= tolerance:
        return f"its displacements were {sig_figs(100 * difference, 2)}% off the load path", difference
    return "", difference
