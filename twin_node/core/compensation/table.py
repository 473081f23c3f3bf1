"""A correction model's tables over velocity, read in place, so that a new model loads quickly."""

from bisect import bisect
from math import inf, nan
from typing import Any

import numpy as np

from twin_node.common.signals import Array

_ORIGIN = np.zeros(1)


class Table:
    """One joint's: linear between its knots, and constant beyond them. It is zero until loaded.

    It keeps the segment that it was last asked for, since a velocity seldom leaves it.
    """

    __slots__ = "_high", "_knots", "_low", "_offset", "_slope", "_values"

    def __init__(self) -> None:
        self._offset = self._slope = 0.0
        self.load(_ORIGIN, _ORIGIN)

    def load(self, knots: Array, values: Array) -> None:
        self._knots: Any = knots.data  # A memoryview gives plain floats.
        self._values: Any = values.data
        self._low = self._high = nan

    def at(self, x: float) -> float:
        if not self._low <= x < self._high:
            self._find(x)
        return self._offset + self._slope * x

    def _find(self, x: float) -> None:
        knots, values = self._knots, self._values
        i = bisect(knots, x)
        if i == 0:
            self._low, self._high, self._offset, self._slope = -inf, knots[0], values[0], 0.0
        elif i == len(knots):
            self._low, self._high, self._offset, self._slope = knots[-1], inf, values[-1], 0.0
        else:
            self._low, self._high = low, high = knots[i - 1], knots[i]
            self._slope = (values[i] - values[i - 1]) / (high - low)
            self._offset = values[i - 1] - self._slope * low
