"""How readings err: alone, together within a run, slowly with the seasons, and at times wildly."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from twin_node.common.signals import Array
from twin_node.core.health.prognosis.history import RUN, Cells

SHARED = 0.75
"""Share of a usual reading's variance that it has in common with the rest of its run."""

WANDER, WANDER_TIME = 0.5, 45 * 86400.0
"""What seasons and programs leave in a reading, relative to its sd, and the seconds it lasts.
No amount of averaging removes it."""

STRAY = 3.0
"""Standard deviations from its neighbours' median beyond which a cell loses its weight."""


def covariance(cells: Cells) -> Array:
    """The covariance of the errors of the cells' values."""
    usual = np.median(cells["variance"])
    runs = np.maximum(cells["runs"], 1)
    shared = np.sqrt(SHARED * np.minimum(cells["variance"], usual) / runs)
    own = cells["variance"] / runs - shared**2 + _stray_variance(cells, runs)
    apart = abs(cells["t"][:, None] - cells["t"])
    within_runs = np.outer(shared, shared) * np.exp(-apart / RUN)
    total: Array = np.diag(own) + within_runs + WANDER**2 * usual * np.exp(-apart / WANDER_TIME)
    return total


def _stray_variance(cells: Cells, runs: Array) -> Array:
    """A running median passes steps and steady rises untouched, and so finds only excursions."""
    value = cells["value"]
    padded = np.concatenate([value[2:0:-1], value, value[-2:-4:-1]])
    off = value - np.sort(sliding_window_view(padded, 5), axis=1)[:, 2]
    off[-1] = 0  # The newest may be the start of something.
    excess: Array = np.maximum(off**2 - STRAY**2 * cells["variance"] / runs, 0)
    return excess
