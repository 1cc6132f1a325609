"""Text and sizes that a calculation's page, its PDF and the commands share."""

import numpy as np

from core import preferences
from core.templatetags.display import period
from structures.engine.documents import Document
from structures.engine.girders.definition import GirderDefinition
from structures.engine.girders.drawing import properties
from structures.engine.kinds import GIRDERS
from structures.engine.quantities import Quantity
from structures.models import Calculation

CAUTION = "These results assist a licensed engineer's check, and do not replace it."


def simulation_notice(calculation: Calculation) -> str:
    if not calculation.simulated:
        return ""
    unreal = calculation.bridge and calculation.bridge.simulated
    return "SIMULATED DATA: " + ("this bridge does not exist" if unreal else "not measured on the bridge")


def inputs(calculation: Calculation) -> list[list[str]]:
    """Return the structure, files and options as pairs of a label and a value, in the units of its sheet."""
    given, method = calculation.inputs, calculation.kind
    found = [["Structure", given["structure"]]] if given["structure"] else []
    # Older calculations state no units, and are metric.
    with preferences.using_units(given.get("units", "metric")):
        if method.structure == GIRDERS and given.get("definition"):
            found += properties(GirderDefinition.from_document(given["definition"]))
        for name, entries in given["files"].items():
            for each in entries:
                remarks = [each["date"] and period(each["date"]), "simulated" * each["simulated"]]
                found.append([method.slots[name].label, ", ".join(filter(None, [each["name"], *remarks]))])
        model = method.options_model
        for name in model.model_fields:
            if (value := given["options"].get(name)) not in (None, ""):
                found.append([model.label(name), _option(value, model.QUANTITIES.get(name))])
    return found


def _option(value: str | float, quantity: Quantity | None) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return quantity.typed(value) if quantity else f"{value:.10g}"


def height(plot: Document) -> float:
    """Return a plot's height as a share of the usual one. A flat drawing needs less, and a tall one more."""
    if not plot["to_scale"]:
        return 1
    x, y = (
        np.array([v for series in plot["series"] for v in series[name] if v is not None]) for name in "xy"
    )
    return round(float(np.clip(0.4 + 2 * np.ptp(y) / (np.ptp(x) or 1e-9), 0.5, 1.3)), 2)
