"""`twin status`."""

import sys
import time
from typing import Annotated

import typer

from twin_node.cli.options import DEFAULT_CONFIG, AsJson, ConfigFile, StateFolder, robot
from twin_node.cli.printing import print_status
from twin_node.common.errors import TwinError
from twin_node.outputs.verdict import judge


def status(
    as_json: AsJson = False,
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 if a warning or worse is open.")
    ] = False,
    max_age: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", min=0, help="With --check, also if the data is older."),
    ] = None,
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Show the verdict, each joint's condition, and the alerts. Works while the daemon runs."""
    from twin_node.state.reader import Reader

    if max_age is not None and not check:
        raise TwinError("--max-age goes with --check")
    settings, folder = robot(config, state)
    with Reader(folder, settings.robot) as reader:
        document = reader.status()
    print_status(document, as_json)
    verdict = judge(document, time.time())
    age = verdict.freshness.age
    if old := max_age is not None and not (age is not None and age <= max_age):
        print(f"twin: there is no data from the last {max_age:g} seconds", file=sys.stderr)
    if old or (check and verdict.alarmed):
        raise typer.Exit(1)
