"""The torque that a driver's signals stand for."""

import numpy as np

from twin_node.common.signals import Array, JointBlock
from twin_node.model.config import Config


class Drives:
    """All joints' scales. Results are in Nm behind the gear, and NaN where a signal is missing."""

    def __init__(self, config: Config) -> None:
        joints = config.joints.values()
        self._per_effort = np.array([joint.torque_per_effort for joint in joints])
        self._per_ampere = np.array([joint.torque_per_ampere or np.nan for joint in joints])
        self._wrap = np.array([joint.effort_wraps_at or 0.0 for joint in joints])

    def from_effort(self, block: JointBlock) -> Array:
        """Each joint's."""
        signed = block.effort
        if self._wrap.any():
            signed = signed - self._wrap * (signed > self._wrap / 2)
        return np.asarray(signed * self._per_effort)

    def from_current(self, block: JointBlock) -> Array:
        """Each motor's."""
        return np.asarray(block.current * self._per_ampere)
