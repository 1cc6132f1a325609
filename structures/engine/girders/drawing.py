"""A beam in elevation, or a grillage in plan."""

from collections.abc import Sequence

import numpy as np

from structures.engine.girders.definition import GirderDefinition, Load, Section
from structures.engine.girders.model import READINGS, GirderModel
from structures.engine.quantities import (
    DENSITY,
    FORCE,
    LENGTH,
    LINE_LOAD,
    LINE_MASS,
    MODULUS,
    SECTION_AREA,
    SECTION_INERTIA,
    SECTION_SIZE,
    STIFFNESS_N,
)
from structures.engine.sheet import Plot, Series, Style, Table, Tone
from structures.engine.wording import join_names, sig_figs

MODES_SHOWN = 6
SENSOR_TONES: dict[str, Tone] = {"acceleration": "accent", "deflection": "second", "strain": "third"}


def drawing(model: GirderModel, marked: Sequence[int] = (), marked_as: str = "") -> Plot:
    """Draw the structure, and pick out the members in `marked` under the name `marked_as`."""
    definition = model.definition
    spacing, plan = definition.spacing_m or 0, definition.girders > 1
    gap = spacing / 8 if plan else model.stations[-1] / 60

    def lines(name: str, chosen: Sequence[int], style: Style, tone: Tone) -> Series:
        ends = model.coordinates[model.nodes[list(chosen)]]
        x, y = np.pad(ends, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan).reshape(-1, 2).T
        return Series(name, x, y, style, tone)

    def at(name: str, places: Sequence[tuple[float, int, str]], offset: float, tone: Tone) -> Series:
        x, y = [each[0] for each in places], [(each[1] - 1) * spacing + offset for each in places]
        style: Style = "supports" if name == "Supports" else "points"
        return Series(name, x, y, style, tone, labels=[each[2] for each in places])

    middles = model.coordinates[model.nodes[: model.elements]].mean(axis=1)
    places = [model.place(each) for each in range(model.elements)]
    supports = [
        (end, girder, held)
        for end in definition.ends
        if (held := definition.support_at(end).kind) != "free"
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
    title, y_axis = ("Plan", LENGTH.label("Across")) if plan else ("Elevation", "")
    drawn = [each.converted(LENGTH, LENGTH) for each in series if np.size(each.x)]
    return Plot(title, drawn, LENGTH.label("Position"), y_axis, to_scale=not plan, wide=True)


def properties(definition: GirderDefinition) -> list[list[str]]:
    """Return the spans, material and sections as pairs of a label and a value."""
    rows = [
        [LENGTH.label("Spans"), "; ".join(map(LENGTH.typed, definition.spans_m))],
        [MODULUS.label("Young's modulus"), MODULUS.typed(definition.youngs_modulus_pa / 1e9)],
        [DENSITY.label("Density"), DENSITY.typed(definition.density_kg_m3)],
        ["Section", _section(definition.section)],
    ]
    for each in definition.sections:
        girders = f", girder {join_names(each.girders)}" if each.girders else ""
        stretch = f"{LENGTH.typed(each.from_m)} to {LENGTH.typed_text(each.to_m)}"
        rows.append([f"Section from {stretch}{girders}", _section(each)])
    if definition.added_mass_kg_m:
        rows.append([LINE_MASS.label("Added mass"), LINE_MASS.typed(definition.added_mass_kg_m)])
    if definition.cross_beams and definition.spacing_m:
        rows.append(["Girders", f"{definition.girders}, {LENGTH.typed_text(definition.spacing_m)} apart"])
        rows.append(["Cross beams", _section(definition.cross_beams)])
    for support in definition.supports:
        spring = f", {STIFFNESS_N.typed_text(support.stiffness_n_m)}" if support.stiffness_n_m else ""
        rows.append([f"Support at {LENGTH.typed_text(support.position_m)}", support.kind + spring])
    return rows


def _section(section: Section) -> str:
    area, inertia, _, _ = section.properties()
    area_words = SECTION_AREA.typed_text(area) if section.area_m2 else SECTION_AREA.text(area)
    inertia_words = (
        SECTION_INERTIA.typed_text(inertia) if section.inertia_m4 else SECTION_INERTIA.text(inertia)
    )
    words = f"A = {area_words}; I = {inertia_words}"
    if section.width_m and section.depth_m:
        return f"{SECTION_SIZE.typed(section.width_m)} × {SECTION_SIZE.typed_text(section.depth_m)}; {words}"
    return words


def tables(model: GirderModel) -> list[Table]:
    """Tabulate the model's properties, its frequencies, and what its gauges would read."""
    definition, frequencies = model.definition, model.modes(MODES_SHOWN)[0]
    rows = [[str(number), sig_figs(each, 5)] for number, each in enumerate(frequencies, 1)]
    found = [
        Table("Properties", ["", "Value"], properties(definition), words=2),
        Table("Natural frequencies", ["Mode", "Hz"], rows, "Computed from the model, not measured."),
    ]
    if definition.sensors:
        read = dict(zip(model.gauges, model.readings(), strict=True)) if model.gauges else {}
        cases = [case.id for case in definition.load_cases]
        rows = []
        for each in definition.sensors:
            values = [READINGS[each.kind].text(value, 3) for value in read.get(each, [])]
            place = str(each.girder), LENGTH.typed(each.position_m)
            rows.append([each.id, each.kind, *place, *(values or [""] * len(cases))])
        note = "Under each load case is what the model would read." if read and cases else ""
        found.append(
            Table(
                "Sensors",
                ["Id", "Kind", "Girder", LENGTH.label("At"), *cases],
                rows,
                note,
                words=2,
                wide=len(cases) > 2,
            )
        )
    if definition.load_cases:
        rows = [
            [case.id, str(load.girder), *_load(load)] for case in definition.load_cases for load in case.loads
        ]
        found.append(Table("Load cases", ["Id", "Girder", LENGTH.label("At"), "Load"], rows))
    return found


def _load(load: Load) -> list[str]:
    at = " to ".join(LENGTH.typed(x) for x in (load.position_m, load.from_m, load.to_m) if x is not None)
    if load.force_n is not None:
        return [at, FORCE.typed_text(load.force_n / 1000)]
    return [at, LINE_LOAD.typed_text((load.force_n_m or 0) / 1000)]
