"""Reads a state folder, whether or not its owner is running."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from twin_node.common.errors import StateError
from twin_node.common.records import Maintenance, Record
from twin_node.state.database import connect, damaged, document, explained


class Reader:
    """One consistent view of the database, for a `with` block. Raises `StateError`."""

    def __init__(self, folder: Path, robot: str) -> None:
        self.folder = folder
        self.db = connect(folder, robot, write=False)
        self.db.execute("BEGIN")

    def __enter__(self) -> "Reader":
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.db.close()
        if error and type(error).__module__ == "sqlite3":
            with explained(self.folder):
                raise error

    @property
    def simulated(self) -> bool:
        return document(self.db, "clock") == "simulated"

    def status(self) -> dict[str, Any]:
        return self._json("status")

    def details(self) -> dict[str, Any]:
        return self._json("details")

    def history(self, joint: str | None = None) -> Iterator[Record]:
        """In the order in which they were made."""
        columns = ", ".join(Record._fields)
        query = f"SELECT {columns} FROM history WHERE :joint IS NULL OR joint = :joint ORDER BY id"
        return map(Record._make, self.db.execute(query, {"joint": joint}))

    def maintenance(self) -> list[Maintenance]:
        rows = self.db.execute("SELECT time, joint, action, note FROM maintenance ORDER BY id")
        return list(map(Maintenance._make, rows))

    def snapshot(self) -> dict[str, Any]:
        """What a twin continues from."""
        from twin_node.state.codec import decode  # NumPy, which the status can do without.

        def fetch(key: str) -> bytes:
            row = self.db.execute("SELECT data FROM arrays WHERE hash = ?", (key,)).fetchone()
            return bytes(row[0]) if row else b""

        try:
            return decode(document(self.db, "snapshot") or "{}", fetch)
        except (ValueError, TypeError) as error:
            raise damaged(self.folder, error) from None

    def _json(self, name: str) -> dict[str, Any]:
        if (text := document(self.db, name)) is None:
            raise StateError(
                f"{self.folder}: no state here yet; `twin run` or `twin replay` makes one"
            )
        try:
            return dict(json.loads(text))
        except ValueError as error:
            raise damaged(self.folder, error) from None
