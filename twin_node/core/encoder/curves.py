"""What physics says of friction in a coarse window. None of it is learned.

These averages are in the baselines of released states, and so keep their order and their meaning.
"""

import numpy as np

from twin_node.core.encoder.windows import COARSE_STEPS
from twin_node.model.physics.arrays import Values, filled, library, like

SPEEDS = (0.025, 0.06, 0.14, 0.33, 0.75, 1.7)
"""Usual speeds around which the excess is averaged: a friction curve."""

MOVES, LAGS = 0.06, (0, 1, 2, 4)
"""The speed that marks a start, and the steps before it at which friction's hold is averaged."""

CURVES, STARTS = 3 * len(SPEEDS), 2 * (len(LAGS) + 2)
"""How many averages each makes."""


def friction_curves(coarse: Values) -> tuple[Values, Values]:
    """The excess that opposes the motion over the friction expected, as sums and their weights.

    They are by speed: forwards, backwards and while slowing.
    """
    xp = library(coarse)
    usable = ~xp.isnan(coarse[:, 0] + coarse[:, 1] + coarse[:, 3])
    velocity, friction, _, excess = filled(xp.clip(coarse, -10, 10)).swapaxes(0, 1)
    slowing = filled(velocity - _earlier(velocity, 1)) * velocity < 0
    cases = like(xp.stack([velocity > 0, velocity < 0, slowing], 1) & usable[:, None], coarse)
    apart = xp.log(xp.clip(abs(velocity), 1e-4, None))[..., None] - like(np.log(SPEEDS), coarse)
    near = xp.clip(1 - 1.2 * abs(apart), 0, None) / COARSE_STEPS
    sums, weights = (
        ((cases * term[:, None]) @ near).reshape(len(coarse), -1)
        for term in (4 * excess * xp.sign(velocity), abs(friction))
    )
    return sums, weights


def starts(coarse: Values) -> tuple[Values, Values]:
    """The torque that friction took before each start, its peak, and the leap that followed.

    Each is averaged twice: over all starts, and over those from a long rest.
    """
    xp, holding = library(coarse), coarse[:, 1] + coarse[:, 3]
    speed, way = abs(coarse[:, 0]), xp.sign(filled(coarse[:, 0]))
    before = xp.stack([_earlier(holding, lag) * way for lag in range(max(LAGS) + 2)], 1)
    begins = (speed > MOVES) & (_earlier(speed, 1) <= MOVES) & ~xp.isnan(before.sum(1))
    rested = begins & (_earlier(speed, 3) + _earlier(speed, 5) < MOVES / 2)
    before = xp.clip(filled(before), -5, 5)
    values = [*(before[:, lag] for lag in LAGS), xp.amax(before, 1), 3 * filled(speed)]
    cases = like(xp.stack([begins, rested], 2), coarse)
    sums = (3 * xp.stack(values, 1) - 2) @ cases
    return sums.reshape(len(coarse), -1), (0 * sums + cases.sum(1)[:, None]).reshape(len(sums), -1)


def _earlier(values: Values, lag: int) -> Values:
    unknown = np.nan * values[:, :lag]
    return library(values).concatenate([unknown, values[:, : COARSE_STEPS - lag]], 1)
