"""`twin maintenance` and `twin ack`, which work whether or not the daemon is running."""

import time
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from twin_node.cli.options import DEFAULT_CONFIG, ConfigFile, StateFolder, known_joints, robot
from twin_node.common.errors import TwinError
from twin_node.common.words import parse_time, printable

if TYPE_CHECKING:
    from twin_node.model.config import Config

TIMEOUT = 10.0
"""Seconds for which a running owner is given time to apply a request."""


class Action(Enum):
    regrease = "regrease"
    replace = "replace"
    baseline = "baseline"


def maintenance(
    action: Action,
    joints: Annotated[list[str] | None, typer.Argument(metavar="JOINT...")] = None,
    every: Annotated[bool, typer.Option("--all", help="All the joints.")] = False,
    note: Annotated[str, typer.Option(help="Kept in the history, and shown on the page.")] = "",
    at: Annotated[str | None, typer.Option(metavar="TIME", help="When, if not now.")] = None,
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Record a regreasing, a replacement or a new baseline.

    After `regrease`, friction is still compared with the same baseline. After `baseline`, the
    joint's next motion becomes its baseline. `replace` does that too, and starts a new life.
    """
    from twin_node.state import checkpoints
    from twin_node.state.reader import Reader

    settings, folder = robot(config, state)
    if bool(joints) == every:
        raise TwinError(f"name some joints or give --all; they are {', '.join(settings.joints)}")
    names = list(dict.fromkeys(joints or settings.joints))
    known_joints(settings, names)
    now = time.time()
    dated = {"time": now} if at is None else {"time": parse_time(at, "--at"), "entered": now}
    with Reader(folder, settings.robot):  # Only to refuse a folder that is not this robot's.
        pass
    text, before = note.encode(errors="replace").decode(), checkpoints.take(folder, settings.robot)
    request = dated | {"action": action.value, "joints": names, "note": text, "before": before}
    _submit(settings, folder, request, f"{action.value} of {', '.join(names)}")
    checkpoints.take(folder, settings.robot)
    with Reader(folder, settings.robot) as reader:
        for alert in reader.status()["alerts"] if at else ():
            if alert["joint"] in names and alert["kind"] == "friction" and not alert["cleared"]:
                print(f"Alert {alert['id']} stays open: its friction was measured after that time.")


def ack(
    alerts: Annotated[
        list[int] | None, typer.Argument(metavar="ALERT...", help="As numbered in the status.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="All the open alerts.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Acknowledge alerts. They stay open until their cause is gone."""
    from twin_node.state.reader import Reader

    settings, folder = robot(config, state)
    with Reader(folder, settings.robot) as reader:
        still_open = [each["id"] for each in reader.status()["alerts"] if each["cleared"] is None]
    listed = (
        f"the open ones are {', '.join(map(str, still_open))}" if still_open else "none is open"
    )
    if bool(alerts) == every:
        raise TwinError(f"give alerts' numbers or --all; {listed}")
    if unknown := [number for number in alerts or () if number not in still_open]:
        raise TwinError(f"there is no open alert {unknown[0]}; {listed}")
    if numbers := alerts or still_open:
        done = f"acknowledgement of alert {', '.join(map(str, numbers))}"
        _submit(settings, folder, {"time": time.time(), "acknowledge": numbers}, done)
    else:
        print("No alert is open.")


def _submit(config: "Config", folder: Path, request: dict[str, Any], what: str) -> None:
    """Leave the request, and apply it too unless another process owns the state."""
    from twin_node.state import requests
    from twin_node.state.database import OwnedError
    from twin_node.state.session import Session

    path, deadline = requests.leave(folder, request), time.monotonic() + TIMEOUT
    try:
        with Session(config, folder):
            pass
    except OwnedError:
        while path.exists() and time.monotonic() < deadline:
            time.sleep(0.1)
    except TwinError:
        path.unlink(missing_ok=True)
        raise
    if why := requests.take_refusal(path):
        raise TwinError(f"{why}. Nothing was recorded")
    waits = "Left for the process that owns the state"
    print(printable(f"{waits if path.exists() else 'Recorded'}: {what}."))
