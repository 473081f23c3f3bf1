"""What a chain's torque balance says against its efforts."""

from typing import TypeAlias

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.core.agreement.balance import LIKE_URDF, SURE, Balance
from twin_node.core.agreement.faults import (
    DELAYED,
    REVERSED,
    UNLIKE_URDF,
    Fault,
)
from twin_node.core.dynamics.baseline import Baseline

Verdicts: TypeAlias = dict[Fault, tuple[Mask, Mask]]
"""The joints that would have each fault, and those that could be judged."""

MOST_DELAY = 0.05
"""Seconds between effort and motion: as much as the joint model can allow for."""

FOLLOWS = 0.5
"""Of a change that one witness shows: the least by which another bears it out."""


def in_step(fit: Balance) -> tuple[Verdicts, float]:
    """Also the delay, in s. One driver sends all the joints, so all that can must show it.

    A part that is carried one way copies a delay, but only on the joints that lift it.
    """
    everyone, told = np.ones_like(fit.heavy), fit.delay.sd < MOST_DELAY / 2
    if not told.any():
        return {}, np.nan
    delays = fit.delay.value[told]
    delay, sd = float(np.median(delays)), np.median(fit.delay.sd[told]) / np.sqrt(len(delays))
    late = abs(delay) - SURE * sd > MOST_DELAY and (delays / delay > FOLLOWS).all()
    late = late and fit.shaped.any() and ((told & ~fit.heavy).any() or fit.heavy.all())
    return {DELAYED: (everyone & late, everyone)}, delay


def passive(fit: Balance, baseline: Baseline | None, motor_side: Mask) -> Verdicts:
    """Friction takes energy. A link's sensor does not see it, and is judged by gravity."""
    credible = (-fit.friction.value > fit.noise) & (fit.shaped.any() or not fit.heavy.any())
    if baseline:
        credible |= baseline.known & (baseline.friction > baseline.noise)
    drives = fit.friction.below(0) & credible
    backwards = np.where(motor_side, drives, fit.shaped & fit.gain.below(-LIKE_URDF[0]))
    return {REVERSED: (backwards, np.isfinite(fit.gain.value))}


def like_urdf(fit: Balance, joints: Mask, peak: Array) -> Verdicts:
    """Of these `joints`, which have no baseline.

    Where the load has not even the URDF's shape, it is left to the baseline to find the masses.
    """
    gain, (low, high) = fit.gain, LIKE_URDF
    # Where the peak torque sides with the effort, it is the masses that are wrong.
    small = gain.below(low) & ~(fit.friction.below(0) & gain.below(-low)) & ~(fit.load > peak)
    large = (gain.above(high) | gain.below(-high)) & ~(abs(gain.value) * fit.load < peak)
    wrong = joints & fit.shaped & (small | large)
    if wrong.any() and not (gain.above(low) & gain.below(high)).any():
        return {UNLIKE_URDF: (joints, joints)}  # One driver's unit.
    wrong |= wrong.any() & gain.below(0) & ~fit.friction.below(0)  # One gravity.
    return {UNLIKE_URDF: (wrong, joints & np.isfinite(gain.value))}
