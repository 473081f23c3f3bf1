"""Opens the database, and refuses one that is not this robot's, too new or damaged."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from twin_node.common.errors import StateError
from twin_node.common.records import Record

FILE = "twin.sqlite3"
FORMAT = 1
APPLICATION = int.from_bytes(b"TWIN", "big")

_MEASURES = ", ".join(
    f"{name} {'TEXT' if name == 'phase' else 'REAL'}" for name in Record._fields[2:]
)
_SCHEMA = f"""
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE documents (name TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE arrays (hash TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE history (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, joint TEXT NOT NULL, {_MEASURES}
);
CREATE INDEX history_by_joint ON history (joint, time);
CREATE TABLE alerts (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    id INTEGER NOT NULL UNIQUE, began REAL NOT NULL, body TEXT NOT NULL
);
CREATE TABLE maintenance (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL, joint TEXT NOT NULL, action TEXT NOT NULL, note TEXT NOT NULL
);
"""


def create(folder: Path, robot: str, simulated: bool) -> None:
    """Make an empty database, whole or not at all, so that any broken one is known as damaged."""
    draft = folder / f"{FILE}.new"
    draft.unlink(missing_ok=True)
    with closing(sqlite3.connect(draft)) as db:
        db.executescript(_SCHEMA)
        with db:
            identity = [("robot", robot), ("clock", "simulated" if simulated else "real")]
            db.executemany("INSERT INTO documents VALUES (?, ?)", identity)
        db.execute("PRAGMA journal_mode = WAL")
    draft.replace(folder / FILE)
    sync_folder(folder)


def connect(folder: Path, robot: str, write: bool) -> sqlite3.Connection:
    """Raises `StateError`, having changed nothing, unless this is a sound state of this robot."""
    path = folder / FILE
    if not path.is_file():
        raise StateError(f"{folder}: no state here yet; `twin run` or `twin replay` makes one")
    with explained(folder):
        db = _open(path, "mode=ro")
        try:
            db.execute("PRAGMA schema_version")
        except sqlite3.OperationalError:
            # Readers of a write-ahead log need a file of their own beside it. In a read-only
            # folder they cannot have one, but there nobody is writing either.
            db.close()
            db = _open(path, "immutable=1")
        try:
            _check(db, folder, robot)
        except BaseException:
            db.close()
            raise
        if write:
            db.close()
            db = _open(path, "mode=rw")
            db.execute("PRAGMA synchronous = FULL")
    return db


def document(db: sqlite3.Connection, name: str) -> str | None:
    row = db.execute("SELECT body FROM documents WHERE name = ?", (name,)).fetchone()
    return str(row[0]) if row else None


def damaged(folder: Path, why: object) -> StateError:
    return StateError(
        f"{folder / FILE}: the database is damaged ({why}). It was left as it is: restore a copy, "
        "or move the folder away to start afresh"
    )


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Turns SQLite's and the system's errors into a `StateError` that names the folder."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        raise StateError(f"{folder}: cannot use the state folder: {error}") from None
    except sqlite3.DatabaseError as error:
        raise damaged(folder, error) from None


def sync_folder(folder: Path) -> None:
    """Make a new name in it survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _open(path: Path, how: str) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?{how}", uri=True, isolation_level=None)


def _check(db: sqlite3.Connection, folder: Path, robot: str) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
        raise damaged(folder, "it is empty, or another program's")
    if (found := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
        raise StateError(
            f"{folder}: this state has format {found}, and this release reads up to {FORMAT}; "
            "upgrade twin_node"
        )
    if (owner := document(db, "robot")) != robot:
        raise StateError(
            f"{folder}: this is the state of the robot `{owner}`, not of `{robot}`; "
            "give each robot a --state of its own"
        )
