"""The offset channel's law: by how much each joint falls short of a motion, before any limit."""

from dataclasses import dataclass
from math import tanh

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.compensation.model import CorrectionModel, OffsetChannel
from twin_node.model.mechanism import Mechanism
from twin_node.model.transmission import Transmission

SIGN_WIDTH = 0.25
"""Rest speeds over which the friction beyond the gear changes sides."""


@dataclass(slots=True)
class _Gear:
    """With τ the torque through a gear, its motor must lead the link by

        backlash/2 · tanh(τ / flank_width) + wind-up(τ)

    which for a load that is uncertain by about `flank_width` is the expected twist.
    """

    rest_speed: float
    output_friction: float
    backlash: float
    flank_width: float
    first_knee: float
    second_knee: float
    lower_zone: float
    middle_zone: float
    upper_zone: float

    def twist(self, load: float, velocity: float) -> float:
        width = SIGN_WIDTH * (self.rest_speed if self.rest_speed > 1e-12 else 1e-12)
        torque = load + self.output_friction * tanh(velocity / width)
        size = abs(torque)
        first = size if size < self.first_knee else self.first_knee
        second = size if size < self.second_knee else self.second_knee
        wind_up = self.lower_zone * first + self.middle_zone * (second - first)
        wind_up += self.upper_zone * (size - second)
        flank = 0.5 * self.backlash * tanh(torque / self.flank_width)
        return flank + wind_up if torque > 0.0 else flank - wind_up


class LostMotion:
    """Backlash, wind-up and sag."""

    def __init__(self) -> None:
        self._mechanism: Mechanism | None = None
        self._coupling = b""

    def load(self, model: CorrectionModel, offset: OffsetChannel) -> None:
        if not (model.linkage and self._mechanism and self._mechanism.carry(model.linkage)):
            self._mechanism = Mechanism(model.linkage, model.joints) if model.linkage else None
        coupling = model.motors.coupling if model.motors else np.eye(model.joints)
        if coupling.tobytes() != self._coupling:
            self.gears, self._coupling = Transmission(coupling), coupling.tobytes()
        self._usable = 1.0 * (offset.limit > 0)
        flanks = (
            model.effort.rest_speed,
            offset.output_friction,
            offset.backlash,
            offset.flank_width,
        )
        knees = offset.first_knee, offset.second_knee
        zones = offset.lower_zone, offset.middle_zone, offset.upper_zone
        self._laws = [_Gear(*row) for row in np.array([*flanks, *knees, *zones]).T.tolist()]

    def at(self, motion: Array) -> list[float]:
        """The joints' offsets for rows of their position, velocity and acceleration."""
        if not (mechanism := self._mechanism):
            return [0.0] * motion.shape[1]
        torque, velocity = mechanism.load(motion), motion[1]
        if (gears := self.gears).groups:
            torque, velocity = torque @ gears.inverse, gears.coupling @ velocity
        offsets = list(map(_Gear.twist, self._laws, torque.tolist(), velocity.tolist()))
        if gears.groups:
            offsets = (gears.inverse @ offsets).tolist()
        if mechanism.sags:
            offsets = (mechanism.against_sag(self._usable) + offsets).tolist()
        return offsets
