"""Persistence and hysteresis, without which nobody reads the third alert."""

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.state.schema import Debounced


class Debouncer:
    """Each is set once its condition has held for `hold` seconds, and released likewise."""

    def __init__(self, count: int, hold: float, release: float) -> None:
        self._hold, self._release = hold, release
        self.set: Mask = np.zeros(count, bool)
        self._pressure: Array = np.zeros(count)

    def update(self, on: Mask, off: Mask, seconds: Array | float) -> None:
        """Between `on` and `off` lies the band in which nothing changes."""
        pushed = np.where(self.set, off, on)
        # Evidence drains faster than it builds, so a condition that holds half the time never wins.
        self._pressure = np.maximum(self._pressure + np.where(pushed, 1, -3) * seconds, 0)
        flips = self._pressure >= np.where(self.set, self._release, self._hold)
        self.set, self._pressure[flips] = self.set ^ flips, 0

    def reset(self, i: int) -> None:
        self.set[i], self._pressure[i] = False, 0

    def state(self, i: int) -> Debounced:
        return bool(self.set[i]), float(self._pressure[i])

    def load(self, i: int, state: Debounced) -> None:
        self.set[i], self._pressure[i] = state
