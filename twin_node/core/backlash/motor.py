"""Looks for stiffness in a joint's motor signals, and less often once none shows."""

import numpy as np

from twin_node.common.signals import Unknown
from twin_node.core.backlash.measurements import Measurements
from twin_node.core.backlash.resonance import NO_RINGING, SEGMENT, Resonance
from twin_node.core.backlash.trace import Samples, Trace, trace
from twin_node.model.joint import Joint

SLOWEST = 0.0055
"""Seconds between samples, beyond which a period of ringing falls between them."""

MOST_FRUITLESS, GLANCE = 30, 5
"""After this many stretches of motion that showed nothing, only one in so many is looked at."""


class MotorSide:
    """What the motor's own encoder and current show of one joint's gear."""

    def __init__(self, joint: Joint, leg: bool) -> None:
        self._joint, self._leg = joint, leg
        self.stiffness = Measurements(NO_RINGING.reason)
        self.obstacle: str | None = "no motion has been seen yet"
        self._resonance, self._fruitless = Resonance(), 0

    def add(self, samples: Samples, j: int, since: float, period: float) -> None:
        """Look at column `j`. The samples up to `since` were also in the call before."""
        self.obstacle = self._obstacle(samples, j, period)
        if self.obstacle or not abs(samples.velocity[:, j]).max() > self._joint.rest_speed:
            return
        self._fruitless += 1
        if self._fruitless > MOST_FRUITLESS and self._fruitless % GLANCE:
            return
        whole = trace(samples, j, period)
        rows = round(SEGMENT / whole.step)
        for end in range(len(whole), rows, -rows):
            if whole.t[end - rows // 2] > since:
                self._find_resonance(whole[end - rows : end])

    def _find_resonance(self, segment: Trace) -> None:
        # Friction that sticks and teeth that part are not linear.
        speed = segment.velocity * np.sign(segment.velocity[0])
        if speed.min() > self._joint.rest_speed and segment.load.min() * segment.load.max() > 0:
            reading = self._resonance.add(segment)
            if reading and not isinstance(reading, Unknown):
                self.stiffness.add(reading)
                self._fruitless = 0

    def _obstacle(self, samples: Samples, j: int, period: float) -> str | None:
        if self._joint.config.torque_sensor == "link":
            return "the torque sensor is on the link's side of the gear"
        if period > SLOWEST:
            return f"samples at {1 / period:.0f} Hz are too slow to show ringing"
        if (np.isnan(samples.excess[:, j]) & np.isfinite(samples.load[:, j])).any() and self._leg:
            return "a swing is too short to show ringing"
        given = samples.velocity, samples.load, samples.excess, samples.rotor, samples.link
        if not (np.isfinite([each[:, j] for each in given]).all() and samples.link[:, j].min() > 0):
            return "the torque, or a model of the link's inertia, is missing"
        return None
