"""How a command asks the owner of a state folder to change it: by leaving a small file."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from twin_node.common.errors import TwinError
from twin_node.state.database import explained, sync_folder

FOLDER = "requests"

TIMEOUT = 10.0
"""Seconds for which a running owner is given time to apply a request."""


def work(
    action: str, joints: Sequence[str], note: str, at: float | None, before: str | None
) -> dict[str, Any]:
    """The request for a `maintenance.Entry`, dated now unless it is `at` another time."""
    dated = {"time": time.time()} if at is None else {"time": at, "entered": time.time()}
    names, text = list(dict.fromkeys(joints)), note.encode(errors="replace").decode()
    return dated | {"action": action, "joints": names, "note": text, "before": before}


def acknowledgement(status: Mapping[str, Any], numbers: Sequence[int]) -> dict[str, Any]:
    """The request for one. Raises `TwinError` unless the alerts are open."""
    if unknown := [number for number in numbers if number not in open_alerts(status)]:
        raise TwinError(f"there is no open alert {unknown[0]}; {which_are_open(status)}")
    return {"time": time.time(), "acknowledge": list(numbers)}


def open_alerts(status: Mapping[str, Any]) -> list[int]:
    return [each["id"] for each in status["alerts"] if each["cleared"] is None]


def which_are_open(status: Mapping[str, Any]) -> str:
    numbers = ", ".join(map(str, open_alerts(status)))
    return f"the open ones are {numbers}" if numbers else "none is open"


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


def applied(path: Path, timeout: float = TIMEOUT) -> bool:
    """Whether the owner has stored a request in time. Raises `TwinError` if it refused it."""
    deadline = time.monotonic() + timeout
    while path.exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    if not path.with_suffix(".refused").exists():
        return not path.exists()
    why = path.with_suffix(".reason").read_text(encoding="utf-8")
    for suffix in (".refused", ".reason"):
        path.with_suffix(suffix).unlink()
    raise TwinError(f"{why}. Nothing was recorded")


def waiting(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted((folder / FOLDER).glob("*.json"))


def refuse(path: Path, why: str) -> None:
    """Set a request aside, with the reason beside it for whoever left it."""
    path.with_suffix(".reason").write_text(why, encoding="utf-8")
    path.replace(path.with_suffix(".refused"))
