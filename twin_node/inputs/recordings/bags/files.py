"""Which files make up a bag, and what kind each one is."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Literal

Format = Literal["mcap", "sqlite", "ros1", "zstd"]

ZSTD = b"\x28\xb5\x2f\xfd"

_MAGIC: dict[bytes, Format] = {
    b"\x89MCAP0\r\n": "mcap",
    b"SQLite format 3\0": "sqlite",
    b"#ROSBAG V": "ros1",
    ZSTD: "zstd",
}
_SUFFIX = re.compile(r"\.(mcap|db3|bag)(\.zstd?|\.active)?$", re.IGNORECASE)


def is_bag(path: Path) -> bool:
    """Whether this is meant to be a bag, by its name or its first bytes."""
    try:
        if path.is_dir():
            return (path / "metadata.yaml").is_file() or bool(files_of(path))
        if path.name == "metadata.yaml" or _SUFFIX.search(path.name):
            return True
        return path.is_file() and format_of(path) not in (None, "zstd")
    except OSError:
        return False


def files_of(path: Path) -> list[Path]:
    """The files that hold messages, in the order in which a recorder numbers them.

    They describe themselves. `metadata.yaml` is not consulted: a recorder writes it last, so it is
    absent after a crash.
    """
    if path.name == "metadata.yaml":
        path = path.parent
    if not path.is_dir():
        return [path]
    files = {f for f in path.iterdir() if _SUFFIX.search(f.name) and not f.name.startswith(".")}
    # A recorder that was stopped while compressing a file leaves the whole one beside the part.
    return sorted((f for f in files if f.with_suffix("") not in files), key=_natural)


def format_of(path: Path) -> Format | None:
    with path.open("rb") as file:
        head = file.read(16)
    return next((name for magic, name in _MAGIC.items() if head.startswith(magic)), None)


def _natural(path: Path) -> list[int | str]:
    parts = re.split(r"([0-9]+)", path.name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
