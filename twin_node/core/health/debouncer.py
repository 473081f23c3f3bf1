"""Persistence and hysteresis, without which nobody reads the third alert."""

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.state.schema import Debounced


class Debouncer:
    """Each is set once its condition has held for `hold` seconds, and released likewise."""

    def __init__(self, count: int, hold: float, release: float) -> None:
        self._hold, self._release = hold, release
        self.set: Mask = np.zeros(count, bool)
        self.shown = self.set.copy()  # Set at any time during the last update.
        self.calm = True  # None was on its way up or down during it.
        self._pressure: Array = np.zeros(count)

    def update(self, on: Mask, off: Mask, seconds: Array | float, share: float = 1.0) -> None:
        """Between `on` and `off` lies the band in which nothing changes.

        They are known to have held for the last `share` of the time. An estimate at the end of a
        long step vouches only for the last half second.
        """
        pushed, before = np.where(self.set, off, on), self._pressure
        if self._rests(pushed):
            return
        # Evidence drains faster than it builds, so a condition that holds half the time never wins.
        self._pressure = np.maximum(before + np.where(pushed, share, -3) * seconds, 0)
        self.calm = bool((self._pressure == before).all())
        flips = self._pressure >= np.where(self.set, self._release, self._hold)
        self.set, self._pressure[flips] = self.set ^ flips, 0
        self.shown = self.set.copy()

    def follow(self, on: Mask, off: Mask, seconds: Array) -> None:
        """One update for each row: the half seconds of a step."""
        if self._rests(np.where(self.set, off, on)):
            return
        shown, calm = np.zeros_like(self.set), True
        for row in zip(on, off, seconds, strict=True):
            self.update(*row)
            shown, calm = shown | self.set, calm and self.calm
        self.shown, self.calm = shown, calm

    def reset(self, i: int) -> None:
        self.load(i, (False, 0.0))

    def state(self, i: int) -> Debounced:
        return bool(self.set[i]), float(self._pressure[i])

    def load(self, i: int, state: Debounced) -> None:
        self.set[i], self._pressure[i] = state
        self.shown[i] = self.set[i]

    def _rests(self, pushed: Mask) -> bool:
        """Whether there is nothing to count, as nearly always. If so, that is the update."""
        if np.count_nonzero(pushed) or np.count_nonzero(self._pressure):
            return False
        self.shown, self.calm = self.set.copy(), True
        return True
