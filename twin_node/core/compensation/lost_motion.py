"""The offset channel's law: by how much each joint falls short of a motion, before any limit."""

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.compensation.model import CorrectionModel, OffsetChannel
from twin_node.model.mechanism import Mechanism
from twin_node.model.transmission import Transmission

SIGN_WIDTH = 0.25
"""Rest speeds over which the friction beyond the gear changes sides."""


class LostMotion:
    """Backlash, wind-up and sag. With τ the torque through a gear, its motor must lead the link by

        backlash/2 · tanh(τ / flank_width) + wind-up(τ)

    which for a load that is uncertain by about `flank_width` is the expected twist.
    """

    def __init__(self) -> None:
        self._mechanism: Mechanism | None = None

    def load(self, model: CorrectionModel, offset: OffsetChannel) -> None:
        if not (model.linkage and self._mechanism and self._mechanism.carry(model.linkage)):
            self._mechanism = Mechanism(model.linkage, model.joints) if model.linkage else None
        self.gears = Transmission(model.motors.coupling if model.motors else np.eye(model.joints))
        self._output_friction, self._usable = offset.output_friction, 1.0 * (offset.limit > 0)
        self._per_speed = 1 / (SIGN_WIDTH * np.maximum(model.effort.rest_speed, 1e-12))
        self._half, self._per_torque = offset.backlash / 2, 1 / offset.flank_width
        self._knees = np.array([offset.first_knee, offset.second_knee])
        self._steps = np.array([offset.lower_zone - offset.middle_zone, offset.middle_zone])
        self._steps[1] -= offset.upper_zone
        self._upper_zone = offset.upper_zone

    def at(self, motion: Array) -> Array:
        """The joints' offsets for rows of their position, velocity and acceleration."""
        if not (mechanism := self._mechanism):
            return np.zeros(motion.shape[1])
        torque, velocity = mechanism.load(motion), motion[1]
        if (gears := self.gears).groups:
            torque, velocity = torque @ gears.inverse, gears.coupling @ velocity
        torque += self._output_friction * np.tanh(velocity * self._per_speed)
        below = self._steps * np.minimum(np.maximum(torque, -self._knees), self._knees)
        twist = self._half * np.tanh(torque * self._per_torque) + self._upper_zone * torque
        twist += below[0] + below[1]
        offsets = gears.inverse @ twist if gears.groups else twist
        return offsets + mechanism.against_sag(self._usable) if mechanism.sags else offsets
