"""Sizes and money as the agency sees them. Sizes are stored in metric units."""

import math
from dataclasses import dataclass

from core import preferences

FOOT, MILE = 0.3048, 1.609344
"""In meters and in kilometers."""
TYPED_DECIMALS = 6


@dataclass(frozen=True)
class Unit:
    symbol: str
    size: float = 1
    """In the unit in which the value is stored."""
    decimals: int = 2
    """How many are shown of a value that was given in another unit."""

    def stored(self, value: float) -> float:
        return float(f"{value * self.size:.15g}")

    def shown(self, stored: float) -> float:
        """Return the value in this unit: exactly as it was typed, if it was typed in this unit."""
        value = stored / self.size
        typed = round(value, TYPED_DECIMALS)
        # A round metric value, such as $4,400 per m², can be exact in feet too: $408.773376 per sq ft.
        is_metric = self.size != 1 and stored == round(stored) and typed != round(value, 3)
        is_exact = math.isclose(typed, value, rel_tol=1e-14)
        return typed if is_exact and not is_metric else round(value, self.decimals)

    def in_words(self, stored: float) -> str:
        return f"{self.shown(stored):,.15g} {self.symbol}"

    def rounded(self, stored: float) -> str:
        """Return a whole number of this unit, with its symbol."""
        return f"{stored / self.size:,.0f} {self.symbol}"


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
