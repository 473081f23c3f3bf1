"""Brings a database of an earlier format up to today's, one format at a time.

A step works on plain values and SQL alone, never on `schema` or the core, so that it stays right
when they change. It is given a private copy.
"""

import sqlite3

from twin_node.state import tables
from twin_node.state.migrations import format1

_STEPS = {1: format1.migrate}
"""By the format that each starts from."""


def migrate(db: sqlite3.Connection, found: int) -> None:
    """Raises `sqlite3.DatabaseError` if the database is not as that format wrote it."""
    if found not in _STEPS:
        raise sqlite3.DatabaseError(f"there never was a format {found}")
    for version in range(found, max(_STEPS) + 1):
        db.execute("BEGIN")
        try:
            _STEPS[version](db)
        except (ValueError, TypeError, LookupError, AttributeError, SyntaxError) as error:
            raise sqlite3.DatabaseError(f"not as format {version} wrote it: {error!r}") from None
        tables.stamp(db)
        db.execute(f"PRAGMA user_version = {version + 1}")
        db.execute("COMMIT")
