"""Whether the positions are those of one real joint: alive, within its range, and continuous."""

import math
from collections.abc import Sequence

import numpy as np

from twin_node.common.signals import Array, Indices, JointBlock, Mask, zeroed
from twin_node.core.agreement.faults import HUNG, OUT_OF_RANGE, TWO_SOURCES, Outcome
from twin_node.core.dynamics.bins import COARSEST
from twin_node.inputs.stream.steps import within_steps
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

    def judge(self, block: JointBlock, edges: Indices) -> list[Outcome]:
        """`edges` are those of its steps."""
        travel, dt = within_steps(block.position, edges), within_steps(block.t, edges)
        travel[dt > COARSEST] = np.nan
        low, high = block.position.min(axis=0), block.position.max(axis=0)
        return [
            self._alive(block, edges, high > low),
            self._in_range(
                block, edges, travel, np.maximum(high - self._middle, self._middle - low)
            ),
            self._continuous(block, travel, dt),
        ]

    def _alive(self, block: JointBlock, edges: Indices, moved: Mask) -> Outcome:
        """It looks at the first and the last `STILL` seconds of each step."""
        t, position, velocity = block.t, block.position, block.velocity
        enough = t[edges[1:] - 1] - STILL > t[edges[:-1]]
        first, last = edges[:-1][enough], edges[1:][enough] - 1
        starts = np.concatenate([first, t.searchsorted(t[last] - STILL) - 1])
        ends = np.concatenate([np.minimum(t.searchsorted(t[first] + STILL), last), last])
        stuck = position[ends] == position[starts]
        stuck &= abs(velocity[ends]) >= FADING * abs(velocity[starts])
        hung = np.zeros_like(self._rotary)
        for i in np.flatnonzero(stuck.any(axis=1)):
            rows = slice(starts[i], ends[i] + 1)
            moving = stuck[i] & (abs(velocity[rows].mean(axis=0)) > self._rest)
            hung |= moving & (position[rows] == position[starts[i]]).all(axis=0)
        at_rest = ~(abs(velocity[-1]) > self._rest)
        return Outcome(HUNG, hung, ~hung & (at_rest | moved))

    def _in_range(self, block: JointBlock, edges: Indices, travel: Array, far: Array) -> Outcome:
        """`far` is how far each joint got from the middle of its range, or NaN."""
        position, outside = block.position, ~(far <= self._reach) & np.isfinite(self._reach)
        if outside.any():
            # A driver may count the same angle from 0 to 2π, where the URDF counts from −π.
            off = position - self._middle
            same_angle = (off + math.pi) % math.tau - math.pi
            off = np.where(self._rotary & (abs(position) <= 1.01 * math.tau), same_angle, off)
            outside = (abs(off) > self._reach).any(axis=0)
        seconds = np.maximum(block.t[edges[1:] - 1] - block.t[edges[:-1]], STILL)
        speed = (abs(np.add.reduceat(zeroed(travel), edges[:-1])) / seconds[:, None]).max(axis=0)
        failed = outside | (speed > self._fastest)

        def detail(j: int) -> str:
            farthest = position[np.nanargmax(abs(position[:, j])), j]
            return f"at {farthest:.3g}" if outside[j] else f"moving by {speed[j]:.3g} a second"

        return Outcome(OUT_OF_RANGE, failed, ~failed & np.isfinite(position).any(axis=0), detail)

    def _continuous(self, block: JointBlock, travel: Array, dt: Array) -> Outcome:
        size, least, failed = abs(travel), LEAP * self._rest, np.zeros_like(self._rotary)
        for j in np.flatnonzero((size > least).any(axis=0)):
            speed = zeroed(np.fmax(abs(block.velocity[1:, j]), abs(block.velocity[:-1, j])))
            large = size[1:, j] > least[j] + 2 * speed * dt[1:]
            changed = size[1:, j] > 0  # A slow source repeats its position in between.
            failed[j] = large.sum() > 1 and _to_and_fro(travel[1:, j][changed], large[changed])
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
