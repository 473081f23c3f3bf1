"""`twin export`."""

import importlib
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from twin_node.cli.options import DEFAULT_CONFIG, ConfigFile, StateFolder, robot
from twin_node.common.errors import TwinError
from twin_node.common.files import written
from twin_node.common.words import printable


class Format(str, Enum):
    mujoco = "mujoco"
    urdf = "urdf"
    isaaclab = "isaaclab"


def export(
    target: Annotated[Format, typer.Argument(metavar="FORMAT", help="mujoco, urdf or isaaclab")],
    out: Annotated[Path, typer.Option(metavar="PATH")],
    at: Annotated[
        str, typer.Option(metavar="WHEN", help="now, baseline, or a date to forecast for.")
    ] = "now",
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Write the aged robot for a simulator."""
    from twin_node.outputs.export.robot import condition, parse_when

    settings, folder = robot(config, state)
    if any(out.resolve() == own.resolve() for own in (config, settings.urdf) if own):
        raise TwinError(f"{out}: the twin's baseline depends on this file; give --out another")
    aged = condition(settings, folder, parse_when(at))
    module = "mjcf" if target is Format.mujoco else target.value
    text, remarks = importlib.import_module(f"twin_node.outputs.export.{module}").export(aged)
    with written(out) as file:
        file.write(text)
    for line in (f"{out}: {aged.title}.", *remarks, *aged.notes):
        print(printable(line))
