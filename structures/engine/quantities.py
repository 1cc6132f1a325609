"""The structural tools' quantities. They are computed in metric units, and shown in the agency's."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from core import units
from core.units import FOOT, Unit
from structures.engine.wording import sig_figs

INCH = 0.0254
"""In meters."""
POUND = 0.45359237
"""In kilograms."""
GRAVITY = 9.80665
"""Standard gravity, in m/s²."""
KIP = GRAVITY * POUND
"""In kilonewtons."""
KSI = KIP / INCH**2 / 1000
"""In megapascals."""
CONVERTED_DIGITS = 4

BARE_POSITIONS = "Positions are read as meters unless their title has another unit, as “position_ft” does."
BARE_COLUMNS = (
    "Give each column its unit, as in “D1 (in)”: one with none is read as millimeters or as microstrain."
)

Values = TypeVar("Values", float, np.ndarray)


@dataclass(frozen=True)
class Quantity:
    """A kind of value. The methods take values in the unit `metric`, and give them in the agency's unit.

    endings: how the key of such a value ends in metric and in US units, as in `span_m` and `span_ft`.
    """

    metric: str
    us: Unit
    endings: tuple[str, str] = ("", "")

    @property
    def unit(self) -> Unit:
        return self.us if units.is_us() else Unit(self.metric)

    @property
    def symbol(self) -> str:
        return self.unit.symbol

    def convert(self, values: Values) -> Values:
        return values / self.unit.size

    def label(self, name: str) -> str:
        """Return 'Span (ft)'."""
        return f"{name} ({self.symbol})"

    def number(self, value: float, digits: int = 4) -> str:
        return sig_figs(self.convert(value), digits)

    def text(self, value: float, digits: int = 4) -> str:
        """Return '65.62 ft'."""
        return f"{self.number(value, digits)} {self.symbol}"

    def between(self, start: float, end: float) -> str:
        """Return '6 to 8 ft'."""
        return f"{self.number(start)} to {self.text(end)}"

    def typed(self, value: float) -> str:
        """Return the number of an input: exactly as it was typed, if it was typed in this unit."""
        if self.unit.is_typed(value):
            return f"{self.unit.unrounded(value):,.15g}"
        return self.number(value, CONVERTED_DIGITS)

    def typed_text(self, value: float) -> str:
        return f"{self.typed(value)} {self.symbol}"

    def key(self, key: str) -> str:
        """Return the key in the agency's units for a metric key."""
        return self.us_key(key) if units.is_us() else key

    def us_key(self, key: str) -> str:
        """Return `span_ft` for `span_m`. The keys in US units have American spelling too."""
        metric, us = self.endings
        return key.removesuffix(metric).replace("fibre", "fiber") + us


LENGTH = Quantity("m", Unit("ft", FOOT), ("_m", "_ft"))
SECTION_SIZE = Quantity("m", Unit("in", INCH), ("_m", "_in"))
SECTION_AREA = Quantity("m²", Unit("in²", INCH**2), ("_m2", "_in2"))
SECTION_INERTIA = Quantity("m⁴", Unit("in⁴", INCH**4), ("_m4", "_in4"))

SMALL_LENGTH = Quantity("mm", Unit("in", 1000 * INCH), ("_mm", "_in"))
SMALL_AREA = Quantity("mm²", Unit("in²", (1000 * INCH) ** 2), ("_mm2", "_in2"))
SMALL_INERTIA = Quantity("mm⁴", Unit("in⁴", (1000 * INCH) ** 4))
WARPING_CONSTANT = Quantity("mm⁶", Unit("in⁶", (1000 * INCH) ** 6))

FORCE = Quantity("kN", Unit("kip", KIP), ("_kn", "_kip"))
LINE_LOAD = Quantity("kN/m", Unit("kip/ft", KIP / FOOT), ("_kn_m", "_kip_ft"))
MOMENT = Quantity("kN·m", Unit("kip·ft", KIP * FOOT), ("_knm", "_kip_ft"))
ROTATIONAL_STIFFNESS = Quantity(
    "kN·m/rad", Unit("kip·in/rad", KIP * INCH), ("_knm_per_rad", "_kip_in_per_rad")
)
STRESS = Quantity("MPa", Unit("ksi", KSI), ("_mpa", "_ksi"))
MODULUS = Quantity("GPa", Unit("ksi", KSI / 1000), ("_gpa", "_ksi"))
DENSITY = Quantity("kg/m³", Unit("lb/ft³", POUND / FOOT**3), ("_kg_m3", "_lb_ft3"))
LINE_MASS = Quantity("kg/m", Unit("lb/ft", POUND / FOOT), ("_kg_m", "_lb_ft"))
FLEXIBILITY = Quantity("mm/MN", Unit("in per 1,000 kip", 1000 * INCH / KIP))
STRAIN = Quantity("µε", Unit("µε"))

# The file of a beam or a grillage has newtons and pascals.
FORCE_N = Quantity("N", Unit("kip", 1000 * KIP), ("_n", "_kip"))
LINE_LOAD_N = Quantity("N/m", Unit("kip/ft", 1000 * KIP / FOOT), ("_n_m", "_kip_ft"))
STIFFNESS_N = Quantity("N/m", Unit("kip/in", 1000 * KIP / INCH), ("_n_m", "_kip_in"))
MODULUS_PA = Quantity("Pa", Unit("ksi", 1e6 * KSI), ("_pa", "_ksi"))
