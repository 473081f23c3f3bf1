"""Reads a state folder, whether or not its owner is running."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_type_hints

from twin_node.common.errors import StateError
from twin_node.common.records import Maintenance, Record
from twin_node.state import database, tables

if TYPE_CHECKING:
    from twin_node.model.config import Config
    from twin_node.state.schema import TwinState

CHECKPOINTS = "checkpoints"


class Reader:
    """One consistent view of a database, for a `with` block. Raises `StateError`."""

    def __init__(self, folder: Path, robot: str, file: str = database.FILE) -> None:
        self.folder, self.path = folder, folder / file
        with database.explained(self.path):
            if not self.path.is_file():
                raise _absent(folder)
            self.db, self.migrated = database.read(self.path, robot)

    def __enter__(self) -> "Reader":
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.db.close()
        if isinstance(error, sqlite3.Error | UnicodeDecodeError):
            with database.explained(self.path):
                raise error

    def get(self, name: str) -> Any:
        return tables.get(self.db, name)

    @property
    def simulated(self) -> bool:
        return bool(self.get("identity")["simulated"])

    def status(self) -> dict[str, Any]:
        return _status(self.db, self.folder)

    def details(self) -> dict[str, Any]:
        self.status()
        return dict(self.get("details"))

    def history(self, joint: str | None = None) -> Iterator[Record]:
        """In the order in which they were made."""
        self.check_structure()  # Damage to it could hide rows.
        return self.records("WHERE ? IN (joint, '') ORDER BY id", joint or "")

    def records(self, clauses: str, *values: object) -> Iterator[Record]:
        return (Record(*row[1:]) for row in tables.rows(self.db, "history", clauses, values))

    def maintenance(self) -> list[Maintenance]:
        return [Maintenance(*row[1:5]) for row in tables.rows(self.db, "maintenance")]

    def state(self, config: "Config | None" = None) -> "TwinState | None":
        """What a twin continues from, with the joints under the names that `config` gives them."""
        from twin_node.state.renaming import renamed, renames  # They need NumPy.
        from twin_node.state.schema import TwinState

        if self.get("status") is None:
            return None
        kinds = get_type_hints(TwinState).items()
        state = TwinState(**{name: tables.get(self.db, name, kind) for name, kind in kinds})
        return renamed(state, renames(state, config)) if config else state

    def check_structure(self, indexes: bool = False) -> None:
        check = "integrity_check" if indexes else "quick_check"
        if (verdict := self.db.execute(f"PRAGMA {check}(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict.splitlines()[-1])

    def check(self) -> None:
        """Read everything."""
        self.check_structure(indexes=True)
        for (name,) in self.db.execute("SELECT name FROM blobs WHERE name NOT LIKE '%/%'"):
            self.get(name)
        for table in tables.LOGS:
            sum(1 for _ in tables.rows(self.db, table))
        self.state()


def any_status(path: Path) -> dict[str, Any]:
    """The status in any robot's database, as its release made it, and with `simulated`.

    Unlike a `Reader`, it migrates nothing, which would copy the whole history. Raises `StateError`.
    """
    with database.explained(path):
        if not path.is_file():
            raise _absent(path.parent)
        db, found = database.read_as_stored(path)
        with closing(db):
            if found == 1:
                return _format1_status(db, path.parent)
            return _status(db, path.parent) | {"simulated": tables.get(db, "identity")["simulated"]}


def _status(db: sqlite3.Connection, folder: Path) -> dict[str, Any]:
    if (status := tables.get(db, "status")) is None:
        raise _absent(folder, empty=True)
    return dict(status, alerts=tables.get(db, "status_alerts"))


def _format1_status(db: sqlite3.Connection, folder: Path) -> dict[str, Any]:
    stored = dict(db.execute("SELECT * FROM documents WHERE name IN ('status', 'clock')"))
    if "status" not in stored:
        raise _absent(folder, empty=True)
    try:
        return dict(json.loads(stored["status"]), simulated=stored["clock"] == "simulated")
    except (ValueError, TypeError, KeyError):
        raise sqlite3.DatabaseError("`status` is not as it was written") from None


def _absent(folder: Path, empty: bool = False) -> StateError:
    if not empty and any((folder / CHECKPOINTS).glob("*.sqlite3")):
        return StateError(
            f"{folder}: {database.FILE} is gone. `twin restore` brings back its newest checkpoint; "
            "to start afresh, move the folder away"
        )
    return StateError(f"{folder}: no state here yet; `twin run` or `twin replay` makes one")
