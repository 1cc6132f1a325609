"""The finite-element model of a beam or a grillage, in meters, newtons and kilograms.

Members are numbered girder by girder from the left, and the cross beams follow. `factors` has one number for
each member, by which its stiffness is multiplied: a loss d is a factor of 1 − d. Vectors and matrices hold
only the unknowns that no support fixes.
"""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, sparse
from scipy.sparse.linalg import eigsh, splu

from core.errors import Refused
from structures.engine.girders import beam_element
from structures.engine.girders.definition import CLOSE_M, GirderDefinition, Load
from structures.engine.quantities import BARE_POSITIONS, LENGTH, SMALL_LENGTH, STRAIN

DENSE_UP_TO = 200
READINGS = {"deflection": SMALL_LENGTH, "strain": STRAIN}
"""What each kind of gauge reads."""


class GirderModel:
    """The finite-element model of a beam or a grillage.

    stations: (nodes of one girder,) their positions.
    elements: how many members are parts of girders.
    nodes:    (members, 2). Node g·len(stations) + i is at station i of girder g + 1.
    dofs:     (members, 6) each member's unknowns, with -1 for those that are fixed.
    blocks:   (members, 6, 6) each member's intact stiffness in those unknowns.
    springs:  (size,) the stiffness that supports add to the diagonal.
    gauges:   the sensors of deflection and strain.
    """

    def __init__(self, definition: GirderDefinition) -> None:
        self.definition, self.stations = definition, definition.stations()
        self.gauges = [each for each in definition.sensors if each.kind in READINGS]
        grid = np.arange(definition.girders * len(self.stations)).reshape(definition.girders, -1)
        along = np.column_stack([grid[:, :-1].ravel(), grid[:, 1:].ravel()])
        joined = grid[:, self._cross_stations()]
        across = np.column_stack([joined[:-1].ravel(), joined[1:].ravel()])
        self.nodes, self.elements = np.vstack([along, across]), len(along)
        self.coordinates = np.column_stack(
            [np.tile(self.stations, len(grid)), np.arange(len(grid)).repeat(grid.shape[1])]
        ) * [1, definition.spacing_m or 0]
        self.lengths = np.linalg.norm(np.diff(self.coordinates[self.nodes], axis=1)[:, 0], axis=1)

        numbers, self.springs = self._unknowns(grid)
        self.size = len(self.springs)
        # A node has a deflection and a slope in each direction. A member's twist is the slope across it.
        girder_dofs = numbers[along[:, [0, 0, 1, 1, 0, 1]], [0, 1, 0, 1, 2, 2]]
        cross_beam_dofs = numbers[across[:, [0, 0, 1, 1, 0, 1]], [0, 2, 0, 2, 1, 1]]
        self.dofs = np.vstack([girder_dofs, cross_beam_dofs])
        area, inertia, torsion, self.fibres = self._sections().T
        torsion = np.nan_to_num(torsion)
        modulus, density = definition.youngs_modulus_pa, definition.density_kg_m3
        self.bending = modulus * inertia
        shear_modulus = modulus / (2 + 2 * definition.poisson_ratio)
        self.blocks = beam_element.stiffness(self.lengths, self.bending, shear_modulus * torsion)
        added = definition.added_mass_kg_m * (np.arange(len(area)) < self.elements)
        # The section's second moment stands in for its polar one, which the file does not give.
        self.mass = self.assemble(beam_element.mass(self.lengths, density * area + added, density * inertia))

    def _cross_stations(self) -> np.ndarray:
        beams = self.definition.cross_beams
        if not beams or not beams.positions_m:
            return np.arange(len(self.stations))
        return np.unique(abs(self.stations[:, None] - beams.positions_m).argmin(axis=0))

    def _unknowns(self, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Number the free unknowns. Bearings hold each girder upright, so a support fixes its twist."""
        free, springs = np.ones((grid.size, 3), bool), np.zeros((grid.size, 3))
        free[:, 2] = len(grid) > 1
        for end in self.definition.ends:
            support, nodes = self.definition.support_at(end), grid[:, abs(self.stations - end).argmin()]
            held = {"pinned": [0, 2], "fixed": [0, 1, 2], "spring": [2], "free": []}[support.kind]
            free[nodes[:, None], np.array(held, int)] = False
            springs[nodes, 0] = support.stiffness_n_m or 0
        return np.where(free, free.cumsum().reshape(free.shape) - 1, -1), springs[free]

    def _sections(self) -> np.ndarray:
        definition = self.definition
        found = np.tile((definition.cross_beams or definition.section).properties(), (len(self.nodes), 1))
        found[: self.elements] = definition.section.properties()
        for each in definition.sections:
            inside = (each.from_m <= self.middles) & (self.middles <= each.to_m)
            if each.girders:
                inside &= np.isin(self.girders, each.girders)
            found[: self.elements][inside] = each.properties()
        return found

    @property
    def middles(self) -> np.ndarray:
        """(elements,) the position of each one's middle."""
        return self.coordinates[self.nodes[: self.elements], 0].mean(axis=1)

    @property
    def girders(self) -> np.ndarray:
        """(elements,) each one's girder, from 1."""
        return self.nodes[: self.elements, 0] // len(self.stations) + 1

    def place(self, element: int) -> str:
        """Name an element, as 'element 10 (9 to 10 m)' for the index 9."""
        start, end = self.coordinates[self.nodes[element], 0]
        girder = f"girder {self.girders[element]}, " if self.definition.girders > 1 else ""
        return f"element {element + 1} ({girder}{LENGTH.between(start, end)})"

    def assemble(self, blocks: np.ndarray, chosen: np.ndarray | slice = slice(None)) -> sparse.csc_array:
        rows, columns = np.broadcast_arrays(self.dofs[chosen, :, None], self.dofs[chosen, None, :])
        kept = (rows >= 0) & (columns >= 0)
        return sparse.csc_array((blocks[kept], (rows[kept], columns[kept])), (self.size, self.size))

    def stiffness(self, factors: ArrayLike = 1.0) -> sparse.csc_array:
        blocks = self.blocks * np.reshape(factors, (-1, 1, 1))
        return (self.assemble(blocks) + sparse.diags_array(self.springs)).tocsc()

    def modes(self, count: int, factors: ArrayLike = 1.0) -> tuple[np.ndarray, np.ndarray]:
        """Return the lowest frequencies in Hz, and the shapes as columns, with φᵀMφ = 1."""
        stiffness, count = self.stiffness(factors), min(count, self.size)
        if self.size <= DENSE_UP_TO or count > self.size // 2:
            squares, shapes = linalg.eigh(
                stiffness.toarray(), self.mass.toarray(), subset_by_index=[0, count - 1]
            )
        else:
            start = np.random.default_rng(0).normal(size=self.size)
            squares, shapes = eigsh(stiffness, count, self.mass, sigma=0, v0=start)
        order = np.argsort(squares)
        return np.sqrt(squares[order]) / (2 * np.pi), shapes[:, order]

    def locate(self, positions: ArrayLike, girders: ArrayLike = 1) -> tuple[np.ndarray, np.ndarray]:
        """Return each point's element, the right-hand one at a node, and its share of the way along."""
        positions, girders = np.broadcast_arrays(np.atleast_1d(positions).astype(float), girders)
        if (off := positions[(positions < -CLOSE_M) | (positions > self.stations[-1] + CLOSE_M)]).size:
            raise Refused(
                f"{LENGTH.text(off[0], 6)} lies off the structure, which is "
                f"{LENGTH.text(self.stations[-1], 6)} long. Check the spans. {BARE_POSITIONS}"
            )
        if (off := girders[(girders < 1) | (girders > self.definition.girders)]).size:
            raise Refused(f"There is no girder {off[0]}: the structure has {self.definition.girders}.")
        count = len(self.stations) - 1
        index = np.clip(np.searchsorted(self.stations, positions + CLOSE_M) - 1, 0, count - 1)
        elements = (girders.astype(int) - 1) * count + index
        return elements, (positions - self.stations[index]) / self.lengths[elements]

    def interpolation(self, positions: ArrayLike, girders: ArrayLike = 1) -> sparse.csr_array:
        """Return the matrix (points, size) that gives the deflections at points of the girders."""
        elements, shares = self.locate(positions, girders)
        return self._rows(elements, beam_element.deflections(shares, self.lengths[elements]))

    def _rows(self, elements: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
        rows, columns = np.broadcast_arrays(np.arange(len(elements))[:, None], self.dofs[elements, :4])
        kept = columns >= 0
        return sparse.csr_array((weights[kept], (rows[kept], columns[kept])), (len(elements), self.size))

    @cached_property
    def _forces(self) -> list[np.ndarray]:
        """For each load case, rows of position, girder and force."""
        return [
            np.vstack([self._as_points(load) for load in case.loads]) for case in self.definition.load_cases
        ]

    def _as_points(self, load: Load) -> np.ndarray:
        """Convert to point loads. Two Gauss points between nodes or gauges are exact for a spread load."""
        if load.from_m is None or load.to_m is None or load.force_n_m is None:
            return np.array([[load.position_m, load.girder, load.force_n]])
        cuts = np.unique(
            np.clip([*self.stations, *(each.position_m for each in self.gauges)], load.from_m, load.to_m)
        )
        halves = np.diff(cuts)[:, None] / 2
        positions = (cuts[:-1, None] + halves * (1 + np.array([-1, 1]) / np.sqrt(3))).ravel()
        return np.column_stack(
            [positions, np.full(len(positions), load.girder), halves.repeat(2) * load.force_n_m]
        )

    @cached_property
    def loads(self) -> np.ndarray:
        """(size, load cases)."""
        columns = [self.interpolation(*each.T[:2]).T @ each[:, 2] for each in self._forces]
        return np.reshape(columns, (-1, self.size)).T

    @cached_property
    def gauge_operator(self) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
        """The gauges read `matrix @ displacements + local / factors[elements, None]`, in mm and microstrain.

        Returns those three. `local` is (gauges, load cases), from loads on a gauge's own element.
        """
        elements, shares = self.locate(
            [each.position_m for each in self.gauges], [each.girder for each in self.gauges]
        )
        strain = np.array([each.kind == "strain" for each in self.gauges], bool)
        lengths, units = self.lengths[elements], np.where(strain, 1e6 * self.fibres[elements], 1e3)
        curvatures = beam_element.curvatures(shares, lengths)
        weights = np.where(strain[:, None], curvatures, beam_element.deflections(shares, lengths))
        local = np.zeros((len(elements), len(self._forces)))
        for case, forces in enumerate(self._forces):
            loaded, at = self.locate(*forces.T[:2])
            for gauge in np.flatnonzero(np.isin(elements, loaded)):
                own = loaded == elements[gauge]
                response = beam_element.fixed_end_response(shares[gauge], at[own], lengths[gauge])[
                    int(strain[gauge])
                ]
                local[gauge, case] = response @ forces[own, 2]
        scale = units / self.bending[elements]
        return self._rows(elements, weights * units[:, None]), local * scale[:, None], elements

    def displacements(self, factors: ArrayLike = 1.0) -> np.ndarray:
        """Solve for the displacements (size, load cases)."""
        return splu(self.stiffness(factors)).solve(self.loads)

    def readings(self, factors: ArrayLike = 1.0, displacements: np.ndarray | None = None) -> np.ndarray:
        """Return what the gauges read (gauges, load cases), in mm and microstrain."""
        matrix, local, elements = self.gauge_operator
        solved = self.displacements(factors) if displacements is None else displacements
        return matrix @ solved + local / np.broadcast_to(factors, len(self.nodes))[elements, None]
