"""The most probable parameters that are physically possible: within bounds, and of real links."""

import numpy as np

from twin_node.common.signals import Array, Indices
from twin_node.model.physics.inertia import PER_LINK, from_pseudo_inertia, pseudo_inertia

MOST_CUTS = 60
"""Rounds of adding constraints. Bounds take about three, and links a dozen."""

MARGIN = 1e-3
"""Of a link's largest second moment or mass: how far inside the possible a cut is placed."""


def most_probable(mean: Array, covariance: Array, low: Array, high: Array, links: int) -> Array:
    """The point of N(mean, covariance) between the bounds whose first `links` are possible.

    The set is convex, so it is approached by cutting planes: each round adds the constraints that
    the last point broke. No round fits the data worse than the answer does, so none can stall.
    """
    point, unit = mean, np.eye(len(mean))
    rows, limits = np.empty((0, len(mean))), np.empty(0)
    slack = 1e-6 * np.sqrt(abs(np.diag(covariance)))
    for _ in range(MOST_CUTS):
        under, over = point < low - slack, point > high + slack
        cuts, margins = _link_cuts(point, links)
        if not (under.any() or over.any() or len(cuts)):
            break
        rows = np.vstack([rows, unit[under], -unit[over], cuts])
        limits = np.concatenate([limits, low[under], -high[over], margins])
        force = _multipliers(rows @ covariance @ rows.T, limits - rows @ mean)
        point = mean + covariance @ (force @ rows)
    point = np.clip(point, low, high)
    for link in point[: PER_LINK * links].reshape(-1, PER_LINK):
        values, vectors = np.linalg.eigh(pseudo_inertia(link))
        floor = 1e-6 * max(values[-1], 1e-6)
        link[:] = from_pseudo_inertia((vectors * np.maximum(values, floor)) @ vectors.T)
    return point


def within_bounds(mean: Array, covariance: Array, slots: Indices, low: Array, high: Array) -> Array:
    """A quick `most_probable`, for a point that has only just strayed past some slots' bounds.

    Merely clipping a coefficient would raise the baseline's level, and the shift would sink.
    """
    held, edge, point = np.zeros(len(slots), bool), np.zeros(len(slots)), mean.copy()
    while True:
        own = point[slots]
        inside = np.minimum(np.maximum(own, low), high)
        if not (beyond := ~held & ((own < low) | (own > high))).any():
            point[slots] = inside
            return point
        edge[beyond], held = inside[beyond], held | beyond
        shared, excess = covariance[slots[held]], mean[slots[held]] - edge[held]
        point = mean - np.linalg.lstsq(shared[:, slots[held]], excess, rcond=None)[0] @ shared


def _link_cuts(point: Array, links: int) -> tuple[Array, Array]:
    """uᵀ·J(π)·u ≥ margin, for each direction u in which a pseudo-inertia J is negative."""
    basis, rows, margins = np.array([*map(pseudo_inertia, np.eye(PER_LINK))]), [], []
    for i, link in enumerate(point[: PER_LINK * links].reshape(-1, PER_LINK)):
        values, vectors = np.linalg.eigh(pseudo_inertia(link))
        for u in vectors.T[values < 0]:
            rows.append(np.zeros(len(point)))
            rows[-1][PER_LINK * i : PER_LINK * (i + 1)] = basis @ u @ u
            margins.append(MARGIN * min(abs(values[-1]), abs(values[-2])))
    return np.reshape(rows, (-1, len(point))), np.array(margins)


def _multipliers(gram: Array, shortfall: Array) -> Array:
    """The dual problem: λ ≥ 0 that minimises ½·λᵀ·G·λ − λᵀ·shortfall."""
    from scipy.optimize import nnls  # Slow to load, and needed once in a life.

    size = np.sqrt(np.diag(gram))
    values, vectors = np.linalg.eigh(gram / np.outer(size, size))
    roots = np.sqrt(np.maximum(values, 1e-10))  # Cuts repeat each other, so G is singular.
    target = shortfall / size @ vectors / roots
    return np.asarray(nnls((vectors * roots).T, target, maxiter=30 * len(size))[0] / size)
