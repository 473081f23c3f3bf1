"""Turns findings, which say what is wrong now, into alerts, which have a beginning and an end."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from msgspec.structs import asdict

from twin_node.common.lifecycle import Reset
from twin_node.common.records import Action
from twin_node.common.signals import Category, Finding, Level, Unknown
from twin_node.state.schema import AlertsState, AlertState

SAME_TROUBLE = 86_400.0
"""Seconds within which a problem that comes back reopens its alert. Wear always does."""

OUTAGES = frozenset({"stale", "effort_lost", "storage", "fast_loop", "influxdb", "notify"})
"""Kinds that never reopen an alert: each outage has its own start, end and acknowledgement."""

MENDED_BY_GREASE = frozenset({"friction", "effort_rise", "following_error"})
"""Kinds of wear whose alerts a regreasing closes."""

MOST_CLEARED = 200
"""Cleared alerts that the status shows. The database keeps them all."""

_UNSEEN = " It can no longer be measured: "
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
    critical: float | None = None  # When it first became that.
    serviced: bool = False  # Closed by maintenance, so that a return is news.


def _key(of: Finding | Alert) -> _Key:
    """A sensor's wear is one alert, whose kind sharpens as the fault is named."""
    return of.category, "" if of.sensor and of.category == "wear" else of.kind, of.joint, of.sensor


def mends(work: str, alert: Alert) -> bool:
    """Whether that work on its joint ends an alert."""
    partly = {"regrease": alert.kind in MENDED_BY_GREASE, "bearing": bool(alert.sensor)}
    return alert.category == "wear" and partly.get(work, True)


class AlertBook:
    """One alert for each problem, however often it is found."""

    def __init__(self, joints: Sequence[str]) -> None:
        self._joints, self._count = joints, 0
        self._alerts: dict[int, Alert] = {}
        self._latest: dict[_Key, int] = {}
        self._changed: dict[int, Alert] = {}

    @property
    def alerts(self) -> list[Alert]:
        return list(self._alerts.values())

    def update(
        self,
        findings: Iterable[Finding],
        now: float,
        obstacle: Callable[[Alert], Unknown | None] = lambda _: None,
        kind: str | None = None,
    ) -> None:
        """Open or refresh an alert for each finding. Clear all others that can still be judged.

        Given a `kind`, alerts of other kinds are left as they are.
        """
        found = {_key(each): each for each in sorted(findings, key=lambda f: _RANK[f.level])}
        for key, number in self._latest.items():
            old = self._alerts[number]
            if key not in found and old.cleared is None and kind in (None, old.kind):
                if why := obstacle(old):
                    message = f"{old.message.partition(_UNSEEN)[0]}{_UNSEEN}{why.reason}."
                    self._put(replace(old, message=message))
                else:
                    self._put(replace(old, cleared=max(now, old.raised)))
        for key, finding in found.items():
            alert = self._alerts.get(self._latest.get(key, 0))
            if alert and _continues(alert, now):
                self._put(_refreshed(alert, finding, now))
            else:
                self._count += 1
                self._latest[key] = self._count
                self._put(_opened(self._count, finding, now))
                self._prune()

    def acknowledge(self, number: int, now: float) -> None:
        if (alert := self._alerts.get(number)) and alert.acknowledged is None:
            self._put(replace(alert, acknowledged=now))

    def reset(self, reset: Reset) -> None:
        """Close the joints' wear alerts for good. Grease or a bearing mends only some."""
        joints = {self._joints[j] for j in reset.indices(*get_args(Action))}
        for alert in self.alerts:
            if alert.joint in joints and mends(reset.reason, alert):
                cleared = alert.cleared or max(reset.time, alert.raised)
                self._put(replace(alert, cleared=cleared, serviced=True))

    def take_changed(self) -> list[Alert]:
        changed, self._changed = list(self._changed.values()), {}
        return changed

    def state(self) -> AlertsState:
        return AlertsState(self._count, [AlertState(**vars(alert)) for alert in self.alerts])

    def load(self, state: AlertsState) -> None:
        self._count, self._alerts = state.count, {a.id: Alert(**asdict(a)) for a in state.alerts}
        self._latest = {_key(alert): alert.id for alert in self.alerts}

    def _put(self, alert: Alert) -> None:
        if alert != self._alerts.get(alert.id):
            self._alerts[alert.id] = self._changed[alert.id] = alert

    def _prune(self) -> None:
        cleared = [alert for alert in self.alerts if alert.cleared is not None]
        for alert in cleared[:-MOST_CLEARED]:
            del self._alerts[alert.id]
            if self._latest.get(_key(alert)) == alert.id:
                del self._latest[_key(alert)]


def _opened(number: int, finding: Finding, now: float) -> Alert:
    what = finding.category, finding.kind, finding.level, finding.joint, finding.sensor
    critical = now if finding.level == "critical" else None
    return Alert(number, *what, now, None, finding.message, critical=critical)


def _continues(alert: Alert, now: float) -> bool:
    if alert.cleared is None:
        return True
    if alert.serviced or alert.kind in OUTAGES:
        return False
    return alert.category == "wear" or now - alert.cleared < SAME_TROUBLE


def _refreshed(alert: Alert, finding: Finding, now: float) -> Alert:
    """An alert keeps its worst level. One that returns or gets worse needs acknowledging again."""
    seen = alert.acknowledged if alert.cleared is None else None
    message = alert.message.partition(_UNSEEN)[0] if finding.fading else finding.message
    alert = replace(alert, kind=finding.kind, message=message, cleared=None, acknowledged=seen)
    if _RANK[finding.level] <= _RANK[alert.level]:
        return alert
    raised = now if alert.level == "info" else alert.raised
    critical = now if finding.level == "critical" else None
    return replace(alert, level=finding.level, raised=raised, acknowledged=None, critical=critical)
