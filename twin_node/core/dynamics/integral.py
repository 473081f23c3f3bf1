"""Means over spans of time, for signals with uneven stamps and missing values."""

import numpy as np

from twin_node.common.signals import Array


def interpolate(t: Array, values: Array, at: Array) -> Array:
    """Every column of `values` at the times `at`, held constant beyond the ends."""
    place = np.interp(at, t, np.arange(len(t)))
    whole = place.astype(int)
    before = values.take(whole, axis=0)
    between: Array = values.take(np.ceil(place).astype(int), axis=0) - before
    between *= (place - whole)[:, None]
    between += before
    return between


def means(t: Array, values: Array, start: Array, end: Array) -> Array:
    """The trapezoidal mean of every column over each span; NaN if under half of it is known."""
    pieces, steps = values[1:] + values[:-1], (t[1:] - t[:-1])[:, None]
    known, edges = np.isfinite(pieces), np.concatenate([start, end])

    def over_spans(areas: Array) -> Array:
        running = np.zeros((len(t), areas.shape[1]))
        np.cumsum(areas, axis=0, out=running[1:])
        at_edges = interpolate(t, running, edges)
        return np.asarray(at_edges[len(start) :] - at_edges[: len(start)])

    if known.all():
        seconds = np.diff(np.clip([start, end], t[0], t[-1]), axis=0).T
    elif known.any():
        pieces[~known], seconds = 0.0, over_spans(known * steps)
    else:
        return np.full((len(start), values.shape[1]), np.nan)
    enough = seconds > (end - start)[:, None] / 2
    return np.asarray(over_spans(pieces * steps) * (0.5 / np.where(enough, seconds, np.nan)))
