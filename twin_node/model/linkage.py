"""A robot's links and joints as plain numbers, which travel in the correction model.

What bends is a spring: a further joint that stays at zero, and would yield by its compliance times
its load (the virtual joint method). A tool is a spring of no compliance, at the tool's origin.
"""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from twin_node.common.signals import Array, Indices, Mask
from twin_node.model.physics.inertia import PER_LINK

NONE = -1
"""The parent of a node on the base, and the joint of a spring."""

LARGEST, LOWEST = 1e12, -1e12
"""No length, mass, torque or speed is this large. Refusing more keeps every sum of them finite."""

MOST_NODES = 4096

_SHAPES = (), (), (), (), (), (3,), (3, 3), (3,), (PER_LINK,)  # Of one node's fields, in order.
_WIDTHS = [int(np.prod(shape)) for shape in _SHAPES]


@dataclass(frozen=True, eq=False)
class Linkage:
    """A tree of nodes of one degree of freedom, each after its parent, on a fixed base.

    Raises `ValueError` unless it is that.
    """

    parent: Indices
    joint: Indices  # Its place in the configuration.
    prismatic: Mask
    tool: Mask
    compliance: Array  # rad/Nm or m/N. Zero but for a spring.
    axis: Array  # Of unit length, in the node's frame.
    rotation: Array  # Of that frame in the parent's, with the joint at zero.
    translation: Array
    inertia: Array  # The ten parameters of what the node carries rigidly, in its frame.
    gravity: Array  # (3,), in the base's frame.

    def __post_init__(self) -> None:
        count, joints = len(self.parent), self.joint[self.joint != NONE]
        values = self.to_values()
        if not 0 < count <= MOST_NODES or not (abs(values) <= LARGEST).all():
            raise ValueError("linkage: a value is out of range")
        if ((self.parent < NONE) | (self.parent >= np.arange(count))).any():
            raise ValueError("linkage: a node does not come after its parent")
        if (joints < 0).any() or len(set(joints.tolist())) < len(joints):
            raise ValueError("linkage: a joint is not one, or comes twice")
        if (self.compliance < 0).any() or self.compliance[self.joint != NONE].any():
            raise ValueError("linkage: a compliance is negative, or not a spring's")
        turned = self.rotation @ self.rotation.swapaxes(1, 2) - np.eye(3)
        if max(abs((self.axis**2).sum(axis=1) - 1).max(), abs(turned).max()) > 1e-6:
            raise ValueError("linkage: an axis or a rotation is not of unit length")

    def to_values(self) -> Array:
        """Gravity, and then each node's fields in order."""
        columns = (getattr(self, field.name) for field in fields(self)[:-1])
        table = np.hstack([np.reshape(each, (len(self.parent), -1)) for each in columns])
        return np.append(self.gravity, table).astype("<f8")

    @classmethod
    def from_values(cls, values: Array) -> Linkage:
        if len(values) % sum(_WIDTHS) != 3 or not (abs(values) <= LARGEST).all():
            raise ValueError(f"linkage: {len(values)} values, or one that is out of range")
        columns = np.hsplit(values[3:].reshape(-1, sum(_WIDTHS)), np.cumsum(_WIDTHS)[:-1])
        parent, joint, prismatic, tool, *rest = (
            column.reshape(-1, *shape) for column, shape in zip(columns, _SHAPES, strict=True)
        )
        return cls(
            parent.astype(int), joint.astype(int), prismatic != 0, tool != 0, *rest, values[:3]
        )  # type: ignore[call-arg]
