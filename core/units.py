"""Sizes and money as the agency sees them. Sizes are stored in metric units."""

import math
from dataclasses import dataclass
from decimal import Decimal

from core import preferences

FOOT, MILE = 0.3048, 1.609344
"""In meters and in kilometers."""
TYPED_DIGITS = 11
"""A value with more significant digits than this was computed, not typed."""


@dataclass(frozen=True)
class Unit:
    symbol: str
    size: float = 1
    """In the unit in which the value is stored."""
    decimals: int = 2
    """How many are shown of a value that was given in another unit."""

    def stored(self, value: float) -> float:
        return float(f"{value * self.size:.15g}")

    def is_typed(self, stored: float) -> bool:
        """Tell whether a stored value is a number that a person typed in this unit."""
        value = stored / self.size
        if self.size == 1:
            return math.isclose(round(value, 6), value, rel_tol=1e-14)
        typed = float(f"{value:.{TYPED_DIGITS}g}")
        # A round metric value, such as $4,400 per m², can be exact in feet too: $408.773376 per sq ft.
        is_rounder = _digits(typed) <= _digits(stored) or typed == round(typed, 3)
        return is_rounder and math.isclose(typed, value, rel_tol=1e-14)

    def unrounded(self, stored: float) -> float:
        """Return the value in this unit, without the last digits, which converting it has disturbed."""
        return float(f"{stored / self.size:.13g}")

    def shown(self, stored: float) -> float:
        """Return the value in this unit: exactly as it was typed, if it was typed in this unit."""
        return self.unrounded(stored) if self.is_typed(stored) else round(stored / self.size, self.decimals)

    def relabel(self, label: str) -> str:
        """Return a label such as 'Length (m)' with this unit in place of its own."""
        return f"{label.rpartition(' (')[0]} ({self.symbol})"

    def in_words(self, stored: float) -> str:
        return f"{self.shown(stored):,.15g} {self.symbol}"

    def rounded(self, stored: float) -> str:
        """Return a whole number of this unit, with its symbol."""
        return f"{stored / self.size:,.0f} {self.symbol}"


def _digits(value: float) -> int:
    return len(Decimal(f"{value:.15g}").normalize().as_tuple().digits)


US_UNITS = {"m": Unit("ft", FOOT, 1), "m²": Unit("sq ft", FOOT**2, 0), "km": Unit("mi", MILE, 1)}


def is_us() -> bool:
    return preferences.active().units == "us"


def unit(metric: str) -> Unit:
    """Return the agency's unit for values that are stored in `metric`, such as 'm²'."""
    return US_UNITS[metric] if is_us() and metric in US_UNITS else Unit(metric)


def rate(metric: str) -> Unit:
    """Return the agency's unit for costs that are stored for each `metric`, such as '$ per sq ft'."""
    per = unit(metric)
    return Unit(f"{currency()} per {per.symbol}", 1 / per.size)


def currency() -> str:
    return preferences.active().currency


def with_currency(text: str) -> str:
    """Return a label such as 'Cost ($)' with the agency's currency."""
    return text.replace("$", currency())


def amount(value: float, decimals: int = 0) -> str:
    """Return money in full, such as $1,250,000."""
    return f"{'−' if round(value, decimals) < 0 else ''}{currency()}{abs(value):,.{decimals}f}"


def unit_cost(per_m2: float) -> str:
    """Return the cost of the agency's unit of deck area, with cents if it is small."""
    value = per_m2 * unit("m²").size
    return amount(value, 2 if value < 100 and round(value, 2) % 1 else 0)
