"""A thermal observer: winding and housing temperatures from the losses alone.

Few data sheets give a joint's thermal network, but actuators are built to similar margins, so a
network in units of the joint's ratings is near the truth. The EKF learns how strongly
friction answers to the result, which takes up the rest of the error.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from twin_node.common.signals import Array, Motion, zeroed
from twin_node.core.dynamics.short_steps import ShortSteps
from twin_node.model.joint import Joint
from twin_node.model.physics.heat import Thermal, resistance_ratio
from twin_node.state.schema import ThermalState

TYPICAL = Thermal(
    winding_capacity=1.5, winding_resistance=40.0, housing_capacity=28.5, housing_resistance=20.0
)
"""With the copper loss at continuous torque as the unit of power: the winding is then 40 K above
a housing that is 20 K above the air, with time constants of one and ten minutes. The gear
loses as much at its rated speed."""

LIGHT_USE, CRAWLING = 0.5, 0.02
"""The share of the gear's losses that all joints have while one is above this share of its speed.
Joints far below their ratings still warm by some 10 K, and their friction shows it."""


def copper_loss(mean_square: Array, winding: Array) -> Array:
    """From the torque over its rating, and the winding's temperature."""
    return np.asarray(mean_square * resistance_ratio(np.minimum(winding, 150)))


def gear_loss(speed: Array) -> Array:
    """From (samples, joints) speeds over their ratings.

    Friction grows about as the root of speed, so its power as speed to the 1.5.
    """
    working = np.tanh(speed.max(axis=1, keepdims=True) / CRAWLING)
    return np.asarray(LIGHT_USE * working + (1 - LIGHT_USE) * speed * np.sqrt(speed))


def losses(mean_square: Array, speed: Array, dt: Array, winding: Array) -> tuple[Array, Array]:
    """The mean copper and gear losses."""
    return copper_loss(mean_square, winding), dt @ gear_loss(speed) / dt.sum()


class Warmth(NamedTuple):
    """The observer at one time."""

    winding: Array
    housing: Array
    hall_known: bool


class ThermalObserver:
    """Follows every joint's temperatures, cooling through gaps in the data."""

    def __init__(self, joints: Sequence[Joint], ambient: float) -> None:
        self._continuous = np.array([j.config.ratings.continuous_torque or np.nan for j in joints])
        self._rated_speed = np.array([joint.rated_speed for joint in joints])
        # Without a rating: the usual share of the peak, or the most that a step has held if more.
        self._assumed = np.array([joint.continuous_torque or 1e-9 for joint in joints])
        self._ambient, self.hall_known = ambient, False
        self._time = np.full(len(joints), np.nan)
        self.winding: Array = np.full(len(joints), ambient)
        self.housing: Array = np.full(len(joints), ambient)
        self._losses: tuple[Array | float, Array | float] = 0.0, 0.0  # Of late.

    def update(self, motion: Motion, steps: ShortSteps) -> list[Warmth]:
        """Returns how things stand after each short step."""
        speed, dt = zeroed(abs(motion.velocity) / self._rated_speed), motion.dt[:, None]
        squares, gear = steps.sums(np.array([zeroed(motion.torque) ** 2, gear_loss(speed)]) * dt)
        seconds, after = steps.sums(motion.dt).tolist(), []
        for k, rows in enumerate(steps.rows):
            if rows.stop > rows.start:
                self._meet(motion.t[rows.stop - 1], seconds[k], motion.ambient_temperature[rows])
            if seconds[k] > 0:
                self._warm(squares[k] / seconds[k], gear[k] / seconds[k], seconds[k])
            after.append(Warmth(self.winding, self.housing, self.hall_known))
        return after

    def ahead(self, seconds: float) -> Array:
        """The housings' temperatures after so much more of the latest work."""
        return self._after(*self._losses, seconds)[1] if seconds else self.housing

    def state(self, j: int) -> ThermalState:
        return ThermalState(self._time[j], self._assumed[j], self.winding[j], self.housing[j])

    def load(self, j: int, state: ThermalState) -> None:
        self._time[j], self.winding[j], self.housing[j] = state.time, state.winding, state.housing
        self._assumed[j] = max(self._assumed[j], state.assumed_torque)

    def _meet(self, end: float, seconds: float, air: Array) -> None:
        """Take the air's temperature, and cool through any gap before a short step."""
        air = air[np.isfinite(air)]
        self.hall_known = len(air) > 0
        if self.hall_known:
            self._ambient = float(air[-1])
            self.winding, self.housing = np.where(
                np.isnan(self._time), air[-1], [self.winding, self.housing]
            )
        unseen = np.fmax(end - seconds - self._time, 0)
        self._time[:] = end
        if unseen.max() > 1e-3:
            self.winding, self.housing = self._after(0.0, 0.0, unseen)

    def _warm(self, mean_square: Array, gear: Array, seconds: float) -> None:
        self._assumed = np.maximum(self._assumed, np.sqrt(mean_square))
        continuous = np.where(np.isnan(self._continuous), self._assumed, self._continuous)
        copper = copper_loss(mean_square / continuous**2, self.winding)
        # Wrong ratings must not boil the model: no joint takes twice its losses for long.
        self._losses = np.minimum(copper, 2), np.minimum(gear, 2)
        self.winding, self.housing = self._after(*self._losses, seconds)

    def _after(
        self, copper: Array | float, gear: Array | float, seconds: Array | float
    ) -> tuple[Array, Array]:
        return TYPICAL.step(self.winding, self.housing, copper, gear, self._ambient, seconds)
