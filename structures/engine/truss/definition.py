"""A truss as a spankeep-truss/1 file states it. All numbers are in the file's own units."""

import math
from collections.abc import Container
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from structures.engine.documents import Id, Lowercase, StrictModel, Text, folded, require_distinct

FORMAT = "spankeep-truss/1"
MAX_NODES = 1000
MAX_MEMBERS = 3000
MAX_CASES = 50
SHORTEST = 1e-9
"""The least length of a member, as a share of the longest."""


def _reject_boolean(value: JsonValue) -> JsonValue:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


Number = Annotated[float, Field(ge=-1e20, le=1e20), BeforeValidator(_reject_boolean)]
Size = Annotated[float, Field(gt=0, le=1e20), BeforeValidator(_reject_boolean), Field(ge=1e-20)]
Direction = Annotated[Literal["x", "y", "z"], Lowercase]
Point = Annotated[list[Number], Field(min_length=2, max_length=2)]


class Units(StrictModel):
    length: Id
    force: Id


class Material(StrictModel):
    """A material. `yield_stress` turns the check of member buckling from Euler's load to a column curve."""

    id: Id
    E: Size
    unit_weight: Size | None = None
    yield_stress: Size | None = None
    stress_strain: list[Point] | None = Field(None, min_length=2, max_length=50)

    @model_validator(mode="after")
    def _curve(self) -> Self:
        if not self.stress_strain:
            return self
        if self.stress_strain[0] != [0, 0]:
            raise ValueError("stress_strain must begin at [0, 0]")
        for number, (before, after) in enumerate(pairwise(self.stress_strain), 2):
            if after[0] < before[0] + 1e-12:
                raise ValueError(f"the strain must rise at point {number} of stress_strain")
            if after[1] < before[1]:
                raise ValueError(f"the stress may not fall at point {number} of stress_strain")
        if self.stress_strain[1][1] < 1e-20:
            raise ValueError("the stress must rise at point 2 of stress_strain")
        return self


class Group(StrictModel):
    """Members of one section. For buckling, `buckling_coefficient` is k in I = k·A²."""

    id: Id
    material: Id
    area: Size
    min_area: Size | None = None
    max_area: Size | None = None
    tension: Size | None = None
    compression: Size | None = None
    buckling_coefficient: Size | None = None
    radius_of_gyration: Size | None = None
    second_moment: Size | None = None
    effective_length_factor: float = Field(1, ge=0.1, le=10)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_area and self.max_area and self.min_area > self.max_area:
            raise ValueError("min_area is greater than max_area")
        if [self.buckling_coefficient, self.radius_of_gyration, self.second_moment].count(None) < 2:
            raise ValueError("give only one of buckling_coefficient, radius_of_gyration and second_moment")
        return self


class Node(StrictModel):
    id: Id
    x: Number
    y: Number
    z: Number | None = None

    @property
    def place(self) -> tuple[float, float, float]:
        return self.x, self.y, self.z or 0


class Support(StrictModel):
    node: Id
    fixed: list[Direction] = Field(max_length=3)


class Member(StrictModel):
    id: Id
    nodes: list[Id] = Field(min_length=2, max_length=2)
    group: Id
    role: Id | None = None


class Load(StrictModel):
    node: Id
    fx: Number = 0
    fy: Number = 0
    fz: Number = 0

    @model_validator(mode="after")
    def _in_range(self) -> Self:
        if any(0 < abs(each) < 1e-40 for each in (self.fx, self.fy, self.fz)):
            raise ValueError(f"a load at node {self.node} is too small to compute with; write 0")
        return self


class LoadCase(StrictModel):
    id: Id
    loads: list[Load] = Field(max_length=3 * MAX_NODES)


class DisplacementLimit(StrictModel):
    nodes: list[Id] = Field(min_length=1, max_length=MAX_NODES)
    directions: list[Direction] = Field(min_length=1, max_length=3)
    max: Size


class Limits(StrictModel):
    """A member may carry its buckling stress divided by `buckling_safety`."""

    tension: Size | None = None
    compression: Size | None = None
    displacement: list[DisplacementLimit] = Field([], max_length=3 * MAX_NODES)
    buckling_safety: float = Field(1, ge=1, le=100)


class TrussDefinition(StrictModel):
    format: Annotated[Literal["spankeep-truss/1"], Lowercase]
    name: Text = ""
    description: Text = ""
    dimensions: Literal[2, 3]
    units: Units
    materials: list[Material] = Field(min_length=1, max_length=MAX_MEMBERS)
    groups: list[Group] = Field(min_length=1, max_length=MAX_MEMBERS)
    nodes: list[Node] = Field(min_length=2, max_length=MAX_NODES)
    supports: list[Support] = Field(max_length=3 * MAX_NODES)
    members: list[Member] = Field(min_length=1, max_length=MAX_MEMBERS)
    load_cases: list[LoadCase] = Field(min_length=1, max_length=MAX_CASES)
    limits: Limits = Limits.from_document({})

    @model_validator(mode="before")
    @classmethod
    def _without_expected(cls, given: JsonValue) -> JsonValue:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if folded(key) != "expected"}

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        require_distinct((each.id for each in self.materials), "material")
        require_distinct((each.id for each in self.groups), "group")
        require_distinct((each.id for each in self.nodes), "node")
        require_distinct((each.id for each in self.members), "member")
        require_distinct((each.id for each in self.load_cases), "load case")
        return self

    @model_validator(mode="after")
    def _linked(self) -> Self:
        def require(owner: str, kind: str, names: list[str], known: Container[str]) -> None:
            if unknown := [name for name in names if name not in known]:
                raise ValueError(f"{owner} names the {kind} {unknown[0]}, which is not in the file")

        materials, groups = {each.id for each in self.materials}, {each.id for each in self.groups}
        nodes = {each.id for each in self.nodes}
        for group in self.groups:
            require(f"group {group.id}", "material", [group.material], materials)
        for member in self.members:
            require(f"member {member.id}", "node", member.nodes, nodes)
            require(f"member {member.id}", "group", [member.group], groups)
        require("a support", "node", [each.node for each in self.supports], nodes)
        for case in self.load_cases:
            require(f"load case {case.id}", "node", [each.node for each in case.loads], nodes)
        for limit in self.limits.displacement:
            require("a displacement limit", "node", limit.nodes, nodes)
        return self

    @model_validator(mode="after")
    def _in_its_space(self) -> Self:
        if self.dimensions == 3:
            if flat := [each.id for each in self.nodes if each.z is None]:
                raise ValueError(f"node {flat[0]} has no z, but dimensions is 3")
            return self
        faults = [f"node {each.id} has a z" for each in self.nodes if each.z]
        faults += [f"the support at node {each.node} fixes z" for each in self.supports if "z" in each.fixed]
        for case in self.load_cases:
            faults += [f"load case {case.id} has an fz at node {load.node}" for load in case.loads if load.fz]
        for limit in self.limits.displacement:
            if "z" in limit.directions:
                faults.append(f"the displacement limit of node {limit.nodes[0]} names z")
        if faults:
            raise ValueError(f"{faults[0]}, but dimensions is 2")
        return self

    @model_validator(mode="after")
    def _lengths(self) -> Self:
        places = {each.id: each.place for each in self.nodes}
        lengths = [math.dist(*(places[node] for node in each.nodes)) for each in self.members]
        least = max(SHORTEST * max(lengths), 1e-20)
        for member, length in zip(self.members, lengths, strict=True):
            if length < least:
                start, end = member.nodes
                raise ValueError(f"member {member.id} has zero length: it runs from node {start} to {end}")
        return self
