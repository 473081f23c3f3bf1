"""One row for each sample of the robot, however many messages it came in."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from twin_node.common.signals import GAP, Array, JointBlock
from twin_node.inputs.cleaning.alignment import carried
from twin_node.inputs.cleaning.hold import ZeroOrderHold

SAME_CYCLE = 0.6
"""Share of a publisher's period within which another's row is of the same sample.

Whatever their phase, one of two publishers follows the other within half a period.
"""

USUAL_PERIOD = 0.005
"""Seconds assumed for a publisher's period until it has sent twice."""

ABSENCE = 0.15
"""Seconds for which a joint keeps its last state: a 10 Hz publisher's period, with jitter."""


@dataclass
class _Sample:
    """Rows that are being gathered into one."""

    rows: list[int]
    joints: int  # A bit for each joint.
    opened: float
    window: float
    t: float  # The stamp of the row with the most joints.
    most: int


class Merger:
    """Joins rows that carry different joints, and drops those that bring nothing new."""

    def __init__(self, joints: int) -> None:
        self._all = (1 << joints) - 1
        self._last = -math.inf  # The time of the last sample given out.
        self._last_stamps: dict[int, float] = {}  # Each publisher's last stamp, by its first joint.
        self._open: _Sample | None = None
        self._open_rows = JointBlock.of(np.empty(0), joints)
        self._states = {name: ZeroOrderHold(joints) for name in ("position", "velocity", "effort")}

    def merge(self, block: JointBlock) -> JointBlock:
        if not len(block):
            return block
        present = carried(block)
        rising = block.t[0] > self._last and (block.t[1:] > block.t[:-1]).all()
        if rising and not self._open and present.all():
            self._last = self._last_stamps[1] = float(block.t[-1])
            for name, hold in self._states.items():
                hold.skip(block.t, vars(block)[name])
            return block
        bits = np.packbits(present, axis=1, bitorder="little")
        masks = [
            int.from_bytes(row, "little") for row in bits.view(f"V{bits.shape[1]}").ravel().tolist()
        ]
        closed: list[_Sample] = []
        for row, (t, joints) in enumerate(zip(block.t.tolist(), masks, strict=True)):
            self._take(len(self._open_rows) + row, t, joints, closed)
        block = JointBlock.join([self._open_rows, block])
        self._open_rows = block[np.array(self._open.rows if self._open else [], dtype=int)]
        if self._open:
            self._open.rows = list(range(len(self._open_rows)))
        return self._bridge(_combine(block, closed))

    def flush(self) -> JointBlock:
        closed: list[_Sample] = []
        self._close(closed)
        rows, self._open_rows = self._open_rows, self._open_rows[:0]
        return self._bridge(_combine(rows, closed))

    def _take(self, row: int, t: float, joints: int, closed: list[_Sample]) -> None:
        if t < max(self._last, self._open.t if self._open else -math.inf) - GAP:
            self._close(closed)
            self._last, self._last_stamps = -math.inf, {}
        publisher, count = joints & -joints, joints.bit_count()
        period = t - self._last_stamps.get(publisher, -math.inf)
        sample = self._open
        fits = sample and not joints & sample.joints and abs(t - sample.opened) <= sample.window
        if period <= 0:
            return
        self._last_stamps[publisher] = t
        if sample and fits:
            sample.rows.append(row)
            sample.joints |= joints
            if count > sample.most:
                sample.t, sample.most = t, count
        else:
            self._close(closed)
            window = SAME_CYCLE * (period if period <= GAP else USUAL_PERIOD)
            sample = self._open = _Sample([row], joints, t, window, t, count)
        if sample.joints == self._all:
            self._close(closed)

    def _close(self, closed: list[_Sample]) -> None:
        if self._open and self._open.t > self._last:
            self._last = self._open.t
            closed.append(self._open)
        self._open = None

    def _bridge(self, block: JointBlock) -> JointBlock:
        """Give the joints of a slower publisher their last state in the samples between."""
        absent, bridged = ~carried(block), {}
        for name, hold in self._states.items():
            values = vars(block)[name]
            held, age = hold.up_to(block.t, values)
            bridged[name] = np.where(absent & (age >= 0) & (age < ABSENCE), held, values)
        return replace(block, **bridged)


def _combine(block: JointBlock, samples: list[_Sample]) -> JointBlock:
    """One row for each sample, with the first value that its rows have for each cell."""
    merged = block[np.array([sample.rows[0] for sample in samples], dtype=int)]
    for depth in range(1, max((len(sample.rows) for sample in samples), default=0)):
        which = [i for i, sample in enumerate(samples) if len(sample.rows) > depth]
        rows = [samples[i].rows[depth] for i in which]
        for name, values in vars(merged).items():
            have: Array = values[which]
            values[which] = np.where(np.isnan(have), vars(block)[name][rows], have)
    return replace(merged, t=np.array([sample.t for sample in samples]))
