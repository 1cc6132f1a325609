"""A beam in elevation, or a grillage in plan."""

from collections.abc import Sequence

import numpy as np

from structures.engine.girders.model import Model
from structures.engine.sheet import Plot, Series, Style, Tone

SENSOR_TONES: dict[str, Tone] = {"acceleration": "accent", "deflection": "second", "strain": "third"}


def drawing(model: Model, marked: Sequence[int] = (), marked_as: str = "") -> Plot:
    """`marked` are members to pick out, under the name `marked_as`."""
    definition = model.definition
    spacing, plan = definition.spacing_m or 0, definition.girders > 1
    gap = spacing / 8 if plan else model.stations[-1] / 60

    def lines(name: str, chosen: Sequence[int], style: Style, tone: Tone) -> Series:
        ends = model.coordinates[model.nodes[list(chosen)]]
        x, y = np.pad(ends, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan).reshape(-1, 2).T
        return Series(name, x, y, style, tone)

    def at(name: str, places: list[tuple[float, int, str]], offset: float, tone: Tone) -> Series:
        x, y = [each[0] for each in places], [(each[1] - 1) * spacing + offset for each in places]
        style: Style = "supports" if name == "Supports" else "points"
        return Series(name, x, y, style, tone, labels=[each[2] for each in places])

    middles = model.coordinates[model.nodes[: model.elements]].mean(axis=1)
    places = [model.place(each) for each in range(model.elements)]
    supports = [
        (end, girder, kind)
        for end in definition.ends
        if (kind := definition.support_at(end).kind) != "free"
        for girder in range(1, definition.girders + 1)
    ]
    series = [
        lines("", range(model.elements, len(model.nodes)), "line", "faint"),
        lines("", range(model.elements), "line", "ink"),
        lines(marked_as, marked, "thick", "alarm"),
        Series("", middles[:, 0], middles[:, 1], "hover", "ink", labels=places),
        at("Supports", supports, 0 if plan else -gap, "ink"),
    ]
    for row, (kind, tone) in enumerate(SENSOR_TONES.items(), 1):
        sensors = [
            (each.position_m, each.girder, each.id) for each in definition.sensors if each.kind == kind
        ]
        series.append(at(f"{kind.capitalize()} sensors", sensors, row * gap, tone))
    return Plot(
        "Plan" if plan else "Elevation",
        [each for each in series if np.size(each.x)],
        x="Position (m)",
        y="Across (m)" if plan else "",
        to_scale=not plan,
        wide=True,
    )
