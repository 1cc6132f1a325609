"""A beam or grillage of rectangular sections, with sensors and a load test, from a few figures."""

from itertools import pairwise, product
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from structures.engine.documents import Document, Options
from structures.engine.girders.definition import GirderPart
from structures.engine.quantities import DENSITY, FORCE, LENGTH, MODULUS, SECTION_SIZE

DECIMALS = 4


class StandardGirders(Options):
    QUANTITIES: ClassVar = {
        "spans_m": LENGTH,
        "width_m": SECTION_SIZE,
        "depth_m": SECTION_SIZE,
        "modulus_gpa": MODULUS,
        "density_kg_m3": DENSITY,
        "spacing_m": LENGTH,
        "slab_m": SECTION_SIZE,
        "load_kn": FORCE,
    }
    US_DEFAULTS: ClassVar = {
        "spans_ft": [65],
        "width_in": 30,
        "depth_in": 66,
        "modulus_ksi": 4700,
        "density_lb_ft3": 150,
        "spacing_ft": 8,
        "slab_in": 8.5,
        "load_kip": 72,
    }

    spans_m: list[Annotated[float, Field(gt=0)]] = Field([20], title="Spans", min_length=1, max_length=50)
    """One, or several such as 40; 50; 40."""
    elements: int = Field(20, title="Elements in a span", ge=2, le=200)
    width_m: float = Field(0.8, title="Girder width", gt=0)
    depth_m: float = Field(1.7, title="Girder depth", gt=0)
    modulus_gpa: float = Field(32.5, title="Young's modulus", ge=0.1, le=1000)
    density_kg_m3: float = Field(2500, title="Density", ge=50, le=1e5)
    girders: int = Field(1, title="Girders", ge=1, le=20)
    """More than one makes a grillage."""
    spacing_m: float = Field(2.5, title="Girder spacing", gt=0)
    slab_m: float = Field(0.22, title="Slab thickness", gt=0)
    """It joins the girders of a grillage."""
    sensors: int = Field(5, title="Sensor points in a span", ge=0, le=20)
    """On each girder, with all three kinds."""
    load_kn: float = Field(300, title="Test load", gt=0, le=20_000)
    """At the third points of each span, in turn."""

    def definition(self) -> Document:
        """Build the file, with the keys of the agency's units."""

        def entry(key: str, values: float | list[float]) -> Document:
            quantity = GirderPart.QUANTITIES[key]
            return {quantity.key(key): quantity.convert(np.array(values)).tolist()}

        ends, girders = list(pairwise(np.cumsum([0, *self.spans_m]))), range(1, self.girders + 1)

        def inside(count: int) -> list[Document]:
            points = [float(x) for span in ends for x in np.linspace(*span, count + 2)[1:-1]]
            return [{LENGTH.key("position_m"): round(LENGTH.convert(x), DECIMALS)} for x in points]

        kinds = {"A": "acceleration", "D": "deflection", "S": "strain"}
        points, force = list(product(girders, inside(self.sensors))), entry("force_n", 1000 * self.load_kn)
        document = {
            **entry("spans_m", self.spans_m),
            "elements": [self.elements] * len(self.spans_m),
            **entry("youngs_modulus_pa", self.modulus_gpa * 1e9),
            **entry("density_kg_m3", self.density_kg_m3),
            "section": entry("width_m", self.width_m) | entry("depth_m", self.depth_m),
            "sensors": [
                {"id": f"{letter}{index}", "kind": kind, **position, "girder": girder}
                for letter, kind in kinds.items()
                for index, (girder, position) in enumerate(points, 1)
            ],
            "load_cases": [
                {"id": f"L{index}", "loads": [{"girder": girder, **position, **force}]}
                for index, (girder, position) in enumerate(product(girders, inside(2)), 1)
            ],
        }
        if self.girders > 1:
            width = round(SECTION_SIZE.convert(float(np.mean(self.spans_m)) / self.elements), DECIMALS)
            strip = {SECTION_SIZE.key("width_m"): width, **entry("depth_m", self.slab_m)}
            document |= {"girders": self.girders, **entry("spacing_m", self.spacing_m), "cross_beams": strip}
        return document
