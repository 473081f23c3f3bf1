"""The fast loop's plausibility check: a velocity must be borne out by the travel of a position.

Since it was last borne out, a velocity has claimed the travel ∫v·dt. It is borne out again once
the position has gone that way, by about as much. It is in doubt once it has claimed motion for
`TIMEOUT` without that, and stays so until it has been borne out for as long. The comparison is a
ratio, so it holds at any speed and needs no encoder's resolution.
"""

from math import inf, nan, pi, remainder, tau

from twin_node.common.signals import GAP

STALE = 0.05
"""Seconds without a sample of a joint after which it gets no correction."""

REFERENCE_DEAD_BAND = 0.01
"""Rest speeds under which a reference has stopped. One that is filtered never reaches zero."""

TIMEOUT = 0.5
"""Seconds of claimed motion that may go unconfirmed. A joint breaks away sooner, and a 12-bit
encoder counts sooner at any speed above 0.003 rad/s."""

RATIO = 3.0
"""The factor by which the two travels may differ. A velocity that comes in coarse steps is off by
two, and a wrong unit by six or more."""

SLACK = 0.25
"""Seconds at the rest speed: the travel that rounding can hide. By default it is 5 mrad, or three
counts of a 12-bit encoder."""

SKEW = 0.05
"""Seconds by which one message's velocity and position may differ in age, as behind a filter."""

LONGEST_HOLD = 0.2
"""Seconds for which a bridge may repeat a position, if it did so before: a 5 Hz driver's cycle."""


class TravelCheck:
    """Whether one velocity is `plausible`, which it is until it has claimed something.

    With `paired`, the position comes in the same message. The two must then agree in size, and a
    difference that their ages cannot explain is doubt at once. Otherwise the position is that of a
    joint which follows the velocity, and which may stick for a moment and then catch up.
    """

    def __init__(self, paired: bool) -> None:
        self.plausible = True
        self.still = self.slack = 0.0  # The speed that claims nothing; `SLACK` as a travel.
        self._paired, self._most = paired, RATIO if paired else inf
        self._confirmed = 0.0  # Seconds of motion that were borne out since the last doubt.
        self._time = self._changed = -inf
        self._position, self._velocity, self._hold = nan, 0.0, LONGEST_HOLD
        self._claimed = self._reach = 0.0  # The travel claimed so far, and its largest size.
        self._restart()

    def update(self, time: float, position: float, velocity: float) -> bool:
        """Take a sample of finite values, on a clock that never goes back. Returns `plausible`."""
        dt, mean = time - self._time, (velocity + self._velocity) / 2
        if position != self._position:
            self._hold, self._changed = time - self._changed, time
        self._time, self._position, self._velocity = time, position, velocity
        if dt >= GAP:  # What happened in between is unknown.
            self._restart()
            return self.plausible

        self._claimed = claimed = self._claimed + mean * dt
        if abs(claimed) > self._reach:
            self._reach = abs(claimed)
        if abs(velocity) <= self.still:
            # Noise goes nowhere, and is forgotten. A short move is not, or a series would pass.
            if self._reach <= self.still * (time - self._since):
                self._restart()
            return self.plausible

        self._waited += dt
        travel = position - self._origin
        if not -pi < travel < pi:
            travel = remainder(travel, tau)  # A continuous joint may wrap.
        if claimed and 1 / RATIO <= travel / claimed <= self._most:
            self._confirmed += self._waited
            self.plausible = self.plausible or self._confirmed > TIMEOUT
            self._restart()
        elif self._waited > TIMEOUT or (self._paired and abs(claimed - travel) > self._excused(dt)):
            self.plausible, self._confirmed = False, 0.0
            self._restart()
        return self.plausible

    def _excused(self, dt: float) -> float:
        """The difference in travel that rounding, a held position and a late velocity can make."""
        speeds = abs(self._velocity) + abs(self._velocity - self._first_velocity)
        return self.slack + (SKEW + max(dt, min(self._hold, LONGEST_HOLD))) * speeds

    def _restart(self) -> None:
        self._since, self._origin, self._first_velocity = self._time, self._position, self._velocity
        self._claimed = self._reach = self._waited = 0.0
