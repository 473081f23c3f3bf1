"""A second publisher that reports the same joints at zero, as joint_state_publisher does."""

from __future__ import annotations

import numpy as np

from twin_node.common.signals import GAP, Array, JointBlock, Mask
from twin_node.inputs.cleaning.hold import ZeroOrderHold
from twin_node.inputs.cleaning.problems import Problems

NEAR_ZERO = 0.005
"""Radians from which any joint may settle on zero: three counts of a 12-bit encoder."""

STEP_GROWTH = 3.0
"""A real step is within this factor of its neighbour, jitter and a lost sample included."""

FASTEST = 3.0
"""Rad/s assumed where a driver gives no velocity: the top speed of a typical arm's joint."""

MOST_WAITING = 1000
"""Rows of zeros held back at most: GAP at 2 kHz. Bounds memory when the stamps stand still."""


class ZeroFilter:
    """Drops rows without speed or effort in which a joint is suddenly at exactly zero.

    Rows of nothing but zeros wait up to GAP for the next real row, because the robot's driver may
    be the one that starts second.
    """

    def __init__(self, joints: int, problems: Problems) -> None:
        self._problems = problems
        self._position, self._step, self._velocity = (ZeroOrderHold(joints) for _ in range(3))
        self._waiting = JointBlock.of(np.empty(0), joints)

    def filter(self, block: JointBlock) -> JointBlock:
        if not len(block):
            return block
        at_zero = block.position == 0
        if not (len(self._waiting) or (at_zero.any() and at_zero[_inert(block)].any())):
            self._skip(block, at_zero)
            return block
        before, age, step = self._follow(block.t, np.where(at_zero, np.nan, block.position))
        _, since_velocity = self._velocity.before(block.t, block.velocity)
        leapt = at_zero & (abs(age) <= GAP) & _out_of_reach(before, np.nan_to_num(step))
        # Even near zero, such a row gives itself away if it lacks the driver's velocity.
        leapt |= at_zero & (abs(since_velocity) <= GAP) & np.isnan(block.velocity)
        leapt &= _inert(block)[:, None]
        self._problems.note_cells("zero_publisher", block.t, leapt)
        return self._look_ahead(JointBlock.join([self._waiting, block[~leapt.any(axis=1)]]))

    def flush(self) -> JointBlock:
        waiting, self._waiting = self._waiting, self._waiting[:0]
        return waiting

    def _follow(self, t: Array, real: Array) -> tuple[Array, Array, Array]:
        """For each cell: the last real position before it, its age, and the latest step."""
        before, age = self._position.before(t, real)
        return before, age, self._step.up_to(t, abs(real - before))[0]

    def _skip(self, block: JointBlock, at_zero: Mask) -> None:
        """Move past rows that are above suspicion. Two real ones at the end say all of them."""
        rows = slice(-2 if (abs(block.position[-2:]) > 0).all() else 0, None)
        self._follow(block.t[rows], np.where(at_zero[rows], np.nan, block.position[rows]))
        self._velocity.skip(block.t, block.velocity)

    def _look_ahead(self, block: JointBlock) -> JointBlock:
        """Judge each row of zeros by the first real row after it."""
        rows, t = np.arange(len(block)), block.t
        blank = _inert(block) & (block.position == 0).any(axis=1)
        blank &= ~(abs(block.position) > 0).any(axis=1)
        real = np.append(rows[~blank], len(block))
        following = real[np.searchsorted(real, rows)]
        judged = following < len(block)
        following = np.minimum(following, len(block) - 1)
        near = (abs(t[following] - t) <= GAP) & (following - rows < MOST_WAITING)

        dt = abs(t[following] - t[following - 1])[:, None]
        speed = abs(block.velocity[following])
        step = np.where(np.isnan(speed), FASTEST, speed) * dt
        leapt = (block.position == 0) & _out_of_reach(block.position[following], step)
        leapt &= (blank & judged & near)[:, None]
        self._problems.note_cells("zero_publisher", t, leapt)

        waits = np.logical_or.accumulate(~judged & near)
        self._waiting = block[waits]
        return block[~waits & ~leapt.any(axis=1)]


def _inert(block: JointBlock) -> Mask:
    return np.asarray(~((abs(block.velocity) > 0) | (abs(block.effort) > 0)).any(axis=1))


def _out_of_reach(position: Array, step: Array) -> Mask:
    return abs(position) > NEAR_ZERO + STEP_GROWTH * step
