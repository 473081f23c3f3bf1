"""Averages motion over short bins, which is what the estimator learns from.

Averaging takes out sensor noise and ringing, and makes the cost independent of the sample rate.
A bin waits for the samples just after it, so that its acceleration lines up with its torque.
"""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Motion, Rows
from twin_node.core.dynamics.integral import means
from twin_node.core.dynamics.motion import ACCELERATION_LAG

BIN = 0.05
"""Seconds: two periods of an arm's ringing, yet short beside its quickest moves."""

COARSEST = 0.15
"""Seconds between samples, beyond which they say too little about the motion between them."""


@dataclass(frozen=True)
class Bins(Rows):
    """Means over `BIN` seconds that end at `t`."""

    position: Array
    velocity: Array
    acceleration: Array
    direction: Array  # ±1 where the joint slid one way throughout, else 0.
    torque: Array
    temperature: Array  # Measured.
    observed: Array  # The housing's temperature, from the thermal observer.


class Binner:
    """Cuts consecutive blocks of motion into bins on the data's own clock."""

    def __init__(self, rest_speed: Array) -> None:
        self._rest_speed = rest_speed
        self._tail: Motion | None = None
        self._next = 0

    def add(self, motion: Motion, observed: Array) -> Bins:
        """The bins that this block completes, given each joint's observed temperature."""
        if self._tail is not None and motion.dt[0] > 0:
            motion = Motion.join([self._tail, motion])
        else:
            self._next = int(np.ceil((motion.t[0] + ACCELERATION_LAG) / BIN))
        last = max(int((motion.t[-1] - ACCELERATION_LAG) / BIN), self._next)
        starts = np.arange(self._next, last) * BIN
        self._next = last
        self._tail = motion[max(int(np.searchsorted(motion.t, last * BIN)) - 1, 0) :]

        t, start = motion.t - motion.t[0], starts - motion.t[0]
        sliding = np.sign(motion.velocity) * (abs(motion.velocity) > self._rest_speed)
        sliding[motion.dt > COARSEST] = np.nan
        velocity = np.where(np.isnan(sliding), np.nan, motion.velocity)
        signals = np.concatenate([motion.position, velocity, sliding, motion.torque], axis=1)
        averaged = means(t, signals, start, start + BIN).reshape(len(start), 4, len(observed))
        position, velocity, direction, torque = averaged.swapaxes(0, 1)
        late = start + ACCELERATION_LAG
        return Bins(
            t=starts + BIN,
            position=position,
            velocity=velocity,
            acceleration=means(t, motion.acceleration, late, late + BIN),
            direction=np.where(abs(direction) > 0.95, np.sign(direction), 0.0),
            torque=torque,
            temperature=means(t, motion.temperature, start, start + BIN),
            observed=np.broadcast_to(observed, position.shape),
        )
