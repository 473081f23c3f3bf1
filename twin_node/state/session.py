"""A twin joined to its state folder. The nodes, a replay and the demo each own one."""

import json
import logging
import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from twin_node.common.errors import StateError
from twin_node.common.records import Action, Maintenance, Record
from twin_node.common.signals import Finding
from twin_node.core.twin import Twin
from twin_node.model.config import Config
from twin_node.state import captures, requests
from twin_node.state.database import explained
from twin_node.state.status import Document, alert_document, details, status
from twin_node.state.store import Store

SAVE_EVERY = 5.0
"""Seconds between a live session's saves, and so the most that a power cut loses."""

_log = logging.getLogger(__name__)


class Session:
    """For a `with` block, on leaving which all that was not saved is dropped.

    Raises `StateError` if the folder is in use or not this robot's. A `simulated` session refuses
    a real robot's folder. `live` and `new_baseline` are the twin's.
    """

    def __init__(
        self,
        config: Config,
        folder: Path,
        *,
        live: bool = False,
        simulated: bool = False,
        new_baseline: bool = False,
    ) -> None:
        self.folder, self._store = folder, Store(folder, config.robot, simulated)
        try:
            self.twin = Twin(config, self._store.saved, live=live, new_baseline=new_baseline)
        except BaseException as error:
            self._store.close()
            if isinstance(error, StateError):
                raise StateError(f"{folder}: {error}") from None
            raise
        # What the database lacks so far. These outlast a failed save.
        self._records: dict[tuple[str, float], Record] = {}
        self._alerts: dict[int, Document] = {}
        self._maintenance: list[Maintenance] = []
        # Stored with their effects, so that a request left over from a crash is not applied twice.
        self._applied: set[str] = set(self._store.notes.get("applied", ()))
        self.apply_requests()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self._store.close()

    def apply_requests(self) -> bool:
        """Do what `twin maintenance` and `twin ack` have asked. True if there was anything."""
        new = [path for path in requests.waiting(self.folder) if path.name not in self._applied]
        for path in new:
            try:
                self._apply(json.loads(path.read_bytes()))
            except (OSError, ValueError, KeyError, TypeError) as error:
                _log.warning("%s was set aside, as it cannot be applied: %r", path, error)
                with suppress(OSError):
                    path.replace(path.with_suffix(".refused"))
            self._applied.add(path.name)
        return bool(new)

    def stage(self) -> None:
        """Move closed minutes out of memory, into a transaction that only `save` makes last."""
        if records := self.twin.take_records():
            with explained(self.folder):
                self._store.add_records(records)

    def save(self) -> Document:
        """Store everything at once, or raise `StateError` and store nothing. Returns the status."""
        twin, store = self.twin, self._store
        self._records |= {(r.joint, r.time // 60): r for r in twin.take_records(open_too=True)}
        self._alerts |= {each.id: alert_document(each) for each in twin.alerts.take_changed()}
        documents = {"status": status(twin), "details": details(twin)}
        with explained(self.folder):
            try:
                store.add_records(self._records.values())
                store.add_alerts(self._alerts.values())
                store.add_maintenance(self._maintenance)
                # A clock that has jumped years ahead must not thin the recent past.
                store.thin(max(min(twin.now, time.time()), 0.0))
                notes = {"applied": sorted(self._applied)}
                store.commit(twin.snapshot(), {**documents, "notes": notes})
            except (OSError, sqlite3.Error):
                store.rollback()
                raise
        self._records, self._alerts, self._maintenance = {}, {}, []
        self._tidy()
        return documents["status"]

    def save_or_alert(self) -> None:
        """For a live twin, which must go on correcting when the disk is full or read-only."""
        failed_before = self.twin.troubles.pop("storage", None)
        try:
            self.save()
        except StateError as error:
            message = (
                f"Nothing is being stored ({error}). Free some space, or mend the permissions."
            )
            if not failed_before:
                _log.error(message)
            self.twin.troubles["storage"] = [Finding("data", "storage", "critical", message)]
            self._thin_backlog()

    def _apply(self, request: dict[str, Any]) -> None:
        now = float(request["time"])
        if "acknowledge" in request:
            for number in request["acknowledge"]:
                self.twin.alerts.acknowledge(number, now)
            return
        action, joints, note = request["action"], request["joints"], str(request["note"])
        if action not in get_args(Action) or not set(joints) <= set(self.twin.config.joints):
            raise ValueError("unknown action or joint")
        for joint in joints:
            self.twin.maintain(joint, action, now)
            self._maintenance.append(Maintenance(now, joint, action, note))

    def _tidy(self) -> None:
        """Work on files beside the database, of which a failure loses no history."""
        try:
            for name in list(self._applied):
                (self.folder / requests.FOLDER / name).unlink(missing_ok=True)
                self._applied.remove(name)
            for monitor in self.twin.sensors.monitors.values():
                for capture in monitor.take_captures():
                    captures.keep(self.folder, capture)
        except OSError as error:
            _log.warning("%s: %s", self.folder, error)

    def _thin_backlog(self, most: int = 100_000) -> None:
        """Bound the memory of a long outage by dropping every other minute of it."""
        if len(self._records) > most:
            kept = set(sorted({minute for _, minute in self._records})[::2])
            self._records = {key: each for key, each in self._records.items() if key[1] in kept}
