"""An effort or a PWM that stays at one value while the joint does different things."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from twin_node.common.signals import GAP, Array, Indices, JointBlock, Mask, zeroed
from twin_node.inputs.cleaning.hold import RunningSum, ZeroOrderHold
from twin_node.inputs.cleaning.problems import Problems

OTHER_SPEED = 0.05
"""Rad/s of change that must show in the effort: two steps of a hobby servo's velocity."""

FROZEN_AFTER = 0.5
"""Seconds at another speed without any change of effort. Even 10 Hz sensors update five times."""

LONGEST_SAMPLE = 0.05
"""Seconds that one sample counts for at most, so that the verdict rests on ten or more."""

AT_PEAK = 0.02
"""Share of the peak within which a drive holds its limit."""

_TICKS = 1e6  # A second's worth. Sums of whole ticks are exact, wherever blocks begin.


def at_peak(effort: Array, peaks: Array) -> Mask:
    return abs(abs(effort) / peaks - 1) < AT_PEAK


class FrozenSignal:
    """Blanks a drive's signal from when it is known to be frozen until it changes.

    It is rightly constant while the torque is off, and at the values that are `saturated`.
    """

    def __init__(
        self, signal: str, saturated: Callable[[Array], Mask], joints: int, problems: Problems
    ) -> None:
        self._signal, self._saturated, self._problems = signal, saturated, problems
        self._effort, self._position = ZeroOrderHold(joints), ZeroOrderHold(joints)
        self._speed_at_change = ZeroOrderHold(joints)
        self._ticks = RunningSum(joints)

    def blank(self, block: JointBlock) -> JointBlock:
        effort = vars(block)[self._signal]
        if self._effort.empty and np.isnan(effort).all():
            return block
        # A whole row in which every value changes is not frozen, and begins each count afresh. So
        # a run of those matters only by its last, and by the one before that for the speed.
        changes = (abs(effort[1:] - effort[:-1]) > 0) & ~np.isnan(block.position[1:])
        suspect = np.concatenate([[True], ~changes.all(axis=1), [True, True]])
        rows = np.flatnonzero(suspect[:-2] | suspect[1:-1] | suspect[2:])
        if not (found := self._frozen(block, rows) & suspect[rows, None]).any():
            return block
        frozen = np.zeros(effort.shape, bool)
        frozen[rows] = found
        self._problems.note_cells(f"{self._signal}_frozen", block.t, frozen)
        return replace(block, **{self._signal: np.where(frozen, np.nan, effort)})

    def _frozen(self, block: JointBlock, rows: Indices) -> Mask:
        names = "t", self._signal, "position", "velocity", "enabled"
        t, effort, position, speed, enabled = (vars(block)[name][rows] for name in names)
        before, _ = self._effort.before(t, effort)
        earlier, dt = self._position.before(t, position)
        dt = np.where((dt > 0) & (dt <= GAP), dt, np.nan)
        if (unknown := np.isnan(speed)).any():
            speed = np.where(unknown, (position - earlier) / dt, speed)
        same = (effort == before) & (enabled != 0)
        changed = ~same & ~np.isnan(effort)
        then, _ = self._speed_at_change.up_to(t, np.where(changed, zeroed(speed), np.nan))
        telling = same & (abs(speed - then) > OTHER_SPEED) & (dt > 0)
        ticks = np.where(telling, np.round(np.minimum(dt, LONGEST_SAMPLE) * _TICKS), 0.0)
        frozen = same & (self._ticks.add(ticks, restart=changed) >= FROZEN_AFTER * _TICKS)
        return np.asarray(frozen & ~self._saturated(effort))
