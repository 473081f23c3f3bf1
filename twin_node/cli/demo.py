"""`twin demo`."""

import tempfile
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

SECONDS = 20.0
"""Of running with the corrections, unless asked otherwise: a few rounds of the robot's work."""


class Robot(str, Enum):
    arm = "arm"
    quadruped = "quadruped"


def demo(
    robot: Annotated[
        Robot, typer.Option(help="Which to simulate. The quadruped needs MuJoCo.")
    ] = Robot.arm,
    seconds: Annotated[
        float | None,
        typer.Option(metavar="N", min=0, max=1e6, help="Run live this long, and then end."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For its files; by default, a new temporary folder."),
    ] = None,
) -> None:
    """Watch a simulated robot wear out, and the twin find and correct it.

    Without --seconds, its live page then stays open until Ctrl-C.
    """
    from twin_node.tools.demo import ROBOTS, tell

    folder = out or Path(tempfile.mkdtemp(prefix="twin_demo_"))
    tell(ROBOTS[robot.value], folder, SECONDS if seconds is None else seconds, seconds is None)
