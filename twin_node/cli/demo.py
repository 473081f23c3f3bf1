"""`twin demo`."""

import tempfile
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from twin_node.cli.printing import print_status


class Robot(str, Enum):
    arm = "arm"
    quadruped = "quadruped"


def demo(
    robot: Annotated[
        Robot, typer.Option(help="Which to simulate. The quadruped needs MuJoCo.")
    ] = Robot.arm,
    seconds: Annotated[
        float | None,
        typer.Option(metavar="N", min=0, max=1e6, help="Run live this long, not until Ctrl-C."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For its files; by default, a new temporary folder."),
    ] = None,
) -> None:
    """Watch a simulated robot wear out, and the twin find and correct it."""
    from twin_node.tools.demo import ROBOTS, tell

    folder = out or Path(tempfile.mkdtemp(prefix="twin_demo_"))
    tell(ROBOTS[robot.value], folder, seconds, print_status)
