"""How far each server has acknowledged a state's tables, which points it has refused, and the
ledger of each receiver of notifications.

A row that changes is stored anew under a higher number, so one number a table says what is left
to send. These cursors have a database of their own: a sender never waits for the state's owner, nor
the owner for a sender. Losing them costs a second delivery and nothing else.
"""

import fcntl
import hashlib
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from twin_node.common.errors import StateError
from twin_node.state.reader import Reader

FILE, LOCKS = "outbox.sqlite3", "outbox.locks"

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
CREATE TABLE IF NOT EXISTS ledgers (server TEXT PRIMARY KEY, body BLOB NOT NULL);
"""


class BusyError(StateError):
    """Another sender has the lock."""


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

    def ledger(self) -> bytes | None:
        query = "SELECT CAST(body AS BLOB) FROM ledgers WHERE server = ?"
        row = self._db.execute(query, (self._server,)).fetchone()
        return bytes(row[0]) if row else None

    def keep(self, ledger: bytes) -> None:
        self._db.execute("REPLACE INTO ledgers VALUES (?, ?)", (self._server, ledger))

    def forget(self) -> None:
        """As if this server had never been sent anything."""
        for table in ("marks", "refused"):
            self._db.execute(f"DELETE FROM {table} WHERE server = ?", (self._server,))


@contextmanager
def lock(folder: Path, name: str, wait: float = TIMEOUT) -> Iterator[None]:
    """Exclude other threads and processes. Raises `BusyError` after `wait` seconds.

    Where its file cannot be made it locks nothing: the outbox is of no use there, and says so.
    """
    path = folder / LOCKS / hashlib.sha256(name.encode()).hexdigest()[:16]
    with ExitStack() as stack:
        try:
            path.parent.mkdir(exist_ok=True)
            file = os.open(path, os.O_RDONLY | os.O_CREAT, 0o644)
        except OSError:
            pass
        else:
            stack.callback(os.close, file)
            deadline = time.monotonic() + wait
            while not _locked(file):
                if time.monotonic() >= deadline:
                    raise BusyError(f"{folder / FILE}: another sender has not finished")
                time.sleep(0.02)
        yield


def _locked(file: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


@contextmanager
def turn(folder: Path, server: str) -> Iterator[Outbox]:
    """One transaction. A server's senders take turns, so that none overwrites a point with an
    older one. Other servers' wait only from its first write, so write after using the network.

    Raises `StateError`.
    """
    path = folder / FILE
    try:
        with lock(folder, server), closing(sqlite3.connect(path, timeout=TIMEOUT)) as db:
            db.isolation_level = "IMMEDIATE"
            db.executescript(_SCHEMA)
            yield Outbox(db, server)
            db.commit()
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
