"""Gives a control loop's samples their dates, and tells a robot from a fast simulator."""

from math import inf, nan

from twin_node.common.signals import GAP
from twin_node.common.terms import EARLIEST

ADRIFT = 60.0
"""Seconds by which a robot's clock may fall behind the wall's, or leap, and keep its dating."""

BETWEEN_EPISODES = 2 * GAP
"""Seconds put after a simulator's reset, so that the jump in its state is not taken for motion."""

FASTEST = 1.25
"""Seconds of data in a second that may still be a robot's. Its clock is off by parts in a million;
the rest lets one that sent a burst be believed again soon."""

LEAD = 5.0
"""Seconds that data may gain on that pace, as when a driver hands over what it has buffered."""


class Dater:
    """Unix times are kept. Any other clock is set by the wall's, and again when it starts anew.

    A `simulated` clock has its own pace, and its dates go on from the `newest` through any reset.
    Otherwise data that runs into the future is `racing`: no robot has sent it.
    """

    def __init__(self, simulated: bool, newest: float) -> None:
        self.offset, self.racing, self.was_reset = 0.0, False, False
        self._simulated, self._newest = simulated, newest if simulated else -inf
        self._t = self._now = nan
        self._lead = 0.0

    def date(self, t: float, now: float, wall: float) -> float:
        """`now` is the monotonic clock, and `wall` Unix time."""
        step, waited, self._t, self._now = t - self._t, now - self._now, t, now
        if self._simulated:
            self.was_reset = not step >= 0
            if self.was_reset:
                self.offset = max(t if t >= EARLIEST else wall, self._newest + BETWEEN_EPISODES) - t
        else:
            caught_up = self._pace(step, waited, ahead=t + self.offset > wall)
            if t >= EARLIEST:
                self.offset = 0.0
            elif caught_up or not 0 <= step < ADRIFT or wall - (t + self.offset) > ADRIFT:
                self.offset = max(wall, self._newest) - t
        if not self.racing:
            self._newest = t + self.offset
        return t + self.offset

    def _pace(self, step: float, waited: float, ahead: bool) -> bool:
        """A leaky bucket of the seconds gained. Returns whether the racing has just ended."""
        gained = min(step, GAP) if ahead and step > 0 else 0.0  # A leap is a clock being set.
        waited = min(waited, GAP) if self.racing else waited  # A simulator may pause, too.
        lead = self._lead + gained - FASTEST * waited
        self._lead = lead = min(lead, LEAD) if lead > 0 else 0.0
        raced, self.racing = self.racing, lead >= LEAD or (self.racing and lead > 0)
        return raced and not self.racing
