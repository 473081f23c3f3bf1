"""Backlash from the bench test: hold the motor, push the link one way and let go, then the other.

A spring comes back to the same place from both sides. With backlash the link stays where it was let
go, so the two resting places are the backlash apart. The force need not be known.
"""

from itertools import pairwise

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.backlash.measurements import Measurement

REST = 0.15
"""Seconds that the link must stay in one place, pushed or released."""

STEPS = 20
"""The link stays in one place while it moves less than its whole travel over this."""

RESTING_ERROR = 0.15
"""Share of the backlash: friction stops the link a little short, and a servo's motor yields."""


def measure(t: Array, twist: Array) -> list[Measurement]:
    """A reading for each two successive releases, from opposite sides, within one hold."""
    tolerance, moves = np.ptp(twist) / STEPS, abs(np.diff(twist))
    if tolerance <= 2 * np.median(moves):
        return []  # Nothing but noise, or never at rest.
    edges = np.flatnonzero(np.concatenate([[True], moves > tolerance, [True]]))
    rests: list[tuple[float, float]] = []
    for start, end in pairwise(edges):
        place = float(np.median(twist[start:end])) if t[end - 1] - t[start] >= REST else None
        if place is not None and not (rests and abs(place - rests[-1][1]) <= tolerance):
            rests.append((float(t[start]), place))

    # A release is a rest that follows a turning point and is not itself one.
    ways = np.sign(np.diff([place for _, place in rests]))
    releases = [
        (*rests[i + 1], ways[i - 1])
        for i in range(1, len(ways))
        if ways[i] != ways[i - 1] and (i + 1 == len(ways) or ways[i + 1] == ways[i])
    ]
    gaps = [
        (when, float(side * (place - before)))
        for (_, before, other), (when, place, side) in pairwise(releases)
        if side != other
    ]
    return [Measurement(when, gap, RESTING_ERROR * gap) for when, gap in gaps if gap > tolerance]
