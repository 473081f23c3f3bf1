"""Lets an estimate reach the robot only as far as it has lasted.

Wear is slow, while a fault in the data is sudden and takes the estimator some seconds to notice.
"""

import numpy as np

from twin_node.common.signals import Array, Mask, zeroed


class Persistence:
    """A running minimum of sizes, (values, joints), over each joint's own time in motion.

    A fall passes at once. A rise passes once it has held for a whole `period` of seconds, and
    then comes in evenly over the next. The first sizes pass whole: they are the stored condition.
    """

    def __init__(self, period: float) -> None:
        self._period = period
        self._started = False

    def update(self, size: Array, seconds: Array, known: Mask) -> Array:
        """What passes of `size`, after `seconds` more of motion. Time in doubt does not count."""
        size = zeroed(size)
        if not self._started:
            self._started, self._elapsed = True, np.zeros(len(known))
            self._lowest = self._held = self._from = size
        self._elapsed = np.where(known, self._elapsed + seconds, 0.0)
        self._lowest = np.where(known, np.minimum(self._lowest, size), self._from)
        self._held = np.where(known, np.minimum(self._held, size), self._from)
        self._from = np.minimum(self._from, self._held)
        share = np.minimum(self._elapsed / self._period, 1.0)
        passed = self._from + share * (self._held - self._from)

        over = share == 1
        self._from = np.where(over, self._held, self._from)
        self._held = np.where(over, self._lowest, self._held)
        self._lowest = np.where(over, size, self._lowest)
        self._elapsed[over] = 0.0
        return np.minimum(passed, size)
