"""`twin report`."""

from pathlib import Path
from typing import Annotated

import typer

from twin_node.cli.options import DEFAULT_CONFIG, ConfigFile, StateFolder, robot


def report(
    out: Annotated[Path, typer.Option(metavar="FILE.html")] = Path("report.html"),
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Write one self-contained page on the robot's health. Works while the daemon runs."""
    from twin_node.outputs.page.page import write_report

    write_report(*robot(config, state), out)
    print(out)
