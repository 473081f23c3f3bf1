"""When a channel's samples were taken: at a stated rate, or by a column of times."""

import math
import re
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.common.terms import EARLIEST
from twin_node.inputs.recordings.tables.clock import LATEST
from twin_node.inputs.recordings.tables.samples import PIECE, pieces
from twin_node.inputs.recordings.waveforms.column import Column, Times, unit_in

FEWEST_SAMPLES = 128
"""The shortest frame that is analysed."""

SLOWEST_RATE = 1000.0
"""Hz. A slower record ends well under the 700 Hz from which housings ring. Phones reach 500."""

SLOWEST_PHONE = 40.0
"""Hz. Times with no unit are taken in the largest that gives this rate: 39 is µs, and 20 is ms."""

PAUSE_STEPS = 10.0
SHORTEST_PAUSE = 0.005
"""Mean steps, and seconds, over both of which a step is a pause: more than jitter or rounding."""

_TICKS = {"": 1.0, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "n": 1e-9}
_UNIT = r"([mµμun]?)s(?:ec(?:ond)?s?)?"
_TIME = re.compile(
    r"(?:.*[./])?(?:t|(?:elapsed[\s_]*)?time(?:[\s_]?stamps?)?|seconds(?:_elapsed)?)"
    rf"(?:[\s_]*[(\[]?\s*{_UNIT}[)\]]?)?"
)


@dataclass(frozen=True)
class Clock:
    """`start` is a Unix time, or seconds on a clock that has no date, or None for neither."""

    rate_hz: float  # Between pauses.
    start: float | None = None
    times: Times | None = None
    column: str = ""  # That of the times, if it is one among the others.
    even: bool = True
    guessed: str = ""  # The times' unit, if it is only the likeliest.

    @property
    def too_slow(self) -> bool:
        return round(self.rate_hz) < SLOWEST_RATE

    @property
    def date(self) -> float | None:
        """`start`, if it is one."""
        return self.start if self.start and self.start >= EARLIEST else None

    def at(self, first: int, end: int) -> Array:
        """Seconds from the first sample of all to each of these."""
        if self.times is None:
            return np.arange(first, end) / self.rate_hz
        return self.times.values[first:end] * self.times.tick - (self.start or 0.0)

    def pauses(self, t: Array) -> Mask:
        """Which steps between these times break the run of samples."""
        return ~(abs(np.diff(t)) <= max(SHORTEST_PAUSE, PAUSE_STEPS / self.rate_hz))


def is_clock(column: Column) -> bool:
    """Whether it is named like one, and rises on the whole. `T` may be a temperature."""
    named = _TIME.fullmatch(column.name.lower()) or re.fullmatch(_UNIT, _unit_of(column))
    if not (named or column.is_time):
        return False
    t = column.samples[:PIECE]
    with np.errstate(all="ignore"):
        steps = np.diff(t[np.isfinite(t)])
        return bool((steps < 0).sum() < (steps > 0).sum() / 4 or steps.sum() > abs(steps).sum() / 2)


def clock_in(column: Column) -> Clock | None:
    """Of a column that `is_clock`. Without a unit it holds seconds, or else dates by their size."""
    stated = re.fullmatch(_UNIT, _unit_of(column)) or _TIME.fullmatch(column.name.lower())
    if column.is_time or (stated and stated[1] is not None):
        tick = _TICKS[stated[1] or ""] if stated and not column.is_time else 1.0
        return clock_of(Times(column.samples, tick), column.name)
    t = column.samples[:PIECE]
    t = t[np.isfinite(t)]
    with np.errstate(all="ignore"):
        step = _mean_step(np.diff(t), 0.0)
    if not step > 0:
        return None
    for tick in _TICKS.values():
        if step * tick < 1 and EARLIEST <= t[0] * tick < LATEST:
            return clock_of(Times(column.samples, tick), column.name)
    if step < 1:
        return clock_of(Times(column.samples), column.name)
    unit = next((unit for unit in "mu" if step * _TICKS[unit] <= 1 / SLOWEST_PHONE), "n")
    return clock_of(Times(column.samples, _TICKS[unit]), column.name, f"{unit}s")


def clock_of(times: Times, column: str = "", guessed: str = "") -> Clock | None:
    """None unless the times rise."""
    with np.errstate(all="ignore"):  # What is not finite is a pause, and not even.
        head = times.values[:PIECE] * times.tick
        rough = _mean_step(np.diff(head), SHORTEST_PAUSE)
        if not (0 < rough < math.inf and 1 / rough < math.inf):
            return None
        first, last = float(head[0]), float(times.values[-1:][0] * times.tick)
        period = (last - first) / (len(times.values) - 1)
        done, running, seconds, even = 0, 0, 0.0, True
        for piece in pieces(times.values, overlap=1):
            t = piece * times.tick
            even &= bool(abs(t - first - (done + np.arange(len(t))) * period).max() < 2 * period)
            steps = np.diff(t)[~Clock(1 / rough).pauses(t)]
            done, running, seconds = done + len(t) - 1, running + len(steps), seconds + steps.sum()
    bursts = running >= done * (1 - 1 / FEWEST_SAMPLES) and seconds > 0
    rate = float(running / seconds if bursts else 1 / rough)
    start = float(head[np.isfinite(head)][0])
    return Clock(rate, start, times, column, even, guessed)


def _mean_step(steps: Array, shortest_pause: float) -> float:
    """Without pauses, unless they come so often that they are a logger's stamping in batches."""
    steps = steps[np.isfinite(steps)]
    mean = float(steps.mean()) if len(steps) else math.nan
    for _ in range(3):  # A long pause hides shorter ones in the mean.
        paused = abs(steps) > max(shortest_pause, PAUSE_STEPS * abs(mean))
        if 0 < paused.sum() <= len(steps) / FEWEST_SAMPLES and steps[~paused].sum() > 0:
            mean = float(steps[~paused].mean())
    return mean


def _unit_of(column: Column) -> str:
    return (column.unit or unit_in(column.name)).lower()
