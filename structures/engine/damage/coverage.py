"""What the sensors' layout leaves in doubt: whether the model is this structure, and which side is which."""

import numpy as np

from core.errors import Refused
from structures.engine.damage.mode_matcher import Misfit, ModeMatcher
from structures.engine.girders.model import GirderModel
from structures.engine.quantities import LENGTH
from structures.engine.wording import name_all

COVERED = 0.7
"""Sensors over more than this share of the length cover the structure."""
STILL, MOVING = 0.03, 0.25
"""Shares of a mode's peak."""
APART = 3.0
"""Two places whose effects differ by fewer standard errors cannot be told apart."""


def model_doubt(matcher: ModeMatcher) -> str:
    """Return a sentence for the headline, or raise Refused, if the survey looks like a shorter structure's.

    A part of a long beam has the modes of a short one, among others that the survey then lacks.
    """
    model, survey, numbers = matcher.model, matcher.survey, np.sort(matcher.numbers)
    positions, length = survey.points.positions, model.stations[-1]
    seen = abs(matcher.modes(1.0)[2][: numbers[-1] + 1])
    peaks = seen.max(axis=1)
    plain = np.flatnonzero(peaks > np.median(peaks[numbers]) / 2)
    lacking = np.setdiff1d(plain, numbers)
    # Points on supports were dropped, so the sensors are taken to reach one spacing further each way.
    along = np.unique(positions)
    reach = np.ptp(along) + 2 * np.ptp(along) / max(len(along) - 1, 1)
    if lacking.size and reach <= COVERED * length:
        measured, missing = (name_all("mode", (each + 1).tolist(), most=8) for each in (numbers, lacking))
        signs = (
            f"the sensors lie only from {LENGTH.between(along[0], along[-1])} of its {LENGTH.text(length)}, "
            f"and the survey has its {measured} but not its {missing}"
        )
        if model.definition.girders == 1 and len(lacking) >= max(2, len(numbers) - 1):
            raise Refused(
                f"These measurements do not seem to belong to this model: {signs}. A shorter structure would "
                "give the same. Check the spans and the positions, or measure more of the length."
            )
        return f"The model may not be this structure, so check its spans: {signs}."
    still = (abs(survey.shapes) < STILL * survey.peaks[:, None]).all(axis=0)
    moving = (seen[plain] > MOVING * peaks[plain, None]).any(axis=0)
    for end in along[[0, -1]]:
        if still[positions == end].all() and moving[positions == end].any():
            return (
                f"The model may not be this structure, so check its spans: the survey is still at "
                f"{LENGTH.text(end)}, where the model moves."
            )
    return ""


def mirror_images(model: GirderModel, misfit: Misfit, errors: np.ndarray, loss: np.ndarray) -> np.ndarray:
    """Return the losses (members,) at those mirror images of the damaged zones that would look the same.

    `errors` is (2, modes): the standard errors of a change in a frequency's logarithm and in a unit shape.
    """
    effects = np.vstack(
        [misfit.by_frequency / errors[0, :, None], *misfit.by_shape / errors[1, :, None, None]]
    )
    middles, images = model.coordinates[model.nodes].mean(axis=1), np.zeros(len(loss))
    for size in np.unique(loss[loss > 0]):
        place = np.flatnonzero(loss == size)
        own = effects[:, place].sum(axis=1) * size / (1 - size)
        for flip in ([True, False], [False, True], [True, True]):
            across = np.where(flip, model.coordinates.max(axis=0) - middles[place], middles[place])
            image = np.unique(np.linalg.norm(across[:, None] - middles, axis=2).argmin(axis=1))
            gap = np.linalg.norm(effects[:, image].sum(axis=1) * size / (1 - size) - own)
            touches = np.isin(model.nodes[image], model.nodes[place]).any()
            if gap < max(APART, 0.01 * np.linalg.norm(own)) and not touches and not loss[image].any():
                images[image] = size
    return images
