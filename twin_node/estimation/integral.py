"""Means over spans of time, for signals with uneven stamps and missing values."""

import numpy as np

from twin_node.signals import Array


def interpolate(t: Array, values: Array, at: Array) -> Array:
    """Every column of `values` at the times `at`, held constant beyond the ends."""
    place = np.interp(at, t, np.arange(len(t)))
    before = np.floor(place).astype(int)
    after = np.ceil(place).astype(int)
    between: Array = values[before] + (place - before)[:, None] * (values[after] - values[before])
    return between


def means(t: Array, values: Array, start: Array, end: Array) -> Array:
    """The trapezoidal mean of every column over each span; NaN if under half of it is known."""
    middle = (values[1:] + values[:-1]) / 2
    known = np.isfinite(middle)
    pieces = np.hstack([np.where(known, middle, 0.0), known]) * np.diff(t)[:, None]
    running = np.vstack([np.zeros(pieces.shape[1]), np.cumsum(pieces, axis=0)])
    area, seconds = np.hsplit(interpolate(t, running, end) - interpolate(t, running, start), 2)
    enough = seconds > (end - start)[:, None] / 2
    mean: Array = np.divide(area, seconds, out=np.full_like(area, np.nan), where=enough)
    return mean
