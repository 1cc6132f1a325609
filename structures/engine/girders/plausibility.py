"""Checks that catch a size typed in the wrong unit. They apply to new input, so stored models still open."""

import numpy as np

from core.errors import Refused
from structures.engine.girders.model import GirderModel
from structures.engine.quantities import DENSITY, LENGTH, MODULUS, SECTION_SIZE, Quantity

GRAVITY_M_S2 = 9.81
MAX_SAG = 1 / 50
"""The largest believable deflection under the structure's own weight, as a share of the longest span."""


def check_dimensions(model: GirderModel) -> None:
    """Raise Refused if no real beam or grillage has these sizes and this material."""
    definition, span = model.definition, max(model.definition.spans_m)
    limits: list[tuple[str, float, float, float, Quantity]] = [
        ("modulus", definition.youngs_modulus_pa / 1e9, 1, 1000, MODULUS),
        ("density", definition.density_kg_m3, 300, 25_000, DENSITY),
    ]
    if definition.spacing_m:
        limits.append(("girder spacing", definition.spacing_m, span / 200, 2 * span, LENGTH))
    for section in filter(None, [definition.section, *definition.sections, definition.cross_beams]):
        area, inertia, _, _ = section.properties()
        depth = np.sqrt(12 * inertia / area)  # Of the rectangle that has this area and second moment.
        limits.append(("section's depth", depth, span / 2000, span / 2, SECTION_SIZE))
        limits.append(("section's mean width", area / depth, depth / 300, 3 * span, SECTION_SIZE))
        if section.fibre_m:
            limits.append(("distance to the soffit", section.fibre_m, depth / 20, 5 * depth, SECTION_SIZE))
    for name, value, least, most, quantity in limits:
        if not least <= value <= most:
            raise Refused(
                f"The {name} is {quantity.text(value, 5)}. For this structure, with a span of "
                f"{LENGTH.text(span, 6)}, it must be from {quantity.number(least, 3)} to "
                f"{quantity.text(most, 5)}. Check the units."
            )
    sag = GRAVITY_M_S2 / (2 * np.pi * model.modes(1)[0][0]) ** 2
    if sag > MAX_SAG * span:
        raise Refused(
            f"It would sag by about {LENGTH.text(sag, 3)} under its own weight, in a span of "
            f"{LENGTH.text(span, 6)}. "
            "Check the units of the spans, the section and Young's modulus."
        )
