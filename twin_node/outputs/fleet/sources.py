"""Where the robots are: from what the user names to one database or page for each."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias
from urllib.parse import urlsplit

from twin_node.common.errors import TwinError
from twin_node.state import outbox
from twin_node.state.database import FILE
from twin_node.state.reader import CHECKPOINTS

ROUTE = "status.json"

DEPTH = 4
"""Levels of folders that are searched, as for plant/line/robot/state."""


@dataclass(frozen=True)
class Page:
    """A running twin's. The `url` may hold a secret."""

    url: str

    @property
    def address(self) -> str:
        """Without the password and the query."""
        scheme, _, rest = self.url.partition("://")
        try:
            parts = urlsplit(self.url)
            rest, _port = parts.netloc.rpartition("@")[2] + parts.path, parts.port
        except ValueError:  # Such as for a password whose `#` or `/` is not escaped.
            rest = rest.rpartition("@")[2].partition("#")[0].partition("?")[0]
        return f"{scheme.lower()}://{rest.removesuffix('/' + ROUTE).rstrip('/')}/"


@dataclass(frozen=True)
class Database:
    """A state's, or a backup. It need not exist."""

    path: Path


Source: TypeAlias = Page | Database


def find(names: Iterable[str], lists: Iterable[Path] = ()) -> list[Source]:
    """Each once, in the order given. Raises `TwinError` for a list that cannot be read."""
    named = [(name, Path()) for name in names]
    named += [(line, path.parent) for path in lists for line in _lines(path)]
    found: dict[str, Source] = {}
    for name, base in named:
        if "://" in name:
            found.setdefault(name, Page(name))
            continue
        path = base / os.path.expanduser(name)  # noqa: PTH111, Path's own raises for `~nobody`.
        for each in _databases(path):
            found.setdefault(os.path.realpath(each), Database(each))
    return list(found.values())


def _lines(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise TwinError(f"{path}: cannot read this list: {error.strerror}") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise TwinError(f"{path}: a list is UTF-8 text, with a folder, backup or URL on each line")
    lines = [line.split(" #")[0].strip() for line in text.splitlines()]
    if not (lines := [line for line in lines if line and not line.startswith("#")]):
        raise TwinError(f"{path}: this list names no folder, backup or URL")
    return lines


def _databases(path: Path, depth: int = 0) -> list[Path]:
    """A state folder's one database, never its checkpoints; else all that lie below.

    Where one is to be expected, its absence may be a robot that has gone missing, as on a share
    that is not mounted. Its path is then passed on, for the reader to say what is wrong.
    """
    try:
        inside = sorted(each for each in path.iterdir() if not each.name.startswith("."))
    except (NotADirectoryError, FileNotFoundError):
        return [path]
    except OSError:
        return [path / FILE]
    names = {each.name for each in inside}
    if names & {FILE, f"{FILE}-wal", outbox.FILE} or any(path.glob(f"{CHECKPOINTS}/*.sqlite3")):
        return [path / FILE]
    found = []
    for each in inside:
        if os.path.isdir(each):  # noqa: PTH112, since Path's own may raise.
            if depth < DEPTH and each.name != "lost+found":
                found += _databases(each, depth + 1)
        elif each.suffix == ".sqlite3" or (depth == 0 and not os.path.exists(each)):  # noqa: PTH110
            found.append(each)  # A backup, or a link that leads nowhere.
    expected = depth == 0 or "robot.yaml" in names or (depth == 1 and not inside)
    return found or [path / FILE] * expected
