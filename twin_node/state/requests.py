"""How a command asks the owner of a state folder to change it: by leaving a small file."""

import json
import os
import time
from pathlib import Path
from typing import Any

from twin_node.state.database import explained, sync_folder

FOLDER = "requests"


def leave(folder: Path, request: dict[str, Any]) -> Path:
    """Returns the file, which is gone once the request has been applied and stored."""
    path = folder / FOLDER / f"{time.time_ns()}-{os.getpid()}.json"
    with explained(path):
        path.parent.mkdir(exist_ok=True)
        with path.with_suffix(".new").open("w") as draft:
            json.dump(request, draft)
            draft.flush()
            os.fsync(draft.fileno())
        path.with_suffix(".new").replace(path)
        sync_folder(path.parent)
    return path


def waiting(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted((folder / FOLDER).glob("*.json"))


def refuse(path: Path, why: str) -> None:
    """Set a request aside, with the reason beside it for whoever left it."""
    path.with_suffix(".reason").write_text(why, encoding="utf-8")
    path.replace(path.with_suffix(".refused"))


def take_refusal(path: Path) -> str | None:
    """Why the owner refused a request that is gone, if it did."""
    if not path.with_suffix(".refused").exists():
        return None
    why = path.with_suffix(".reason").read_text(encoding="utf-8")
    for suffix in (".refused", ".reason"):
        path.with_suffix(suffix).unlink()
    return why
