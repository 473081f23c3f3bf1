"""The curves that wear may follow, and how likely each is before any reading.

Use x runs from 0 at the first reading to 1 at the newest, and condition is a share of its limit.
So the same priors serve a life of an hour and one of ten years.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from twin_node.signals import Array

OFFSET_SIZE, SLOPE_SIZE, BREAK_IN_SIZE, STEP_SIZE, GROWTH_SIZE = 2.0, 0.3, 0.15, 0.3, 0.6
"""Prior standard deviations of the terms, as shares of the limit. All are deliberately wide."""

GROWTH_CHANCE, STEP_CHANCE = 0.15, 0.15
"""Prior chances that the record holds an accelerating term, or a step that nobody announced."""

E_FOLD, E_FOLD_SPREAD = 0.15, 1.0
"""Median and log-sd of the use in which wear grows e-fold, as a share of the use so far.
The accelerated phase is commonly the last tenth to third of a life."""

BREAK_IN_SCALES = (0.02, 0.05, 0.12, 0.25, 0.4, 0.7, 1.2)
"""Use over which break-in may fade by 1/e."""

MOST_E_FOLDS = 8.0
"""An onset further back than this leaves no trace, and would only repeat a curve."""


@dataclass(frozen=True)
class Growth:
    """Accelerating terms: eᵘ − 1 − smooth·u, where u = (x − onset) / e_fold after the onset.

    With `smooth` 0 the rate jumps at the onset, and a long `e_fold` makes a knee between two
    straight lines. With 1 it starts from nothing, and a long `e_fold` makes a parabola.
    """

    onset: Array
    e_fold: Array
    smooth: Array

    def at(self, x: Array) -> Array:
        """One row a term, for an `x` that is shared or has a row for each."""
        u = np.clip((x - self.onset[:, None]) / self.e_fold[:, None], 0, 50)
        height: Array = np.expm1(u) - self.smooth[:, None] * u
        return height

    def now(self) -> Array:
        return self.at(np.ones(1))[:, 0]


@cache
def growth_grid() -> tuple[Growth, Array]:
    """The accelerating terms that are tried, and their prior chances, which sum to 1."""
    ago, e_fold, smooth = (
        axis.ravel()
        for axis in np.meshgrid(np.geomspace(0.004, 0.95, 22), np.geomspace(0.003, 2, 24), [0, 1])
    )
    kept = (ago / e_fold <= MOST_E_FOLDS) & (ago / e_fold >= 0.25)
    ago, e_fold, smooth = ago[kept], e_fold[kept], smooth[kept].astype(float)
    # Student's tails, since some joints fail within days after years of service.
    chance = np.sqrt(ago) * (1 + (np.log(e_fold / E_FOLD) / E_FOLD_SPREAD) ** 2 / 4) ** -2.5
    return Growth(1 - ago, e_fold, smooth), chance / chance.sum()


def break_ins(x: Array) -> Array:
    """One row for each of `BREAK_IN_SCALES`, rising from 0 towards its prior size."""
    return -BREAK_IN_SIZE * np.expm1(-x / np.array(BREAK_IN_SCALES)[:, None])


def steps(count: int) -> Array:
    """One row for each place between two of `count` cells. It is 0 after the step."""
    return -STEP_SIZE * np.tri(count - 1, count)


def regreasings(x: Array, greasing: Array) -> Array:
    """Terms that let each regreasing undo any rise before it. They are 0 afterwards."""
    rows = [
        GROWTH_SIZE * (greasing <= greasing[last]) * np.exp(np.minimum(x - x[last], 0) / reach)
        for last in np.flatnonzero(np.diff(greasing))
        for reach in (np.inf, 0.15 * x[last] + 1e-9, 0.04 * x[last] + 1e-9)
    ]
    return np.reshape(rows, (-1, len(x)))
