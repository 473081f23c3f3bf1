"""Backlash and stiffness as somebody measured them, with a dial gauge and a lever."""

import math
from dataclasses import dataclass

from twin_node.common.records import Quantity
from twin_node.common.signals import Estimate, Unknown

YEAR = 365 * 86_400.0

DRIFT: dict[Quantity, float] = {"backlash": 0.25, "stiffness": 0.1}
"""The share by which each may change unseen in a year of use. A gear's backlash commonly ends its
life at twice or three times its first value, after five to ten years."""

SHORTEST_SPAN = YEAR / 12
"""Seconds. Readings that are closer in time differ by their errors, and tell no rate of wear."""


@dataclass(frozen=True)
class ByHand(Estimate):
    """An estimate that rests on a reading by hand, which was taken at `time`."""

    time: float


class HandReadings:
    """All of one quantity in a joint's present life, oldest first. None expires."""

    def __init__(self, quantity: Quantity) -> None:
        self.readings: list[ByHand] = []
        self._drift = DRIFT[quantity]

    @property
    def time(self) -> float:
        return self.readings[-1].time if self.readings else -math.inf

    def add(self, reading: ByHand) -> None:
        self.readings = sorted([*self.readings, reading], key=lambda each: each.time)

    def forget(self, until: float) -> None:
        self.readings = [each for each in self.readings if each.time > until]

    def estimate(self, moved: float) -> ByHand | None:
        """The latest, less certain for as long as the joint has been in use since."""
        if not self.readings:
            return None
        last = self.readings[-1]
        rate = self._drift * max(last.value, last.sd) / YEAR
        if earlier := [each for each in self.readings if last.time - each.time > SHORTEST_SPAN]:
            rate = max(rate, abs(last.value - earlier[-1].value) / (last.time - earlier[-1].time))
        return ByHand(last.value, math.hypot(last.sd, rate * max(moved - last.time, 0)), last.time)

    def shift(self, moved: float) -> ByHand | Unknown | None:
        """The latest over the first, minus 1."""
        if not (now := self.estimate(moved)):
            return None
        if len(self.readings) == 1:
            return Unknown("it has been measured by hand once, and that is its baseline")
        first = self.readings[0]
        ratio, share = (
            now.value / first.value,
            math.hypot(now.sd / now.value, first.sd / first.value),
        )
        return ByHand(ratio - 1, ratio * share, now.time)
