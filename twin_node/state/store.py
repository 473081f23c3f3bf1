"""Writes a state folder, as its one owner."""

import fcntl
import json
import os
import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from twin_node.common.errors import StateError
from twin_node.common.records import Maintenance, Record
from twin_node.common.signals import Snapshot
from twin_node.state import database, outbox
from twin_node.state.codec import encode
from twin_node.state.reader import Reader

BY_THE_MINUTE = 90 * 86_400.0
"""Seconds for which the history keeps every minute. After that, the last record of each hour."""

_INSERT = (
    f"INSERT INTO history ({', '.join(Record._fields)}) "
    f"VALUES ({', '.join('?' * len(Record._fields))})"
)


class OwnedError(StateError):
    """Another process owns the state folder."""


class Store:
    """Holds the folder's lock until closed. Nothing that is added lasts until `commit`.

    The methods that write raise `sqlite3.Error`, after which the caller calls `rollback`.
    """

    def __init__(self, folder: Path, robot: str, simulated: bool) -> None:
        self.folder, self._robot = folder, robot
        self._db: sqlite3.Connection | None = None
        with database.explained(folder):
            folder.mkdir(parents=True, exist_ok=True)
            # Locking the folder itself leaves no file behind, and works where nothing may write.
            self._lock = os.open(folder, os.O_RDONLY)
        try:
            self.saved, self.notes = self._load(simulated)
        except BaseException:
            self.close()
            raise

    def add_records(self, records: Iterable[Record]) -> None:
        """A joint's record replaces its last one if that is of the same minute."""
        db = self._transaction()
        for record in records:
            minute = record.time // 60 * 60
            db.execute(
                "DELETE FROM history WHERE joint = ? AND time >= ? AND time <= ?",
                (record.joint, minute, record.time),
            )
            db.execute(_INSERT, record)

    def add_alerts(self, alerts: Iterable[Mapping[str, Any]]) -> None:
        """A changed alert gets a new revision, and keeps the time at which it began."""
        began = "coalesce((SELECT began FROM alerts WHERE id = :id), :raised)"
        self._transaction().executemany(
            f"REPLACE INTO alerts (id, began, body) VALUES (:id, {began}, :body)",
            [{**alert, "body": json.dumps(alert)} for alert in alerts],
        )

    def add_maintenance(self, events: Iterable[Maintenance]) -> None:
        insert = "INSERT INTO maintenance (time, joint, action, note) VALUES (?, ?, ?, ?)"
        self._transaction().executemany(insert, events)

    def thin(self, now: float) -> None:
        """Keep one record an hour of each joint's old history."""
        db, until = self._transaction(), (now - BY_THE_MINUTE) // 3600 * 3600
        since = float(database.document(db, "thinned") or "-inf")
        if until > since:
            old = "FROM history WHERE joint = :joint AND time >= :since AND time < :until"
            last = f"SELECT max(id) {old} GROUP BY CAST(time / 3600 AS INTEGER)"
            for (joint,) in db.execute("SELECT DISTINCT joint FROM history").fetchall():
                span = {"joint": joint, "since": since, "until": until}
                db.execute(f"DELETE {old} AND id NOT IN ({last})", span)
            db.execute("REPLACE INTO documents VALUES ('thinned', ?)", (repr(until),))

    def commit(self, snapshot: Snapshot, documents: Mapping[str, object]) -> None:
        db, (text, arrays) = self._transaction(), encode(snapshot)
        stored = {key for (key,) in db.execute("SELECT hash FROM arrays")}
        db.executemany("DELETE FROM arrays WHERE hash = ?", [(k,) for k in stored - set(arrays)])
        new = [(key, data) for key, data in arrays.items() if key not in stored]
        db.executemany("INSERT INTO arrays VALUES (?, ?)", new)
        bodies = {name: json.dumps(body) for name, body in documents.items()}
        db.executemany(
            "REPLACE INTO documents VALUES (?, ?)", [("snapshot", text), *bodies.items()]
        )
        db.execute("COMMIT")

    def rollback(self) -> None:
        """Also lets go of the file, so that the next write sees a disk that has recovered."""
        if self._db:
            self._db.close()
            self._db = None

    def close(self) -> None:
        self.rollback()
        os.close(self._lock)

    def _load(self, simulated: bool) -> tuple[Snapshot, dict[str, Any]]:
        folder = self.folder
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OwnedError(
                f"{folder}: another `twin run` or `twin replay` is using this state; stop it first"
            ) from None
        if not (folder / database.FILE).exists():
            with database.explained(folder):
                database.create(folder, self._robot, simulated)
        with Reader(folder, self._robot) as reader:
            if (verdict := reader.db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise database.damaged(folder, " ".join(verdict.split()))
            if simulated and not reader.simulated:
                raise StateError(
                    f"{folder}: this is a real robot's state, which simulated time must not age; "
                    "give the simulation a --state of its own"
                )
            outbox.reconcile(reader)
            return reader.snapshot(), json.loads(database.document(reader.db, "notes") or "{}")

    def _transaction(self) -> sqlite3.Connection:
        if self._db is None:
            self._db = database.connect(self.folder, self._robot, write=True)
        if not self._db.in_transaction:
            self._db.execute("BEGIN IMMEDIATE")
        return self._db
