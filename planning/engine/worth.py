"""What condition is worth, and how much each bridge matters. These are assumptions, not measurements."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from assets.scale import Scale

UTILITY = (0.0, 0.03, 0.1, 0.22, 0.42, 0.68, 0.83, 0.93, 0.98, 1.0)
"""By NBI rating. It falls most steeply from 5 to 3."""
BUSY_ADT, LONG_DETOUR_KM = 1000, 20
RISKS = ("scour", "posting", "fracture", "damage")


def utility(scale: Scale) -> NDArray:
    return np.interp(scale.nbi_equivalents, np.arange(len(UTILITY)), UTILITY)


def importance(facts: pd.DataFrame, weights: dict[str, float]) -> pd.Series:
    """(1 + traffic × log10(1 + ADT / 1,000) + detour × min(km / 20, 1)) × (1 + the weights of its risks).

    `facts` has adt, detour_km, and the flags of RISKS. An unknown adds nothing.
    """
    facts = facts.astype(float).fillna(0)
    use = weights["traffic"] * np.log10(1 + facts["adt"] / BUSY_ADT)
    use += weights["detour"] * (facts["detour_km"] / LONG_DETOUR_KM).clip(upper=1)
    risk = sum(weights[name] * facts[name] for name in RISKS)
    return (1 + use) * (1 + risk)
