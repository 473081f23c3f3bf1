"""The velocity and acceleration of a stream of setpoints, using no later one."""

from math import inf, nan, pi, remainder, tau

from twin_node.core.compensation.envelope import FADE
from twin_node.core.compensation.plausibility import LONGEST_HOLD
from twin_node.model.linkage import LARGEST, LOWEST

SMOOTHING = 0.01
"""Seconds of each low-pass stage, where the reference brings its velocity: about a servo's lag."""

DERIVED_SMOOTHING = 0.02
"""The same where it does not. Two differences make much of a cycle's jitter."""

OVERDUE = 1.5
"""Of its last interval, after which a setpoint that has not changed has stopped."""

DITHER = 0.25
"""Seconds between two reversals of a derived velocity, under which the setpoints are taken for
jitter around a pose. For motion that quick, the derivatives would come too late anyway."""


class SetpointFilter:
    """A setpoint may be held for several cycles. Its slope is then taken from change to change."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.velocity = self.acceleration = self._slope = self._interval = self._held = 0.0
        self._setpoint = self._smooth = nan
        self._velocity = self._acceleration = self._heading = 0.0  # Jitter or not.
        self._unturned, self._steady = inf, 1.0

    def update(self, dt: float, setpoint: float, given: float) -> None:
        """`given` is the reference's own velocity, or NaN."""
        self._held = held = self._held + dt
        step = setpoint - self._setpoint
        if not abs(step) < inf:
            self._setpoint, self._held = setpoint, 0.0
        elif step and held:
            self._interval = self._slope = 0.0  # After a dwell, it may be a lone step.
            if held < LONGEST_HOLD:
                self._interval = held
                self._slope = (step if abs(step) < pi else remainder(step, tau)) / held
            self._setpoint, self._held = setpoint, 0.0
        elif held > OVERDUE * self._interval:
            self._slope = 0.0

        derived = not LOWEST < given < LARGEST
        smoothing = DERIVED_SMOOTHING if derived else SMOOTHING
        span = dt + (smoothing if smoothing > self._interval else self._interval)
        if derived:
            given = self._velocity + (self._slope - self._velocity) * dt / span
        self._velocity = given
        if self._smooth != self._smooth:
            self._smooth = given
        rate = (given - self._smooth) / span
        self._smooth += rate * dt
        self._acceleration += (rate - self._acceleration) * dt / span
        steady = self._steadiness(dt) if derived else 1.0
        self.velocity, self.acceleration = steady * given, steady * self._acceleration

    def _steadiness(self, dt: float) -> float:
        """0 while the setpoints jitter, and back to 1 in the time that a correction fades in."""
        self._unturned += dt
        if self._velocity * self._heading < 0.0:
            self._steady *= self._unturned >= DITHER
            self._unturned = 0.0
        self._heading = self._velocity or self._heading
        if self._steady < 1.0 and self._unturned >= DITHER:
            self._steady = min(self._steady + dt / FADE, 1.0)
        return self._steady
