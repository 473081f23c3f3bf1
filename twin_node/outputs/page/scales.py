"""Axes: where values fall, and which get a label."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

_DAY = 86_400
_TIME_STEPS = [60 * m for m in (1, 2, 5, 15, 30, 60, 180, 360, 720)] + [
    _DAY * d for d in (1, 2, 7, 14, 30, 61, 91, 183, 365, 730, 1826, 3652, 36_524, 365_242)
]
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_CALENDAR = (0.0, 2.5e11)


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    dates: bool = False

    @classmethod
    def around(cls, values: Iterable[float], least: float = 1e-9) -> "Scale":
        """A little wider than the values, and at least `least` wide."""
        given = list(values) or [0.0]
        low, high = min(given), max(given)
        margin = max(0.06 * (high - low), (least - (high - low)) / 2, 1e-6 * abs(high))
        return cls(low if low == 0 else low - margin, high + margin)

    @classmethod
    def times(cls, first: float, last: float) -> "Scale":
        first, last = (min(max(t, _CALENDAR[0]), _CALENDAR[1]) for t in (first, last))
        return cls(min(first, last - 300), last, dates=True)

    def share(self, value: float) -> float:
        """0 at the low end and 1 at the high one."""
        return (value - self.low) / (self.high - self.low)

    def ticks(self, most: int) -> list[tuple[float, str]]:
        rough = (self.high - self.low) / most
        if self.dates:
            step: float = next((s for s in _TIME_STEPS if s >= rough), _TIME_STEPS[-1])
        else:
            decade = 10.0 ** math.floor(math.log10(rough))
            step = next(decade * m for m in (1, 2, 5, 10) if decade * m >= rough)
        places = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(i * step, self._label(i * step, step)) for i in places]

    def _label(self, value: float, step: float) -> str:
        if not self.dates:
            return f"{value:.6g}".replace("-", "−")
        moment = _EPOCH + timedelta(seconds=value)
        if step < _DAY and value % _DAY:
            return f"{moment:%H:%M}"
        return f"{moment:%b %Y}" if step > 61 * _DAY else f"{moment.day} {moment:%b}"
