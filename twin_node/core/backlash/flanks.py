"""Which flank of its backlash a gear is on at each sample: ±1, or 0 where that cannot be told."""

from collections.abc import Sequence

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.backlash.alignment import Twists, lag
from twin_node.core.backlash.regression import FINEST, fit, ticks

LIGHT_LOAD = 0.15
"""Share of the largest load under which the link may be on either flank, or between them."""

LANDING = 0.22
"""Seconds after the load reverses in which the link may still be between flanks, or bouncing."""

LEAST_TICKS = 15
"""On each flank: three samples that count as independent."""

RAREST = 0.05
"""Share of the samples under which a level may be where the link turns back in mid-flight."""

APART = 6.0
"""Times the scatter by which two levels must differ. Noise that is cut in two gives under 3, and a
sine, such as transmission error, about 4."""

MIDDLE, BESIDE = 0.7, (0.85, 1.35)
"""With the flanks at ±1: how far the gap between them reaches, and where a flank's samples lie."""

VALLEY = 4.5
"""Times by which samples must lie denser on the flanks than between them. A gear that has a third
of its stiffness near zero load, and no backlash, gives 3."""

DRIVEN = 0.25
"""The least share of the flank's variance that loads explain. A sine explains 80% of its own sign,
and 40% if that is negative for a tenth of the time."""

RIPPLE, BINS = 4e-3, 24
"""rad, from trough to crest, that transmission error may seem to have, and the bins of angle in
which it is looked for. With more periods than they resolve, it is a mere sine."""


def both(data: Twists, flank: Array) -> bool:
    """Whether there is enough of each to measure on."""
    return min(ticks(data.t[flank > 0]), ticks(data.t[flank < 0])) >= LEAST_TICKS


def by_load(data: Twists) -> Array:
    """The sign of the load, where it is neither too light nor too new."""
    reversals = np.where(np.diff(data.load > 0, prepend=data.load[0] > 0), data.t, -np.inf)
    landed = data.t - np.maximum.accumulate(reversals) > LANDING
    heavy = abs(data.load) > LIGHT_LOAD * abs(data.load).max()
    return np.asarray(np.sign(data.load) * (landed & heavy))


def by_twist(data: Twists, rotary: bool, loads: Sequence[Array]) -> Array | None:
    """From the twist itself, if it plainly has two levels beside what `loads` wind up.

    This is a mixture of two parallel regressions, started from each likely cause of a change of
    flank. Any cloud can be cut in two, so the levels must be far apart beside their scatter, with
    few samples between them. The joint must have gone there and back, as its loads changed.
    """
    level = data.twist - lag(data) * data.velocity
    starts = level - np.percentile(level, [2, 98]).mean(), level - level.mean()
    best, sharpest = None, APART
    for start in *starts, data.load, data.velocity:
        flank, sharpness = _split(data, rotary, loads, np.sign(start))
        if sharpness > sharpest and _returned(data, flank) and _driven(data, flank, loads):
            best, sharpest = flank, sharpness
        if sharpest > 3 * APART:
            break
    return best


def pushed(data: Twists, flank: Array) -> bool:
    """Whether the motor pushes towards each flank, on the whole, while the gear is on it."""
    torque = np.where(np.isfinite(data.torque), data.torque, data.load)
    return bool(torque[flank < 0].sum() < 0 < torque[flank > 0].sum())


def contrast(place: Array) -> float:
    """Times by which samples lie denser on the flanks, which are at ±1, than between them."""
    between = max(int(np.count_nonzero(abs(place) < MIDDLE)), 1) / MIDDLE
    beside = np.sum((abs(place) > BESIDE[0]) & (abs(place) < BESIDE[1])) / np.ptp(BESIDE)
    return float(beside / between)


def _split(data: Twists, rotary: bool, loads: Sequence[Array], flank: Array) -> tuple[Array, float]:
    """The flanks that this guess leads to, and their gap over their scatter; 0 if it is no gap."""
    for _ in range(3):
        if not both(data, flank):
            return flank, 0.0
        found = fit(data, rotary, flank / 2, *loads, counted=flank != 0)
        gap = max(float(found.values[0]), FINEST)
        place = flank + 2 * found.residual / gap
        flank = np.sign(place) * (abs(place) > MIDDLE)
    often = both(data, flank) and min(np.mean(flank > 0), np.mean(flank < 0)) > RAREST
    plain = often and contrast(place) > VALLEY and (gap > RIPPLE or not _periodic(data, flank))
    return flank, gap / found.scatter if plain else 0.0


def _periodic(data: Twists, flank: Array) -> bool:
    """Whether the level comes and goes with the angle alone. Gravity changes it at one angle."""
    sums, counts = (np.histogram(data.position, BINS, weights=w)[0] for w in (flank, abs(flank)))
    levels = np.sign(sums[abs(sums) > MIDDLE * counts])
    return bool(np.count_nonzero(np.diff(levels)) > 1)


def _returned(data: Twists, flank: Array) -> bool:
    """Whether neither flank simply follows the other, as two levels do when an encoder slips."""
    one, other = (np.percentile(data.t[flank == side], [3, 97]) for side in (-1, 1))
    return bool(one[0] < other[1] and other[0] < one[1])


def _driven(data: Twists, flank: Array, loads: Sequence[Array]) -> bool:
    """Whether the level follows the loads and the direction, as a faulty encoder's does not."""
    causes = np.column_stack([*loads, np.sign(data.velocity), data.velocity, np.ones(len(data))])
    causes, flank = causes[flank != 0], flank[flank != 0]
    left = flank - causes @ np.linalg.lstsq(causes, flank)[0]
    return bool(left.var() < (1 - DRIVEN) * flank.var())
