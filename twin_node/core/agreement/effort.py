"""Whether each effort, by itself, could be a motor's torque."""

from collections.abc import Sequence

import numpy as np

from twin_node.common.signals import Array, Indices, Mask, Motion, zeroed
from twin_node.core.agreement.faults import DROPOUTS, NO_VOLTAGE, TOO_LARGE, WRAPPED, Outcome
from twin_node.model.joint import Joint

PAST_PEAK = 5.0
"""Times the peak torque, which a URDF often gives as the continuous one: a third of it."""

NEAR_WRAP = 0.05
"""Of the value at which it wraps: how far from zero an effort gets in the step that it crosses."""

CLEAR_OF_ZERO = 10.0
"""Counts of an effort's resolution from which it does not land on exactly zero by chance."""

MOST_DROPPED = 0.25
"""Of a step's samples. Up to this many are only left out."""

LONGEST_GAP = 0.05
"""Seconds between two efforts over which a straight line will do: the estimator's own averaging."""


class EffortCheck:
    def __init__(self, joints: Sequence[Joint]) -> None:
        self._peak = np.array([joint.peak_torque for joint in joints], float)
        self._per_effort = np.array([joint.config.torque_per_effort for joint in joints])
        self.wraps_near: Array = np.full(len(joints), np.nan)  # In the driver's unit.

    def judge(self, torque: Array, edges: Indices, dropped: Mask, usual: Array) -> list[Outcome]:
        """`usual` is each joint's torque at baseline, which its peak cannot be under."""
        low, high = (way.reduceat(torque, edges[:-1]) for way in (np.fmin, np.fmax))  # By step.
        largest = np.fmax.reduce(np.fmax(-low, high))
        sent, limit = np.isfinite(largest), PAST_PEAK * np.maximum(self._peak, zeroed(usual))
        huge, often = largest > limit, np.asarray(dropped.any(axis=0))
        if huge.any():
            huge = np.asarray((abs(torque) > limit).sum(axis=0) > 1)
        if often.any():
            shares = np.add.reduceat(1.0 * dropped, edges[:-1]) / np.diff(edges)[:, None]
            often = np.asarray((shares > MOST_DROPPED).any(axis=0))

        wrapped = np.zeros_like(sent)
        one_sign = (low * self._per_effort >= 0) & (high * self._per_effort >= 0)
        spread = np.minimum(abs(low), abs(high)) < NEAR_WRAP * np.maximum(abs(low), abs(high))
        for i, may_leap in enumerate((one_sign & spread).any(axis=1).tolist()):
            if may_leap or np.isfinite(self.wraps_near).any():
                effort = torque[edges[i] : edges[i + 1]] / self._per_effort
                wrapped |= self._wraps(effort, abs(usual / self._per_effort))

        def size(j: int) -> str:
            return f"{largest[j]:.3g} against {self._peak[j]:.3g}"

        return [
            Outcome(WRAPPED, wrapped, sent & ~wrapped, lambda j: f"up to {self.wraps_near[j]:.5g}"),
            Outcome(DROPOUTS, often, ~often & (largest > 0)),
            Outcome(TOO_LARGE, huge, sent & ~huge, size),
        ]

    def _wraps(self, effort: Array, usual: Array) -> Mask:
        """In one step."""
        top = zeroed(effort).max(axis=0)
        low, high = effort < NEAR_WRAP * top, effort > (1 - NEAR_WRAP) * top
        signed = (effort < 0).any(axis=0)
        leapt = (low & (effort > 0)).any(axis=0) & (low | high | np.isnan(effort)).all(axis=0)
        leapt &= ~signed & (high.sum(axis=0) > 1)
        leapt &= ~(top < PAST_PEAK * usual)  # As under setpoints that come in steps.
        near = np.where(leapt, np.fmax(self.wraps_near, top), self.wraps_near)
        self.wraps_near = np.where(signed, np.nan, near)
        return np.asarray(top > self.wraps_near / 2)


def supplied(motion: Motion, lacking: Mask) -> Outcome:
    """Whether each servo's PWM came with a voltage."""
    sent = np.isfinite(motion.pwm).any(axis=0)
    return Outcome(NO_VOLTAGE, lacking & sent, ~lacking & (sent | np.isfinite(motion.torque[-1])))


def bridged(t: Array, torque: Array) -> Array:
    """With short gaps filled in. Left open, each would pass for a stop between two moves."""
    missing, torque = np.isnan(torque), np.copy(torque)
    for j in np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0)):
        times, values = t[~missing[:, j]], torque[~missing[:, j], j]
        edges = np.concatenate([t[:1], times, t[-1:]])
        short = np.diff(edges)[np.searchsorted(times, t)] <= LONGEST_GAP
        torque[:, j] = np.where(short & missing[:, j], np.interp(t, times, values), torque[:, j])
    return torque


def dropouts(torque: Array, sliding: Mask) -> Mask:
    """The samples at exactly zero, in motion, among others that are far from it."""
    dropped: Mask = (torque == 0) & sliding
    for j in np.flatnonzero(dropped.any(axis=0)):
        rows = np.flatnonzero(abs(torque[:, j]) > 0)
        levels = np.unique(torque[rows, j])
        if len(levels) < 2:  # Nothing shows its resolution. If it lasts, it counts as frozen.
            dropped[:, j] = False
            continue
        nearby = np.interp(np.arange(len(torque)), rows, abs(torque[rows, j]))
        dropped[:, j] &= nearby > CLEAR_OF_ZERO * np.diff(levels).min()
    return dropped
