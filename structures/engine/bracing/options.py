"""What an engineer types: a case to calculate, and the options of a training."""

from typing import ClassVar, Literal

from pydantic import Field

from core import units
from structures.engine.documents import Options
from structures.engine.quantities import (
    LENGTH,
    MOMENT,
    ROTATIONAL_STIFFNESS,
    SMALL_AREA,
    SMALL_LENGTH,
    STRESS,
)

Loading = Literal["distributed", "uniform-moment", "midspan-point", "quarter-point"]

_PLATES = "flange_width_mm", "depth_mm", "flange_thickness_mm", "web_thickness_mm"
SECTIONS: dict[str, dict[str, float]] = {
    name: dict(zip(_PLATES, sizes, strict=True))
    for name, sizes in {
        "W920×201": (305.0, 902.0, 20.6, 15.9),
        "W920×420": (422.0, 943.0, 39.7, 22.2),
        "W1000×314": (298.0, 1000.0, 36.5, 19.0),
        "W1000×371": (400.0, 1000.0, 36.5, 19.0),
        "W1100×390": (400.0, 1100.0, 36.5, 20.6),
        "W1100×343": (400.0, 1090.0, 31.8, 17.5),
        "BT-1": (667.0, 2000.0, 62.0, 32.0),
        "BT-2": (500.0, 2000.0, 46.0, 32.0),
        "BT-3": (400.0, 2000.0, 36.0, 32.0),
        "BT-4": (933.0, 2800.0, 86.0, 46.0),
        "BT-5": (700.0, 2800.0, 64.0, 46.0),
        "BT-6": (560.0, 2800.0, 52.0, 46.0),
    }.items()
}
"""The published study's sections, each as four fields of a `BracingCase`."""
US_NAMES = {
    "W920×201": "W36×135",
    "W920×420": "W36×282",
    "W1000×314": "W40×211",
    "W1000×371": "W40×249",
    "W1100×390": "W44×262",
    "W1100×343": "W44×230",
}


def section_name(name: str) -> str:
    """Return what one of SECTIONS is called in the agency's units."""
    return US_NAMES.get(name, name) if units.is_us() else name


class BracingCase(Options):
    """Two equal, doubly symmetric girders on one simple span, joined by evenly spaced Z-frames."""

    QUANTITIES: ClassVar = {
        **dict.fromkeys(_PLATES, SMALL_LENGTH),
        "span_m": LENGTH,
        "spacing_m": LENGTH,
        "diagonal_area_mm2": SMALL_AREA,
        "strut_area_mm2": SMALL_AREA,
        "brace_stiffness_knm_per_rad": ROTATIONAL_STIFFNESS,
        "yield_strength_mpa": STRESS,
        "youngs_modulus_mpa": STRESS,
        "moment_knm": MOMENT,
    }
    US_DEFAULTS: ClassVar = {
        "depth_in": 35.5,
        "flange_width_in": 12,
        "flange_thickness_in": 0.8125,
        "web_thickness_in": 0.625,
        "span_ft": 75,
        "spacing_ft": 10,
        "diagonal_area_in2": 2.4,
        "strut_area_in2": 2.4,
        "yield_strength_ksi": 50,
        "youngs_modulus_ksi": 29_000,
    }

    depth_mm: float = Field(902, title="Depth", ge=200, le=6000)
    """Over both flanges."""
    flange_width_mm: float = Field(305, title="Flange width", ge=50, le=2500)
    """Both flanges are alike."""
    flange_thickness_mm: float = Field(20.6, title="Flange thickness", ge=3, le=200)
    """What remains after any corrosion."""
    web_thickness_mm: float = Field(15.9, title="Web thickness", ge=3, le=100)
    """What remains after any corrosion."""
    span_m: float = Field(22.5, title="Span", ge=2, le=200)
    """Between bearings. Both ends are held from twisting."""
    spacing_m: float = Field(3, title="Girder spacing", ge=0.2, le=30)
    """From the middle of one web to the other."""
    braces: int = Field(2, title="Braces", ge=1, le=30)
    """Evenly spaced frames, not counting those at the ends."""
    diagonal_area_mm2: float = Field(1500, title="Diagonal's area", ge=0.01, le=100_000)
    """Effective area, in each frame."""
    strut_area_mm2: float = Field(1500, title="Strut's area", ge=0.01, le=100_000)
    """Effective area of each of the two."""
    brace_stiffness_knm_per_rad: float | None = Field(None, title="Brace stiffness", ge=1, le=1e8)
    """Of one frame. If given, three equal bars of this stiffness replace the areas."""
    yield_strength_mpa: float = Field(345, title="Yield strength", ge=150, le=700)
    """Of the flanges and the web."""
    youngs_modulus_mpa: float = Field(205_000, title="Young's modulus", ge=180_000, le=220_000)
    """Of girders and braces."""
    loading: Loading = Field("distributed", title="Loading")
    """The same on both girders. The quarter-point load acts at the brace nearest that point."""
    load_height: Literal["centroid", "top-flange"] = Field("top-flange", title="Load height")
    """A wet deck bears on the top flange, which is worse."""
    moment_knm: float | None = Field(None, title="Moment", ge=0.1, le=1e7)
    """The greatest factored moment in each girder. Leave it blank for the design strength."""


class TrainingOptions(Options):
    compare: bool = Field(True, title="Compare depths and widths")
    """Tries 3, 4 and 5 layers of 50, 100 and 200 neurons, at half and all of the epochs."""
    leave_sections_out: bool = Field(True, title="Leave sections out")
    """Trains four more networks, and scores each on three sections that it never saw."""
    layers: int = Field(4, title="Hidden layers", ge=1, le=8)
    """Used without the comparison."""
    neurons: int = Field(200, title="Neurons a layer", ge=4, le=400)
    """Used without the comparison."""
    epochs: int = Field(200, title="Epochs", ge=2, le=1000, multiple_of=2)
    """An even number: they run in two cycles."""
    seed: int = Field(0, title="Seed", ge=0, lt=2**32)
    """Sets the split and the starting weights."""
