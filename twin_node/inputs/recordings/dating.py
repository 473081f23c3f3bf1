"""Dates for header stamps that count from a computer's boot, or from a simulation's start.

Such a stamp is moved by its clock's offset, which is the least lag (receive time less stamp) of
that clock's first messages. The offset then stays, so samples keep their spacing and topics on one
clock stay aligned. Stamps that fit no known clock, as after a reboot, begin a new one.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from twin_node.common.errors import RecordingError
from twin_node.common.signals import GAP, Array, Finding, Mask
from twin_node.common.terms import EARLIEST

STATES = "joint_states"
"""The input whose clock the others are taken to share, where they can."""

SAME_CLOCK = 1.5
"""Seconds within which two stamps, or two lags, are of one clock: whole seconds must pass."""

LATEST_ARRIVAL = 5.0
"""Seconds by which another topic on the joint states' clock may arrive later than they do."""

SETTLING = 20
"""Messages whose least lag is the offset. A recorder's very first are often late."""

MOST_CLOCKS = 16
"""Clocks remembered: more than a robot has computers."""

STRAY = 60.0
"""Seconds from their median at which one of the first times is not taken for the start."""


class Times(NamedTuple):
    """Of some messages of one topic, in their order of arrival. A zero stamp is none."""

    stamps: Array
    received: Array


@dataclass
class _Clock:
    offset: float
    lag: float  # Of its latest message.
    of_states: bool = False


class Dating:
    """Dates one pass over a recording. `shift` is added to receive times that are no dates."""

    def __init__(self, shift: float = 0.0) -> None:
        self._shift = shift
        self._clocks = deque[_Clock](maxlen=MOST_CLOCKS)
        self._latest: dict[str, tuple[float, _Clock]] = {}  # Each input's stamp, and its clock.

    def received(self, times: Array) -> Array:
        """The recorder's times as dates."""
        return np.where(times < EARLIEST, times + self._shift, times)

    def offsets(self, inputs: Mapping[str, Times]) -> dict[str, Array]:
        """What to add to each stamp of each input; 0 for a date, and for no stamp."""
        offsets: dict[str, Array] = {key: np.zeros(len(t.stamps)) for key, t in inputs.items()}
        lags = {key: times.received - times.stamps for key, times in inputs.items()}
        by_arrival = sorted(
            (float(received[row]), key != STATES, key, row, float(stamps[row]))
            for key, (stamps, received) in inputs.items()
            for row in np.flatnonzero(is_undated(stamps)).tolist()
        )
        for received, _, key, row, stamp in by_arrival:
            lag = received - stamp
            clock = self._known(key, stamp, lag) or self._begin(lags[key][row : row + SETTLING])
            clock.of_states |= key == STATES
            if key == STATES or not clock.of_states:
                clock.lag = lag
            self._latest[key], offsets[key][row] = (stamp, clock), clock.offset
        return offsets

    def findings(self, path: Path) -> tuple[Finding, ...]:
        """A warning if the dates have outrun the recorder, into the time of its next recording."""
        if self._shift or self._lead <= LATEST_ARRIVAL:
            return ()
        message = (
            f"{path.name}: its stamps run faster than the recorder's clock, and end "
            f"{self._lead:.0f} s after it. A recording from within that time would be skipped as "
            "seen. Record a fast simulation with `--use-sim-time`, and replay it with --start."
        )
        return (Finding("data", "undated", "warning", message),)

    @property
    def offset(self) -> float:
        """What was added to the latest joint states' stamp."""
        latest = self._latest.get(STATES)
        return latest[1].offset if latest else 0.0

    @property
    def _lead(self) -> float:
        """Seconds by which the joint states' dates are ahead of the recorder."""
        latest = self._latest.get(STATES)
        return latest[1].offset - latest[1].lag if latest else 0.0

    def _known(self, key: str, stamp: float, lag: float) -> _Clock | None:
        def nearest(clocks: list[_Clock], late: float) -> _Clock | None:
            fitting = (each for each in clocks if -SAME_CLOCK <= lag - each.lag <= late)
            return min(fitting, key=lambda each: abs(lag - each.lag), default=None)

        if key != STATES and (
            shared := nearest([each for each in self._clocks if each.of_states], LATEST_ARRIVAL)
        ):
            return shared
        before, own = self._latest.get(key, (math.inf, None))
        # Stamps that go on overrule the lag: recorders stall, and simulations keep their own pace.
        return own if abs(stamp - before) <= SAME_CLOCK else nearest([*self._clocks], SAME_CLOCK)

    def _begin(self, lags: Array) -> _Clock:
        offset = float(lags[abs(lags - lags[0]) <= SAME_CLOCK].min())
        if self._lead > GAP:  # A fast simulation was reset, and must not overlap itself.
            offset += self._lead + 2 * SAME_CLOCK
        self._clocks.append(_Clock(offset, float(lags[0])))
        return self._clocks[-1]


def is_undated(stamps: Array) -> Mask:
    return np.asarray((stamps != 0) & (stamps < EARLIEST))


def first_time(times: Array) -> float:
    """The earliest of a recording's first times, of which a few may be strays."""
    middle = np.sort(times)[len(times) // 2]
    return float(times[abs(times - middle) < STRAY].min())


def shift_to(start: float | None, first: float) -> float:
    """The `shift` of a recording that begins at `first` without one. Raises `RecordingError`."""
    if first >= EARLIEST:
        return 0.0
    if start is None:
        raise RecordingError(
            f"it begins at {first:.3f} s, counted from boot or in simulated time, with no date "
            "from a recorder; give the time of the first sample with --start"
        )
    if not math.isfinite(start):
        raise RecordingError(f"--start must be a Unix time in seconds, not {start}")
    return start - first
