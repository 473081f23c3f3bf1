"""The motor's angle, speed and load during a frame, from the samples around it."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from twin_node.common.signals import GAP, Array, zeroed

SLOWEST = 1.0  # Motor turns a second. Below it, contacts are too gentle to show.
FASTEST = 2000.0  # Motor turns a second. More is a jump in position, as when it is homed.
KNOTS = 33  # Angles per frame. Between them, 3 ms apart, the speed is as good as constant.
HISTORY = 12.0  # s of motion kept: a chunk of ten seconds arrives after all that it covers.
STEADY = 0.04  # Of the speed. If it changes by less, orders stay within their slip at any offset.
STRIDE = 0.2  # s over which that speed is taken, so that stamps' jitter is no change.
SKIP = 0.15  # s between samples, in which a driver may have been restarted or its clock set.
NEIGHBOURS = 6  # Joints whose speeds are kept too, since they shake the same sensor.


@dataclass(frozen=True)
class Turning:
    """What the motor did during one frame."""

    turns: Array  # Its angle at evenly spaced times, from the frame's start to its end.
    speed: float  # Mean turns a second, signed.
    load: float  # Mean size of the joint's load in Nm, or NaN.

    @cached_property
    def running(self) -> bool:
        """Whether it turned one way throughout, and fast enough."""
        onwards = (self.turns[1:] - self.turns[:-1]) * self.speed >= 0
        return SLOWEST <= abs(self.speed) <= FASTEST and bool(onwards.all())


class Shaft:
    """The last moments of a motor's motion."""

    def __init__(self) -> None:
        self._rows: Array = np.empty((3 + NEIGHBOURS, 0))  # Time, turns, load, others' speeds.
        self._room: Array = self._rows  # `_rows` and the space after them.
        self.breaks = 0  # Times that the stamps have skipped or gone back.
        self._last = np.nan, np.nan  # Position and velocity.

    @property
    def newest(self) -> float:
        return float(self._rows[0, -1]) if self._rows.size else -np.inf

    def add(
        self, t: Array, position: Array, velocity: Array, load: Array, others: Array | None = None
    ) -> None:
        """Take the motor's samples. Where position is missing, velocity is integrated."""
        beside = np.empty((len(t), 0)) if others is None else others
        if not (known := np.isfinite(position) | np.isfinite(velocity)).all():
            t, position, velocity, load = t[known], position[known], velocity[known], load[known]
            beside = beside[known]
        if not len(t):
            return
        if t[0] < self.newest:  # The clock was set back.
            self._rows = self._room = self._rows[:, :0]
            self.breaks += 1
        start, turns = self._rows[:2, -1].tolist() if self._rows.size else (t[0], 0.0)
        apart = t - _delayed(t, start)
        self.breaks += bool(apart.max() > SKIP)
        steps = position - _delayed(position, self._last[0])
        if not (measured := np.isfinite(steps)).all():
            before = _delayed(velocity, self._last[1])
            mean = (np.fmin(before, velocity) + np.fmax(before, velocity)) / 2
            steps = np.where(measured, steps, zeroed(mean * apart))
        self._last = position[-1], velocity[-1]
        kept = self._rows[0].searchsorted(start - HISTORY)
        self._rows, self._room = self._rows[:, kept:], self._room[:, kept:]
        new, joints = self._grown(len(t)), beside.shape[1]
        new[0], new[1], new[2] = t, turns + steps.cumsum() / (2 * np.pi), abs(load)
        new[3 : 3 + joints], new[3 + joints :] = beside.T, 0

    def during(self, start: float, end: float) -> Turning | None:
        """None unless samples cover that time without a gap."""
        first = int(self._rows[0].searchsorted(start, side="right")) - 1
        last = int(self._rows[0].searchsorted(end))
        if first < 0 or last >= self._rows.shape[1] or last <= first:
            return None
        t, turns, load = self._rows[:3, first : last + 1]
        if (t[1:] - t[:-1]).max() > GAP:
            return None
        knots = np.interp(np.arange(KNOTS) * ((end - start) / (KNOTS - 1)), t - start, turns)
        knots = knots[0] + _smoother() @ (knots - knots[0])
        return Turning(knots, float(knots[-1] - knots[0]) / (end - start), float(load.mean()))

    def varies(self, start: float, end: float) -> bool:
        """Whether the motor ran at more than one speed, as far as samples cover that time."""
        t, turns = self._rows[:2]
        marks = np.unique(t.searchsorted(np.arange(start, end, STRIDE)))
        marks = marks[marks < len(t)]
        seconds = np.diff(t[marks])
        speeds = (np.abs(np.diff(turns[marks])) / seconds)[(seconds > STRIDE / 2) & (seconds < GAP)]
        return bool(len(speeds) and speeds.max() > max(SLOWEST, speeds.min() * (1 + STEADY)))

    def between(self, start: float, end: float) -> Array:
        """The samples that cover that time, for another's `extend`."""
        first, last = self._rows[0].searchsorted([start, end])
        return self._rows[:, max(first - 1, 0) : last + 1]

    def extend(self, rows: Array) -> None:
        """Keep for good those that are new."""
        new = rows[:, rows[0] > self.newest]
        self._grown(new.shape[1])[:] = new

    def sampled(self, times: Array) -> tuple[Array, Array, Array]:
        """Smoothed turns, load and the neighbours' speeds at evenly spaced times; NaN in gaps."""
        t = self._rows[0]
        rows = np.array([np.interp(times, t, row) for row in self._rows[1:]])
        gaps = np.diff(t, prepend=-np.inf, append=np.inf)[t.searchsorted(times)] > GAP
        rows[:, gaps] = np.nan
        padded = np.pad(rows[0], KNOTS // 2, constant_values=np.nan)
        return np.convolve(padded, _smoother()[KNOTS // 2], "valid"), rows[1], rows[2:]

    def _grown(self, count: int) -> Array:
        """So many more columns to fill, from spare room, so that the history is seldom copied."""
        held, size = self._rows.shape[1], self._rows.shape[1] + count
        if size > self._room.shape[1]:
            self._room = np.empty((len(self._rows), 2 * size))
            self._room[:, :held] = self._rows
        self._rows = self._room[:, :size]
        return self._rows[:, held:]


def _delayed(values: Array, first: float) -> Array:
    """By one sample."""
    return np.concatenate([[first], values[:-1]])


@cache
def _smoother() -> Array:
    """The projection onto cubics. Stamps jitter, and a rotor cannot."""
    powers = np.vander(np.linspace(-1, 1, KNOTS), 4)
    projection: Array = powers @ np.linalg.pinv(powers)
    return projection
