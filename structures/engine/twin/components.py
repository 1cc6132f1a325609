"""Cutting a structure into components. `owners` gives each member's component, from 0; users count from 1."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from structures.engine.girders.drawing import drawing
from structures.engine.girders.model import GirderModel
from structures.engine.quantities import LENGTH
from structures.engine.sheet import Plot, Series


def split(model: GirderModel, pieces: int) -> np.ndarray:
    """Return each member's component: girder by girder from the left, then the cross beams bay by bay."""
    count = len(model.stations) - 1
    spans = np.searchsorted(model.definition.ends, model.middles[:count]) - 1
    sizes = np.bincount(spans)
    within = np.arange(count) - (sizes.cumsum() - sizes)[spans]
    along = spans * pieces + (2 * within + 1) * pieces // (2 * sizes[spans])
    rows, stations = np.divmod(model.nodes[:, 0], count + 1)
    rows[model.elements :] += model.definition.girders
    places = rows * len(sizes) * pieces + along[np.minimum(stations, count - 1)]
    return np.unique(places, return_inverse=True)[1]


def ports(model: GirderModel, owners: np.ndarray) -> np.ndarray:
    """Return the unknowns that components share, or that a spring holds."""
    pairs = np.unique(np.column_stack([model.dofs.ravel(), owners.repeat(6)]), axis=0)
    shared = np.bincount(pairs[pairs[:, 0] >= 0, 0], minlength=model.size) > 1
    return np.flatnonzero(shared | (model.springs > 0))


def place(model: GirderModel, owners: np.ndarray, component: int) -> str:
    """Say where a component is, as 'girder 2, 8 to 12 m'."""
    members = np.flatnonzero(owners == component)
    along = model.coordinates[model.nodes[members], 0]
    stretch = LENGTH.between(along.min(), along.max()) if np.ptp(along) else f"at {LENGTH.text(along.min())}"
    girder = model.nodes[members[0], 0] // len(model.stations) + 1
    if members[0] >= model.elements:
        return f"cross beams of girders {girder} and {girder + 1}, {stretch}"
    return f"girder {girder}, {stretch}" if model.definition.girders > 1 else stretch


def plot(model: GirderModel, pieces: int, varied: Sequence[int] = ()) -> Plot:
    """Draw the structure, with each component's number and ends."""
    return numbered(model, split(model, pieces), varied, "Varied")


def numbered(model: GirderModel, owners: np.ndarray, marked: Sequence[int], marked_as: str) -> Plot:
    base = drawing(model, np.flatnonzero(np.isin(owners, marked)).tolist(), marked_as)
    spacing = model.definition.spacing_m
    gap = spacing / 8 if spacing else model.stations[-1] / 60
    middles = model.coordinates[model.nodes].mean(axis=1)
    x, y = (np.bincount(owners, each) / np.bincount(owners) for each in middles.T)
    y[: owners[model.elements - 1] + 1] -= gap if spacing else 2 * gap
    firsts = np.unique(owners[: model.elements], return_index=True)[1]
    cuts = model.coordinates[model.nodes[firsts, 0]]
    ticks = (cuts[:, None] + np.array([[0, -gap / 2], [0, gap / 2], [np.nan, np.nan]])).reshape(-1, 2)
    series = [
        Series("", ticks[:, 0], ticks[:, 1], "line", "ink"),
        Series("", x, y, "text", "ink", labels=[str(each + 1) for each in range(len(x))]),
    ]
    return replace(
        base, title="Components", series=[*base.series, *(each.converted(LENGTH, LENGTH) for each in series)]
    )
