"""How far each server has acknowledged a state's tables, and which points it has refused.

A row that changes is stored anew under a higher number, so one number a table says what is left
to send. These cursors have a database of their own: a sender never waits for the state's owner, nor
the owner for a sender. Losing them costs a second delivery and nothing else.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from twin_node.common.errors import StateError
from twin_node.state.reader import Reader

FILE = "outbox.sqlite3"

TIMEOUT = 60.0
"""Seconds to wait for another sender's batch: several of its timeouts."""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS marks (
    server TEXT NOT NULL, name TEXT NOT NULL, mark INTEGER NOT NULL, PRIMARY KEY (server, name)
);
CREATE TABLE IF NOT EXISTS refused (
    server TEXT NOT NULL, series TEXT NOT NULL, stamp TEXT NOT NULL, reason TEXT NOT NULL,
    noticed REAL NOT NULL, PRIMARY KEY (server, series, stamp)
) WITHOUT ROWID;
"""


class Refusals(NamedTuple):
    points: int
    noticed: float  # The newest, on the wall clock.
    reason: str  # The newest.


class Outbox:
    """One server's cursors, within a `turn`."""

    def __init__(self, db: sqlite3.Connection, server: str) -> None:
        self._db, self._server = db, server

    def cursor(self, table: str) -> int:
        query = "SELECT mark FROM marks WHERE server = ? AND name = ?"
        row = self._db.execute(query, (self._server, table)).fetchone()
        return int(row[0]) if row else 0

    def move(self, table: str, cursor: int) -> None:
        self._db.execute("REPLACE INTO marks VALUES (?, ?, ?)", (self._server, table, cursor))

    def set_aside(self, points: Iterable[tuple[str, int, str]], now: float) -> None:
        """Each is a series, a stamp in ns and the server's reason."""
        rows = [(self._server, series, str(stamp), why, now) for series, stamp, why in points]
        self._db.executemany("REPLACE INTO refused VALUES (?, ?, ?, ?, ?)", rows)

    def refusals(self) -> Refusals | None:
        query = "SELECT count(*), max(noticed), reason FROM refused WHERE server = ?"
        found = Refusals(*self._db.execute(query, (self._server,)).fetchone())
        return found if found.points else None

    def refused_by_day(self, measurement: str) -> Counter[int]:
        query = "SELECT stamp FROM refused WHERE server = ? AND series GLOB ?"
        rows = self._db.execute(query, (self._server, f"{measurement},*"))
        return Counter(int(stamp) // (86_400 * 10**9) for (stamp,) in rows)

    def forget(self) -> None:
        """As if this server had never been sent anything."""
        for table in ("marks", "refused"):
            self._db.execute(f"DELETE FROM {table} WHERE server = ?", (self._server,))


@contextmanager
def turn(folder: Path, server: str) -> Iterator[Outbox]:
    """One transaction. Senders take turns, so that none overwrites a point with an older one.

    Raises `StateError`.
    """
    path = folder / FILE
    try:
        with closing(sqlite3.connect(path, timeout=TIMEOUT, isolation_level=None)) as db:
            db.executescript(f"{_SCHEMA} BEGIN IMMEDIATE;")
            yield Outbox(db, server)
            db.execute("COMMIT")
    except sqlite3.OperationalError as error:
        raise StateError(f"{path}: cannot note what has been sent: {error}") from None
    except sqlite3.DatabaseError as error:
        raise StateError(f"{path}: damaged ({error}); delete it, and all is sent again") from None


def reconcile(reader: Reader) -> None:
    """Pull back cursors beyond the tables' ends, as after an older database was put back.

    The owner calls this before it adds rows, which would otherwise pass for sent.
    """
    if not (path := reader.folder / FILE).exists():
        return
    ends = dict(reader.db.execute("SELECT name, seq FROM sqlite_sequence"))
    # An unusable outbox is for its senders to report. It must not keep the twin from starting.
    with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as db, db:
        for table, cursor in db.execute("SELECT name, mark FROM marks").fetchall():
            if cursor > (end := ends.get(table, 0)):
                db.execute("UPDATE marks SET mark = min(mark, ?) WHERE name = ?", (end, table))
