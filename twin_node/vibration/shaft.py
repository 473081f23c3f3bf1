"""The motor's angle, speed and load during a frame, from the joint's samples."""

from dataclasses import dataclass

import numpy as np

from twin_node.signals import GAP, Array
from twin_node.vibration.memory import Remembering

SLOWEST = 1.0  # Motor turns a second. Below it, contacts are too gentle to be heard.
KNOTS = 33  # Angles per frame. Between them, 3 ms apart, the speed is as good as constant.


@dataclass(frozen=True)
class Turning:
    """What the motor did during one frame."""

    turns: Array  # Its angle at evenly spaced times, from the frame's start to its end.
    speed: float  # Mean turns a second, signed.
    load: float  # Mean size of the joint's load in Nm, or NaN.

    @property
    def running(self) -> bool:
        """Whether it turned one way throughout, and fast enough."""
        return abs(self.speed) >= SLOWEST and bool((np.diff(self.turns) * self.speed >= 0).all())


class Shaft(Remembering):
    """The last moments of a joint's motion."""

    KEPT = ("_rows",)

    def __init__(self, gear_ratio: float) -> None:
        self._turns_per_rad = gear_ratio / (2 * np.pi)
        self._rows: Array = np.empty((3, 0))  # Time, motor turns, load.

    @property
    def newest(self) -> float:
        return float(self._rows[0, -1]) if self._rows.size else -np.inf

    def add(self, t: Array, position: Array, velocity: Array, load: Array) -> float:
        """Take joint samples, and return the seconds for which they show the motor running."""
        known = np.isfinite(position)
        if not known.any():
            return 0.0
        rows = np.stack([t, position * self._turns_per_rad, np.abs(load)])[:, known]
        if rows[0, 0] < self.newest:  # The clock was set back.
            self._rows = self._rows[:, :0]
        steps = np.diff(rows[0], prepend=self.newest)
        self._rows = np.concatenate([self._rows, rows], axis=1)
        running = np.abs(velocity[known]) * self._turns_per_rad >= SLOWEST
        return float(steps[running & (steps <= GAP)].sum())

    def during(self, start: float, end: float) -> Turning | None:
        """None unless samples cover that time without a gap."""
        first = int(np.searchsorted(self._rows[0], start, side="right")) - 1
        last = int(np.searchsorted(self._rows[0], end))
        if first < 0 or last >= self._rows.shape[1]:
            return None
        t, turns, load = self._rows[:, first : last + 1]
        if np.diff(t).max() > GAP:
            return None
        turns = np.interp(np.arange(KNOTS) * ((end - start) / (KNOTS - 1)), t - start, turns)
        return Turning(turns, float(turns[-1] - turns[0]) / (end - start), float(load.mean()))

    def forget_before(self, t: float) -> None:
        first = max(int(np.searchsorted(self._rows[0], t, side="right")) - 1, 0)
        self._rows = self._rows[:, first:]
