"""Carries the latent from one half second's reading to the next, so that a policy sees no jumps."""

import math

from twin_node.common.signals import Array

PERIOD = 0.04
"""Seconds between values: 25 Hz."""

TIME_CONSTANT = 0.1
"""Seconds. It has all but arrived when the next reading comes."""


class Glide:
    """A first-order lag on (the latent and its confidence, joints, dimensions)."""

    def __init__(self, first: Array) -> None:
        self.goal = self._value = first
        self._time = -math.inf

    def at(self, t: float) -> Array:
        """Read-only. It is at its goal after a gap, or if the clock has gone back."""
        kept = math.exp((self._time - t) / TIME_CONSTANT) if t >= self._time else 0.0
        self._value, self._time = self.goal + kept * (self._value - self.goal), t
        self._value.flags.writeable = False
        return self._value
