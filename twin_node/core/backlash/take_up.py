"""Backlash from the travel after which a motor that has reversed takes its link along again.

In the gap the motor is free of the link's friction and inertia. At the far flank the torque in
the gear steps up. One step may be lost in noise, but it comes at the same travel after every
reversal, however fast, so many are stacked. A spring, or friction that builds up over some
distance, raises the torque from the very start, and is refused for that.
"""

from collections import deque

import numpy as np

from twin_node.core.backlash.crossings import AFTER
from twin_node.core.backlash.measurements import MAD_TO_SD, Measurement
from twin_node.core.backlash.trace import Trace

TRAVELS = np.geomspace(1e-4, 0.03, 60)
"""rad or m, a tenth apart: from a motor encoder's count to the backlash of a cheap servo."""

FLIGHT = slice(-18, -5)
"""The places in `TRAVELS`, counted from a step, at which all must still be quiet: from a sixth of
its travel to a half. A healthy UR10e takes up its friction more gradually than that."""

SPAN = 0.01
"""Seconds on each side of a step over which the torque is averaged."""

SETTLING = 0.025
"""Seconds after setting off in which a step is more likely friction turning round, or a spring."""

FEWEST, MOST = 5, 24
"""Reversals in a stack. With more, ripple that a program meets at the same angles could count."""

LOUDEST = 6.0
"""Times the noise that one reversal counts for at most, so that no bump decides alone."""

CLEAR, QUIET = 5.5, 0.3
"""Times the noise that a stacked step must reach, and the share of it allowed during the flight."""

ERROR = 0.2
"""Of a reading, as a share: the step is blurred over `SPAN`, in which the motor goes far."""


class TakeUp:
    """Stacks one joint's reversals."""

    def __init__(self, rest_speed: float) -> None:
        self._rest_speed = rest_speed
        self._rises: deque[np.ndarray] = deque(maxlen=MOST)
        self._blind: deque[float] = deque(maxlen=MOST)  # The travel while each was settling.
        self._way, self._until = 0.0, -np.inf  # How it last moved, as of that time.

    def add(self, trace: Trace, since: float) -> Measurement | None:
        """Take the reversals after `since` that have `AFTER` seconds of this trace behind them."""
        end = len(trace) - round(AFTER / trace.step)
        if end < 1:
            return None
        way = np.sign(trace.velocity[:end]) * (abs(trace.velocity[:end]) > self._rest_speed)
        way[0] = way[0] or (self._way if trace.t[0] < self._until <= trace.t[-1] else 0)
        moving = np.flatnonzero(way)
        self._way, self._until = way[moving[-1]] if len(moving) else 0.0, trace.t[end]
        turns = [k for k in np.flatnonzero(np.diff(way[moving])) if trace.t[moving[k + 1]] > since]
        if not turns:
            return None

        width = max(round(SPAN / trace.step), 2)
        rise = np.convolve(trace.carried, np.repeat([1.0, -1.0], width), "same")
        rise /= MAD_TO_SD * np.median(abs(rise)) + 1e-12
        position = np.cumsum(trace.velocity) * trace.step
        for k in turns:
            stopped, started = moving[k], moving[k + 1]
            ahead = way[started] * position[stopped : started + len(trace) - end - width]
            turn = int(ahead[: started - stopped + 1].argmin())
            travel = np.maximum.accumulate(ahead[turn:] - ahead[turn])
            rising = way[started] * rise[stopped + turn :][: len(travel)]
            # Friction that fades after breakaway lowers the torque, and must not hide a step.
            self._rises.append(np.interp(TRAVELS, travel, rising.clip(-1, LOUDEST), right=0))
            self._blind.append(travel[started - stopped - turn + round(SETTLING / trace.step)])
        return self._measure(float(trace.t[end]))

    def _measure(self, t: float) -> Measurement | None:
        stack = np.sum(self._rises, axis=0) / np.sqrt(len(self._rises))
        best = int(stack.argmax())
        if len(self._rises) < FEWEST or stack[best] < CLEAR or best < -FLIGHT.start:
            return None
        early = TRAVELS[best] < np.median(self._blind)
        if early or stack[:best][FLIGHT].max() > QUIET * stack[best]:
            return None
        self._rises.clear()
        self._blind.clear()
        return Measurement(t, float(TRAVELS[best]), ERROR * float(TRAVELS[best]))
