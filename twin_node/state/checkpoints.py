"""Whole copies of the database, and the way back to one: checkpoints, backups and undo.

Every copy is read in full before it is kept or put in place, so damage never displaces a good one.
"""

import logging
import math
import time
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from twin_node.common.errors import StateError
from twin_node.common.words import when
from twin_node.state import database
from twin_node.state.reader import CHECKPOINTS, Reader

KEPT = 5
"""The newest checkpoints. That to which `twin undo` would return is kept besides."""

REPLACED = "replaced.sqlite3"
"""What the last undo or restore took the place of."""

LATER = 3600.0
"""Seconds of data since a command, from which its undoing must be asked for twice."""

_log = logging.getLogger(__name__)


class Undo(NamedTuple):
    """The last replay or maintenance."""

    what: str
    revision: str | None  # Of the checkpoint from before it.
    time: float  # Of the newest sample after it.


def listed(folder: Path) -> list[Path]:
    """Oldest first. They are numbered, since the computer's clock may be wrong."""
    return sorted((folder / CHECKPOINTS).glob("[0-9]" * 8 + "-*.sqlite3"))


def age(folder: Path) -> float:
    """Seconds since the newest was made; infinite without one."""
    with suppress(OSError, IndexError):
        return abs(time.time() - listed(folder)[-1].stat().st_mtime)
    return math.inf


def take(folder: Path, robot: str) -> str | None:
    """Make sure that the newest checkpoint is of what is stored. Returns its revision.

    The want of one must not stop the twin, so a failure is only logged, and gives None.
    """
    try:
        with Reader(folder, robot) as reader, database.explained(reader.path):
            revision = str(reader.get("revision"))
            found = _find(folder, revision)
            if not (found and _is_sound(found, robot)):
                reader.check()
                (folder / CHECKPOINTS).mkdir(exist_ok=True)
                database.copy(reader.db, found := found or _next(folder, revision))
            if found != listed(folder)[-1]:
                found.rename(_next(folder, revision))
            undo = _undo_of(reader)
            unfinished = (folder / CHECKPOINTS).glob(".*")  # Left by a power cut.
            for old in [*listed(folder)[:-KEPT], *unfinished]:
                if not undo or old != _find(folder, undo.revision):
                    old.unlink(missing_ok=True)
            return revision
    except StateError as error:
        _log.warning("no checkpoint was made: %s", error)
        return None


def backup(folder: Path, robot: str, path: Path) -> Path:
    """Returns the file, which is inside `path` if that is a folder. Raises `StateError`."""
    with database.explained(path):
        path = path / database.FILE if path.is_dir() else path
        if path.resolve().is_relative_to(folder.resolve()):
            raise StateError(f"{path} is inside the state folder; give an --out outside it")
        if path.exists() and path.stat().st_size and not _is_backup(path, robot):
            raise StateError(f"{path} exists, and is no backup of `{robot}`; give another --out")
    with Reader(folder, robot) as reader:
        reader.status()
        reader.check()
        with database.explained(path):
            database.copy(reader.db, path)
    return path


def restore(folder: Path, robot: str, path: Path | None) -> Path:
    """From a backup or a copied state folder; else from the newest sound checkpoint. Returns it."""
    if path and not (path := path / database.FILE if path.is_dir() else path).is_file():
        raise StateError(f"{path}: no such backup")
    sources = [path] if path else listed(folder)[::-1]
    with database.owned(folder) if sources else nullcontext():
        for source in sources:
            try:
                with Reader(source.parent, robot, source.name) as reader:
                    put_in_place(reader, folder, robot)
                take(folder, robot)
                return source
            except database.DamagedError as error:
                if path:
                    raise
                _log.warning("%s", error)
    raise StateError(f"{folder}: no sound checkpoint here; name a backup: `twin restore PATH`")


def undo(folder: Path, robot: str, force: bool = False) -> str:
    """Returns what was taken back. Raises `StateError`."""
    with Reader(folder, robot), database.owned(folder):
        with Reader(folder, robot) as reader:
            if (last := _undo_of(reader)) is None:
                raise StateError(f"{folder}: there is no replay or maintenance to take back")
            newest = reader.status()["time"]
        if (source := _find(folder, last.revision)) is None:
            raise StateError(f"{folder}: the checkpoint from before the {last.what} is gone")
        later = newest is not None and newest != last.time
        what = last.what + later * f", and all data since, up to {when(newest or 0)}"
        if later and abs(newest - last.time) > LATER and not force:
            raise StateError(f"this would take back the {what}; add --force if you mean that")
        if not _is_sound(source, robot):
            raise StateError(
                f"{source}, from before the {last.what}, is damaged. The state is as it was; "
                "`twin restore PATH` goes back to an earlier checkpoint or a backup"
            )
        with Reader(source.parent, robot, source.name) as reader:
            put_in_place(reader, folder, robot)
        with database.explained(source):  # So that `restore` does not bring the mistake back.
            for undone in listed(folder)[listed(folder).index(source) + 1 :]:
                undone.unlink()
    return what


def put_in_place(source: Reader, folder: Path, robot: str, keep_as: str = REPLACED) -> None:
    """Make this the folder's database, in one transaction, and keep the other. For its owner."""
    source.check()
    path, aside = folder / database.FILE, folder / keep_as
    with database.explained(path), closing(database.temporary()) as new:
        source.db.backup(new)  # It may be the very file that is about to be replaced.
        source.db.commit()
        try:
            if path.exists():
                with Reader(folder, robot) as current:  # Refuses another robot's.
                    current.check_structure()
                with closing(database.write(path)) as db:
                    database.copy(db, aside)
                    new.backup(db)
        except database.DamagedError:
            for suffix in ("", "-wal", "-shm"):
                Path(f"{aside}{suffix}").unlink(missing_ok=True)
                if (part := Path(f"{path}{suffix}")).exists():
                    part.replace(f"{aside}{suffix}")
        if not path.exists():
            database.copy(new, path)
            database.write(path).close()  # So that it is not taken for a backup.


def _undo_of(reader: Reader) -> Undo | None:
    stored = reader.get("notes").get("undo")
    return Undo(*stored) if stored else None


def _find(folder: Path, revision: str | None) -> Path | None:
    return next((path for path in listed(folder) if path.stem[9:] == revision), None)


def _next(folder: Path, revision: str) -> Path:
    number = max((int(path.name[:8]) for path in listed(folder)), default=0) + 1
    return folder / CHECKPOINTS / f"{number:08d}-{revision}.sqlite3"


def _is_sound(path: Path, robot: str) -> bool:
    with suppress(database.DamagedError):
        with Reader(path.parent, robot, path.name) as reader:
            reader.check()
        return True
    return False


def _is_backup(path: Path, robot: str) -> bool:
    """A state that has had an owner is in WAL mode, and a backup is not."""
    try:
        with Reader(path.parent, robot, path.name) as reader:
            mode = reader.db.execute("PRAGMA journal_mode").fetchone()[0]
            return not reader.migrated and mode != "wal"
    except StateError:
        return False
