"""Opens a database, and refuses one that is not this robot's, too new or damaged."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from twin_node.common.errors import StateError
from twin_node.state import tables

FILE = "twin.sqlite3"
FORMAT = 2
APPLICATION = int.from_bytes(b"TWIN", "big")

_SURROUNDINGS = ("disk is full", "I/O", "readonly", "unable to open", "locked", "permission")
"""In SQLite's messages for what is no fault of the file. Python 3.10 does not give their codes."""


class DamagedError(StateError):
    """The file is not as it was written."""


class OwnedError(StateError):
    """Another process owns the state folder."""


@contextmanager
def owned(folder: Path) -> Iterator[None]:
    """Be the folder's one owner. Locking the folder itself works where nothing may be written."""
    with explained(folder / FILE):
        folder.mkdir(parents=True, exist_ok=True)
        lock = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OwnedError(
                f"{folder}: another `twin run` or `twin replay` is using this state; stop it first"
            ) from None
        yield
    finally:
        os.close(lock)


def create(path: Path, robot: str, simulated: bool) -> None:
    """Make an empty database, whole or not at all, so that any broken one is known as damaged."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.executescript(f"PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT};")
        db.executescript(tables.SCHEMA)
        tables.put(db, {"identity": {"robot": robot, "simulated": simulated}})
        tables.stamp(db)
        tables.put(db, {"notes": {}, "status": None})
        copy(db, path)


def read(path: Path, robot: str) -> tuple[sqlite3.Connection, bool]:
    """One consistent view in today's format, and whether that took a migrated, private copy.

    It changes nothing. Call it within `explained`.
    """
    with ExitStack() as failing:
        db, found = read_as_stored(path)
        failing.callback(db.close)
        if found < FORMAT:
            from twin_node.state.migrations import migrate  # It needs NumPy.

            with closing(db) as original:
                original.backup(db := failing.enter_context(closing(temporary())))
            migrate(db, found)
        if (owner := tables.get(db, "identity")["robot"]) != robot:
            raise StateError(
                f"{path}: this is the state of the robot `{owner}`, not of `{robot}`; "
                "give each robot a --state of its own. If it is the same robot, put `robot` back"
            )
        failing.pop_all()
    return db, found < FORMAT


def read_as_stored(path: Path) -> tuple[sqlite3.Connection, int]:
    """One consistent view, and its format, which is today's or an earlier one."""
    with ExitStack() as failing:
        db = failing.enter_context(closing(_open(path, "mode=ro")))
        try:
            db.execute("PRAGMA schema_version")
        except sqlite3.OperationalError:
            # Readers of a write-ahead log need a file of their own beside it. In a read-only
            # folder they cannot have one, but there nobody is writing either.
            db.close()
            db = failing.enter_context(closing(_open(path, "immutable=1")))
        db.execute("BEGIN")
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
            raise sqlite3.DatabaseError("it is empty, or another program's")
        if (found := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
            raise StateError(
                f"{path}: this state has format {found}, and this release reads up to {FORMAT}; "
                "upgrade twin_node"
            )
        failing.pop_all()
    return db, found


def write(path: Path) -> sqlite3.Connection:
    """For the owner. Each transaction is synced, and readers never wait for one."""
    with ExitStack() as failing:
        db = failing.enter_context(closing(_open(path, "mode=rw")))
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
        failing.pop_all()
    return db


def temporary() -> sqlite3.Connection:
    """A private database, which SQLite moves from memory to a nameless file when it grows."""
    return sqlite3.connect("", isolation_level=None, check_same_thread=False)


def copy(db: sqlite3.Connection, path: Path) -> None:
    """Into one file that needs no other beside it, and that appears only once it is whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.new")
    try:
        with closing(sqlite3.connect(draft)) as new:
            db.backup(new)
            new.execute("PRAGMA journal_mode = DELETE")
        for suffix in ("-wal", "-shm"):  # Another database's log would be applied to this one.
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        draft.replace(path)
        sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns SQLite's and the system's errors into a `StateError` that names the database."""
    try:
        yield
    except (OSError, sqlite3.DatabaseError, UnicodeDecodeError) as error:
        why = " ".join(ascii(str(error))[1:-1].split())[:200]
        if isinstance(error, OSError) or any(words in why for words in _SURROUNDINGS):
            hint = "; check its folder and that folder's permissions" * ("unable to open" in why)
            raise StateError(f"{path}: cannot use it: {why}{hint}") from None
        advice = "`twin restore` puts the newest checkpoint in its place, or a backup that you name"
        ending = f". It was left as it is; {advice}" if path.name == FILE else ""
        raise DamagedError(f"{path}: the database is damaged ({why}){ending}") from None


def sync_folder(folder: Path) -> None:
    """Make a new name in it survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _open(path: Path, how: str) -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?{how}"
    return sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
