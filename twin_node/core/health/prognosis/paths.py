"""Draws of how a condition may go on from now."""

from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.health.prognosis.shapes import E_FOLD, E_FOLD_SD, Growth

DRAWS = 400
"""Enough to place the 10th and 90th percentile within a few percent."""

LATEST_ONSET = 30.0
"""Multiple of the use so far by which acceleration is taken to have begun in any case."""

ONSET_SIZE = 0.04
"""Size of an accelerating term that is still to come, as a share of the limit: it then takes
about three e-foldings to end the life."""


@cache
def deviates(stream: int, count: int = 1) -> Array:
    """`count` standard normal deviates a draw. They never change, so that neither do answers.

    Each column is the normal's own quantiles, shuffled. Random ones would misplace percentiles.
    """
    quantiles = [NormalDist().inv_cdf((i + 0.5) / DRAWS) for i in range(DRAWS)]
    return np.random.default_rng(stream).permuted(np.outer(quantiles, np.ones(count)), axis=0)


@cache
def shares(stream: int) -> Array:
    """Evenly spread numbers between 0 and 1, one a draw, in an order that never changes."""
    return (np.random.default_rng(stream).permutation(DRAWS) + 0.5) / DRAWS


@dataclass(frozen=True)
class Paths:
    """Condition as a share of its limit, against further use as a share of the use so far."""

    level: Array
    slope: Array
    size: Array
    growth: Growth

    def after(self, use: Array) -> Array:
        """One row a draw, for a `use` that is shared or has a row for each."""
        grown = self.growth.at(1 + use) - self.growth.now[:, None]
        return self.level[:, None] + self.slope[:, None] * use + self.size[:, None] * grown

    def use_left(self) -> Array:
        """The further use at which each draw reaches the limit, by bisection of its logarithm."""
        log_use, stride = np.zeros((DRAWS, 1)), 6.0
        for _ in range(12):
            log_use += np.where(self.after(np.exp(log_use)) < 1, stride, -stride)
            stride /= 2
        return np.where(self.level < 1, np.exp(log_use[:, 0]), 0.0)

    def with_onsets_to_come(self) -> "Paths":
        """Let the draws that have not accelerated yet do so later.

        A straight line is only the latest that a life can end. Nothing tells when pitting will
        begin, so every doubling of use until the line reaches the limit is as likely as the next.
        """
        line_ends = 1 + np.maximum(1 - self.level, 0) / np.maximum(self.slope, 1e-9)
        onset = np.minimum(1.5 * line_ends, LATEST_ONSET) ** shares(1)
        e_fold = onset * E_FOLD * np.exp(E_FOLD_SD * deviates(2)[:, 0])
        begun, growth = self.size > 0, self.growth
        later = Growth(
            np.where(begun, growth.onset, onset),
            np.where(begun, growth.e_fold, e_fold),
            np.where(begun, growth.smooth, 0.0),
        )
        return Paths(self.level, self.slope, np.where(begun, self.size, ONSET_SIZE), later)
