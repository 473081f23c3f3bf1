"""Turns findings, which say what is wrong now, into alerts, which have a beginning and an end."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import get_args

from msgspec.structs import asdict

from twin_node.common.actions import redirected
from twin_node.common.lifecycle import Reset
from twin_node.common.records import Action
from twin_node.common.signals import Finding, Unknown
from twin_node.common.terms import RANK
from twin_node.core.health.joining import (
    UNSEEN,
    Alert,
    Key,
    Source,
    alert_of,
    independent,
    joins,
    key,
)
from twin_node.state.schema import AlertsState, AlertState

__all__ = ["MENDED_BY_GREASE", "Alert", "AlertBook", "Source", "mends", "mends_source"]

SAME_TROUBLE = 86_400.0
"""Seconds within which a problem that comes back reopens its alert. Wear always does."""

OUTAGES = frozenset({"stale", "effort_lost", "storage", "fast_loop", "influxdb", "notify"})
"""Kinds that never reopen an alert: each outage has its own start, end and acknowledgement."""

MENDED_BY_GREASE = frozenset({"friction", "effort_rise", "following_error"})
"""Kinds of wear whose alerts a regreasing closes."""

MOST_CLEARED = 200
"""Cleared alerts that the status shows. The database keeps them all."""


def mends(work: str, alert: Alert) -> bool:
    """Whether that work on its joint ends an alert, or one of its open sources."""
    own = (source for source in alert.sources if source["cleared"] is None)
    return any(mends_source(work, source["kind"], source["sensor"]) for source in own)


def mends_source(work: str, kind: str, sensor: str | None) -> bool:
    return {"regrease": kind in MENDED_BY_GREASE, "bearing": bool(sensor)}.get(work, True)


class AlertBook:
    """One alert for each problem, however often and by however many sources it is found."""

    def __init__(self, joints: Sequence[str]) -> None:
        self._joints, self._count = joints, 0
        self._sources: dict[int, list[Source]] = {}  # By alert, oldest first.
        self._latest: dict[Key, Source] = {}
        self._alerts: dict[int, Alert] = {}
        self._touched: set[int] = set()
        self._changed: dict[int, Alert] = {}

    @property
    def alerts(self) -> list[Alert]:
        return list(self._alerts.values())

    def update(
        self,
        findings: Iterable[Finding],
        now: float,
        obstacle: Callable[[Source], Unknown | None] = lambda _: None,
        kind: str | None = None,
    ) -> None:
        """Open or refresh a source for each finding. Clear all others that can still be judged.

        Given a `kind`, sources of other kinds are left as they are.
        """
        ranked = sorted(findings, key=lambda f: (RANK[f.level], not f.supporting))
        found = {key(each): each for each in ranked}
        for old in self._open():
            new = found.get(key(old))
            new = new if new and _goes_on(old, new) else None
            if kind not in (None, old.kind) or (new and not new.supporting):
                continue
            if why := None if old.supporting else obstacle(old):
                found.pop(key(old), None)
                message = f"{old.message.partition(UNSEEN)[0]}{UNSEEN}{why.reason}."
                self._put(old, replace(old, message=message))
            elif not new:
                self._put(old, replace(old, cleared=max(now, old.raised)))
        # What goes on or comes back goes first, so that what is new finds an alert to join.
        for finding in sorted(found.values(), key=lambda f: not self._continued(f, now)):
            self._take(finding, now)
        self._publish()

    def acknowledge(self, number: int, now: float) -> None:
        if (alert := self._alerts.get(number)) and alert.acknowledged is None:
            self._mark(number, now)

    def reset(self, reset: Reset) -> None:
        """Close the joints' wear for good. Grease or a bearing mends only some sources."""
        for joint in (self._joints[j] for j in reset.indices(*get_args(Action))):
            own = [s for s in self._all() if s.joint == joint and s.category == "wear"]
            ended = [s for s in own if mends_source(reset.reason, s.kind, s.sensor)]
            left = [s for s in own if s not in ended and s.cleared is None and joins(s)]
            ended += [s for s in left if s.supporting and not independent(left)]
            for old in ended:
                cleared = old.cleared or max(reset.time, old.raised)
                self._put(old, replace(old, cleared=cleared, serviced=True))
        self._publish()

    def take_changed(self) -> list[Alert]:
        changed, self._changed = list(self._changed.values()), {}
        return changed

    def state(self) -> AlertsState:
        own = [
            AlertState(**vars(s), acknowledged=self._alerts[s.id].acknowledged) for s in self._all()
        ]
        return AlertsState(self._count, own)

    def load(self, state: AlertsState) -> None:
        self._count, self._sources = state.count, {}
        seen = {}
        for stored in map(asdict, state.alerts):
            seen[stored["id"]] = stored.pop("acknowledged")
            self._sources.setdefault(stored["id"], []).append(Source(**stored))
        self._alerts = {n: replace(alert_of(self._sources[n]), acknowledged=seen[n]) for n in seen}
        last = sorted(self._all(), key=lambda s: (s.cleared is None, s.joined is None))
        self._latest = {key(source): source for source in last}

    def _all(self) -> list[Source]:
        return [source for own in self._sources.values() for source in own]

    def _open(self) -> list[Source]:
        return [source for source in self._latest.values() if source.cleared is None]

    def _host(self, of: Finding | Source) -> int | None:
        """The open alert that this belongs in, if it joins one: the joint's oldest of wear."""
        hosts = (
            {s.id for s in self._open() if s.joint == of.joint and joins(s)} if joins(of) else ()
        )
        return min(hosts, key=lambda n: (min(s.raised for s in self._sources[n]), n), default=None)

    def _continued(self, finding: Finding, now: float) -> Source | None:
        old = self._latest.get(key(finding))
        if not old or not _goes_on(old, finding):
            return None
        if old.cleared is None:
            return old
        if old.serviced or old.kind in OUTAGES or self._host(finding) not in (None, old.id):
            return None
        return old if old.category == "wear" or now - old.cleared < SAME_TROUBLE else None

    def _take(self, finding: Finding, now: float) -> None:
        old, host = self._continued(finding, now), self._host(finding)
        if old and host and host != old.id:
            old = self._moved(old, host, now)
        if old:
            self._put(old, _refreshed(old, finding, now))
        else:
            self._count += not host
            self._put(None, _opened(host or self._count, finding, now))

    def _moved(self, old: Source, host: int, now: float) -> Source:
        """Ends an alert that was open apart: a notice that now warns, or an earlier release's."""
        message = f"{old.message} It goes on as part of alert {host}."
        cleared = max(now, old.raised)
        self._put(old, replace(old, message=message, cleared=cleared, serviced=True, joined=host))
        if joins(old) and self._alerts[old.id].acknowledged is None:
            self._mark(host, None)
        self._put(None, new := replace(old, id=host))
        return new

    def _put(self, old: Source | None, new: Source) -> None:
        if new == old:
            return
        own = self._sources.setdefault(new.id, [])
        if old:
            own[own.index(old)] = new
        else:
            own.append(new)
        if not old or self._latest.get(key(new)) == old:
            self._latest[key(new)] = new
        self._touched.add(new.id)

    def _mark(self, number: int, acknowledged: float | None) -> None:
        alert = replace(self._alerts[number], acknowledged=acknowledged)
        self._alerts[number] = self._changed[number] = alert

    def _publish(self) -> None:
        """Remake the alerts whose sources have changed."""
        count = len(self._alerts)
        for number in sorted(self._touched):
            old, new = self._alerts.get(number), alert_of(self._sources[number])
            if old and not _is_news(old, new):
                new = replace(new, acknowledged=old.acknowledged)
            if new != old:
                self._alerts[number] = self._changed[number] = new
        self._touched.clear()
        if len(self._alerts) > count:
            self._prune()

    def _prune(self) -> None:
        cleared = [alert.id for alert in self.alerts if alert.cleared is not None]
        for number in cleared[:-MOST_CLEARED]:
            del self._alerts[number], self._sources[number]
        self._latest = {k: s for k, s in self._latest.items() if s.id in self._sources}


def _opened(number: int, finding: Finding, now: float) -> Source:
    what = finding.category, finding.kind, finding.level, finding.joint, finding.sensor
    critical = now if finding.level == "critical" else None
    return Source(
        number, *what, now, None, finding.message, critical=critical, supporting=finding.supporting
    )


def _goes_on(source: Source, finding: Finding) -> bool:
    """A sensor's mere notice neither keeps up its warning nor brings it back."""
    return joins(finding) or not joins(source)


def _refreshed(source: Source, finding: Finding, now: float) -> Source:
    """A source keeps its worst level for as long as it is over its own limit."""
    kept = finding.fading and finding.supporting == source.supporting
    message = source.message.partition(UNSEEN)[0] if kept else finding.message
    source = replace(
        source, kind=finding.kind, message=message, cleared=None, supporting=finding.supporting
    )
    if RANK[finding.level] <= RANK[source.level] and not finding.supporting:
        return source
    raised = now if source.level == "info" else source.raised
    critical = now if finding.level == "critical" else None
    return replace(source, level=finding.level, raised=raised, critical=critical)


def _is_news(old: Alert, new: Alert) -> bool:
    """One that returns, gets worse or asks for other work needs acknowledging again."""
    if new.cleared is not None:
        return False
    worse = RANK[new.level] > RANK[old.level]
    return old.cleared is not None or worse or redirected(vars(old), vars(new))
