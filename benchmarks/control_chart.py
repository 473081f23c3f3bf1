"""What an engineer would do without a twin: a Shewhart chart of each cycle's RMS torque."""

import numpy as np

BASELINE_CYCLES = 200
"""About an hour, so that the limits take in the warming from a cold start.

Limits from warm cycles or from a whole shift are narrower, and give more false alarms. A margin on
top gives fewer, but finds wear later or misses it.
"""

RUN = 8
"""Cycles in a row over the limit that make an alarm."""


class ControlChart:
    """For one program. Wear adds torque and warming takes it away, so the only limit is the upper.

    That is three standard deviations over the mean of the program's first cycles.
    """

    def __init__(self, joints: int) -> None:
        self._first: list[np.ndarray] = []
        self._limit: np.ndarray | None = None
        self._run = np.zeros(joints, int)
        self._squares, self._samples = np.zeros(joints), 0  # Of the cycle under way.

    @property
    def watching(self) -> bool:
        return self._limit is not None

    def feed(self, in_cycle: np.ndarray, torque: np.ndarray) -> np.ndarray:
        """Take samples, with a wait between any two cycles. Returns the joints in alarm then."""
        alarmed = self._run >= RUN
        for rows in np.split(np.arange(len(torque)), np.flatnonzero(np.diff(in_cycle)) + 1):
            if in_cycle[rows[0]]:
                self._squares += (torque[rows] ** 2).sum(axis=0)
                self._samples += len(rows)
            elif self._samples:
                self._plot(np.sqrt(self._squares / self._samples))
                self._squares[:], self._samples = 0, 0
                alarmed |= self._run >= RUN
        return alarmed

    def _plot(self, rms: np.ndarray) -> None:
        if self._limit is not None:
            self._run = np.where(rms > self._limit, self._run + 1, 0)
            return
        self._first.append(rms)
        if len(self._first) == BASELINE_CYCLES:
            self._limit = np.mean(self._first, axis=0) + 3 * np.std(self._first, axis=0, ddof=1)
