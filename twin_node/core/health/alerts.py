"""Turns findings, which say what is wrong now, into alerts, which have a beginning and an end."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import get_args

from twin_node.common.signals import Category, Finding, Level, Snapshot

SAME_TROUBLE = 86_400.0
"""Seconds within which a problem that comes back reopens its alert. Wear always does."""

MOST_CLEARED = 200
"""Cleared alerts that the status shows. The database keeps them all."""

_RANK = {level: rank for rank, level in enumerate(get_args(Level))}
_Key = tuple[str, str, str | None, str | None]


@dataclass(frozen=True)
class Alert:
    id: int
    category: Category
    kind: str
    level: Level
    joint: str | None
    sensor: str | None
    raised: float  # When it became a warning or worse; for `info`, when it began.
    cleared: float | None
    message: str
    acknowledged: float | None = None
    serviced: bool = False  # Closed by maintenance, so that a return is news.


def _key(of: Finding | Alert) -> _Key:
    """A sensor's wear is one alert, whose kind sharpens as the fault is named."""
    return of.category, "" if of.sensor and of.category == "wear" else of.kind, of.joint, of.sensor


class AlertBook:
    """One alert for each problem, however often it is found."""

    def __init__(self, saved: Snapshot) -> None:
        self._alerts = {each["id"]: Alert(**each) for each in saved.get("alerts", ())}
        self._latest = {_key(alert): alert.id for alert in self._alerts.values()}
        self._count: int = saved.get("count", 0)
        self._changed: dict[int, Alert] = {}

    @property
    def alerts(self) -> list[Alert]:
        return list(self._alerts.values())

    def update(self, findings: Iterable[Finding], now: float) -> None:
        """Open or refresh an alert for each finding, and clear all others."""
        found = {_key(each): each for each in sorted(findings, key=lambda f: _RANK[f.level])}
        for key, number in self._latest.items():
            if key not in found and self._alerts[number].cleared is None:
                self._put(replace(self._alerts[number], cleared=now))
        for key, finding in found.items():
            alert = self._alerts.get(self._latest.get(key, 0))
            if alert and _continues(alert, now):
                self._put(_refreshed(alert, finding, now))
            else:
                self._count += 1
                self._latest[key] = self._count
                self._put(Alert(self._count, raised=now, cleared=None, **vars(finding)))
                self._prune()

    def acknowledge(self, number: int, now: float) -> None:
        if (alert := self._alerts.get(number)) and alert.acknowledged is None:
            self._put(replace(alert, acknowledged=now))

    def service(self, joint: str, now: float, kind: str | None = None) -> None:
        """Close a joint's wear alerts for good: those of one kind, or all."""
        for alert in self.alerts:
            if (alert.category, alert.joint) == ("wear", joint) and kind in (None, alert.kind):
                self._put(replace(alert, cleared=alert.cleared or now, serviced=True))

    def take_changed(self) -> list[Alert]:
        changed, self._changed = list(self._changed.values()), {}
        return changed

    def snapshot(self) -> Snapshot:
        return {"count": self._count, "alerts": [vars(alert) for alert in self.alerts]}

    def _put(self, alert: Alert) -> None:
        if alert != self._alerts.get(alert.id):
            self._alerts[alert.id] = self._changed[alert.id] = alert

    def _prune(self) -> None:
        cleared = [alert for alert in self.alerts if alert.cleared is not None]
        for alert in cleared[:-MOST_CLEARED]:
            del self._alerts[alert.id]
            if self._latest.get(_key(alert)) == alert.id:
                del self._latest[_key(alert)]


def _continues(alert: Alert, now: float) -> bool:
    if alert.cleared is None:
        return True
    return not alert.serviced and (alert.category == "wear" or now - alert.cleared < SAME_TROUBLE)


def _refreshed(alert: Alert, finding: Finding, now: float) -> Alert:
    """An alert keeps its worst level, and one that gets worse needs acknowledging again."""
    alert = replace(alert, kind=finding.kind, message=finding.message, cleared=None)
    if _RANK[finding.level] <= _RANK[alert.level]:
        return alert
    raised = now if alert.level == "info" else alert.raised
    return replace(alert, level=finding.level, raised=raised, acknowledged=None)
