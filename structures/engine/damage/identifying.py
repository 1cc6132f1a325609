"""Finding where stiffness was lost between two surveys of the modes."""

from dataclasses import replace

import numpy as np

from core.progress import Progress, silent, stage
from structures.engine.damage import reporting
from structures.engine.damage.datum import beyond_temperature
from structures.engine.damage.options import Options
from structures.engine.damage.updating import compared, updated
from structures.engine.girders.model import Model
from structures.engine.measurements.records import Modes
from structures.engine.sheet import Outcome


def identify(
    model: Model, intact: list[Modes], current: list[Modes], options: Options, progress: Progress = silent
) -> Outcome:
    """Each list holds a survey's repeated measurements. Losses are fractions, one for each girder element."""
    comparison = compared(model, intact, current, stage(progress, 0, 0.2))
    network = options.method != "least-squares"
    estimate = updated(comparison, options, stage(progress, 0.2, 0.3 if network else 1))
    if network and (estimate.widespread or beyond_temperature(estimate.uniform)):
        note = (
            "The networks are not trained on so wide a change, so this result is by least-squares updating."
        )
        estimate = replace(estimate, warnings=(note,))
        options = options.model_copy(update={"method": "least-squares"})
    elif network:
        from structures.engine.damage.learning import learned  # Loading torch takes seconds.

        estimate = learned(comparison, estimate, options, stage(progress, 0.3, 1))

    elements, loss = slice(model.elements), np.maximum(estimate.loss, 0)
    sheet = reporting.sheet(comparison, estimate, options)
    detected = bool(loss.any()) or estimate.fallen
    result = {
        "stiffness_loss": loss[elements],
        "lower": estimate.lower[elements],
        "upper": estimate.upper[elements],
        "probability": estimate.chance[elements],
        "detectable_loss": estimate.limit[elements],
        "cross_beam_loss": loss[model.elements :],
        "damage_detected": detected,
        "summary": sheet.headline,
        "warnings": sheet.warnings,
        "uniform_change": estimate.uniform,
        "noise": {
            "shape": estimate.noise.shape,
            "frequency": estimate.noise.frequency,
            "source": estimate.noise_source,
        },
        "modes": comparison.baseline.numbers + 1,
        "method": options.method,
    }
    return Outcome(result, sheet, alarm=sheet.headline if detected else "")
