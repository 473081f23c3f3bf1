"""Cuts samples into steps on the data's own clock, so that batching changes no result."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from twin_node.common.signals import GAP, JointBlock, VibrationChunk

STEP = 0.5
"""Seconds. It divides a minute, so no step belongs to two rows of the history."""

LONGEST_LEAD = 5.0
"""Seconds of vibration that wait for joint states to catch up."""

MOST_WAITING = 20_000
"""Chunks, whatever their stamps say."""


@dataclass(frozen=True)
class Step:
    """Joint samples with no gap among them, or none, and the vibration up to their end."""

    joints: JointBlock
    chunks: tuple[VibrationChunk, ...]
    fresh: bool = True  # False for data that has aged the robot before.


class Stepper:
    """Holds the samples of a step until one from the next arrives."""

    def __init__(self, joints: int) -> None:
        self._nothing = JointBlock.of(np.empty(0), joints)
        self._open: list[JointBlock] = []
        self._fresh = True
        self._chunks: deque[VibrationChunk] = deque()

    def add_chunks(self, chunks: Iterable[VibrationChunk]) -> None:
        self._chunks += chunks

    def add(self, rows: JointBlock, fresh: bool) -> Iterator[Step]:
        """The steps that these rows, in increasing time, complete."""
        last = self._open[-1].t[-1] if self._open else rows.t[0]
        apart = np.diff(rows.t, prepend=last)
        starts = (np.diff(rows.t // STEP, prepend=last // STEP) != 0) | (apart > GAP)
        starts[0] |= fresh != self._fresh or apart[0] <= 0
        for first, end in pairwise([0, *np.flatnonzero(starts[1:]) + 1, len(rows)]):
            if starts[first]:
                yield from self.close()
            self._open.append(rows[first:end])
            self._fresh = fresh

    def close(self) -> Iterator[Step]:
        """The open step, complete or not."""
        if self._open:
            rows, self._open = JointBlock.join(self._open), []
            waiting, end = self._chunks, rows.t[-1]
            self._chunks = deque(chunk for chunk in waiting if chunk.t > end)
            yield Step(rows, tuple(chunk for chunk in waiting if chunk.t <= end), self._fresh)

    def overdue(self, lead: float = LONGEST_LEAD) -> Iterator[Step]:
        """Vibration for which no joint states came."""
        waiting, late = self._chunks, []
        while waiting and (
            abs(waiting[-1].t - waiting[0].t) >= lead or len(waiting) > MOST_WAITING
        ):
            late.append(waiting.popleft())
        if late:
            yield Step(self._nothing, tuple(late))
