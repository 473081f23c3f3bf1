"""Whether a status is of now. An old one must never pass for good news."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from twin_node.common.records import IDLE_REPORT
from twin_node.common.terms import AHEAD
from twin_node.common.words import ago

LOST = 15.0
"""Seconds without a word from a running twin, which stores its status every five."""

OLD = 4 * 86_400.0
"""Seconds after which recordings no longer speak for the robot: a long weekend."""

PAUSE = 3600.0
"""Seconds after which a twin that was stopped no longer does: more than an upgrade takes."""

State = Literal["live", "waiting", "silent", "lost", "stopped", "recorded", "old"]


@dataclass(frozen=True)
class Freshness:
    state: State
    age: float | None  # Seconds since the last data, if that is known.
    text: str

    @property
    def current(self) -> bool:
        return self.state in ("live", "recorded")


def freshness(status: Mapping[str, Any], now: float) -> Freshness:
    """Live data is aged by when it came, since its stamps may be on any clock."""
    watch, stamp = status.get("watch") or {}, status["time"]
    source, came = watch.get("source", "recording"), watch.get("received") or stamp
    age = None if came is None else max(now - came, 0.0)
    last = "no data has come" if age is None else f"the last data came {ago(age)}"
    stale = any(map(_robot_is_silent, status["alerts"]))
    if source == "live" and now - watch["reported"] > LOST + IDLE_REPORT * stale:
        return Freshness("lost", age, f"The twin has stopped reporting: {last}")
    if age is None:
        return Freshness("waiting", age, "No data yet")
    if source == "stopped":
        state: State = "stopped" if stale or age > PAUSE else "recorded"
        return Freshness(state, age, f"The twin is not running: {last}")
    if stale or (source == "live" and age > LOST):
        return Freshness("silent", age, f"The robot is silent: {last}")
    if source == "live":
        return Freshness("live", age, "Live")
    if came > now + AHEAD:
        return Freshness("old", None, "The recordings are dated ahead, so their age is unknown")
    return Freshness("old" if age > OLD else "recorded", age, f"The recordings ended {ago(age)}")


def _robot_is_silent(alert: Mapping[str, Any]) -> bool:
    """Whether this is the open alert that no joint states come at all."""
    whole = not (alert["joint"] or alert["sensor"])
    return alert["kind"] == "stale" and whole and alert["cleared"] is None
