"""Effort that stays at one value while the joint does different things."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from twin_node.common.signals import GAP, Array, JointBlock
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


class FrozenEffort:
    """Blanks an effort from when it is known to be frozen until it changes.

    One that sits at its joint's entry in `peaks` is saturated, not frozen.
    """

    def __init__(self, peaks: Array, problems: Problems) -> None:
        self._problems, self._peaks, joints = problems, peaks, len(peaks)
        self._effort, self._position = ZeroOrderHold(joints), ZeroOrderHold(joints)
        self._speed_at_change = ZeroOrderHold(joints)
        self._ticks = RunningSum(joints)

    def blank(self, block: JointBlock) -> JointBlock:
        t, effort, speed = block.t, block.effort, block.velocity
        before, _ = self._effort.before(t, effort)
        position, dt = self._position.before(t, block.position)
        dt = np.where((dt > 0) & (dt <= GAP), dt, np.nan)
        if (unknown := np.isnan(speed)).any():
            speed = np.where(unknown, (block.position - position) / dt, speed)
        same = effort == before
        changed = ~same & ~np.isnan(effort)
        then, _ = self._speed_at_change.up_to(t, np.where(changed, np.nan_to_num(speed), np.nan))
        telling = same & (abs(speed - then) > OTHER_SPEED) & (dt > 0)
        ticks = np.where(telling, np.round(np.minimum(dt, LONGEST_SAMPLE) * _TICKS), 0.0)
        frozen = same & (self._ticks.add(ticks, restart=changed) >= FROZEN_AFTER * _TICKS)
        frozen &= ~(abs(abs(effort) / self._peaks - 1) < AT_PEAK)
        if not frozen.any():
            return block
        self._problems.note_cells("effort_frozen", t, frozen)
        return replace(block, effort=np.where(frozen, np.nan, effort))
