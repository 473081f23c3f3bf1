"""The spans of time from which the twin has had data."""

import numpy as np

from twin_node.common.signals import Array, Mask

JOINED = 2.5
"""Seconds between samples up to which they make one span: a logger at 1 Hz that misses a row."""

ROUNDING = 1e-5
"""Seconds by which a stamp may differ between two copies of one recording."""

MOST_SPANS = 10_000
"""Beyond this, the spans nearest to each other are joined."""


class Spans:
    """Sorted, disjoint intervals."""

    def __init__(self) -> None:
        self.edges: Array = np.empty((0, 2))

    def contain(self, t: Array) -> Mask:
        if not len(self.edges):
            return np.zeros(len(t), bool)
        before = np.searchsorted(self.edges[:, 0], t + ROUNDING, side="right") - 1
        inside: Mask = (before >= 0) & (t <= self.edges[before, 1] + ROUNDING)
        return inside

    def add(self, t: Array) -> None:
        """Add the spans that these increasing times cover."""
        breaks = np.flatnonzero(np.diff(t) > JOINED)
        new = np.column_stack([t[np.append(0, breaks + 1)], t[np.append(breaks, -1)]])
        edges = np.concatenate([self.edges, new])
        edges = edges[np.argsort(edges[:, 0], kind="stable")]
        starts, ends = edges[:, 0], np.maximum.accumulate(edges[:, 1])
        gaps = starts[1:] - ends[:-1]
        widest = JOINED if len(gaps) < MOST_SPANS else np.sort(gaps)[-MOST_SPANS]
        apart = gaps > max(widest, JOINED)
        self.edges = np.column_stack([starts[np.append(True, apart)], ends[np.append(apart, True)]])
