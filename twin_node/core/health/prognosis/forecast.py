"""What a prognosis says, and how the causes of an end are joined into it."""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Estimate
from twin_node.core.health.prognosis.trend import Trend
from twin_node.core.health.prognosis.usage import UsageRate

PERCENTILES = (10, 50, 90)

FARTHEST = 100 * 365 * 86400.0
"""Seconds. An end that may lie beyond this, as for a joint that has stopped, is not foreseen."""

FAN_POINTS = 9
"""Enough for a smooth plot."""

Fan = tuple[tuple[float, float, float, float], ...]


@dataclass(frozen=True)
class Rul:
    """The 10th, 50th and 90th percentile of the clock hours left, at the recent rate of use."""

    low: float
    median: float
    high: float
    cause: str  # "friction", "backlash", "vibration" or "symptom": the likeliest end.

    def later(self, seconds: float) -> "Rul":
        low, median, high = (
            max(h - seconds / 3600, 0.0) for h in (self.low, self.median, self.high)
        )
        return Rul(low, median, high, self.cause)


@dataclass(frozen=True)
class Forecast:
    """A joint's wear now and to come. What cannot be estimated yet is None."""

    phase: str = "unknown"  # Or the last of `probabilities` that was sure.
    probabilities: dict[str, float] | None = None  # Of "break_in", "steady" and "accelerated".
    remaining: Rul | None = None
    friction: Estimate | None = None  # The shift, smoothed.
    backlash: Estimate | None = None  # rad, smoothed.
    wear_rate: Estimate | None = None  # Friction shift per unit of exposure, in the steady phase.
    fan: Fan = ()  # (t, low, median, high) of the friction shift to come.


def first_end(seconds_left: dict[str, Array]) -> Rul | None:
    """The earliest end among the causes, draw by draw."""
    if not seconds_left:
        return None
    draws = np.array(list(seconds_left.values()))
    low, median, high = (np.percentile(draws.min(axis=0), PERCENTILES) / 3600).tolist()
    cause = list(seconds_left)[np.bincount(draws.argmin(axis=0)).argmax()]
    return Rul(low, median, high, cause) if 3600 * high < FARTHEST else None


def fan_of(friction: Trend, usage: UsageRate, seconds: float, ceiling: float) -> Fan:
    ahead = np.linspace(0, seconds, FAN_POINTS)
    bands = np.percentile(np.minimum(friction.after(ahead, usage), ceiling), PERCENTILES, axis=0)
    return tuple(zip((usage.t + ahead).tolist(), *bands.tolist(), strict=True))
