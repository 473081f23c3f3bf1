"""Looks for stiffness in a joint's motor signals, and less often once none shows."""

from collections.abc import Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.core.backlash.measurements import Measurement, Measurements
from twin_node.core.backlash.resonance import NO_RINGING, SEGMENT, Resonance, Spectrum, spectra
from twin_node.core.backlash.trace import Samples, Trace, trace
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
        self.joint, self._leg = joint, leg
        self.stiffness = Measurements(NO_RINGING.reason)
        self.obstacle: str | None = "no motion has been seen yet"
        self._resonance, self._fruitless = Resonance(), 0

    def wants(self, survey: Survey, period: float) -> bool:
        """Note a stretch, and say whether to `add` its spectra."""
        self.obstacle = self._obstacle(survey, period)
        if self.obstacle or not survey.speed > self.joint.rest_speed:
            return False
        self._fruitless += 1
        return self._fruitless <= MOST_FRUITLESS or self._fruitless % GLANCE == 0

    def add(self, spectrum: Spectrum) -> None:
        if isinstance(reading := self._resonance.add(spectrum), Measurement):
            self.stiffness.add(reading)
            self._fruitless = 0

    def _obstacle(self, survey: Survey, period: float) -> str | None:
        if self.joint.config.torque_sensor == "link":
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
    stance = np.asarray((loaded & ~balanced).any(axis=0))
    surveys = list(map(Survey, speed, stance, complete))
    wanted = {j: motor for j, motor in motors.items() if motor.wants(surveys[j], period)}
    if not wanted:
        return
    whole = trace(samples, rotor, list(wanted), period)
    rest_speed = np.array([motor.joint.rest_speed for motor in wanted.values()])
    rows = round(SEGMENT / whole.step)
    for end in range(len(whole), rows, -rows):
        segment = whole[end - rows : end]
        if whole.t[end - rows // 2] > since and (linear := _linear(segment, rest_speed)).any():
            sliding = compress(wanted.values(), linear)
            for motor, spectrum in zip(sliding, spectra(segment, linear), strict=True):
                motor.add(spectrum)


def _linear(segment: Trace, rest_speed: Array) -> Mask:
    """The joints whose friction does not stick, and whose teeth do not part."""
    speed, load = (each * np.sign(each[0]) for each in (segment.velocity, segment.load))
    return np.asarray((speed.min(axis=0) > rest_speed) & (load.min(axis=0) > 0))
