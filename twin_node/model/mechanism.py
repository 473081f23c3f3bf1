"""The loads in a linkage and the sag of its tools, in microseconds, by Pinocchio."""

import numpy as np
import pinocchio

from twin_node.common.signals import Array
from twin_node.model.linkage import Linkage

TOOL_LENGTH = 0.1
"""Metres at which a tool's tilt counts as much as its displacement."""

DAMPING = 0.01
"""Metres per rad under which a joint is too poor a lever to cancel sag, as near a singularity."""

_WEIGHTS = np.repeat([1.0, TOOL_LENGTH], 3)[:, None]
_AT_THE_TOOL = pinocchio.ReferenceFrame.LOCAL_WORLD_ALIGNED
_FEATHER = 1e-9  # kg. Pinocchio divides the first moments by the mass.


class Mechanism:
    """Arrays over joints are in the configuration's order; a joint outside the tree has no load."""

    def __init__(self, linkage: Linkage, joints: int) -> None:
        self._model = model = pinocchio.Model()
        for i, parent in enumerate(linkage.parent.tolist()):
            linear = linkage.prismatic[i]
            kind = "Prismatic" if linear else "Revolute"
            joint = getattr(pinocchio, f"JointModel{kind}Unaligned")(*linkage.axis[i])
            placement = pinocchio.SE3(linkage.rotation[i].copy(), linkage.translation[i].copy())
            model.addJoint(parent + 1, joint, placement, str(i))
        self._data, self._linkage = model.createData(), linkage
        self._nodes = np.asarray(linkage.joint[:, None] == np.arange(joints), float)
        self._tools = (np.flatnonzero(linkage.tool) + 1).tolist()
        self._damping = DAMPING**2 * np.eye(joints)
        self.sags = bool(linkage.compliance.any() and self._tools)
        self.carry(linkage)

    def carry(self, linkage: Linkage) -> bool:
        """Take over another linkage's masses and springs. False unless the rest is the same."""
        own, model = self._linkage, self._model
        fixed = "parent", "joint", "prismatic", "tool", "axis", "rotation", "translation"
        if any(getattr(own, name).tobytes() != getattr(linkage, name).tobytes() for name in fixed):
            return False
        changed = linkage.inertia != (0.0 if own is linkage else own.inertia)
        for i in np.flatnonzero(changed.any(axis=1)).tolist():
            parameters = linkage.inertia[i].copy()
            parameters[0] = parameters[0] if abs(parameters[0]) > _FEATHER else _FEATHER
            model.inertias[i + 1] = pinocchio.Inertia.FromDynamicParameters(parameters)
        model.gravity.linear = linkage.gravity.copy()
        self._linkage, self.sags = linkage, bool(linkage.compliance.any() and self._tools)
        return True

    def load(self, motion: Array) -> Array:
        """Each joint's rigid-body torque, from rows of position, velocity and acceleration.

        The other methods speak of this motion until the next call.
        """
        self._position, velocity, acceleration = motion @ self._nodes.T
        self._loads = pinocchio.rnea(
            self._model, self._data, self._position, velocity, acceleration
        )
        return np.asarray(self._loads @ self._nodes)

    @property
    def node_loads(self) -> Array:
        """The torque or force that each node must hold."""
        return np.array(self._loads)

    @property
    def yielded(self) -> Array:
        """By how much each node gives way: the load pushes against the torque that holds it."""
        return np.asarray(-self._linkage.compliance * self._loads)

    def jacobians(self) -> list[Array]:
        """For each tool, its displacement and tilt in the base's axes by each node's motion."""
        model, data = self._model, self._data
        pinocchio.computeJointJacobians(model, data, self._position)
        found = (pinocchio.getJointJacobian(model, data, i, _AT_THE_TOOL) for i in self._tools)
        return [each.reshape(6, -1) for each in found]

    def placements(self) -> list[Array]:
        """Each tool's homogeneous transform in the base's frame, if nothing yielded."""
        pinocchio.forwardKinematics(self._model, self._data, self._position)
        return [self._data.oMi[i].homogeneous for i in self._tools]

    def against_sag(self, usable: Array) -> Array:
        """The offsets that take the tools back, by damped least squares. `usable` is 0 or 1."""
        weighted = np.vstack([_WEIGHTS * each for each in self.jacobians()])
        levers = weighted @ self._nodes * usable
        pull = levers.T @ (weighted @ self.yielded)
        return -np.linalg.solve(levers.T @ levers + self._damping, pull)
