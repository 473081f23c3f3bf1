"""Stamps from a clock that is coarser than the samples, as when times are rounded to seconds."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from twin_node.common.signals import JointBlock
from twin_node.inputs.cleaning.problems import Problems

COARSEST_TICK = 1.01
"""Seconds. A stamp that stands for longer is frozen, or is followed by a pause."""

FEWEST = 3
"""Different samples of one joint under one stamp. Two may be from two publishers."""

MOST_HELD = 1100
"""Rows that wait for the next stamp: a second's, at 1 kHz."""

FULL = 0.8
"""Of the last tick's rows. One with fewer, like the first, has a pause at an unknown place."""


class TickSpreader:
    """Spreads the rows that share a stamp evenly up to the next one.

    The first of them passes at once, and the others wait for the next stamp.
    """

    def __init__(self, joints: int, problems: Problems) -> None:
        self._problems = problems
        self._open = JointBlock.of(np.empty(0), joints)  # The last stamp's rows, the first too.
        self._tick, self._count = math.nan, 0  # Of the last stamp that was spread.

    def spread(self, block: JointBlock) -> JointBlock:
        if not len(block):
            return block
        if len(self._open) == 1 and np.diff(np.concatenate([self._open.t, block.t])).all():
            self._open = block[-1:]
            return block
        passed, rows = min(len(self._open), 1), JointBlock.join([self._open, block])
        t = rows.t.copy()
        starts = np.flatnonzero(np.diff(t, prepend=np.nan) != 0)
        for first, end in pairwise(starts.tolist()):
            if end - first >= FEWEST:
                t[first:end] += self._offsets(rows[first:end], rows.t[end] - rows.t[first])
        last = int(starts[-1]) if len(rows) - starts[-1] <= MOST_HELD else len(rows) - 1
        self._open = rows[last:]
        return replace(rows, t=t)[passed : last + 1]

    def flush(self) -> JointBlock:
        rows, self._open = self._open, self._open[:0]
        if len(rows) >= FEWEST:
            rows = replace(rows, t=rows.t + self._offsets(rows, math.inf))
        return rows[1:]

    def _offsets(self, rows: JointBlock, tick: float) -> np.ndarray:
        """Zeros where the rows are not successive samples, or their times cannot be known."""
        position = np.sort(rows.position, axis=0)
        different = 1 + (np.diff(position, axis=0) > 0).sum(axis=0).max()
        if different < FEWEST and not self._count:
            return np.zeros(len(rows))
        before, self._count = self._count, len(rows)
        if 0 < tick <= min(COARSEST_TICK, np.nan_to_num(1.5 * self._tick, nan=math.inf)):
            period, self._tick = tick / len(rows), tick
            period *= len(rows) + 1 >= FULL * before > 0
        else:  # The last before a pause.
            period, self._count = self._tick / max(before, len(rows)) if before else 0.0, 0
        if period:
            self._problems.note("coarse_stamps", rows.t[0])
        return period * np.arange(len(rows))
