"""What the motor's own signals say about the torque in its gear, at their full bandwidth."""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Rows
from twin_node.core.dynamics.integral import Averager, Interpolator

FINEST = 0.002
"""Seconds per step of a trace: gears ring and strike well below 250 Hz."""


@dataclass(frozen=True)
class Samples(Rows):
    """As `GearObserver.update` is given them."""

    velocity: Array
    acceleration: Array
    load: Array
    excess: Array
    link: Array  # Its inertia.


@dataclass(frozen=True)
class Trace(Rows):
    """Some of the joints, at even steps of time."""

    velocity: Array
    link: Array  # Its inertia.
    load: Array  # What the model says the gear carries; smooth, and a little late.
    carried: Array  # What the gear really carries.
    surplus: Array  # What it carries beyond a rigid link's need: −link inertia × twist″.

    @property
    def step(self) -> float:
        return float(self.t[1] - self.t[0])


def trace(samples: Samples, rotor: Array, joints: list[int], period: float) -> Trace:
    """Swap the twin's smoothed acceleration for the true one, by a balance of momentum."""
    t, step = samples.t - samples.t[0], max(period, FINEST)
    grid = np.arange(0.0, t[-1], step)
    at, mean = Interpolator(t, grid), Averager(t, grid[:-1], grid[1:])
    velocity, link = at(samples.velocity[:, joints]), at(samples.link[:, joints])[1:]
    missed = (velocity[1:] - velocity[:-1]) / step - mean(samples.acceleration[:, joints])
    load = mean(samples.load[:, joints])
    surplus = mean(samples.excess[:, joints]) - (rotor[joints] + link) * missed
    carried = load + link * missed + surplus
    return Trace(samples.t[0] + grid[1:], velocity[1:], link, load, carried, surplus)
