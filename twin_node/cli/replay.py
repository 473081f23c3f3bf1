"""`twin replay`."""

from pathlib import Path
from typing import Annotated

import typer

from twin_node.cli.options import DEFAULT_CONFIG, AsJson, ConfigFile, StateFolder, robot
from twin_node.cli.printing import print_status, progress_bar
from twin_node.common.words import parse_time


def replay(
    recordings: Annotated[
        list[Path], typer.Argument(metavar="RECORDING...", help="Bags, tables or LeRobot datasets.")
    ],
    baseline: Annotated[
        bool, typer.Option("--baseline", help="These show the healthy robot: make the reference.")
    ] = False,
    trace: Annotated[
        Path | None,
        typer.Option(metavar="OUT.csv", help="Write each sample's expected torque and correction."),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="When a recording that holds no date began."),
    ] = None,
    as_json: AsJson = False,
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Feed recordings through the twin, in time order. Needs no ROS."""
    from twin_node.tools import replay as driver

    settings, folder = robot(config, state)
    began = None if start is None else parse_time(start, "--start")
    with progress_bar() as show:
        status = driver.replay(
            settings,
            folder,
            recordings,
            baseline=baseline,
            trace=trace,
            start=began,
            on_progress=show,
        )
    print_status(status, as_json)
