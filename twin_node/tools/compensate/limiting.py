"""The envelope of a joint's offsets along a plan: the live one's limits, with foresight."""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array

NOTICEABLE = 0.02
"""The share of the largest offset that a limit must take from a row to be worth a mention."""


@dataclass(frozen=True)
class Limited:
    """The shares are of the rows."""

    offsets: Array
    by_size: float
    by_slew: float
    by_range: float


def limited(t: Array, wanted: Array, limit: float, slew: float, room: Array) -> Limited:
    """`room` has two rows: how far each position is above the lower limit, and below the upper.

    The first offset is zero, and the last is reached in time. A step becomes a ramp that is centred
    on it, and an offset is gone by the time that the plan comes to a limit.
    """
    sized = smooth = np.clip(wanted, -limit, limit)
    # The mean of the two bounds takes a step at half their rate. The second pass is the guarantee.
    for rate in (2 * slew, slew):
        smooth = (_beneath(t, smooth, rate) - _beneath(t, -smooth, rate)) / 2
    reach = np.minimum(slew * (t - t[0]), limit)
    ended = np.clip(smooth, sized[-1] - slew * (t[-1] - t), sized[-1] + slew * (t[-1] - t))
    started = np.clip(ended, -reach, reach)
    down, up = (_beneath(t, side, slew).clip(0, side) for side in np.clip(room, 0, limit))
    offsets = np.clip(started, -down, up)
    least = NOTICEABLE * abs(sized).max()
    stages = (wanted, sized), (sized, smooth), (started, offsets)
    return Limited(offsets, *(float(np.mean(abs(a - b) > least)) for a, b in stages))


def _beneath(t: Array, values: Array, rate: float) -> Array:
    """The highest curve that is nowhere above `values` or steeper than `rate`."""
    ramp = rate * (t - t[0])
    rising = np.minimum.accumulate(values - ramp) + ramp
    falling = np.minimum.accumulate((values + ramp)[::-1])[::-1] - ramp
    return np.asarray(np.minimum(rising, falling))
