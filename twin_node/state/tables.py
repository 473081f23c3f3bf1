"""The database's tables. SQLite notices only damage to its own structure, so every value that is
read here is checked: a blob by its gzip trailer, and a row of a log by its `checksum`."""

import gzip
import secrets
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import DecodeError, msgpack

from twin_node.common.records import Record
from twin_node.state import codec

LOGS = {
    "history": ", ".join(Record._fields),
    "alerts": "id, began, body",
    "maintenance": "time, joint, action, note, data_time",
}
"""The tables that grow, with their columns."""

_MEASURES = ", ".join(f"{n} {'TEXT' if n == 'phase' else 'REAL'}" for n in Record._fields[2:])
SCHEMA = f"""
CREATE TABLE blobs (name TEXT PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE history (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL, joint TEXT NOT NULL, {_MEASURES}, checksum INTEGER
);
CREATE INDEX history_by_joint ON history (joint, time);
CREATE TABLE alerts (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    id INTEGER NOT NULL UNIQUE, began REAL NOT NULL, body TEXT NOT NULL, checksum INTEGER
);
CREATE TABLE maintenance (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL, joint TEXT NOT NULL, action TEXT NOT NULL, note TEXT NOT NULL,
    data_time REAL, checksum INTEGER
);
"""


def get(db: sqlite3.Connection, name: str, kind: Any = Any) -> Any:
    """A stored value. Raises `sqlite3.DatabaseError` if it is missing or not as it was written."""

    def blob(key: str) -> bytes:
        row = db.execute("SELECT body FROM blobs WHERE name = ?", (key,)).fetchone()
        own, body = gzip.decompress(row[0]).split(b" ", 1)
        if own != key.encode():  # A damaged index may lead to another blob.
            raise ValueError(key)
        return body

    try:
        return codec.decode(name, blob, kind)
    except (DecodeError, OSError, EOFError, TypeError, ValueError, zlib.error):
        raise sqlite3.DatabaseError(f"`{name}` is not as it was written") from None


def put(db: sqlite3.Connection, values: Mapping[str, object]) -> None:
    """Store values by name. What is stored already is not written again."""
    names = {name for (name,) in db.execute("SELECT name FROM blobs")}
    for name, value in values.items():
        blobs = codec.encode(name, value)
        stale = [(key,) for key in names - blobs.keys() if key.startswith(f"{name}/")]
        db.executemany("DELETE FROM blobs WHERE name = ?", stale)
        db.executemany(
            "INSERT INTO blobs VALUES (?, ?) "
            "ON CONFLICT (name) DO UPDATE SET body = excluded.body WHERE body != excluded.body",
            [
                (k, gzip.compress(f"{k} ".encode() + v, 3, mtime=0))
                for k, v in blobs.items()
                if k == name or k not in names
            ],
        )


def stamp(db: sqlite3.Connection) -> None:
    """Give what is stored a new `revision`, by which a checkpoint of it is known."""
    put(db, {"revision": secrets.token_hex(8)})


def rows(
    db: sqlite3.Connection, table: str, clauses: str = "ORDER BY rowid", values: Sequence[Any] = ()
) -> Iterator[tuple[Any, ...]]:
    """A log's rows: the number, then its columns. Raises `sqlite3.DatabaseError` on a bad one."""
    for row in db.execute(f"SELECT rowid, {LOGS[table]}, checksum FROM {table} {clauses}", values):
        if _checksum(*row[:-1]) != row[-1]:
            raise sqlite3.DatabaseError(f"row {row[0]} of `{table}` is not as it was written")
        yield row[:-1]


def last(db: sqlite3.Connection, table: str) -> int:
    return int(db.execute(f"SELECT coalesce(max(rowid), 0) FROM {table}").fetchone()[0])


def seal(db: sqlite3.Connection, table: str, clause: str, *values: object) -> None:
    """Give some rows of a log the checksum of what they now hold."""
    db.create_function("checksum_of", -1, _checksum)
    update = f"UPDATE {table} SET checksum = checksum_of(rowid, {LOGS[table]}) WHERE {clause}"
    db.execute(update, values)


def _checksum(*row: object) -> int:
    return zlib.crc32(msgpack.encode(row))
