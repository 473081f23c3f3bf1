"""Where things are in the state of a chain's filter, which is (part, payload, π, own parameters).

Methods take one state, or a stack of them with one for each bin.
"""

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.core.dynamics.joint_model import COUNT, DAMPING, Parameters
from twin_node.model.load import LoadModel


class Layout:
    """The state's slices, and the rigid body's torque, which is linear in the first three."""

    def __init__(self, body: LoadModel, joints: int) -> None:
        self._body = body
        self.part = slice(0, len(body.payload_sd) or joints)
        self.payload = slice(self.part.stop, self.part.stop + len(body.payload_sd))
        self.inertial = slice(self.payload.stop, self.payload.stop + len(body.nominal))
        self.load, self.own = slice(0, self.inertial.stop), slice(self.inertial.stop, None)
        self.slots = self.own.start + np.arange(COUNT * joints).reshape(COUNT, joints)
        self.passing = slice(int(self.slots[DAMPING, 0]), None)  # What reverts to zero.

    def parameters(self, state: Array) -> Parameters:
        """Views of it."""
        own = state[..., self.own].reshape(*state.shape[:-1], *self.slots.shape)
        return Parameters(*own.swapaxes(0, -2))

    def load_effect(self, regressor: Array, new: Mask) -> Array:
        """(bins, joints, the slots of `load`): the torque of one unit of each.

        A move's part acts in `new` motion alone; elsewhere, an earlier pass holds it. Without a
        tool to hang it on, it is a constant torque on each joint.
        """
        at_tools = regressor @ self._body.attachments
        of_part = at_tools if self._body.tools else np.eye(self.part.stop)
        return np.concatenate([of_part * new[..., None], at_tools, regressor], axis=-1)

    def loads(self, effect: Array, states: Array) -> tuple[Array, Array, Array]:
        """The torques of the part, of the payload and of the links, by bin and joint."""
        part, payload, links = (
            (effect[..., slots] @ states[:, slots, None])[..., 0]
            for slots in (self.part, self.payload, self.inertial)
        )
        return part, payload, links
