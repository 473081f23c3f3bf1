"""`twin history`."""

import csv
import sys
from typing import Annotated

import typer

from twin_node.cli.options import DEFAULT_CONFIG, ConfigFile, StateFolder, known_joints, robot
from twin_node.common.records import Maintenance, Record
from twin_node.common.words import as_text


def history(
    joint: Annotated[str | None, typer.Option(metavar="NAME", help="Only this joint.")] = None,
    maintenance: Annotated[
        bool, typer.Option("--maintenance", help="List what was done to the joints instead.")
    ] = False,
    symptoms: Annotated[
        bool, typer.Option("--symptoms", help="Add columns for sensitivity and each symptom.")
    ] = False,
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Print the stored health records as CSV."""
    from twin_node.state.reader import Reader

    settings, folder = robot(config, state)
    known_joints(settings, [joint] if joint else [])
    out = csv.writer(sys.stdout, lineterminator="\n")
    with Reader(folder, settings.robot) as reader:
        events = (event for event in reader.maintenance() if joint in (None, event.joint))
        columns = slice(None if symptoms else Record._fields.index("sensitivity"))
        out.writerow((Maintenance if maintenance else Record)._fields[columns])
        for time, *cells in events if maintenance else reader.history(joint):
            out.writerow([f"{time:.6f}", *map(_cell, cells)][columns])


def _cell(value: float | str | None) -> str:
    if value is None:
        return ""
    return as_text(value) if isinstance(value, str) else f"{value:.8g}"
