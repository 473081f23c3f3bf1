"""The velocity and acceleration of a stream of setpoints, using no later one."""

from math import inf, nan, pi, remainder, tau

from twin_node.core.compensation.plausibility import LONGEST_HOLD
from twin_node.model.linkage import LARGEST, LOWEST

SMOOTHING = 0.01
"""Seconds of each low-pass stage, where the reference brings its velocity: about a servo's lag."""

DERIVED_SMOOTHING = 0.02
"""The same where it does not. Two differences make much of a cycle's jitter."""

OVERDUE = 1.5
"""Of its last interval, after which a setpoint that has not changed has stopped."""


class SetpointFilter:
    """A setpoint may be held for several cycles. Its slope is then taken from change to change."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.velocity = self.acceleration = self._slope = self._interval = self._held = 0.0
        self._setpoint = self._smooth = nan

    def update(self, dt: float, setpoint: float, given: float) -> None:
        """`given` is the reference's own velocity, or NaN."""
        self._held = held = self._held + dt
        step = setpoint - self._setpoint
        if not abs(step) < inf:
            self._setpoint, self._held = setpoint, 0.0
        elif step and held:
            self._interval = interval = held if held < LONGEST_HOLD else LONGEST_HOLD
            self._slope = (step if abs(step) < pi else remainder(step, tau)) / interval
            self._setpoint, self._held = setpoint, 0.0
        elif held > OVERDUE * self._interval:
            self._slope = 0.0

        derived = not LOWEST < given < LARGEST
        smoothing = DERIVED_SMOOTHING if derived else SMOOTHING
        span = dt + (smoothing if smoothing > self._interval else self._interval)
        if derived:
            given = self.velocity + (self._slope - self.velocity) * dt / span
        self.velocity = given
        if self._smooth != self._smooth:
            self._smooth = given
        rate = (given - self._smooth) / span
        self._smooth += rate * dt
        self.acceleration += (rate - self.acceleration) * dt / span
