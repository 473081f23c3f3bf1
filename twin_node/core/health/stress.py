"""What hurts a joint without being wear: heat, and torque above the continuous rating."""

from collections.abc import Sequence

import numpy as np

from twin_node.common.signals import Array, Finding, Indices, Level, Motion, zeroed
from twin_node.common.words import duration
from twin_node.core.health.debouncer import Debouncer
from twin_node.core.health.usage import Totals
from twin_node.model.joint import Joint
from twin_node.state.schema import StressState

RMS_TIME = 60.0
"""Seconds: about a winding's thermal time constant, and longer than most cycles."""

FILLING = 4 * RMS_TIME
"""Seconds after which a filter that began at zero gives an RMS within 1% of the truth."""

HOUSING_TIME = 600.0
"""Seconds in which a housing covers 63% of the way to its final temperature."""

SLOPE_TIME = 60.0
"""Seconds over which its rise is measured, since sensors step by up to a degree."""

NOTICE = 1200.0
"""Seconds ahead of derating at which to warn: enough to finish a batch or slow down."""

COOLED = 2.0
"""K under the limit at which a joint is taken to have settled safely."""


class StressWatch:
    """Watches the joints that have the ratings for it."""

    def __init__(self, joints: Sequence[Joint]) -> None:
        self._joints, ratings = joints, [joint.config.ratings for joint in joints]
        self._continuous = np.array([own.continuous_torque for own in ratings], dtype=float)
        self._limit = np.array([own.derating_temperature for own in ratings], dtype=float)
        self._hot, self._overloaded = Debouncer(len(joints), 20, 60), Debouncer(len(joints), 10, 60)
        self._mean_square, self._rise = np.zeros((2, len(joints)))  # Nm², K/s
        self._temperature, self._smooth = np.full((2, len(joints)), np.nan)
        self._worst: tuple[Array, Array] = self._temperature, self._rise  # Within the last step.

    @property
    def calm(self) -> bool:
        return self._hot.calm and self._overloaded.calm

    @property
    def rms_torque(self) -> Array:
        """As the windings feel it, which start cold. Alerts and derating go by this."""
        return np.sqrt(self._mean_square)

    def recent_rms(self, j: int, usage: Totals) -> float:
        """The load to report: until the filter has filled, the plain RMS of all torque so far."""
        if 0 < usage.sensed_seconds < FILLING:
            return float(np.sqrt(usage.squared_torque / usage.sensed_seconds))
        return float(self.rms_torque[j])

    def update(self, motion: Motion, edges: Indices, temperature: Array) -> None:
        """`edges` are those of the half seconds, and `temperature` is at the end of the last."""
        starts, dt, square = edges[:-1], motion.dt[:, None], motion.torque * motion.torque
        seconds, sensed = np.add.reduceat(dt, starts), np.isfinite(square)
        gain = np.add.reduceat(sensed * dt, starts) / RMS_TIME
        pull = np.add.reduceat(np.where(sensed, square, 0.0) * dt, starts) / RMS_TIME
        mean_square = _lagged(self._mean_square, pull, gain)
        share, self._mean_square = np.sqrt(mean_square) / self._continuous, mean_square[-1]
        self._overloaded.follow(share > 1, ~(share > 0.9), seconds)

        temperatures = self._temperatures(motion, edges, temperature)
        rise = self._rises(temperatures, seconds / SLOPE_TIME, after_gap=motion.dt[0] == 0)
        self._temperature, self._rise = temperatures[-1], rise[-1]
        self._worst = np.fmax.reduce(temperatures), np.fmax.reduce(rise)
        final = temperatures + HOUSING_TIME * np.maximum(rise, 0)
        soon = self._time_left(temperatures, rise) < NOTICE
        self._hot.follow(soon, ~(final > self._limit - COOLED), seconds)

    def findings(self) -> list[Finding]:
        found = []
        for j in self._overloaded.set.nonzero()[0].tolist():
            message = (
                f"RMS torque is {self.rms_torque[j] / self._continuous[j]:.0%} of the continuous "
                f"rating of {self._continuous[j]:g} {self._joints[j].torque_unit}. Lighten the "
                "load, or lower the accelerations."
            )
            found.append(Finding("load", "rms_torque", "warning", message, self._joints[j].name))
        for j in self._hot.set.nonzero()[0].tolist():
            left = self._time_left(*self._worst)[j]
            level: Level = "warning" if left else "critical"
            verb = f"will reach in about {duration(left / 3600)}" if left else "has reached"
            message = (
                f"At {self._worst[0][j]:.0f} °C, the joint "
                f"{verb if np.isfinite(left) else 'is close to'} its derating temperature of "
                f"{self._limit[j]:g} °C. Slow the program down, or cool the joint."
            )
            found.append(Finding("thermal", "derating", level, message, self._joints[j].name))
        return found

    def state(self, j: int) -> StressState:
        filters = self._mean_square[j], self._temperature[j], self._rise[j]
        return StressState(*filters, self._hot.state(j), self._overloaded.state(j))

    def load(self, j: int, state: StressState) -> None:
        self._mean_square[j], self._temperature[j] = state.mean_square, state.temperature
        self._rise[j], self._worst = state.rise, (self._temperature, self._rise)
        if np.isfinite(self._limit[j]):
            self._hot.load(j, state.hot)
        if np.isfinite(self._continuous[j]):
            self._overloaded.load(j, state.overloaded)

    def _temperatures(self, motion: Motion, edges: Indices, newest: Array) -> Array:
        """At the end of each half second: a sensor's, or else interpolated up to `newest`."""
        temperatures = motion.temperature[edges[1:] - 1]
        ahead = np.arange(len(temperatures))[::-1, None] / len(temperatures)
        line = newest - ahead * zeroed(newest - self._temperature)
        return np.where(np.isnan(temperatures) | (ahead == 0), line, temperatures)

    def _rises(self, temperatures: Array, gain: Array, after_gap: bool) -> Array:
        """K/s at each of those times. A lagging copy trails by slope × lag."""
        restart = np.isnan(self._smooth) | after_gap  # The old trend then says nothing.
        smooth = _lagged(
            np.where(restart, temperatures[0], self._smooth), gain * temperatures, gain
        )
        self._smooth, slope = smooth[-1], (temperatures - smooth) / SLOPE_TIME
        return _lagged(np.where(restart, 0, self._rise), gain * slope, gain)

    def _time_left(self, temperature: Array, rise: Array) -> Array:
        """Seconds until the limit, if the temperature goes on settling as a first-order lag."""
        room = np.maximum(self._limit - temperature, 0)
        to_come = np.maximum(HOUSING_TIME * rise, 1e-9)
        with np.errstate(divide="ignore"):
            left: Array = -HOUSING_TIME * np.log1p(-np.minimum(room / to_come, 1))
        return left


def _lagged(start: Array, pull: Array, gain: Array) -> Array:
    """A first-order lag, x ← x + pull − gain·x, after each of these rows."""
    kept = (1 - gain).cumprod(axis=0)
    return np.asarray(kept * (start + (pull / kept).cumsum(axis=0)))
