"""Looks for stiffness in a joint's motor signals, and less often once none shows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from twin_node.common.signals import Array, Unknown
from twin_node.core.backlash.measurements import Measurements
from twin_node.core.backlash.resonance import NO_RINGING, SEGMENT, Resonance
from twin_node.core.backlash.trace import Samples, Trace, traces
from twin_node.model.joint import Joint

SLOWEST = 0.0055
"""Seconds between samples, beyond which a period of ringing falls between them."""

MOST_FRUITLESS, GLANCE = 30, 5
"""After this many stretches of motion that showed nothing, only one in so many is looked at."""


class Survey(NamedTuple):
    """What can be told of a joint's stretch at little cost."""

    speed: float  # The highest.
    stance: bool  # Some of its load is known, but not what torque that should take.
    complete: bool  # Every signal and both inertias are known throughout.


class MotorSide:
    """What the motor's own encoder and current show of one joint's gear."""

    def __init__(self, joint: Joint, leg: bool) -> None:
        self._joint, self._leg = joint, leg
        self.stiffness = Measurements(NO_RINGING.reason)
        self.obstacle: str | None = "no motion has been seen yet"
        self._resonance, self._fruitless = Resonance(), 0

    def wants(self, survey: Survey, period: float) -> bool:
        """Note a stretch, and say whether to `add` its trace."""
        self.obstacle = self._obstacle(survey, period)
        if self.obstacle or not survey.speed > self._joint.rest_speed:
            return False
        self._fruitless += 1
        return self._fruitless <= MOST_FRUITLESS or self._fruitless % GLANCE == 0

    def add(self, whole: Trace, since: float) -> None:
        """The steps up to `since` were also in the stretch before."""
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

    def _obstacle(self, survey: Survey, period: float) -> str | None:
        if self._joint.config.torque_sensor == "link":
            return "the torque sensor is on the link's side of the gear"
        if period > SLOWEST:
            return f"samples at {1 / period:.0f} Hz are too slow to show ringing"
        if survey.stance and self._leg:
            return "a swing is too short to show ringing"
        if not survey.complete:
            return "the torque, or a model of the link's inertia, is missing"
        return None


def look(motors: Mapping[int, MotorSide], samples: Samples, rotor: Array, since: float) -> None:
    """Show each of the `motors` its column of a stretch, which is new after `since`."""
    period = float(samples.t[-1] - samples.t[0]) / max(len(samples) - 1, 1)
    speed, lightest = abs(samples.velocity).max(axis=0), samples.link.min(axis=0)
    loaded, balanced = np.isfinite(samples.load), np.isfinite(samples.excess)
    complete = (loaded & balanced).all(axis=0) & np.isfinite(speed + rotor) & (lightest > 0)
    surveys = list(map(Survey, speed, (loaded & ~balanced).any(axis=0), complete))
    if joints := [j for j, motor in motors.items() if motor.wants(surveys[j], period)]:
        for j, trace in zip(joints, traces(samples, rotor, joints, period), strict=True):
            motors[j].add(trace, since)
