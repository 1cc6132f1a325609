"""Section losses that a bridge's element inspections suggest for its truss."""

from typing import NamedTuple

import numpy as np

from assets.models import Bridge
from core.templatetags.display import period
from inspections.elements.catalogue import STATES
from inspections.models import Element
from structures.engine.truss.losses import propose
from structures.engine.truss.model import Truss

STEEL_TRUSS = 120


class Proposal(NamedTuple):
    losses: str
    assumption: str


def proposal(bridge: Bridge | None, truss: Truss) -> Proposal | None:
    """From the latest inspection of the element Steel truss. Every defect counts as if it were corrosion."""
    rows = Element.objects.live().filter(bridge=bridge, element=STEEL_TRUSS, defect=0)
    if not (latest := rows.order_by("-date").first()):
        return None
    quantities = np.sum(list(rows.filter(date=latest.date).values_list(*STATES)), axis=0)
    if not quantities.any():
        return None
    losses, assumption = propose(truss, quantities.tolist())
    return Proposal(losses, f"From the element inspection of {period(latest.date)}. {assumption}")
