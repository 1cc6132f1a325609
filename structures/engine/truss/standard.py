"""Pratt, Warren and Howe through trusses, as complete files in inches and kips or in meters and kilonewtons.

Nodes L0, L1, … run along the bottom chord, which carries the loads, and U1, U2, … along the top.
"""

from itertools import pairwise
from typing import ClassVar, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from core import units
from core.units import Unit
from structures.engine.documents import Document, Options
from structures.engine.quantities import FORCE, LENGTH, LINE_LOAD, SECTION_SIZE, SMALL_AREA, STRESS
from structures.engine.truss.definition import FORMAT

SAFETY = 1.67

Bar = tuple[str, str]


class FileUnits(NamedTuple):
    """The units of a file, and steel's properties and the bounds on an area in them."""

    length: Unit
    """Its size is in meters."""
    force: Unit
    """Its size is in kilonewtons."""
    modulus: float
    unit_weight: float
    min_area: float
    max_area: float

    def convert(self, value: float, forces: int = 0, lengths: int = 0) -> float:
        """Convert from kN and m a value whose unit has these powers of force and length."""
        return float(f"{value / self.force.size**forces / self.length.size**lengths:.13g}")


METRIC = FileUnits(Unit("m"), Unit("kN"), modulus=2e8, unit_weight=77, min_area=5e-4, max_area=0.5)
US = FileUnits(SECTION_SIZE.us, FORCE.us, modulus=29_000, unit_weight=2.836e-4, min_area=0.75, max_area=780)


class StandardTruss(Options):
    QUANTITIES: ClassVar = {
        "span_m": LENGTH,
        "depth_m": LENGTH,
        "chord_area_mm2": SMALL_AREA,
        "web_area_mm2": SMALL_AREA,
        "dead_load_kn_m": LINE_LOAD,
        "live_load_kn_m": LINE_LOAD,
        "yield_mpa": STRESS,
    }
    US_DEFAULTS: ClassVar = {
        "span_ft": 128,
        "depth_ft": 20,
        "chord_area_in2": 19,
        "web_area_in2": 9.5,
        "dead_load_kip_ft": 2,
        "live_load_kip_ft": 1.4,
        "yield_ksi": 50,
    }

    kind: Literal["Pratt", "Warren", "Howe"] = Field("Pratt", title="Kind")
    """Pratt diagonals fall toward midspan, and Howe diagonals rise."""
    span_m: float = Field(40, title="Span", ge=2, le=300)
    """Between the two bearings."""
    depth_m: float = Field(6, title="Depth", ge=0.2, le=50)
    """Between the chords' centers."""
    panels: int = Field(8, title="Panels", ge=2, le=24)
    """Equal bays of the bottom chord."""
    chord_area_mm2: float = Field(12_000, title="Chord area", ge=100, le=500_000)
    """Of both chords and the end posts."""
    web_area_mm2: float = Field(6000, title="Web area", ge=100, le=500_000)
    """Of the diagonals and verticals."""
    dead_load_kn_m: float = Field(30, title="Dead load", ge=0.01, le=2000)
    """On this truss, with its own weight."""
    live_load_kn_m: float = Field(20, title="Live load", ge=0, le=2000)
    """On this truss, with impact. Unfactored."""
    yield_mpa: float = Field(345, title="Yield strength", ge=100, le=1000)
    """The stress limit is this over 1.67."""
    buckling_coefficient: float = Field(1, title="Buckling coefficient", ge=0.05, le=20)
    """k in I = k·A², about the weaker axis: 0.08 for a solid round bar, 1 for a stocky box."""
    deflection_ratio: float = Field(400, title="Deflection limit, span over", ge=50, le=5000)
    """Holds under dead and live load together."""

    @model_validator(mode="after")
    def _proportioned(self) -> Self:
        if not 1 <= self.span_m / self.depth_m <= 50:
            raise ValueError("the span must be from 1 to 50 times the depth")
        return self

    def definition(self) -> Document:
        """Build the file in the agency's units.

        A member shares a group with its mirror image, so that sizing keeps symmetry.
        """
        file = US if units.is_us() else METRIC
        span, depth = file.convert(self.span_m, lengths=1), file.convert(self.depth_m, lengths=1)
        count, bay = self.panels, span / self.panels
        lower = [f"L{i}" for i in range(count + 1)]
        warren = self.kind == "Warren"
        upper = [f"U{i}" for i in range(1, count + warren)]
        nodes = [{"id": name, "x": i * bay, "y": 0} for i, name in enumerate(lower)]
        nodes += [{"id": name, "x": (i - warren / 2) * bay, "y": depth} for i, name in enumerate(upper, 1)]
        bars = {
            "bottom chord": list(pairwise(lower)),
            "top chord": list(pairwise(upper)),
            "end post": [(lower[0], upper[0]), (upper[-1], lower[-1])],
            "diagonal": _diagonals(self.kind, count),
            "vertical": [] if warren else list(zip(lower[1:-1], upper, strict=True)),
        }
        members, groups = [], {}
        for role, pairs in bars.items():
            area_mm2 = self.web_area_mm2 if role in ("diagonal", "vertical") else self.chord_area_mm2
            area = file.convert(area_mm2 / 1e6, lengths=2)
            for i, pair in enumerate(pairs):
                group = f"{role} {min(i, len(pairs) - 1 - i) + 1}"
                members.append({"id": "-".join(pair), "nodes": list(pair), "group": group, "role": role})
                groups[group] = {
                    "id": group,
                    "material": "steel",
                    "area": area,
                    "min_area": min(area, file.min_area),
                    "max_area": file.max_area,
                    "buckling_coefficient": self.buckling_coefficient,
                }
        strength = file.convert(1000 * self.yield_mpa, forces=1, lengths=-2)
        deflection = {"nodes": lower[1:-1], "directions": ["y"], "max": span / self.deflection_ratio}
        return {
            "format": FORMAT,
            "name": f"{self.kind} truss, {LENGTH.typed_text(self.span_m)}",
            "description": f"{count} panels, {LENGTH.typed_text(self.depth_m)} deep. Every case holds a dead "
            f"load of {LINE_LOAD.typed_text(self.dead_load_kn_m)}, and a live load of "
            f"{LINE_LOAD.typed_text(self.live_load_kn_m)} where it says.",
            "dimensions": 2,
            "units": {"length": file.length.symbol, "force": file.force.symbol},
            "materials": [
                {
                    "id": "steel",
                    "E": file.modulus,
                    "unit_weight": file.unit_weight,
                    "yield_stress": strength,
                }
            ],
            "groups": list(groups.values()),
            "nodes": nodes,
            "supports": [{"node": lower[0], "fixed": ["x", "y"]}, {"node": lower[-1], "fixed": ["y"]}],
            "members": members,
            "load_cases": _load_cases(self, lower, file),
            "limits": {
                "tension": strength / SAFETY,
                "compression": strength / SAFETY,
                "buckling_safety": SAFETY,
                "displacement": [deflection],
            },
        }


def _diagonals(kind: str, count: int) -> list[Bar]:
    """List them from the left. The middle one of an odd number of Pratt or Howe panels has two."""
    if kind == "Warren":
        return [bar for i in range(1, count) for bar in [(f"U{i}", f"L{i}"), (f"L{i}", f"U{i + 1}")]]
    bars = []
    for i in range(1, count - 1):
        falling, rising = (f"U{i}", f"L{i + 1}"), (f"L{i}", f"U{i + 1}")
        left, right = (falling, rising) if kind == "Pratt" else (rising, falling)
        bars += [left] * (2 * i + 1 <= count) + [right] * (2 * i + 1 >= count)
    return bars


def _load_cases(options: StandardTruss, lower: list[str], file: FileUnits) -> list[Document]:
    """Build the cases. A full live load governs the chords, and a partial one the web where it stops."""
    bay = options.span_m / options.panels

    def case(name: str, live: list[str]) -> Document:
        loads = []
        for node in lower:
            load_kn_m = options.dead_load_kn_m + (options.live_load_kn_m if node in live else 0)
            load_kn = load_kn_m * (bay if node in lower[1:-1] else bay / 2)
            loads.append({"node": node, "fy": -file.convert(load_kn, forces=1)})
        return {"id": name, "loads": loads}

    if not options.live_load_kn_m:
        return [case("dead", [])]
    stretches = [lower[: i + 1] for i in range(1, options.panels - 1)]
    stretches += [lower[i:] for i in range(2, options.panels)]
    return [case("dead + live", lower)] + [
        case(f"dead + live {live[0]} to {live[-1]}", live) for live in stretches
    ]
