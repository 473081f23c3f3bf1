"""What windows have shown, as weighted sums, so that the mean of many summarises them all."""

from collections.abc import Mapping

import numpy as np

from twin_node.core.encoder import curves, trunk
from twin_node.core.encoder.windows import Windows
from twin_node.model.physics.arrays import Values, filled, library, like

FRICTION = slice(0, curves.CURVES + curves.STARTS)
GEAR = slice(FRICTION.stop, FRICTION.stop + len(trunk.READS))
AVERAGES = GEAR.stop + 1
"""Their places in a summary, which is (sums and weights, averages). The last is of vibration."""

MEMORIES = (1.0, 3.0, 12.0, 60.0)
"""Windows over which each of the present summaries fades: from the last window alone, which shows a
step, to a few cycles of a typical program."""

KEPT = 1 - 1 / np.array(MEMORIES)

CACHED = 24
"""Windows that NumPy takes through the trunk together. More fall out of the processor's cache."""


def summarise(weights: Mapping[str, Values], windows: Windows, vibration: Values) -> Values:
    """(windows, 2, averages), given each one's vibration health index or NaN."""
    xp, (coarse, fine, constants) = library(windows.fine), windows
    sums, precisions = like(np.zeros((2, len(coarse), len(trunk.READS))), coarse)
    rows = xp.where(windows.eventful)[0]
    size = CACHED if xp is np else len(coarse)
    for first in range(0, len(rows), size):
        some = rows[first : first + size]
        sums[some], precisions[some] = trunk.read(weights, fine[some], constants[some])
    index = xp.clip(like(vibration, coarse)[:, None], 0.1, 100)
    heard = filled(xp.log(index)), like(~xp.isnan(index), coarse)
    parts = curves.friction_curves(coarse), curves.starts(coarse), (sums, precisions), heard
    return xp.stack([xp.concatenate(each, 1) for each in zip(*parts, strict=True)], 1)


def remember(
    means: Values, counts: Values, summaries: Values, taken: Values
) -> tuple[Values, Values]:
    """The fading means (joints, memories, 2, averages) and their counts, one window later.

    Only the memories that are `taken`, as (joints, memories), change.
    """
    xp = library(means)
    counts = xp.where(taken, like(KEPT, counts) * counts + 1, counts)
    moved = means + (summaries[:, None] - means) / xp.clip(counts, 1, None)[..., None, None]
    return xp.where(taken[..., None, None], moved, means), counts
