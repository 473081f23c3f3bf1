"""What hurts a joint without being wear: heat, and torque above the continuous rating."""

from collections.abc import Sequence

import numpy as np

from twin_node.common.signals import Array, Finding, Level, Motion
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

    @property
    def rms_torque(self) -> Array:
        """As the windings feel it, which start cold. Alerts and derating go by this."""
        return np.sqrt(self._mean_square)

    def recent_rms(self, j: int, usage: Totals) -> float:
        """The load to report: until the filter has filled, the plain RMS of all torque so far."""
        if 0 < usage.sensed_seconds < FILLING:
            return float(np.sqrt(usage.squared_torque / usage.sensed_seconds))
        return float(self.rms_torque[j])

    def update(self, motion: Motion, temperature: Array) -> None:
        seconds = float(motion.dt.sum())
        pull = motion.dt @ np.nan_to_num(motion.torque**2 - self._mean_square)
        self._mean_square += pull / RMS_TIME
        share = self.rms_torque / self._continuous
        self._overloaded.update(share > 1, ~(share > 0.9), seconds)

        # After a gap the old trend says nothing. A lagging copy trails by slope × lag.
        restart = np.isnan(self._smooth) | (motion.dt[0] == 0)
        self._smooth = np.where(restart, temperature, self._smooth)
        self._smooth += (temperature - self._smooth) * seconds / SLOPE_TIME
        slope = (temperature - self._smooth) / SLOPE_TIME
        self._rise = np.where(restart, 0, self._rise + (slope - self._rise) * seconds / SLOPE_TIME)
        self._temperature = temperature
        final = temperature + HOUSING_TIME * np.maximum(self._rise, 0)
        self._hot.update(self._time_left() < NOTICE, ~(final > self._limit - COOLED), seconds)

    def findings(self) -> list[Finding]:
        found = []
        for j in map(int, np.flatnonzero(self._overloaded.set)):
            message = (
                f"RMS torque is {self.rms_torque[j] / self._continuous[j]:.0%} of the continuous "
                f"rating of {self._continuous[j]:g} {self._joints[j].torque_unit}. Lighten the "
                "load, or lower the accelerations."
            )
            found.append(Finding("load", "rms_torque", "warning", message, self._joints[j].name))
        for j in map(int, np.flatnonzero(self._hot.set)):
            left = self._time_left()[j]
            level: Level = "warning" if left else "critical"
            verb = f"will reach in about {duration(left / 3600)}" if left else "has reached"
            message = (
                f"At {self._temperature[j]:.0f} °C, the joint "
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
        self._rise[j] = state.rise
        if np.isfinite(self._limit[j]):
            self._hot.load(j, state.hot)
        if np.isfinite(self._continuous[j]):
            self._overloaded.load(j, state.overloaded)

    def _time_left(self) -> Array:
        """Seconds until the limit, if the temperature goes on settling as a first-order lag."""
        room = np.maximum(self._limit - self._temperature, 0)
        to_come = np.maximum(HOUSING_TIME * self._rise, 1e-9)
        with np.errstate(divide="ignore"):
            left: Array = -HOUSING_TIME * np.log1p(-np.minimum(room / to_come, 1))
        return left
