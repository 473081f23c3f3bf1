"""How near each joint is to its limits, and the room that this leaves for a correction."""

import math
from collections.abc import Sequence

import numpy as np

from twin_node.common.signals import Array, Indices, Motion, zeroed
from twin_node.core.compensation.curves import sliding
from twin_node.core.compensation.inputs import CompensatorInputs
from twin_node.model.config import Config
from twin_node.model.joint import Joint
from twin_node.model.physics.motor import envelope

MEMORY = 60.0
"""Seconds for which a dip in voltage is remembered: longer than most work cycles."""

DERATING_TEMPERATURE = 80.0
"""°C, where none is configured: about the most that greases and servo housings are rated for."""

WARM = 10.0
"""Kelvins under the derating temperature from which a joint counts as hot."""

OVERLOAD = (0.9, 1.1)
"""RMS torque over the continuous rating at which a joint begins to count as hot, and fully does."""

CREST = 2.0
"""Peak rigid-body torque over its mean size. It is π/2 for a sine, and more with dwells."""


def _or(values: Sequence[float | None], default: float) -> Array:
    return np.array([default if value is None else value for value in values])


class Headroom:
    """Follows torque use and the supply, slowly: a push on the arm must not move a correction."""

    def __init__(self, joints: Sequence[Joint], config: Config) -> None:
        ratings = [joint.config.ratings for joint in joints]
        self._peak = _or([joint.peak_torque for joint in joints], np.inf)
        self._top_speed = _or([joint.speed_limit for joint in joints], np.inf)
        self._continuous = _or([r.continuous_torque for r in ratings], np.inf)
        self._derating_temperature = _or(
            [r.derating_temperature for r in ratings], DERATING_TEMPERATURE
        )
        self._needed_voltage = config.min_bus_voltage or np.nan
        self._lowest_voltage, self._time = np.nan, -np.inf

    def update(self, motion: Motion, edges: Indices) -> None:
        """`edges` are those of its half seconds."""
        lows = np.fmin.reduceat(motion.bus_voltage, edges[:-1]).tolist()
        for lowest, now in zip(lows, motion.t[edges[1:] - 1].tolist(), strict=True):
            if lowest > 0:
                kept, before = math.exp(-abs(now - self._time) / MEMORY), self._lowest_voltage
                self._lowest_voltage = lowest - kept * (lowest - before if before < lowest else 0)
            self._time = now

    def heat(self, inputs: CompensatorInputs) -> Array:
        """0 for a joint that is cool, rising to 1 at its derating temperature or its rating."""
        warmth = zeroed(1 + (inputs.temperature - self._derating_temperature) / WARM)
        overload = np.interp(inputs.rms_torque / self._continuous, OVERLOAD, (0, 1))
        return np.asarray(np.fmax(warmth, overload).clip(0, 1))

    def supply(self, inputs: CompensatorInputs) -> float:
        """The lowest recent bus voltage over `min_bus_voltage`, at most 1; 1 if unknown."""
        lowest = np.fmin(self._lowest_voltage, inputs.bus_voltage)
        return float(np.fmin(lowest / self._needed_voltage, 1.0)) if lowest > 0 else 1.0

    def room(self, inputs: CompensatorInputs, velocity: Array) -> Array:
        """Nm left at each velocity, under the torque-speed envelope.

        The controller's share is what the model says that it needs, never what was measured.
        """
        share = envelope(velocity / (self._top_speed * self.supply(inputs)))
        available = np.where(share > 0, self._peak, 0) * share
        needed = CREST * inputs.load + abs(sliding(inputs.baseline, velocity, inputs.load))
        return np.asarray(np.maximum(available - needed, 0))
