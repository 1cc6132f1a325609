"""A truss as arrays, in the file's units and order.

A vector of unknowns holds the displacements that no support fixes, in an order that keeps the stiffness
matrix's band narrow.
"""

from collections.abc import Mapping
from copy import copy
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from core.errors import Refused
from structures.engine.truss.banded import factorised
from structures.engine.truss.definition import TrussDefinition
from structures.engine.wording import name_all

AXES = "xyz"
SLACK = 1e-6
"""A movement of unit size that stretches the members by less than this is a mechanism."""


class Truss:
    """The geometry, materials and loads of a truss.

    coordinates: (nodes, dimensions).
    ends:        (members, 2) the nodes' positions in the file.
    spans:       (members, dimensions) from each member's first node to its second.
    group:       (members,) the position of each member's group.
    materials:   each group's material.
    areas:       (members,) zero for a member that is wholly lost.
    fixed:       (nodes, dimensions).
    free:        (size,) each unknown's place in a flattened (nodes, dimensions) array.
    nodal_loads: (cases, nodes, dimensions), and `loads` (cases, size).
    """

    def __init__(self, definition: TrussDefinition) -> None:
        self.definition, self.dimensions, self.units = definition, definition.dimensions, definition.units
        self.node_ids = [each.id for each in definition.nodes]
        self.member_ids = [each.id for each in definition.members]
        self.group_ids = [each.id for each in definition.groups]
        self.case_ids = [each.id for each in definition.load_cases]
        self.node_at = {name: index for index, name in enumerate(self.node_ids)}
        group_at = {name: index for index, name in enumerate(self.group_ids)}
        materials = {each.id: each for each in definition.materials}

        self.coordinates = np.array([each.place[: self.dimensions] for each in definition.nodes], float)
        self.ends = np.array([[self.node_at[node] for node in each.nodes] for each in definition.members])
        self.spans = self.coordinates[self.ends[:, 1]] - self.coordinates[self.ends[:, 0]]
        self.lengths = np.linalg.norm(self.spans, axis=1)
        self.directions = self.spans / self.lengths[:, None]
        self.group = np.array([group_at[each.group] for each in definition.members])
        self.materials = [materials[each.material] for each in definition.groups]
        self.areas = np.array([each.area for each in definition.groups])[self.group]
        self.moduli = np.array([each.E for each in self.materials])[self.group]

        self.fixed: np.ndarray = np.zeros(self.coordinates.shape, bool)
        for support in definition.supports:
            self.fixed[self.node_at[support.node], [AXES.index(axis) for axis in support.fixed]] = True
        self.nodal_loads: np.ndarray = np.zeros((len(self.case_ids), *self.fixed.shape))
        for number, case in enumerate(definition.load_cases):
            for load in case.loads:
                force = (load.fx, load.fy, load.fz)[: self.dimensions]
                self.nodal_loads[number, self.node_at[load.node]] += force
        self._number_unknowns()
        self.loads = self.nodal_loads.reshape(len(self.case_ids), -1)[:, self.free]

    def require_slender(self) -> None:
        """Raise Refused if a member is thicker than the longest is long, which points to a wrong unit."""
        member, unit = int(self.areas.argmax()), self.units.length
        if self.areas[member] > self.lengths.max() ** 2:
            raise Refused(
                f"Member {self.member_ids[member]} has an area of {self.areas[member]:,.5g} {unit}², and no "
                f"member is longer than {self.lengths.max():,.5g} {unit}. Check the units."
            )

    def _number_unknowns(self) -> None:
        nodes, dimensions = self.fixed.shape
        links = sparse.csr_matrix((np.ones(len(self.ends)), tuple(self.ends.T)), (nodes, nodes))
        order = np.arange(self.fixed.size).reshape(nodes, -1)[reverse_cuthill_mckee(links + links.T, True)]
        self.free = order[~self.fixed.ravel()[order]]
        self.size = len(self.free)
        # Whatever is fixed shares the one number past the last unknown.
        numbers = np.full(self.fixed.size, self.size)
        numbers[self.free] = np.arange(self.size)
        self.numbers = numbers.reshape(nodes, -1)
        self._first, self._second = self.numbers[self.ends[:, 0]], self.numbers[self.ends[:, 1]]

        self._dofs = dofs = np.hstack([self._first, self._second])
        member, i, j = np.nonzero((dofs[:, :, None] >= dofs[:, None, :]) & (dofs[:, :, None] < self.size))
        row, column = dofs[member, i], dofs[member, j]
        self._band = int((row - column).max(initial=0)) + 1
        self._targets = column * self._band + row - column
        self._sources = (member * dimensions + i % dimensions) * dimensions + j % dimensions
        self._signs = np.where(i // dimensions == j // dimensions, 1.0, -1.0)

    def with_losses(self, losses: Mapping[str, float]) -> Self:
        """Return a copy in which each named member's area is reduced by its fraction."""
        other = copy(self)
        other.areas = self.areas * [1 - losses.get(name, 0) for name in self.member_ids]
        return other

    def at_nodes(self, unknowns: np.ndarray) -> np.ndarray:
        """Arrange the unknowns as (nodes, dimensions), with zero where a support holds."""
        return np.append(unknowns, 0)[self.numbers]

    def relative_movement(self, unknowns: np.ndarray) -> np.ndarray:
        """Return how each member's second node moves against its first, as (members, dimensions)."""
        padded = np.append(unknowns, 0)
        return padded[self._second] - padded[self._first]

    def nodal_forces(self, pulls: np.ndarray) -> np.ndarray:
        """Sum the members' pulls into (size,). This is the transpose of `relative_movement`."""
        pulls, count = pulls.ravel(), self.size + 1
        second, first = (np.bincount(each.ravel(), pulls, count) for each in (self._second, self._first))
        return (second - first)[:-1]

    def assemble(self, blocks: np.ndarray) -> np.ndarray:
        """Return the banded matrix to which each member gives [[k, −k], [−k, k]], for its (d, d) block k."""
        entries = blocks.ravel()[self._sources] * self._signs
        return np.bincount(self._targets, entries, self.size * self._band).reshape(self.size, -1).T

    def compatibility_matrix(self, directions: np.ndarray) -> sparse.csr_array:
        """Return B (members, size), which turns small movements into elongations. Bᵀ·N are nodal forces."""
        free = self._dofs < self.size
        rows = np.append(0, free.sum(axis=1).cumsum())
        entries = np.hstack([-directions, directions])[free]
        return sparse.csr_array((entries, self._dofs[free], rows), (len(self.ends), self.size))

    def place(self, unknown: int) -> tuple[str, str]:
        """Return an unknown's node and direction."""
        node, axis = divmod(int(self.free[unknown]), self.dimensions)
        return self.node_ids[node], AXES[axis]

    def require_stable(self) -> None:
        """Raise Refused for a mechanism, naming the node that moves most in it.

        Only the geometry counts: inverse iteration on BᵀB finds the movement that stretches members least.
        """
        if not self.size:
            raise Refused("Every node is fixed in every direction, so there is nothing to calculate.")
        directions = self.directions * (self.areas > 0)[:, None]
        band = self.assemble(directions[:, :, None] * directions[:, None, :])
        shift, factor = SLACK**2 / 100, None
        while not factor:
            band[0] += shift
            shift, factor = 4 * shift, factorised(band)
        movement = np.random.default_rng(0).normal(size=self.size)
        for _ in range(8):
            movement = factor.solve(movement)
            movement /= np.linalg.norm(movement)
        if np.linalg.norm((self.relative_movement(movement) * directions).sum(axis=1)) < SLACK:
            node, axis = self.place(int(abs(movement).argmax()))
            lost = [self.member_ids[each] for each in np.flatnonzero(self.areas == 0)]
            without = f"Without {name_all('member', lost)}, the" if lost else "The"
            raise Refused(
                f"{without} truss is a mechanism: node {node} can move in {axis} without stretching any "
                "member. It needs another member or support."
            )
