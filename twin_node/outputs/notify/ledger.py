"""What one receiver has been told of each alert, and what is waiting for it. It reads no clock.

A notification is the difference between a status and the ledger. So it does not matter how the
state came to be as it is: by live data, a replay, maintenance, `twin undo` or a restored backup.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from twin_node.common.actions import leader, redirected, worded
from twin_node.common.terms import RANK

Document: TypeAlias = Mapping[str, Any]
Event: TypeAlias = Literal["raised", "worsened", "changed", "reopened", "cleared", "test"]

FLAPS, FLAP_WINDOW = 4, 3600.0
"""A problem that opens so many times within so many seconds is flapping."""

SETTLED = 900.0
"""Seconds without a change after which it no longer is."""

BACKLOG = 20
"""Waiting notifications beyond which each alert keeps only its newest."""

REMEMBERED = 30 * 86_400.0
"""Seconds for which an alert that left the status is still known, should a restore return it."""

_WORDS = "message", "evidence", "action", "sources"


class Notification(Struct):
    entry: int  # The `number` of its alert's entry.
    payload: dict[str, Any]
    attempts: int = 0
    refusal: str = ""  # Why the receiver would not take it.
    overtaken: float | None = None  # When a later one first got through, on the wall clock.


class Entry(Struct):
    """An alert. Its `id` alone does not name it, since ids are used again after an undo."""

    number: int
    alert: dict[str, Any]  # As it was last seen.
    told: str | None = None  # The level at which the receiver takes it to be open.
    events: int = 0  # Notifications made of it.
    left: float | None = None  # When it left the status, on the wall clock.


class Flaps(Struct):
    """Of one problem, on the wall clock."""

    openings: list[float] = []
    changed: float = 0.0


class Ledger(Struct):
    entries: list[Entry] = []
    waiting: list[Notification] = []
    flaps: dict[str, Flaps] = {}
    count: int = 0
    begun: bool = False  # Whether it has seen a status.

    def update(
        self,
        status: Document,
        wanted: Callable[[Document], bool],
        renames: Mapping[str, str],
        now: float,
        live: bool = False,
        watched: bool = False,
    ) -> int:
        """Queue what has changed. Returns the number of alerts that are history, and left out.

        An alert that is first seen cleared is history, unless the twin was `watched` since the
        last status. A `live` twin's flapping problems are held open until they settle.
        """
        history, watched, self.begun = 0, watched and self.begun, True
        before = {entry.number: entry.alert for entry in self.entries}
        fleeting = self._observe(status, renames, now)
        # What was withdrawn goes first, since its id may now be another alert's.
        for entry in sorted(self.entries, key=lambda each: each.left is None):
            alert, problem = entry.alert, _problem(entry.alert)
            flapping = live and self._flapping(problem, now)
            event: Event | None = None
            if alert["cleared"] is None and entry.told:
                if RANK[alert["level"]] > RANK[entry.told]:
                    event = "worsened"
                elif redirected(before[entry.number], alert):
                    event = "changed"
                entry.told = alert["level"]  # An undo may have lowered it.
            elif alert["cleared"] is None:
                if wanted(alert) and not (flapping and self._covered(alert)):
                    event = "reopened" if entry.events else "raised"
            elif entry.told:
                event = None if flapping else "cleared"
            elif entry.number in fleeting and wanted(alert):
                history += not watched
                event = "cleared" if watched and not (flapping and self._covered(alert)) else None
            if event:
                self._queue(entry, event, status, flapping)
        alerts = {entry.number: entry.alert for entry in self.entries}
        for each in self.waiting:  # The words and the date may have changed while it waited.
            if (current := alerts.get(each.entry)) and stage(current) == stage(each.payload):
                each.payload |= current
        if len(self.waiting) > BACKLOG:
            newest = {each.entry: each for each in self.waiting}
            self.waiting = [each for each in self.waiting if newest[each.entry] is each]
        self._forget(now)
        return history

    def holding(self) -> bool:
        """Whether time alone may bring a notification."""
        return any(len(each.openings) >= FLAPS for each in self.flaps.values())

    def find(self, event_id: str) -> Notification | None:
        return next((each for each in self.waiting if each.payload["event_id"] == event_id), None)

    def delivered(self, event_id: str, now: float) -> None:
        """Earlier news of the same alert is out of date now, and must not follow it."""
        if sent := self.find(event_id):
            place = self.waiting.index(sent)
            earlier = [each for each in self.waiting[:place] if each.entry != sent.entry]
            for each in earlier:
                each.overtaken = each.overtaken or now
            self.waiting[: place + 1] = earlier

    def merge(self, later: "Ledger") -> None:
        """Take in a ledger that was begun while this one could not be read."""
        for entry in later.entries:
            own = next((each for each in self.entries if _same(each.alert, entry.alert)), None)
            if own and not entry.events:
                continue
            if own:
                self.entries.remove(own)
                self.waiting = [each for each in self.waiting if each.entry != own.number]
            self.count += 1
            self.entries.append(replace(entry, number=self.count))
            waiting = (each for each in later.waiting if each.entry == entry.number)
            self.waiting += [replace(each, entry=self.count) for each in waiting]

    def _observe(self, status: Document, renames: Mapping[str, str], now: float) -> set[int]:
        """Bring the entries up to date. Returns the numbers of those first seen cleared."""
        by_id: dict[int, list[Entry]] = {}
        for known in self.entries:
            known.alert["joint"] = renames.get(known.alert["joint"], known.alert["joint"])
            by_id.setdefault(known.alert["id"], []).append(known)
        present, fleeting = set(), set()
        for alert in (worded(each, status) for each in status["alerts"]):
            alert["joint"] = renames.get(alert["joint"], alert["joint"])
            entry = next((e for e in by_id.get(alert["id"], ()) if _same(e.alert, alert)), None)
            new = entry is None
            if entry is None:
                self.count += 1
                self.entries.append(entry := Entry(self.count, alert))
                fleeting |= {entry.number} if alert["cleared"] is not None else set()
            was_open, is_open = not new and entry.alert["cleared"] is None, alert["cleared"] is None
            if new or was_open != is_open:
                flaps = self.flaps.setdefault(_problem(alert), Flaps())
                flaps.changed = now
                flaps.openings = [*flaps.openings, *[now] * is_open][-FLAPS:]
            entry.alert, entry.left = alert, None
            present.add(entry.number)
        for entry in self.entries:
            if entry.number not in present and entry.left is None:
                self._withdraw(entry, status, now)
        return fleeting

    def _withdraw(self, entry: Entry, status: Document, now: float) -> None:
        """It was taken back. A receiver that has not heard of it yet is spared it."""
        entry.left = now
        if entry.alert["cleared"] is None:
            cleared = max(status["time"] or 0.0, entry.alert["raised"])
            entry.alert = entry.alert | {"cleared": cleared, "withdrawn": True}
            others = [each for each in self.waiting if each.entry != entry.number]
            if len(self.waiting) - len(others) == entry.events:
                self.waiting, entry.told, entry.events = others, None, 0

    def _flapping(self, problem: str, now: float) -> bool:
        flaps = self.flaps.get(problem)
        if flaps is None or len(flaps.openings) < FLAPS or abs(now - flaps.changed) >= SETTLED:
            return False
        return abs(flaps.openings[-1] - flaps.openings[0]) < FLAP_WINDOW

    def _covered(self, alert: Document) -> bool:
        """Whether the receiver takes the same problem to be open, and at least as bad."""
        levels = (e.told for e in self.entries if e.told and _problem(e.alert) == _problem(alert))
        return any(RANK[level] >= RANK[alert["level"]] for level in levels)

    def _queue(self, entry: Entry, event: Event, status: Document, flapping: bool) -> None:
        alert, simulated = entry.alert, bool(status.get("simulated"))
        what = status["robot"], simulated, alert["id"], _problem(alert), stage(alert), entry.events
        payload = {"withdrawn": False} | alert
        payload |= {"robot": status["robot"], "simulated": simulated, "flapping": flapping}
        payload |= {
            "event": event,
            "event_id": hashlib.sha256(repr(what).encode()).hexdigest()[:32],
        }
        self.waiting.append(Notification(entry.number, payload))
        entry.told, entry.events = None if event == "cleared" else alert["level"], entry.events + 1

    def _forget(self, now: float) -> None:
        def needed(entry: Entry) -> bool:
            if entry.left is None or entry.told:
                return True
            return entry.alert.get("withdrawn", False) and abs(now - entry.left) < REMEMBERED

        self.entries = list(filter(needed, self.entries))
        for entry in self.entries:
            if not entry.told and entry.alert["cleared"] is not None:  # Its words are not needed.
                entry.alert = {k: v for k, v in entry.alert.items() if k not in _WORDS}
        self.flaps = {k: f for k, f in self.flaps.items() if abs(now - f.changed) < FLAP_WINDOW}


def stage(alert: Document) -> tuple[object, ...]:
    """All of an alert whose change may be news."""
    return alert["id"], alert["raised"], alert["level"], alert["cleared"], leader(alert)


def _problem(alert: Document) -> str:
    """A joint's wear is one problem, whose kind and sensor change as sources join and leave."""
    joined = alert["category"] == "wear" and alert["kind"] != "backlash"
    kind, sensor = ("", None) if joined else (alert["kind"], alert["sensor"])
    return json.dumps([alert["category"], kind, alert["joint"], sensor])


def _same(old: Document, new: Document) -> bool:
    """`raised` moves once, when a notice becomes a warning."""
    if old["id"] != new["id"]:
        return False
    promoted = (old["level"] == "info") != (new["level"] == "info")
    return _problem(old) == _problem(new) and (promoted or old["raised"] == new["raised"])
