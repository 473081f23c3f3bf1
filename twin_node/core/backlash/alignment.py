"""Puts a joint's two encoders on one clock, and averages their samples.

An output encoder that is L seconds late adds q(t) − q(t − L) to the twist. On a fast joint that is
many times the backlash, and no longer proportional to speed, so the motor's signals are delayed.
"""

from dataclasses import dataclass, replace

import numpy as np

from twin_node.common.signals import Array, Mask, Rows

MEAN = 0.01
"""Seconds over which a moving joint's samples are averaged: a leg stays on a flank for a few."""

SPAN = 2
"""Means over which a change of twist is compared with the change of speed."""

LONGEST_LAG = 0.1
"""Seconds, either way. It also is the prior that holds the lag at zero while speed is steady."""

SAME, STALE = 1e-10, 0.05
"""rad or m within which two readings differ only by rounding, and the share of such repeats, at
speed, that chance does not explain."""


@dataclass(frozen=True)
class Twists(Rows):
    """One joint's signals, each of shape (samples,)."""

    twist: Array  # The motor's angle less the output's. NaN where the output's topic had none.
    position: Array
    velocity: Array
    acceleration: Array
    torque: Array  # The motor's.
    load: Array  # Through the gear, by the model.

    def means(self, seconds: float) -> "Twists":
        """Over even steps of time, of the samples that have a twist."""
        known = self[np.isfinite(self.twist)]
        starts = np.flatnonzero(np.diff(known.t // seconds, prepend=-np.inf))
        counts = np.diff(starts, append=len(known))
        return Twists(*(np.add.reduceat(each, starts) / counts for each in vars(known).values()))


def moving(samples: Twists, rest_speed: float) -> Twists:
    """Means of consecutive samples, while the joint moves, in which a lag is exactly lag·velocity.

    That term stays in the twist, so that a later fit can refine the lag and knows its error. The
    velocity is the slope of the position, as a driver's own may be filtered and late.
    """
    samples = samples[np.isfinite(samples.position) & (np.diff(samples.t, prepend=-np.inf) > 0)]
    if len(samples) < 3 or not (abs(samples.velocity) > rest_speed).any():
        return samples[:0]
    samples = replace(samples, twist=np.where(_stale(samples), np.nan, samples.twist))
    t = samples.t - samples.t[0]
    slope = np.gradient(samples.position, t)
    late = lag(replace(samples, velocity=slope).means(MEAN))

    then = t - late
    position, velocity = _hermite(t, samples.position, slope, then), np.interp(then, t, slope)
    twist = samples.twist - (samples.position - position) + late * velocity
    speed, torque, load = (
        np.interp(then, t, each) for each in (abs(samples.velocity), samples.torque, samples.load)
    )
    after, before = (np.interp(then + side * MEAN, t, samples.position) for side in (1, -1))
    acceleration = (after - 2 * np.interp(then, t, samples.position) + before) / MEAN**2
    kept = (then >= MEAN) & (then <= t[-1] - MEAN) & (speed > rest_speed)
    return Twists(samples.t, twist, position, velocity, acceleration, torque, load)[kept].means(
        MEAN
    )


def lag(means: Twists) -> float:
    """By least absolute deviations on differences, among which a change of flank is an outlier."""
    twist, speed = (each[SPAN:] - each[:-SPAN] for each in (means.twist, means.velocity))
    late, weights = 0.0, np.ones(len(twist))
    for _ in range(10 if len(twist) else 0):
        prior = np.mean(weights * (twist - late * speed) ** 2) / LONGEST_LAG**2
        late = float((weights * speed) @ twist / ((weights * speed) @ speed + prior + 1e-30))
        weights = 1 / (abs(twist - late * speed) + 1e-7)
    return min(max(late, -LONGEST_LAG), LONGEST_LAG)


def _stale(samples: Twists) -> Mask:
    """Where a driver repeats the output encoder's last reading, for want of a new one.

    A coarse encoder repeats itself too, but then goes on by a single count.
    """
    steps = abs(np.diff(samples.position - samples.twist, prepend=np.nan))
    repeated, speed = steps < SAME, abs(samples.velocity)
    fast = speed > np.nanmax(speed) / 2
    jumps = steps[fast & (steps >= SAME)]
    if not len(jumps) or repeated[fast].mean() < STALE:
        return np.zeros(len(samples), bool)
    return np.asarray(repeated & (np.median(jumps) > 1.5 * steps[steps >= SAME].min()))


def _hermite(t: Array, value: Array, slope: Array, at: Array) -> Array:
    """Cubic interpolation: a straight line would cut the corners of a fast move."""
    i = (np.searchsorted(t, at) - 1).clip(0, len(t) - 2)
    step, rise = t[i + 1] - t[i], value[i + 1] - value[i]
    x = (at - t[i]) / step
    bow = (1 - x) * (step * slope[i] - rise) - x * (step * slope[i + 1] - rise)
    return np.asarray(value[i] + x * rise + x * (1 - x) * bow)
