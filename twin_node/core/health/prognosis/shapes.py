"""The curves that wear may follow, and how likely each is before any reading.

Use x runs from 0 at the first reading to 1 at the newest, and condition is a share of its limit.
So the same priors serve a life of an hour and one of ten years.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from twin_node.common.signals import Array

OFFSET_SIZE, SLOPE_SIZE, BREAK_IN_SIZE, STEP_SIZE, GROWTH_SIZE = 2.0, 0.3, 0.2, 0.3, 0.6
"""Prior standard deviations of the terms, as shares of the limit. All are deliberately wide."""

GROWTH_PRIOR, STEP_PRIOR, STRAY_PRIOR = 0.15, 0.15, 0.03
"""Prior probabilities that the record holds an accelerating term, a step that nobody announced,
or a wild newest reading, which has no later neighbours to give it away."""

KNEE_PRIOR, KNEE = 0.1, 50.0
"""Prior probability that growth is a second straight line, and an e-fold so long as to be one."""

E_FOLD, E_FOLD_SD = 0.1, 0.7
"""Median and log-sd of the use in which wear grows e-fold, as a share of the use so far.
This puts about three e-foldings into the last third of a life."""

BREAK_IN_SCALES = (0.02, 0.05, 0.12, 0.25, 0.4, 0.8, 2.0)
"""Use over which break-in may fade by 1/e."""

MOST_E_FOLDS = 8.0
"""An onset further back than this leaves no trace, and would only repeat a curve."""

SLOPE = 1
"""The place of the slope in `line`, with which every list of terms begins."""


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
        u = ((x - self.onset[:, None]) / self.e_fold[:, None]).clip(0, 50)
        height: Array = np.expm1(u) - self.smooth[:, None] * u
        return height

    @cached_property
    def now(self) -> Array:
        return self.at(np.ones(1))[:, 0]


@cache
def growth_grid() -> tuple[Growth, Array]:
    """The accelerating terms that are tried, and their prior probabilities, which sum to 1."""
    onsets, e_folds = np.geomspace(0.004, 0.95, 22), np.geomspace(0.003, 2, 24)
    ago, e_fold, smooth = (axis.ravel() for axis in np.meshgrid(onsets, e_folds, [0.0, 1.0]))
    kept = (ago / e_fold <= MOST_E_FOLDS) & (ago / e_fold >= 0.25)
    ago, e_fold, smooth = ago[kept], e_fold[kept], smooth[kept]
    # Student's tails, since some joints fail within days after years of service.
    prior = np.sqrt(ago) * (1 + (np.log(e_fold / E_FOLD) / E_FOLD_SD) ** 2 / 4) ** -2.5
    curves = (1 - ago, e_fold, smooth, (1 - KNEE_PRIOR) * prior / prior.sum())
    late = onsets[onsets < 0.6]  # An earlier knee is the end of break-in.
    knee_prior = KNEE_PRIOR * np.sqrt(late) / np.sqrt(late).sum()
    knees = (1 - late, np.full(len(late), KNEE), 0 * late, knee_prior)
    onset, e_fold, smooth, prior = np.hstack([curves, knees])
    return Growth(onset, e_fold, smooth), prior


def rivals(x: Array) -> tuple[Array, Array]:
    """Rows for each growth, each step, a stray newest reading and nothing; and their priors."""
    growth, prior = growth_grid()
    count = len(x)
    rows = [
        GROWTH_SIZE * growth.at(x) / growth.now[:, None],
        steps(count),
        STEP_SIZE * (np.arange(count) == count - 1),
        np.zeros(count),
    ]
    priors = [
        GROWTH_PRIOR * prior,
        np.full(count - 1, STEP_PRIOR / (count - 1)),
        np.array([STRAY_PRIOR, 1 - GROWTH_PRIOR - STEP_PRIOR - STRAY_PRIOR]),
    ]
    return np.vstack(rows), np.concatenate(priors)


def line(x: Array) -> Array:
    """The offset's row and the slope's."""
    return np.array([np.full(len(x), OFFSET_SIZE), SLOPE_SIZE * x])


def break_ins(x: Array) -> Array:
    """One row for each of `BREAK_IN_SCALES`, rising from 0 towards its prior size."""
    rows: Array = -BREAK_IN_SIZE * np.expm1(-x / np.array(BREAK_IN_SCALES)[:, None])
    return rows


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
