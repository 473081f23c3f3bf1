"""A robot's linkage, with the names of its parts and the places of its masses."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pinocchio

from twin_node.common.signals import Array
from twin_node.model.linkage import NONE, Linkage
from twin_node.model.transmission import Transmission

Kind = Literal["gear", "backlash", "tilt", "bending", "torsion", "tool"]


class Element(NamedTuple):
    """One way in which a joint or a link yields, or a tool. A joint's own node is its gear."""

    kind: Kind
    name: str  # Of the joint, or else of the link.


@dataclass(frozen=True)
class Body:
    """All that one joint carries up to the next."""

    link: str
    length: float  # m, to the furthest joint or tool on it.
    lacking: tuple[Kind, ...]  # The springs that it has a length for, but no stiffness.
    tip: int  # Its last node, which has the joint's frame. Later joints and payloads hang on it.
    root_share: Array  # The inertial parameters that act before its beam, and so are not on `tip`.


@dataclass(frozen=True)
class Structure:
    """`linkage` has the URDF's masses."""

    linkage: Linkage
    elements: tuple[Element, ...]  # One for each node.
    bodies: Mapping[int, Body]  # By the joint's place in the configuration.
    locked: Mapping[str, tuple[str, ...]]  # By tool: joints before it that are taken to be at zero.

    @property
    def tools(self) -> dict[str, int]:
        """Their nodes, in the linkage's order."""
        return {name: i for i, (kind, name) in enumerate(self.elements) if kind == "tool"}

    def carrying(
        self, inertias: Mapping[int, Array], payloads: Mapping[str, Array] | None = None
    ) -> Linkage:
        """With these inertial parameters, by the joint's place and in its frame.

        `payloads` come on top of those, by tool and in the tool's frame.
        """
        inertia = self.linkage.inertia.copy()
        for j, body in self.bodies.items():
            if j in inertias:
                inertia[body.tip] = inertias[j] - body.root_share
        for tool, payload in (payloads or {}).items():
            inertia[self.tools[tool]] = payload
        return replace(self.linkage, inertia=inertia)

    def path(self, tool: str) -> list[int]:
        """The nodes from the base to a tool."""
        nodes = [self.tools[tool]]
        while (parent := int(self.linkage.parent[nodes[-1]])) != NONE:
            nodes.append(parent)
        return nodes[::-1]

    def joints(self, tool: str) -> list[int]:
        """Those between the base and a tool."""
        return [int(j) for j in self.linkage.joint[self.path(tool)] if j != NONE]

    def branch(self, tool: str) -> list[int]:
        """The joints whose motion loads something between the base and a tool."""
        nodes = {self.path(tool)[0]}
        for node, parent in enumerate(self.linkage.parent.tolist()):
            if parent in nodes:
                nodes.add(node)
        return [int(j) for j in self.linkage.joint[sorted(nodes)] if j != NONE]

    def gears(self, gearing: Transmission) -> Array:
        """(nodes, gears): how far each node turns when a gear does. Loads times it are torques."""
        joints = self.linkage.joint[:, None] == np.arange(len(gearing.inverse))
        return np.asarray(joints @ gearing.inverse)

    def nodes(self, *kinds: Kind) -> Array:
        """1 for each node of these kinds, and 0 for the others."""
        return np.array([kind in kinds for kind, _ in self.elements], float)


def point_mass(mass: float, place: Array) -> Array:
    """Its ten inertial parameters."""
    return np.array(pinocchio.Inertia(mass, place, np.zeros((3, 3))).toDynamicParameters())
