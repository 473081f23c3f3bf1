"""Means over time, onto an even grid and along it. They run on arrays and on tensors."""

import numpy as np

from twin_node.common.signals import Array, Indices
from twin_node.model.physics.arrays import Values, library, like

BLOCK = 10
"""Points that share one small matrix of weights. A whole window's would be nearly all zeros."""


def resampled(t: Array, edges: Indices, signals: list[Values], grid: Array) -> Values:
    """(windows, joints, signals, points) in single precision, from signals of (joints, samples).

    A window has the samples from one of the `edges` to the next, and the `grid` is in seconds from
    its first. Each point is a mean of what is known under a triangle as wide as the coarser of the
    two rates, which filters fast samples against aliasing and interpolates slow ones.
    """
    xp, (rows, weights) = library(signals[0]), _triangles(t, edges, grid)
    table = unknown((len(signals[0]), len(signals), len(t)), signals[0])
    with np.errstate(invalid="ignore", over="ignore"):
        for k, signal in enumerate(signals):
            table[:, k] = signal
        known, weights = xp.isfinite(table), like(weights, table)
        sent = known.any(-1)
        table, known = table[sent], known[sent]
        if known.all():
            totals = weights @ like(np.ones((rows.shape[-1], 1)), table)
        else:
            table, totals = xp.where(known, table, 0.0), weights @ like(known, table).T[rows]
        means = (weights @ table.T[rows] / totals).reshape(len(rows), len(grid), len(table))
    points = unknown((len(rows), *sent.shape, len(grid)), table)
    points[:, sent] = means.swapaxes(1, 2)
    return points


def smoothed(values: Values, steps: int) -> Values:
    """A centred mean of an even number of `steps` of the last axis, whose ends are held beyond."""
    length, zeros = values.shape[-1], like(np.zeros(steps // 2), values)
    padded = [values[..., :1] + zeros[1:], values, values[..., -1:] + zeros]
    flat = library(values).concatenate(padded, -1).reshape(-1)
    flat[: 1 - steps] = _sums(flat, steps)  # As one row, for speed. The padding keeps them apart.
    return flat.reshape(*values.shape[:-1], -1)[..., :length] * (1 / steps)


def unknown(shape: tuple[int, ...], other: Values) -> Values:
    """NaN in single precision, in the library of `other` and on its device."""
    if (xp := library(other)) is np:
        return np.full(shape, np.nan, np.float32)
    return other.new_full(shape, np.nan, dtype=xp.float32)


def _triangles(t: Array, edges: Indices, grid: Array) -> tuple[Indices, Array]:
    """The rows (windows, blocks, n) near each block, and the weights (..., `BLOCK`, n) of those."""
    t, first, end = t - t[0], edges[:-1], edges[1:]
    width = 1.001 * np.maximum(grid[1] - grid[0], (t[end - 1] - t[first]) / (end - 1 - first))
    first, end, width = first[:, None, None], end[:, None, None], width[:, None, None]
    centres = t[first] + grid.reshape(-1, BLOCK)
    low = np.maximum(t.searchsorted(centres[..., :1] - width), first)
    rows = low + np.arange((t.searchsorted(centres[..., -1:] + width) - low).max())
    times = np.where(rows < end, t.take(rows, mode="clip"), np.inf)
    times, centres = (((x - centres[..., :1]) / width).astype(np.float32) for x in (times, centres))
    weights = 1 - abs(times[..., None, :] - centres[..., None])
    return np.minimum(rows, end - 1), weights.clip(0, 1)


def _sums(values: Values, steps: int) -> Values:
    """Of each run of so many steps, by doubling, which is faster and truer than a running total."""
    if steps == 1:
        return values
    if steps % 2:
        return _sums(values[:-1], steps - 1) + values[steps - 1 :]
    halves = _sums(values, steps // 2)
    return halves[: -steps // 2] + halves[steps // 2 :]
