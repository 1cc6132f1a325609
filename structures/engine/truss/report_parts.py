"""The parts that the trusses' calculation sheets share."""

from collections.abc import Mapping

import numpy as np

from structures.engine.sheet import Plot, Table
from structures.engine.truss.drawing import drawing
from structures.engine.truss.limits import COMPRESSION, TENSION, Limits
from structures.engine.truss.model import AXES, Truss
from structures.engine.wording import join_names, name_all, sig_figs

MAX_ROWS = 250
SCOPE = (
    "Members are pin-ended bars, and loads act at the nodes and keep their direction. Self-weight acts only "
    "where the file lists it as a load. Connections, fatigue and local buckling are not checked."
)


def stress_unit(truss: Truss) -> str:
    unit = f"{truss.units.force}/{truss.units.length}²"
    return {"kip/in²": "ksi", "lbf/in²": "psi"}.get(unit, unit)


def percent(share: float) -> str:
    return "–" if np.isnan(share) else f"{100 * share:,.1f}%"


def zero_round_off(values: np.ndarray) -> np.ndarray:
    """Set to zero what is only rounding error, for print."""
    return np.where(abs(values) < 1e-6 * abs(values).max(), 0, values)


def by_node(truss: Truss, unknowns: np.ndarray) -> dict[str, list[float]]:
    return dict(zip(truss.node_ids, truss.at_nodes(unknowns).tolist(), strict=True))


def by_member(truss: Truss, values: np.ndarray) -> dict[str, float]:
    return dict(zip(truss.member_ids, values.tolist(), strict=True))


def table(
    title: str, headings: list[str], rows: list[list[str]], ranks: np.ndarray | None = None, words: int = 1
) -> Table:
    """Make a table. A long one keeps the rows of the highest `ranks`, or else its first."""
    note = ""
    if len(rows) > MAX_ROWS:
        note = f"The {'first' if ranks is None else 'highest'} {MAX_ROWS} of {len(rows):,} rows."
        kept = range(MAX_ROWS) if ranks is None else np.sort(np.argsort(-ranks, kind="stable")[:MAX_ROWS])
        rows = [rows[each] for each in kept]
    return Table(title, headings, rows, note, words, wide=len(headings) > 5)


def outline(truss: Truss, losses: Mapping[str, float]) -> Plot:
    return drawing(truss, list(losses), "Section loss", truss.definition.name or "Truss")


def inputs(truss: Truss, losses: Mapping[str, float]) -> list[Table]:
    """Tabulate the losses, materials, limits, groups and loads."""
    definition, (length, force), stress = truss.definition, dict(truss.units).values(), stress_unit(truss)

    def stated(value: float | None) -> str:
        return "–" if value is None else sig_figs(value)

    lost = [
        [name, percent(losses[name]), sig_figs(area)]
        for name, area in zip(truss.member_ids, truss.areas, strict=True)
        if name in losses
    ]
    materials = []
    for material in definition.materials:
        curve = "; ".join(f"{sig_figs(x)}: {sig_figs(y)}" for x, y in (material.stress_strain or [])[1:])
        materials.append(
            [material.id, curve or "elastic", sig_figs(material.E), stated(material.yield_stress)]
        )
    groups = []
    for each, material in zip(definition.groups, truss.materials, strict=True):
        given = [
            ("k", each.buckling_coefficient, ""),
            ("r", each.radius_of_gyration, f" {length}"),
            ("I", each.second_moment, f" {length}⁴"),
        ]
        buckling = [f"{name} = {sig_figs(value)}{unit}" for name, value, unit in given if value]
        column = f"{buckling[0]}, K = {each.effective_length_factor:g}" if buckling else "–"
        tension = stated(each.tension or definition.limits.tension or material.yield_stress)
        compression = stated(each.compression or definition.limits.compression or material.yield_stress)
        groups.append([each.id, each.material, column, sig_figs(each.area), tension, compression])
    movements = [
        [join_names(each.nodes), join_names(list(each.directions)), sig_figs(each.max)]
        for each in definition.limits.displacement
    ]
    loads = [
        [name, f"{load.any(axis=1).sum():,}", *map(sig_figs, load.sum(axis=0))]
        for name, load in zip(truss.case_ids, truss.nodal_loads, strict=True)
    ]
    limits = [f"Tension limit ({stress})", f"Compression limit ({stress})"]
    totals = [f"Total in {axis} ({force})" for axis in AXES[: truss.dimensions]]
    material_headings = ["Material", "Strain: stress", f"E ({stress})", f"Yield ({stress})"]
    group_headings = ["Group", "Material", "Buckling", f"Area ({length}²)", *limits]
    tables = [
        table("Section losses", ["Member", "Loss", f"Area left ({length}²)"], lost),
        table("Loads", ["Load case", "Loaded nodes", *totals], loads),
        table("Materials", material_headings, materials, words=2),
        table("Displacement limits", ["Nodes", "Directions", f"Limit ({length})"], movements, words=2),
        table("Groups in the file", group_headings, groups, words=3),
    ]
    return [each for each in tables if each.rows]


def unchecked(limits: Limits, compressed: np.ndarray) -> list[str]:
    """Return the ids of the `compressed` (members,) that have no data for buckling."""
    return [limits.truss.member_ids[each] for each in np.flatnonzero(limits.unchecked & compressed)]


def compressed(forces: np.ndarray) -> np.ndarray:
    """Tell from forces (cases, members) which members are in compression in any case."""
    return (forces < -1e-6 * abs(forces).max(axis=1, keepdims=True)).any(axis=0)


def buckling_warning(members: list[str]) -> list[str]:
    if not members:
        return []
    return [
        f"Member buckling was not checked for {name_all('member', members)}, in "
        "compression, for lack of data. The truss may carry less than shown. Give each group a "
        "buckling_coefficient, radius_of_gyration or second_moment."
    ]


def stress_warning(limits: Limits, forces: np.ndarray) -> list[str]:
    """Warn of members that carry a force (cases, members) on which there is no limit."""
    bare = np.zeros(limits.members, bool)
    for kind, loaded in (TENSION, compressed(-forces)), (COMPRESSION, compressed(forces)):
        loaded[limits.index[limits.kinds == kind]] = False
        bare |= loaded
    if not (members := [limits.truss.member_ids[each] for each in np.flatnonzero(bare)]):
        return []
    return [
        f"Stress was not checked for {name_all('member', members)}: the file gives no yield_stress, and no "
        "limit on tension or compression. The truss may carry far less than shown."
    ]


def assumptions(limits: Limits, linear: bool) -> list[str]:
    sentences = [
        "The response is linear: small displacements, and each material's E alone."
        if linear
        else "The response is nonlinear: equilibrium holds in the displaced shape, with the strain l/L − 1 "
        "and any stress-strain curve in the file."
    ]
    if len(limits.buckling):
        sentences.append(
            "A member buckles at Euler's stress or, where its material has a yield stress, on the column "
            f"curve of AISC 360, section E3. That stress is divided by {limits.safety:g}."
        )
    return [*sentences, SCOPE]
