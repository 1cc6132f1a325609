"""Sheets, and the structural tools on other apps' pages."""

from typing import Any

from django import template

from assets.models import Bridge
from core.access import visible
from structures import describing, findings, plotting
from structures.methods import METHODS
from structures.models import Calculation, Structure

register = template.Library()
FINDINGS_SHOWN, PLOTS_SHOWN, CALCULATIONS_SHOWN = 4, 2, 3

register.filter("figure", plotting.figure)
register.filter("height", describing.height)


def _plots(calculation: Calculation, count: int) -> list[dict[str, Any]]:
    """The drawings come first on a sheet, and the charts are what tells the size of the damage."""
    plots = [block for block in calculation.sheet["blocks"] if block["kind"] == "plot"]
    return sorted(plots, key=lambda plot: not any(each["style"] == "bars" for each in plot["series"]))[:count]


@register.inclusion_tag("structures/findings.html", takes_context=True)
def damage_findings(context: Any, bridge: Bridge | None = None) -> dict[str, Any]:
    """Those of a bridge or of the network, with the plots of the newest. Real ones come first."""
    rows = findings.standing(context["user"]).select_related("bridge").defer(*Calculation.HEAVY)
    rows = (rows.filter(bridge=bridge) if bridge else rows).order_by("simulated", "-pk")
    shown = list(rows[:FINDINGS_SHOWN])
    return {
        "bridge": bridge,
        "findings": shown,
        "count": rows.count() if len(shown) == FINDINGS_SHOWN else len(shown),
        "plots": _plots(shown[0], PLOTS_SHOWN if bridge else 1) if shown else [],
    }


@register.inclusion_tag("structures/summary.html", takes_context=True)
def engineering(context: Any, bridge: Bridge) -> dict[str, Any]:
    user = context["user"]
    calculations = visible(Calculation, user).filter(bridge=bridge).defer(*Calculation.HEAVY)
    return {
        "user": user,
        "bridge": bridge,
        "structures": visible(Structure, user).filter(bridge=bridge).defer("definition")[:CALCULATIONS_SHOWN],
        "calculations": calculations[:CALCULATIONS_SHOWN],
    }


@register.filter
def methods(structure: Structure) -> list[tuple[str, Any]]:
    """Those that start from it."""
    return [
        (name, each)
        for name, each in METHODS.items()
        if each.structure == structure.kind and not each.optional
    ]


@register.simple_tag
def caution() -> str:
    return describing.CAUTION
