"""Whether a driver's effort has a sign. A supply current, or a load in per cent, has none."""

import numpy as np

from twin_node.common.signals import Array, zeroed
from twin_node.core.dynamics.bins import BIN, Bins
from twin_node.state.schema import PolarityState

UNSIGNED = "its effort has no sign, so only its level is watched"

EVIDENCE = 2.0
"""Seconds of sliding each way, and at rest, before their levels are compared."""

GRAZING = 0.1
"""Of its mean: a signed effort that comes this near to zero also crosses it, sooner or later."""


class Polarity:
    """One negative effort on any joint settles that all have a sign.

    Until then, they have none if some joint's effort is no higher forwards than backwards, is
    higher both ways than at rest, or turns back at zero. Friction with a sign allows none of these.
    """

    def __init__(self, joints: int) -> None:
        self.lowest: Array = np.full(joints, np.inf)
        self.sums: Array = np.zeros((2, 3, joints))  # Seconds and effort; back, at rest, forwards.

    @property
    def unsigned(self) -> bool:
        if (self.lowest < 0).any():
            return False
        back, rest, forth = self._levels
        both_ways = np.isfinite(back + forth) & (forth > 0)
        return bool(
            (both_ways & ((forth <= back) | (rest < back) | (self.lowest < GRAZING * back))).any()
        )

    @property
    def at_rest(self) -> Array:
        """The mean effort of a joint that stands still; zero if it never does."""
        return zeroed(self._levels[1])

    def update(self, bins: Bins) -> None:
        if not (self.lowest < 0).any():
            self.lowest = np.fmin(self.lowest, np.fmin.reduce(bins.torque))
            ways = (bins.direction == np.arange(-1, 2)[:, None, None]) & np.isfinite(bins.torque)
            self.sums = self.sums + BIN * np.sum([ways, np.where(ways, bins.torque, 0)], axis=2)

    def state(self, j: int) -> PolarityState:
        return PolarityState(self.lowest[j], self.sums[..., j])

    def load(self, j: int, state: PolarityState) -> None:
        self.lowest[j], self.sums[..., j] = state.lowest, state.sums

    @property
    def _levels(self) -> Array:
        seconds, effort = self.sums
        return np.asarray(effort / np.where(seconds >= EVIDENCE, seconds, np.nan))
