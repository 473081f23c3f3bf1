"""Writes a state folder, as its one owner."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from twin_node.common.errors import StateError
from twin_node.common.records import Maintenance, Record
from twin_node.state import checkpoints, database, outbox, tables
from twin_node.state.reader import Reader
from twin_node.state.renaming import rename_logs

BY_THE_MINUTE = 90
"""Days with data for which the history keeps every minute; before them, the last of each hour.
No clock is asked, since one that is years ahead would make the recent past look old."""

BEFORE_UPGRADE = "before-upgrade.sqlite3"
"""The database as the earlier release left it."""

_DAY = 86_400
_COLUMNS, _PLACES = tables.LOGS["history"], ", ".join("?" * len(Record._fields))


class Store:
    """Holds the folder's lock until closed. What is added waits for a `commit` that succeeds.

    Raises `StateError`. A state of an earlier format is migrated.
    """

    def __init__(self, folder: Path, robot: str, simulated: bool) -> None:
        self._path = folder / database.FILE
        self._db: sqlite3.Connection | None = None
        self._alerts: dict[int, Mapping[str, Any]] = {}
        self.maintenance: list[tuple[Maintenance, float]] = []  # With the newest sample's time.
        self.renames: Mapping[str, str] = {}
        with ExitStack() as stack, database.explained(self._path):
            stack.enter_context(database.owned(folder))
            if not (self._path.exists() or checkpoints.listed(folder)):
                database.create(self._path, robot, simulated)
            with Reader(folder, robot) as reader:
                reader.check_structure()
                if simulated and not reader.simulated:
                    raise StateError(
                        f"{folder}: this is a real robot's state, which simulated time must not "
                        "age; give the simulation a --state of its own"
                    )
                if reader.migrated:
                    checkpoints.put_in_place(reader, folder, robot, BEFORE_UPGRADE)
                outbox.reconcile(reader)
            # A long replay's records, or those of a disk that is full, must not fill the memory.
            self._staged = stack.enter_context(closing(database.temporary()))
            self._staged.executescript(
                "PRAGMA cache_size = -32768;"
                f"CREATE TABLE staged (minute, {_COLUMNS}, UNIQUE (joint, minute));"
            )
            self._held = stack.pop_all()

    def add_records(self, records: Iterable[Record]) -> None:
        """A joint's record replaces its last one if that is of the same minute."""
        with database.explained(self._path):
            rows = ((record.time // 60, *record) for record in records)
            self._staged.executemany(f"REPLACE INTO staged VALUES (?, {_PLACES})", rows)

    def add_alerts(self, alerts: Iterable[Mapping[str, Any]]) -> None:
        self._alerts |= {alert["id"]: alert for alert in alerts}

    def commit(self, values: Mapping[str, object], logs: bool = True) -> None:
        """Store these by name, and with `logs` all that was added: everything, or nothing."""
        with database.explained(self._path):
            try:
                db = self._db = self._db or database.write(self._path)
                db.execute("BEGIN IMMEDIATE")
                before = db.total_changes
                if logs:
                    self._write_logs(db)
                tables.put(db, values)
                if db.total_changes > before:
                    tables.stamp(db)
                db.execute("COMMIT")
            except BaseException:
                self._let_go()  # So that the next attempt sees a disk that has recovered.
                raise
            if logs:
                self._alerts, self.maintenance, self.renames = {}, [], {}
                self._staged.execute("DELETE FROM staged")

    def close(self) -> None:
        self._let_go()
        self._held.close()

    def _let_go(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    def _write_logs(self, db: sqlite3.Connection) -> None:
        rename_logs(db, self.renames)
        ends = {table: tables.last(db, table) for table in tables.LOGS}
        for minute, time, joint, *rest in self._staged.execute(
            "SELECT * FROM staged ORDER BY rowid"
        ):
            same_minute = "DELETE FROM history WHERE joint = ? AND time BETWEEN ? AND ?"
            db.execute(same_minute, (joint, 60 * minute, time))
            db.execute(f"INSERT INTO history ({_COLUMNS}) VALUES ({_PLACES})", (time, joint, *rest))
        # A changed alert gets a new revision, and keeps the time at which it began.
        began = "coalesce((SELECT began FROM alerts WHERE id = :id), :raised)"
        db.executemany(
            f"REPLACE INTO alerts (id, began, body) VALUES (:id, {began}, :body)",
            [{**alert, "body": json.dumps(alert)} for alert in self._alerts.values()],
        )
        db.executemany(
            f"INSERT INTO maintenance ({tables.LOGS['maintenance']}) VALUES (?, ?, ?, ?, ?)",
            [(*event, data_time) for event, data_time in self.maintenance],
        )
        for table, end in ends.items():
            tables.seal(db, table, "rowid > ?", end)
        new_days = (
            "SELECT joint, count(DISTINCT CAST(minute / 1440 AS INTEGER)) FROM staged GROUP BY 1"
        )
        for joint, count in self._staged.execute(new_days):
            _thin(db, joint, count)


def _thin(db: sqlite3.Connection, joint: str, new_days: int) -> None:
    """Keep one record an hour of the days that these new ones may have pushed out."""
    day = float("inf")
    for age in range(BY_THE_MINUTE + new_days):
        earlier = "SELECT max(time) FROM history WHERE joint = ? AND time < ?"
        if (time := db.execute(earlier, (joint, day)).fetchone()[0]) is None:
            return
        day = time // _DAY * _DAY
        if age >= BY_THE_MINUTE:
            old = "FROM history WHERE joint = :joint AND time >= :day AND time <= :time"
            last = f"SELECT max(id) {old} GROUP BY CAST(time / 3600 AS INTEGER)"
            span = {"joint": joint, "day": day, "time": time}
            db.execute(f"DELETE {old} AND id NOT IN ({last})", span)
