"""Whether the positions are those of one real joint: alive, within its range, and continuous."""

import math
from collections.abc import Sequence

import numpy as np

from twin_node.common.signals import Array, JointBlock, Mask, zeroed
from twin_node.core.agreement.faults import HUNG, OUT_OF_RANGE, TWO_SOURCES, Outcome
from twin_node.core.dynamics.bins import COARSEST
from twin_node.model.joint import TOP_SPEED, Joint

STILL = 0.2
"""Seconds in which a 12-bit encoder counts twice at the rest speed, and a 10 Hz source sends."""

FADING = 0.9
"""The share of its speed under which a velocity is by then a filter's tail, after a real stop."""

PAST_LIMIT = 0.25
"""Of a joint's range. Limits in a URDF are often drawn in, for a planner's sake, but not so far."""

PAST_SPEED = 10.0
"""Times the speed limit, which a URDF often gives carelessly. Degrees read 57 times too fast."""

LEAP = 1.0
"""Seconds at the rest speed: the least travel between two samples that may be a leap (20 mrad)."""

STEP_GROWTH = 4.0
"""A real step is within this factor of the one before or after it."""


class PositionCheck:
    def __init__(self, joints: Sequence[Joint]) -> None:
        self._rest = np.array([joint.rest_speed for joint in joints])
        self._rotary = np.array([joint.rotary for joint in joints])
        self._fastest = PAST_SPEED * np.array([_top_speed(joint) for joint in joints])
        low, high = np.array([(j.declared.lower, j.declared.upper) for j in joints], float).T
        self._middle = (low + high) / 2
        self._reach = np.where(high > low, (high - low) * (0.5 + PAST_LIMIT), np.nan)

    def judge(self, block: JointBlock) -> list[Outcome]:
        travel = np.diff(block.position, axis=0)
        travel[np.diff(block.t) > COARSEST] = np.nan
        return [self._alive(block), self._in_range(block, travel), self._continuous(block, travel)]

    def _alive(self, block: JointBlock) -> Outcome:
        hung = np.zeros_like(self._rotary)
        ends = np.searchsorted(block.t, [block.t[0] + STILL, block.t[-1] - STILL])
        for rows in (slice(ends[0] + 1), slice(ends[1] - 1, None)) if ends[1] else ():
            position, velocity = block.position[rows], block.velocity[rows]
            moving = abs(velocity.mean(axis=0)) > self._rest
            moving &= abs(velocity[-1]) >= FADING * abs(velocity[0])
            hung |= moving & (position == position[0]).all(axis=0)
        at_rest = ~(abs(block.velocity[-1]) > self._rest)
        return Outcome(HUNG, hung, ~hung & (at_rest | (np.ptp(block.position, axis=0) > 0)))

    def _in_range(self, block: JointBlock, travel: Array) -> Outcome:
        position, off = block.position, block.position - self._middle
        # A driver may count the same angle from 0 to 2π, where the URDF counts from −π.
        same_angle = (off + math.pi) % math.tau - math.pi
        off = np.where(self._rotary & (abs(position) <= 1.01 * math.tau), same_angle, off)
        outside = (abs(off) > self._reach).any(axis=0)
        speed = abs(zeroed(travel).sum(axis=0)) / max(block.t[-1] - block.t[0], STILL)
        failed = outside | (speed > self._fastest)

        def detail(j: int) -> str:
            farthest = position[np.nanargmax(abs(position[:, j])), j]
            return f"at {farthest:.3g}" if outside[j] else f"moving by {speed[j]:.3g} a second"

        return Outcome(OUT_OF_RANGE, failed, ~failed & np.isfinite(position).any(axis=0), detail)

    def _continuous(self, block: JointBlock, travel: Array) -> Outcome:
        speed = zeroed(np.fmax(abs(block.velocity[1:]), abs(block.velocity[:-1])))
        large = abs(travel) > LEAP * self._rest + 2 * speed * np.diff(block.t)[:, None]
        failed = np.zeros_like(self._rotary)
        for j in np.flatnonzero(large.sum(axis=0) > 1):
            changed = abs(travel[:, j]) > 0  # A slow source repeats its position in between.
            failed[j] = _to_and_fro(travel[changed, j], large[changed, j])
        return Outcome(TWO_SOURCES, failed, ~failed & np.isfinite(travel).any(axis=0))


def _top_speed(joint: Joint) -> float:
    spins = "continuous" in (joint.config.type, joint.declared.type)
    return joint.speed_limit or (math.inf if spins else TOP_SPEED[joint.rotary])


def _to_and_fro(steps: Array, large: Mask) -> bool:
    """Whether steps that neither neighbour bears out go both ways. Smooth motion has none."""
    way, padded = np.sign(steps), np.pad(steps, 1)
    borne_out = STEP_GROWTH * np.maximum(way * padded[:-2], way * padded[2:]) >= abs(steps)
    leaps = way[large & ~borne_out]
    return bool((leaps > 0).any() and (leaps < 0).any())
