"""A twin joined to its state folder. The daemon, a replay and the demo each own one."""

import json
import logging
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from twin_node.common.errors import StateError, TwinError
from twin_node.common.records import IDLE_REPORT, Maintenance, Record
from twin_node.core.condition import Condition
from twin_node.core.twin import TwinCore
from twin_node.model.config import Config
from twin_node.state import captures, checkpoints, inspection, maintenance, requests, tables
from twin_node.state.details import details
from twin_node.state.reader import Reader
from twin_node.state.renaming import renamed, renames
from twin_node.state.status import Document, Watch, alert_document, status
from twin_node.state.store import Store

_log = logging.getLogger(__name__)


class Session:
    """For a `with` block, on leaving which all that was not saved is dropped.

    Raises `StateError` if the folder is in use or not this robot's, or if an edit of the robot
    would lose what nobody has given up. A `simulated` session refuses a real robot's folder. With
    `baseline`, the twin begins a new one.
    """

    def __init__(
        self,
        config: Config,
        folder: Path,
        *,
        live: bool = False,
        simulated: bool = False,
        baseline: bool = False,
    ) -> None:
        self.folder, self._store = folder, Store(folder, config.robot, simulated)
        self._unstaged: list[Record] = []
        self._live = live
        try:
            with Reader(folder, config.robot) as reader:
                state, notes = reader.state(), reader.get("notes")
                self._simulated, stored = reader.simulated, reader.get("status") or {}
                log = list(tables.rows(reader.db, "maintenance"))
            names = self._store.renames = renames(state, config) if state else {}
            self.twin = TwinCore(config, renamed(state, names), live)
            self._watch, self._watched = Watch(**stored.get("watch", {})), self.twin.now
            if live:
                self._watch = replace(self._watch, source="live", reported=time.time())
            self._entries = [(Maintenance(t, names.get(j, j), *r[:2]), r[2]) for _, t, j, *r in log]
            # Stored with their effects, so that a request left by a crash is not applied twice.
            self._applied: set[str] = set(notes.get("applied", ()))
            self._undo = notes.get("undo")
            asked = self.apply_requests()
            self._settle(baseline)
            if asked and not live and not self.twin.losses:
                self.save()  # It is no part of what follows, which may fail or be undone.
            if baseline:
                self.twin.begin_baseline()
        except BaseException:
            self._store.close()
            raise

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self._store.close()

    def apply_requests(self) -> bool:
        """Do what `twin maintenance` and `twin ack` have asked. True if anything was done."""
        before = len(self._applied)
        for path in requests.waiting(self.folder):
            try:
                if path.name not in self._applied:
                    self._apply(json.loads(path.read_bytes()))
                    self._applied.add(path.name)
            except (TwinError, OSError, ValueError, KeyError, TypeError) as error:
                if self._live:
                    _log.warning("%s was set aside: %s", path, error)
                with suppress(OSError):
                    requests.refuse(path, str(error))
        return len(self._applied) > before

    def alive(self, fed: bool) -> None:
        """Note that a live twin has looked for data, and whether any came, of use or not."""
        now, newer = time.time(), self.twin.now != self._watched
        if fed or newer or abs(now - (self._watch.reported or 0.0)) >= IDLE_REPORT:
            self._watch = Watch("live", now if newer else self._watch.received, now)
            self._watched = self.twin.now

    def stop(self) -> None:
        """Evaluate and store all that a live twin has, as one that was meant to end."""
        self.twin.flush()
        self._watch, self._watched = replace(self._watch, source="stopped"), self.twin.now
        self.save()

    def status(self, condition: Condition) -> Document:
        if not self._live and self.twin.now != self._watched:
            self._watch = Watch()
        return status(condition, (e for e, _ in self._entries), self._watch, self._simulated)

    def work_after(self, t: float) -> list[Maintenance]:
        """Maintenance dated later than that, and entered since the last data."""
        latest = (event for event, data_time in self._entries if data_time == self.twin.now)
        work = (event for event in latest if event.action != "measure")
        return [event for event in work if event.time > t + maintenance.SKEW]

    def stage(self, open_too: bool = False) -> None:
        """Hand the store the history so far, which only `save` makes last."""
        self._unstaged += self.twin.take_records(open_too)
        self._store.add_records(self._unstaged)
        self._unstaged = []

    def save(self, *parts: str) -> Document:
        """Store everything at once, or raise `StateError` and store nothing. Returns the status.

        Given fields of `TwinState`, it stores only those, and the logs only with `alerts`.
        """
        twin, logs = self.twin, not parts or "alerts" in parts
        condition = twin.condition()
        document = self.status(condition)
        values: dict[str, object] = {"status": document | {"alerts": None}, **twin.state(*parts)}
        if logs:
            self.stage(open_too=True)
            self._store.add_alerts(alert_document(each, document) for each in twin.take_alerts())
            values |= {"status_alerts": document["alerts"], "details": details(condition)}
        if not parts:
            values["notes"] = {"applied": sorted(self._applied), "undo": self._undo}
        self._store.commit(values, logs)
        self._tidy(requests_too=not parts)
        return document

    def save_undoably(self, what: str) -> Document:
        """`save`, between two checkpoints."""
        before = checkpoints.take(self.folder, self.twin.config.robot)
        self._undo = checkpoints.Undo(what, before, self.twin.now)
        document = self.save()
        checkpoints.take(self.folder, self.twin.config.robot)
        return document

    def _settle(self, baseline: bool) -> None:
        if losses := self.twin.losses:
            joint, why = next(iter(losses.items()))
            if not baseline:
                raise StateError(
                    f"{self.folder}: {joint} cannot simply go on: {why}. To accept that, run "
                    f"`twin maintenance baseline {' '.join(losses)}`"
                )
            _log.warning("%s: %s", joint, why)

    def _apply(self, request: dict[str, Any]) -> None:
        if "acknowledge" in request:
            for number in request["acknowledge"]:
                self.twin.acknowledge(number, float(request["time"]))
            return
        entry, now = msgspec.convert(request, maintenance.Entry), self.twin.now
        in_history = "backlash" in entry.readings
        before = inspection.row_before(entry, self.twin.config, self.folder) if in_history else None
        maintenance.apply(entry, self.twin, self._entries)
        events = [(Maintenance(entry.time, j, entry.action, entry.note), now) for j in entry.joints]
        self._entries += events
        self._store.maintenance += events
        self._undo = checkpoints.Undo(entry.title, entry.before, now)
        if in_history:
            row = inspection.row(entry, self.twin.condition(), before)
            self._unstaged += [*self.twin.take_records(), row]

    def _tidy(self, requests_too: bool) -> None:
        """Work on files beside the database, of which a failure loses no history."""
        try:
            for name in list(self._applied) if requests_too else ():
                (self.folder / requests.FOLDER / name).unlink(missing_ok=True)
                self._applied.remove(name)
            for capture in self.twin.take_captures():
                captures.keep(self.folder, capture)
        except OSError as error:
            _log.warning("%s: %s", self.folder, error)
