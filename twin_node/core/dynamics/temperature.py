"""A thermal observer: winding and housing temperatures from the losses alone.

Few data sheets give a joint's thermal network, but actuators are built to similar margins, so a
network in units of the joint's ratings is near the truth. The EKF learns how strongly
friction answers to the result, which takes up the rest of the error.
"""

from collections.abc import Sequence

import numpy as np

from twin_node.common.signals import Array, Motion, zeroed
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


def losses(mean_square: Array, speed: Array, dt: Array, winding: Array) -> tuple[Array, Array]:
    """The mean copper and gear losses, from torque and (samples, joints) speeds over their ratings.

    Friction grows about as the root of speed, so its power as speed to the 1.5.
    """
    copper = mean_square * resistance_ratio(np.minimum(winding, 150))
    working = np.tanh(speed.max(axis=1, keepdims=True) / CRAWLING)
    gear = LIGHT_USE * working + (1 - LIGHT_USE) * speed * np.sqrt(speed)
    return copper, dt @ gear / dt.sum()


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

    def update(self, motion: Motion) -> None:
        seconds = float(motion.dt.sum())
        unseen = zeroed(np.maximum(motion.t[-1] - seconds - self._time, 0))
        air = motion.ambient_temperature[np.isfinite(motion.ambient_temperature)]
        self.hall_known = len(air) > 0
        if self.hall_known:
            self._ambient = float(air[-1])
            self.winding, self.housing = np.where(
                np.isnan(self._time), air[-1], [self.winding, self.housing]
            )
        self._time[:] = motion.t[-1]
        if unseen.max() > 1e-3:
            self._step(0.0, 0.0, unseen)
        if seconds > 0:
            mean_square = motion.dt @ zeroed(motion.torque) ** 2 / seconds
            self._assumed = np.maximum(self._assumed, np.sqrt(mean_square))
            continuous = np.where(np.isnan(self._continuous), self._assumed, self._continuous)
            speed = zeroed(abs(motion.velocity) / self._rated_speed)
            copper, gear = losses(mean_square / continuous**2, speed, motion.dt, self.winding)
            # Wrong ratings must not boil the model: no joint takes twice its losses for long.
            self._step(np.minimum(copper, 2), np.minimum(gear, 2), seconds)

    def state(self, j: int) -> ThermalState:
        return ThermalState(self._time[j], self._assumed[j], self.winding[j], self.housing[j])

    def load(self, j: int, state: ThermalState) -> None:
        self._time[j], self.winding[j], self.housing[j] = state.time, state.winding, state.housing
        self._assumed[j] = max(self._assumed[j], state.assumed_torque)

    def _step(self, copper: Array | float, gear: Array | float, seconds: Array | float) -> None:
        self.winding, self.housing = TYPICAL.step(
            self.winding, self.housing, copper, gear, self._ambient, seconds
        )
