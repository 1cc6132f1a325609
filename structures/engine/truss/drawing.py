"""A plane truss in elevation, or a space truss in a parallel projection with z upward."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from structures.engine.sheet import Plot, Series, Style, Tone
from structures.engine.truss.model import AXES, Truss
from structures.engine.wording import sig_figs

TURN, TILT = np.radians([25, 25])
RIGHT = [np.cos(TURN), np.sin(TURN), 0]
UP = [-np.sin(TURN) * np.sin(TILT), np.cos(TURN) * np.sin(TILT), np.cos(TILT)]
VIEW = np.array([RIGHT, UP])
NAMED_UP_TO = 40
"""With more nodes than this, their names show only under the pointer."""
LABELLED_UP_TO = 1000


def drawing(truss: Truss, marked: Sequence[str] = (), marked_as: str = "", title: str = "Truss") -> Plot:
    """Draw the truss, and pick out the members with the ids in `marked` under the name `marked_as`."""
    labels = [f"group {each.group}" + f", {each.role}" * bool(each.role) for each in truss.definition.members]
    style: Style = "text" if len(truss.node_ids) <= NAMED_UP_TO else "hover"
    x, y = (_name_places(truss) if style == "text" else _flat(truss, truss.coordinates)).T
    series = [
        lines(truss, "", slice(None), "line", "ink"),
        lines(truss, marked_as, np.isin(truss.member_ids, list(marked)), "thick", "alarm"),
        Series("", x, y, style, "accent", labels=truss.node_ids),
    ]
    return view(truss, title, series, labels)


def displaced(truss: Truss, title: str, movement: np.ndarray, true_size: bool = True) -> Plot:
    """Draw the shape after `movement` (nodes, dimensions), enlarged until it can be seen."""
    largest = abs(movement).max()
    scale = np.ptp(truss.coordinates, axis=0).max() / 15 / largest if largest else 1
    if true_size:
        scale = max(1, float(f"{scale:.1g}"))
    series = [
        lines(truss, "Unloaded", slice(None), "dashed", "faint"),
        lines(truss, "Displaced", truss.areas > 0, "line", "accent", scale * movement),
    ]
    note = f"Displacements are drawn at {sig_figs(scale)} times their size." if true_size else ""
    return view(truss, title, series, note=note)


def forces(truss: Truss, title: str, values: np.ndarray, case: int) -> Plot:
    """Draw the members by the sign of their force, and the nodes that a load case loads."""
    least = 1e-6 * abs(values).max()
    loaded = np.flatnonzero(truss.nodal_loads[case].any(axis=1))
    x, y = _flat(truss, truss.coordinates[loaded]).T
    loads = [
        f"Node {truss.node_ids[node]}: ({'; '.join(map(sig_figs, truss.nodal_loads[case, node]))}) "
        f"{truss.units.force}"
        for node in loaded
    ]
    series = [
        lines(truss, "No force", abs(values) <= least, "dashed", "faint"),
        lines(truss, "Tension", values > least, "line", "accent"),
        lines(truss, "Compression", values < -least, "thick", "second"),
        Series("Loaded nodes", x, y, "points", "third", labels=loads),
    ]
    return view(truss, title, series, [f"{sig_figs(each)} {truss.units.force}" for each in values])


def lines(
    truss: Truss, name: str, chosen: np.ndarray | slice, style: Style, tone: Tone, movement: ArrayLike = 0
) -> Series:
    ends = _flat(truss, truss.coordinates + np.asarray(movement))[truss.ends[chosen]]
    x, y = np.pad(ends, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan).reshape(-1, 2).T
    return Series(name, x, y, style, tone)


def view(truss: Truss, title: str, series: list[Series], labels: Sequence[str] = (), note: str = "") -> Plot:
    """Add the supports, and `labels` to show when the pointer is over each member."""
    held = np.flatnonzero(truss.fixed.any(axis=1))
    supports = [
        f"Node {truss.node_ids[node]}: fixed in {', '.join(AXES[i] for i in truss.fixed[node].nonzero()[0])}"
        for node in held
    ]
    x, y = _flat(truss, truss.coordinates[held]).T
    series = [*series, Series("Supports", x, y, "supports", "ink", labels=supports)]
    if 0 < len(labels) <= LABELLED_UP_TO:
        x, y = _flat(truss, truss.coordinates[truss.ends].mean(axis=1)).T
        named = [f"Member {name}: {label}" for name, label in zip(truss.member_ids, labels, strict=True)]
        series.append(Series("", x, y, "hover", "ink", labels=named))
    plane = truss.dimensions == 2
    length = truss.units.length
    if length == "in":  # Members are sized in inches, but a span is told in feet.
        series = [replace(each, x=np.divide(each.x, 12), y=np.divide(each.y, 12)) for each in series]
        length = "ft"
    x_axis, y_axis = (f"{axis} ({length})" if plane else "" for axis in "xy")
    note = note if plane else f"A parallel projection, with z upward. {note}".strip()
    drawn = [each for each in series if np.size(each.x)]
    return Plot(title, drawn, x_axis, y_axis, note, to_scale=True, wide=True)


def _name_places(truss: Truss) -> np.ndarray:
    """Return where to name each node (nodes, 2): in the widest gap between its members."""
    points = _flat(truss, truss.coordinates)
    places, away = points.copy(), np.ptp(points, axis=0).max() / 40
    for node in np.unique(truss.ends):
        others = truss.ends[:, ::-1][truss.ends == node]
        angles = np.sort(np.arctan2(*(points[others] - points[node]).T[::-1]))
        gaps = np.diff(angles, append=angles[0] + 2 * np.pi)
        middle = (angles + gaps / 2)[gaps.argmax()]
        # Text is set above its point.
        places[node] += away * np.array([np.cos(middle), np.sin(middle) - 0.5])
    return places


def _flat(truss: Truss, points: np.ndarray) -> np.ndarray:
    """Project points to (points, 2), rounded to what a drawing can show."""
    digits = 5 - int(np.floor(np.log10(np.ptp(truss.coordinates, axis=0).max())))
    return (points if truss.dimensions == 2 else points @ VIEW.T).round(digits)
