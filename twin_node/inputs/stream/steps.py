"""Cuts samples into steps on the data's own clock, so that batching changes no result."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from twin_node.common.signals import GAP, Array, Indices, JointBlock, VibrationChunk

STEP = 0.5
"""Seconds."""

LONG_STEP = 10.0
"""Seconds: so many steps at once. It divides a minute, so none belongs to two rows of history."""

LONGEST_LEAD = 5.0
"""Seconds of vibration that wait for joint states to catch up."""

MOST_WAITING = 20_000
"""Chunks, whatever their stamps say."""


def step_edges(t: Array) -> Indices:
    """The first row of each `STEP` among these increasing times, and then their number."""
    slots = np.floor(t / STEP)
    return np.concatenate([[0], np.flatnonzero(slots[1:] != slots[:-1]) + 1, [len(t)]])


def within_steps(values: Array, edges: Indices) -> Array:
    """Each row less the one before; NaN in the first row of each step."""
    changes = np.empty_like(values)
    np.subtract(values[1:], values[:-1], out=changes[1:])
    changes[edges[:-1]] = np.nan
    return changes


@dataclass(frozen=True)
class Step:
    """Joint samples with no gap among them, or none, and the vibration up to their end."""

    joints: JointBlock
    chunks: tuple[VibrationChunk, ...]
    fresh: bool = True  # False for data that has aged the robot before.

    @property
    def long(self) -> bool:
        return bool(self.joints.t[0] // STEP != self.joints.t[-1] // STEP)

    def split(self) -> Iterator["Step"]:
        """The short steps that a long one stands for."""
        since = -np.inf
        for first, end in pairwise(step_edges(self.joints.t).tolist()):
            rows = self.joints[first:end]
            yield Step(rows, tuple(c for c in self.chunks if since < c.t <= rows.t[-1]), self.fresh)
            since = rows.t[-1]


class Stepper:
    """Holds the samples of a step until one from the next arrives."""

    def __init__(self, joints: int) -> None:
        self.length = STEP  # Or `LONG_STEP`. It may be changed whenever a step has been given.
        self._nothing = JointBlock.of(np.empty(0), joints)
        self._open: list[JointBlock] = []
        self._fresh = True
        self._chunks: deque[VibrationChunk] = deque()

    def add_chunks(self, chunks: Iterable[VibrationChunk]) -> None:
        self._chunks += chunks

    def add(self, rows: JointBlock, fresh: bool) -> Iterator[Step]:
        """The steps that these rows, in increasing time, complete."""
        t = np.concatenate([self._open[-1].t[-1:] if self._open else rows.t[:1], rows.t])
        if fresh != self._fresh or t[1] <= t[0]:
            yield from self.close()
        self._fresh, first = fresh, 0
        for row in (step_edges(t)[1:-1] - 1).tolist():  # A gap is longer than a step, so is here.
            before, after = t[row : row + 2].tolist()
            if after - before > GAP or before // self.length != after // self.length:
                self._open += [rows[first:row]] if row > first else []
                first = row
                yield from self.close()
        self._open.append(rows[first:])

    def close(self) -> Iterator[Step]:
        """The open step, complete or not."""
        if self._open:
            rows, self._open = JointBlock.join(self._open), []
            waiting, end = self._chunks, rows.t[-1]
            self._chunks = deque(chunk for chunk in waiting if chunk.t > end)
            yield Step(rows, tuple(chunk for chunk in waiting if chunk.t <= end), self._fresh)

    def overdue(self, ended: bool = False) -> Iterator[Step]:
        """Vibration for which no joint states came."""
        waiting, late = self._chunks, []
        lead = 0 if ended else LONGEST_LEAD + self.length - STEP
        while waiting and (
            abs(waiting[-1].t - waiting[0].t) >= lead or len(waiting) > MOST_WAITING
        ):
            late.append(waiting.popleft())
        if late:
            yield Step(self._nothing, tuple(late))
