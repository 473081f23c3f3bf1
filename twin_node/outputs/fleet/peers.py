"""Each joint beside the same joint of the other robots of its model.

The statistics are robust, so that a few worn peers hide nothing, and leave the joint itself out:

    z = (x − median) / √(sd² + max(s · (1 + FEW / n), median of the peers' sd)²)

where s is 1.4826 × the peers' median absolute deviation (MAD), and n is their number. The MAD of a
few is often far too small, hence the factor, and it is never trusted below their own uncertainty.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

FEWEST = 5
"""Peers with a known value, below which no joint is called an outlier."""

FEW = 7.0
"""Peers at which their MAD is doubled."""

OUTLYING = 4.0
"""The z of an outlier. A fleet has a thousand joints, of which several would pass 3 by chance."""

ENOUGH = 10.0
"""Hours of motion. With fewer, the twin has seen only samples of the work that wore the joint."""

_Joint: TypeAlias = Mapping[str, Any]
_Estimate: TypeAlias = tuple[float, float]
_Key = TypeVar("_Key", bound=Hashable)


@dataclass(frozen=True)
class Quantity:
    name: str
    title: str
    of: Callable[[_Joint], _Estimate | None]
    words: Callable[[float, bool], str]  # Of a value, and whether the joint is rotary.
    least: Callable[[float], float]  # The excess over a median that is worth a planner's time.


@dataclass(frozen=True)
class Comparison:
    """All but `peers` are None where unknown. `spread` is a robust standard deviation."""

    value: float | None
    peers: int
    median: float | None
    spread: float | None
    outlier: bool | None  # None where the joint is unknown, or its peers are too few.


def _estimate(joint: _Joint, key: str, scale: float = 1.0) -> _Estimate | None:
    own = joint.get(key) or {}
    if own.get("value") is None or own.get("sd") is None:
        return None
    value, sd = own["value"] * scale, own["sd"] * scale
    return (value, sd) if math.isfinite(value) and math.isfinite(sd) else None


def _wear_per_hour(joint: _Joint) -> _Estimate | None:
    """From the fitted rate. The shift over the hours would drop at each regreasing or baseline."""
    hours, exposure = joint.get("operating_hours", 0), joint.get("archard_exposure", 0)
    return _estimate(joint, "wear_rate", exposure / hours) if hours >= ENOUGH else None


QUANTITIES = (
    Quantity(
        "friction_shift",
        "friction",
        lambda joint: _estimate(joint, "friction_shift"),
        lambda shift, _: f"{round(100 * shift, 0) + 0.0:+.0f}%",
        lambda _: 0.05,
    ),
    Quantity(
        "wear_per_hour",
        "wear/1000 h",
        _wear_per_hour,
        lambda rate, _: f"{round(1e5 * rate, 1) + 0.0:+.1f}%",
        lambda median: max(median, 1e-5),  # Twice as fast, and by 1% in 1,000 h.
    ),
    Quantity(
        "backlash",
        "backlash",
        lambda joint: _estimate(joint, "backlash"),
        lambda size, rotary: f"{1e3 * size:.2f} {'mrad' if rotary else 'mm'}",
        lambda median: 0.5 * median,
    ),
)


def compare(joints: Mapping[_Key, _Joint]) -> dict[_Key, dict[str, Comparison]]:
    """Each of these, as the status has it, with the others: by the name of the quantity."""
    found: dict[_Key, dict[str, Comparison]] = {key: {} for key in joints}
    for quantity in QUANTITIES:
        estimates = {key: quantity.of(joint) for key, joint in joints.items()}
        group = _Group([each for each in estimates.values() if each])
        for key, own in estimates.items():
            found[key][quantity.name] = group.beside(own, quantity)
    return found


def sentence(quantity: Quantity, own: Comparison, rotary: bool) -> str:
    """Such as "friction +31%; 12 peers +2% ± 3%"."""
    value = "unknown" if own.value is None else quantity.words(own.value, rotary)
    if own.median is None:
        return f"{quantity.title} {value}; no peer's is known"
    spread = "" if own.spread is None else f" ± {quantity.words(own.spread, rotary).lstrip('+')}"
    peers = f"{own.peers} peer{'s' * (own.peers > 1)}"
    return f"{quantity.title} {value}; {peers} {quantity.words(own.median, rotary)}{spread}"


class _Group:
    """Sorted once, since leaving one out moves the median to one of only three places."""

    def __init__(self, estimates: Sequence[_Estimate]) -> None:
        self._values = sorted(value for value, _ in estimates)
        self._sds = sorted(sd for _, sd in estimates)
        self._deviations: dict[float, list[float]] = {}

    def beside(self, own: _Estimate | None, quantity: Quantity) -> Comparison:
        value, sd = own or (None, None)
        if not (count := len(self._values) - bool(own)):
            return Comparison(value, 0, None, None, None)
        median = _median(self._values, value)
        if median not in self._deviations:
            self._deviations[median] = sorted(abs(each - median) for each in self._values)
        mad = _median(self._deviations[median], None if value is None else abs(value - median))
        spread, outlier = 1.4826 * mad, None
        if value is not None and sd is not None and count >= FEWEST:
            theirs = max(spread * (1 + FEW / count), _median(self._sds, sd))
            outlier = value - median > max(
                OUTLYING * math.hypot(sd, theirs), quantity.least(median), 0.0
            )
        return Comparison(value, count, median, spread if count > 2 else None, outlier)


def _median(ordered: Sequence[float], without: float | None) -> float:
    gap = len(ordered) if without is None else bisect_left(ordered, without)
    count = len(ordered) - (without is not None)
    low, high = (ordered[i + (i >= gap)] for i in ((count - 1) // 2, count // 2))
    return (low + high) / 2
