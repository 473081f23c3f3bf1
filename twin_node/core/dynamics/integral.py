"""Means over spans of time, for signals with uneven stamps and missing values."""

import numpy as np

from twin_node.common.signals import Array


class Interpolator:
    """From the times `t` to the times `at`: linear, and constant beyond the ends."""

    def __init__(self, t: Array, at: Array) -> None:
        place = np.interp(at, t, np.arange(len(t), dtype=float))
        self._before, self._after = place.astype(int), np.ceil(place).astype(int)
        self._share = place - self._before

    def __call__(self, values: Array) -> Array:
        """Of every column."""
        columns = np.ascontiguousarray(values.T)
        before = columns.take(self._before, axis=1, mode="clip")
        between: Array = columns.take(self._after, axis=1, mode="clip")
        between -= before
        between *= self._share
        between += before
        return between.T


class Averager:
    """Trapezoidal means over the spans from each `start` to its `end`."""

    def __init__(self, t: Array, start: Array, end: Array) -> None:
        self._half_steps, self._least = (t[1:] - t[:-1])[:, None] / 2, (end - start)[:, None] / 2
        self._at_start = Interpolator(t, start)
        self._at_end = np.asarray if end is t else Interpolator(t, end)
        within = [np.minimum(np.maximum(edge, t[0]), t[-1]) for edge in (start, end)]
        self._per_second = self._over((within[1] - within[0])[:, None])

    def __call__(self, values: Array) -> Array:
        """Of every column; NaN where under half of a span is known."""
        areas, per_second = values[1:] + values[:-1], self._per_second
        areas *= self._half_steps
        if not (known := np.isfinite(areas)).all():
            areas[~known], per_second = 0.0, self._over(self._summed(known * 2 * self._half_steps))
        sums = self._summed(areas)
        sums *= per_second
        return sums

    def _over(self, seconds: Array) -> Array:
        return 1 / np.where(seconds > self._least, seconds, np.nan)

    def _summed(self, areas: Array) -> Array:
        running = np.empty((len(areas) + 1, areas.shape[1]), order="F")
        running[0] = 0
        areas.cumsum(axis=0, out=running[1:])
        return np.asarray(self._at_end(running) - self._at_start(running))


def interpolate(t: Array, values: Array, at: Array) -> Array:
    """For a single signal."""
    return Interpolator(t, at)(values)


def means(t: Array, values: Array, start: Array, end: Array) -> Array:
    """For a single signal."""
    return Averager(t, start, end)(values)
