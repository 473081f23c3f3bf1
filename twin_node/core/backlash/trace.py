"""What the motor's own signals say about the torque in its gear, at their full bandwidth."""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Rows

FINEST = 0.002
"""Seconds per step of a trace: gears ring and strike well below 250 Hz."""


@dataclass(frozen=True)
class Samples(Rows):
    """As `GearObserver.update` is given them."""

    velocity: Array
    acceleration: Array
    load: Array
    excess: Array
    rotor: Array
    link: Array


@dataclass(frozen=True)
class Trace(Rows):
    """One joint at even steps of time."""

    velocity: Array
    link: Array  # Its inertia.
    load: Array  # What the model says the gear carries; smooth, and a little late.
    carried: Array  # What the gear really carries.
    surplus: Array  # What it carries beyond a rigid link's need: −link inertia × twist″.

    @property
    def step(self) -> float:
        return float(self.t[1] - self.t[0])


def trace(samples: Samples, j: int, period: float) -> Trace:
    """Swap the twin's smoothed acceleration for the true one, by a balance of momentum."""
    t, step = samples.t - samples.t[0], max(period, FINEST)
    grid = np.arange(0.0, t[-1], step)
    smooth = samples.acceleration[:, j]

    def means(signal: Array) -> Array:
        area = np.concatenate([[0.0], np.cumsum((signal[1:] + signal[:-1]) * (t[1:] - t[:-1]))])
        return np.asarray(np.diff(np.interp(grid, t, area)) / (2 * step))

    velocity = np.interp(grid, t, samples.velocity[:, j])
    rotor, link = samples.rotor[-1, j], np.interp(grid[1:], t, samples.link[:, j])
    missed = np.diff(velocity) / step - means(smooth)
    load, surplus = means(samples.load[:, j]), means(samples.excess[:, j]) - (rotor + link) * missed
    carried = load + link * missed + surplus
    return Trace(samples.t[0] + grid[1:], velocity[1:], link, load, carried, surplus)
