"""How each gear, bearing and link moves a marker on the tool, in poses at rest."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array
from twin_node.model.mechanism import Mechanism
from twin_node.model.structure import Element, Structure, point_mass
from twin_node.model.transmission import Transmission
from twin_node.tools.stiffness.readings import Readings
from twin_node.tools.stiffness.setup import Setup


@dataclass(frozen=True)
class Statics:
    """A structure in each row's pose, with its payload."""

    structure: Structure
    placements: Array  # (rows, 4, 4), of the tool if nothing yielded.
    jacobians: Array  # (rows, 6, nodes)
    loads: Array  # (rows, nodes)

    @classmethod
    def of(cls, structure: Structure, readings: Readings, setup: Setup) -> "Statics":
        tool, centre = setup.tool, np.array(setup.centre)
        mechanism = Mechanism(structure.linkage, readings.position.shape[1])
        k, rows = list(structure.tools).index(tool), []
        for pose, mass in zip(readings.position, readings.payload, strict=True):
            mechanism.carry(structure.carrying({}, {tool: point_mass(mass, centre)}))
            mechanism.load(np.array([pose, 0 * pose, 0 * pose]))
            rows.append((mechanism.placements()[k], mechanism.jacobians()[k], mechanism.node_loads))
        return cls(structure, *map(np.array, zip(*rows, strict=True)))

    def rigid(self, marker: Array) -> Array:
        """Where the marker would be if nothing yielded, as (rows, 3)."""
        return np.asarray(self.placements[:, :3] @ np.append(marker, 1))

    def springs(self, marker: Array) -> dict[Element, Array]:
        """Each bearing's and link's shift of the marker, as (rows, 3)."""
        yielded, shifts = (
            -self.structure.linkage.compliance * self.loads,
            defaultdict[Element, Array](lambda: np.zeros(3)),
        )
        levers = self._levers(marker)
        for node in np.flatnonzero(self.structure.linkage.compliance).tolist():
            element = self.structure.elements[node]
            shifts[element] = shifts[element] + levers[:, node] * yielded[:, node, None]
        return dict(shifts)

    def gears(self, marker: Array, gearing: Transmission) -> tuple[Array, Array]:
        """Each gear's torque, and as (rows, gears, 3) the marker's shift per rad that it yields."""
        motors = self.structure.gears(gearing)
        return self.loads @ motors, -motors.T @ self._levers(marker)

    def _levers(self, marker: Array) -> Array:
        """The marker's Jacobian, as (rows, nodes, 3)."""
        twists, arm = self.jacobians.swapaxes(1, 2), self.placements[:, :3, :3] @ marker
        return np.asarray(twists[..., :3] + np.cross(twists[..., 3:], arm[:, None]))
