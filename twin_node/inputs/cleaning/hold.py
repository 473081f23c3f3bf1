"""A hold and a sum along a stream, whose results do not depend on how it is cut into blocks."""

from __future__ import annotations

import numpy as np

from twin_node.common.signals import Array, Mask


class ZeroOrderHold:
    """Holds each column's last value that is not NaN, from one block of rows to the next."""

    def __init__(self, columns: int) -> None:
        self._value: Array = np.full(columns, np.nan)
        self._time: Array = np.full(columns, np.nan)
        self.empty = True  # Until it has had a value.

    def before(self, t: Array, values: Array) -> tuple[Array, Array]:
        """For each cell, the last value above it that is not NaN, and that value's age in s."""
        held, times = self._extend(t, values)
        return held[:-1], t[:, None] - times[:-1]

    def up_to(self, t: Array, values: Array) -> tuple[Array, Array]:
        """Like `before`, but a cell that has a value is its own latest."""
        held, times = self._extend(t, values)
        return held[1:], t[:, None] - times[1:]

    def skip(self, t: Array, values: Array) -> None:
        """Move past these rows, where only what is held after them is of use."""
        if len(t) and not np.isnan(values[-1]).any():
            self._value, self._time = values[-1].copy(), np.full(len(self._time), t[-1])
            self.empty = False
        elif not np.isnan(values).all():
            self._extend(t, values)

    def _extend(self, t: Array, values: Array) -> tuple[Array, Array]:
        held = np.concatenate([self._value[None], values])
        times = np.empty_like(held)
        times[0], times[1:] = self._time, t[:, None]
        missing = np.isnan(values)
        if missing.any():
            rows, columns = _last_row(~missing), np.arange(held.shape[1])
            held, times = held[rows, columns], times[rows, columns]
        self._value, self._time = held[-1].copy(), times[-1].copy()
        self.empty = self.empty and bool(missing.all())
        return held, times


class RunningSum:
    """A running sum of whole numbers in each column, which starts again from zero when told."""

    def __init__(self, columns: int) -> None:
        self._sum: Array = np.zeros(columns)

    @property
    def zero(self) -> bool:
        return not self._sum.any()

    def add(self, amounts: Array, restart: Mask) -> Array:
        if not amounts.any() and (self.zero or not restart.any()):
            return amounts + self._sum
        sums = np.cumsum(np.concatenate([self._sum[None], amounts]), axis=0)
        at_restart = np.take_along_axis(sums, rows := _last_row(restart), axis=0)
        running = sums - np.where(rows > 0, at_restart, 0.0)
        self._sum = running[-1].copy()
        return running[1:]


def _last_row(marked: Mask) -> np.typing.NDArray[np.intp]:
    """Below a row of zeros: the number, from 1, of the last marked row so far; 0 for none."""
    rows = np.zeros((len(marked) + 1, marked.shape[1]), dtype=np.intp)
    rows[1:] = marked * np.arange(1, len(rows))[:, None]
    return np.maximum.accumulate(rows, axis=0)
