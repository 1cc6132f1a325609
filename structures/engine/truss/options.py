"""What a person may choose for each calculation on a truss."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from structures.engine.documents import Record

Solver = Literal["fem", "network"]
Response = Literal["nonlinear", "linear"]
Losses = Annotated[
    str,
    Field(
        max_length=100_000,
        title="Section losses",
        description="A line for each: “member 7: 25%”, “group 2: 10%”, “top chord: 5%” or “all: 5%”.",
    ),
]


class Options(Record):
    solver: Solver = Field(
        "fem",
        title="Solver",
        description="Finite elements (fem) are faster and more exact, and check the network's answer.",
    )
    seed: int = Field(
        0, ge=0, le=2**31 - 1, title="Seed", description="Sets the network's first weights and random starts."
    )


class AnalysisOptions(Options):
    response: Response = Field(
        "nonlinear",
        title="Response",
        description="Nonlinear follows large displacements and the materials' stress-strain curves.",
    )
    losses: Losses = ""


class CriticalOptions(Options):
    load_case: str = Field(
        "", max_length=60, title="Load case", description="Leave it empty for the lowest of all cases."
    )
    losses: Losses = ""


class CapacityOptions(Options):
    losses: Losses = ""


class SizingOptions(Options):
    response: Response = Field(
        "linear",
        title="Response",
        description="Nonlinear follows large displacements and yielding, and keeps the truss stable.",
    )
    network: Literal["tuned", "energy-force"] = Field(
        "tuned",
        title="Network",
        description="For the network solver: with Bayesian tuning, or with no finite elements in its loop.",
    )
    starts: int = Field(
        12, ge=1, le=100, title="Starts", description="Of the conventional search. Fewer with over 50 groups."
    )
    trials: int = Field(
        12, ge=2, le=60, title="Tuning trials", description="Settings that the tuned network tries."
    )
    least_critical_factor: float = Field(
        1.05,
        ge=1.01,
        le=10,
        title="Least critical load factor",
        description="For nonlinear response: the truss must stay stable up to this many times each case.",
    )

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if (self.solver, self.network, self.response) == ("network", "energy-force", "nonlinear"):
            raise ValueError("the energy-force network sizes on linear response only; choose the tuned one")
        return self
