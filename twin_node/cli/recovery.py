"""`twin undo`, `twin backup` and `twin restore`."""

from pathlib import Path
from typing import Annotated

import typer

from twin_node.cli.options import DEFAULT_CONFIG, ConfigFile, StateFolder, robot
from twin_node.common.words import printable, when


def undo(
    force: Annotated[
        bool, typer.Option("--force", help="Even if over an hour of later data goes with it.")
    ] = False,
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Take back the last replay or maintenance, whole. Stop the daemon first."""
    from twin_node.state import checkpoints

    settings, folder = robot(config, state)
    print(printable(f"Took back the {checkpoints.undo(folder, settings.robot, force)}."))
    _say_where_it_stands(folder, settings.robot)


def backup(
    out: Annotated[Path, typer.Option(metavar="PATH", help="A file, or a folder to put it in.")],
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Write a checked, consistent copy of the state. Works while the daemon runs."""
    from twin_node.state import checkpoints

    settings, folder = robot(config, state)
    print(printable(f"Wrote {checkpoints.backup(folder, settings.robot, out)}."))


def restore(
    path: Annotated[
        Path | None, typer.Argument(help="A backup; by default, the newest checkpoint.")
    ] = None,
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Put a backup or a checkpoint in the state's place. Stop the daemon first."""
    from twin_node.state import checkpoints

    settings, folder = robot(config, state)
    print(printable(f"Restored {checkpoints.restore(folder, settings.robot, path)}."))
    _say_where_it_stands(folder, settings.robot)


def _say_where_it_stands(folder: Path, name: str) -> None:
    from twin_node.state.checkpoints import REPLACED
    from twin_node.state.reader import Reader

    with Reader(folder, name) as reader:
        time = (reader.get("status") or {}).get("time")
    print("The state has no data." if time is None else f"The state is as of {when(time)}.")
    if (folder / REPLACED).exists():
        print(printable(f"What it replaced is kept as {folder / REPLACED}."))
