"""A beam or a grillage as its JSON file states it. Positions run from the left end, and girders from 1."""

from itertools import accumulate, pairwise
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from structures.engine.documents import Id, Lowercase, StrictModel, Text, require_distinct
from structures.engine.quantities import (
    DENSITY,
    FORCE_N,
    LENGTH,
    LINE_LOAD_N,
    LINE_MASS,
    MODULUS_PA,
    SECTION_AREA,
    SECTION_INERTIA,
    SECTION_SIZE,
    STIFFNESS_N,
)

MAX_MEMBERS = 3000
CLOSE_M = 1e-6

Length = Annotated[float, Field(ge=1e-3, le=1e4)]
Girder = Annotated[int, Field(ge=1)]
Force = Annotated[float, Field(ge=-1e12, le=1e12)]


class GirderPart(StrictModel):
    """The file, or an object in it. A key means the same in all of them."""

    QUANTITIES: ClassVar = {
        **dict.fromkeys(["spans_m", "spacing_m", "position_m", "positions_m", "from_m", "to_m"], LENGTH),
        **dict.fromkeys(["width_m", "depth_m", "fibre_m"], SECTION_SIZE),
        "area_m2": SECTION_AREA,
        "inertia_m4": SECTION_INERTIA,
        "torsion_m4": SECTION_INERTIA,
        "youngs_modulus_pa": MODULUS_PA,
        "density_kg_m3": DENSITY,
        "added_mass_kg_m": LINE_MASS,
        "stiffness_n_m": STIFFNESS_N,
        "force_n": FORCE_N,
        "force_n_m": LINE_LOAD_N,
    }


class Section(GirderPart):
    """A solid rectangle, or any shape by its properties. `fibre_m` runs from the centroid to the soffit."""

    width_m: Length | None = None
    depth_m: Length | None = None
    area_m2: float | None = Field(None, ge=1e-6, le=1e4)
    inertia_m4: float | None = Field(None, ge=1e-12, le=1e6)
    torsion_m4: float | None = Field(None, ge=1e-14, le=1e6)
    fibre_m: Length | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not (self.width_m and self.depth_m) and not (self.area_m2 and self.inertia_m4):
            raise ValueError("give width_m and depth_m, or area_m2 and inertia_m4")
        return self

    def properties(self) -> tuple[float, float, float, float]:
        """Return the area, second moment, torsion constant and fiber distance, with NaN if unknown."""
        width, depth = self.width_m or np.nan, self.depth_m or np.nan
        short, long = np.sort([width, depth])
        torsion = long * short**3 * (1 / 3 - 0.21 * short / long * (1 - (short / long) ** 4 / 12))
        area, inertia = self.area_m2 or width * depth, self.inertia_m4 or width * depth**3 / 12
        return area, inertia, self.torsion_m4 or torsion, self.fibre_m or depth / 2


class Stretch(Section):
    """Another section for the elements whose middles lie in a stretch, on some girders or all."""

    from_m: float
    to_m: float
    girders: list[Girder] = Field([], max_length=50)


class CrossBeams(Section):
    """Between neighboring girders, at the nodes nearest `positions_m`, or else at every node."""

    positions_m: list[float] = Field([], max_length=MAX_MEMBERS)


class Support(GirderPart):
    """In place of the pin at the end of a span, under every girder."""

    position_m: float
    kind: Annotated[Literal["pinned", "fixed", "spring", "free"], Lowercase] = "pinned"
    stiffness_n_m: float | None = Field(None, ge=1, le=1e15)

    @model_validator(mode="after")
    def _spring(self) -> Self:
        if (self.kind == "spring") != bool(self.stiffness_n_m):
            raise ValueError("a spring needs stiffness_n_m, and no other kind takes it")
        return self


class Sensor(GirderPart):
    """Deflections are in mm, positive down. Strains are in microstrain at the soffit, tension positive."""

    id: Id
    kind: Annotated[Literal["acceleration", "deflection", "strain"], Lowercase]
    position_m: float
    girder: Girder = 1


class Load(GirderPart):
    """Positive down: `force_n` at `position_m`, or `force_n_m` from `from_m` to `to_m`."""

    girder: Girder = 1
    position_m: float | None = None
    force_n: Force | None = None
    from_m: float | None = None
    to_m: float | None = None
    force_n_m: Force | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = {name for name, value in self if value is not None} - {"girder"}
        if given not in ({"position_m", "force_n"}, {"from_m", "to_m", "force_n_m"}):
            raise ValueError("give position_m and force_n, or from_m, to_m and force_n_m")
        return self


class LoadCase(GirderPart):
    id: Id
    loads: list[Load] = Field(min_length=1, max_length=200)


class GirderDefinition(GirderPart):
    """A beam or a grillage. `elements` counts those of one girder: in all, or span by span."""

    name: Text = ""
    description: Text = ""
    spans_m: list[Length] = Field(min_length=1, max_length=50)
    elements: Annotated[
        list[Annotated[int, Field(ge=2, le=MAX_MEMBERS)]],
        BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    ]
    youngs_modulus_pa: float = Field(ge=1e8, le=1e13)
    density_kg_m3: float = Field(ge=50, le=1e5)
    poisson_ratio: float = Field(0.2, ge=0, lt=0.5)
    added_mass_kg_m: float = Field(0, ge=0, le=1e6)
    section: Section
    sections: list[Stretch] = Field([], max_length=MAX_MEMBERS)
    girders: int = Field(1, ge=1, le=50)
    spacing_m: Length | None = None
    cross_beams: CrossBeams | None = None
    supports: list[Support] = Field([], max_length=51)
    sensors: list[Sensor] = Field([], max_length=500)
    load_cases: list[LoadCase] = Field([], max_length=50)

    @property
    def ends(self) -> list[float]:
        """Where the spans begin and end."""
        return [0, *accumulate(self.spans_m)]

    @property
    def rigid_supports(self) -> list[float]:
        """The positions of the supports that do not deflect."""
        return [end for end in self.ends if self.support_at(end).kind in ("pinned", "fixed")]

    def stations(self) -> np.ndarray:
        """Return the positions of one girder's nodes."""
        counts = np.array(self.elements)
        if len(counts) != len(self.spans_m):
            counts = np.full(len(self.spans_m), 2)
            for _ in range(self.elements[0] - counts.sum()):
                counts[np.argmax(np.array(self.spans_m) / counts)] += 1
        spans = zip(pairwise(self.ends), counts, strict=True)
        return np.concatenate([[0], *(np.linspace(*ends, count + 1)[1:] for ends, count in spans)])

    def support_at(self, position: float) -> Support:
        stated = (each for each in self.supports if abs(each.position_m - position) < CLOSE_M)
        return next(stated, Support(position_m=position))

    @model_validator(mode="after")
    def _meshes(self) -> Self:
        if len(self.elements) not in (1, len(self.spans_m)) or sum(self.elements) < 2 * len(self.spans_m):
            raise ValueError("elements must be one number, or one for each span, with at least two to a span")
        if sum(self.elements) * (2 * self.girders - 1) > MAX_MEMBERS:
            raise ValueError(f"the model has more than the limit of {MAX_MEMBERS:,} members")
        if self.girders > 1 and not (self.spacing_m and self.cross_beams):
            raise ValueError("several girders need spacing_m and cross_beams")
        if self.girders == 1 and (self.spacing_m or self.cross_beams):
            raise ValueError("spacing_m and cross_beams need girders to be 2 or more")
        sections = [self.section, *self.sections, *([self.cross_beams] if self.cross_beams else [])]
        if self.girders > 1 and any(np.isnan(each.properties()[2]) for each in sections):
            raise ValueError("in a grillage, a section that is no rectangle needs torsion_m4")
        strains = any(each.kind == "strain" for each in self.sensors)
        if strains and any(np.isnan(each.properties()[3]) for each in [self.section, *self.sections]):
            raise ValueError("for strain sensors, a section that has no depth_m needs fibre_m")
        return self

    @model_validator(mode="after")
    def _stands(self) -> Self:
        require_distinct((LENGTH.text(each.position_m, 8) for each in self.supports), "support at")
        for each in self.supports:
            if min(abs(each.position_m - end) for end in self.ends) >= CLOSE_M:
                raise ValueError(
                    f"the support at {LENGTH.text(each.position_m, 6)} is not at the end of a span"
                )
        kinds = [self.support_at(end).kind for end in self.ends]
        if "fixed" not in kinds and len(kinds) - kinds.count("free") < 2:
            raise ValueError("the structure is a mechanism: it needs two supports, or one that is fixed")
        return self

    @model_validator(mode="after")
    def _placed(self) -> Self:
        require_distinct((each.id.casefold() for each in self.sensors), "sensor")
        require_distinct((each.id.casefold() for each in self.load_cases), "load case")
        places = [(f"sensor {each.id}", [each.position_m], [each.girder]) for each in self.sensors]
        places += [
            ("a stretch of sections", [each.from_m, each.to_m], each.girders) for each in self.sections
        ]
        places += [
            ("a cross beam", [x], []) for x in (self.cross_beams.positions_m if self.cross_beams else [])
        ]
        for case in self.load_cases:
            for load in case.loads:
                stated = [x for x in (load.position_m, load.from_m, load.to_m) if x is not None]
                places.append((f"a load of case {case.id}", stated, [load.girder]))
        for name, positions, girders in places:
            if min(positions) < 0 or max(positions) > self.ends[-1] + CLOSE_M:
                raise ValueError(
                    f"{name} lies off the structure, which is {LENGTH.text(self.ends[-1], 6)} long"
                )
            if positions[1:] and positions[0] >= positions[1]:
                raise ValueError(f"{name} has a to_m that is not past its from_m")
            if max(girders, default=1) > self.girders:
                raise ValueError(f"{name} is on girder {max(girders)}, but there are {self.girders}")
        middles = np.convolve(self.stations(), [0.5, 0.5], "valid")
        for each in self.sections:
            if not ((each.from_m <= middles) & (middles <= each.to_m)).any():
                raise ValueError(
                    f"the section from {LENGTH.text(each.from_m, 6)} holds no element; use more elements"
                )
        return self
