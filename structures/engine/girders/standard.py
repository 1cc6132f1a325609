"""A beam or grillage of rectangular sections, with sensors and a load test, from a few figures."""

from itertools import pairwise, product
from typing import Any

import numpy as np
from pydantic import Field

from core.errors import Refused
from core.tables.values import number
from structures.engine.documents import Record


class Standard(Record):
    spans_m: str = Field("20", max_length=200, title="Spans (m)", description="Such as 20, or 25; 30; 25.")
    elements: int = Field(20, ge=2, le=200, title="Elements in a span")
    width_m: float = Field(0.8, gt=0, title="Girder width (m)")
    depth_m: float = Field(1.7, gt=0, title="Girder depth (m)")
    modulus_gpa: float = Field(32.5, ge=0.1, le=1000, title="Young's modulus (GPa)")
    density_kg_m3: float = Field(2500, ge=50, le=1e5, title="Density (kg/m³)")
    girders: int = Field(1, ge=1, le=20, title="Girders", description="More than one makes a grillage.")
    spacing_m: float = Field(2.5, gt=0, title="Girder spacing (m)")
    slab_m: float = Field(
        0.22, gt=0, title="Slab thickness (m)", description="It joins the girders of a grillage."
    )
    sensors: int = Field(
        5, ge=0, le=20, title="Sensor points in a span", description="On each girder, with all three kinds."
    )
    load_kn: float = Field(
        300, gt=0, le=1e6, title="Test load (kN)", description="At the third points of each span, in turn."
    )


def standard(asked: Standard) -> dict[str, Any]:
    spans = []
    for text in asked.spans_m.replace(";", " ").replace(", ", " ").split():
        try:
            spans.append(number(text, ""))
        except ValueError as error:
            raise Refused(f"The span “{text}” {error}.") from None
        if "," in text:
            raise Refused(
                f"“{text}” could be one span or two. Write decimals with a point, and ; between spans."
            )
    ends, girders = list(pairwise(np.cumsum([0, *spans]))), range(1, asked.girders + 1)

    def inside(count: int) -> list[float]:
        return [round(float(x), 4) for span in ends for x in np.linspace(*span, count + 2)[1:-1]]

    kinds = {"A": "acceleration", "D": "deflection", "S": "strain"}
    points = list(product(girders, inside(asked.sensors)))
    document = {
        "spans_m": spans,
        "elements": [asked.elements] * len(spans),
        "youngs_modulus_pa": asked.modulus_gpa * 1e9,
        "density_kg_m3": asked.density_kg_m3,
        "section": {"width_m": asked.width_m, "depth_m": asked.depth_m},
        "sensors": [
            {"id": f"{letter}{index}", "kind": kind, "position_m": x, "girder": girder}
            for letter, kind in kinds.items()
            for index, (girder, x) in enumerate(points, 1)
        ],
        "load_cases": [
            {
                "id": f"L{index}",
                "loads": [{"girder": girder, "position_m": x, "force_n": 1000 * asked.load_kn}],
            }
            for index, (girder, x) in enumerate(product(girders, inside(2)), 1)
        ],
    }
    if asked.girders > 1 and spans:
        strip = {"width_m": round(float(np.mean(spans)) / asked.elements, 4), "depth_m": asked.slab_m}
        document |= {"girders": asked.girders, "spacing_m": asked.spacing_m, "cross_beams": strip}
    return document
