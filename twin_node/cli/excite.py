"""`twin excite`."""

import csv
from pathlib import Path
from typing import Annotated

import typer

from twin_node.cli.options import DEFAULT_CONFIG, ConfigFile, StateFolder, robot
from twin_node.common.errors import TwinError
from twin_node.common.files import written
from twin_node.common.words import as_text


def excite(
    out: Annotated[Path, typer.Option(metavar="FILE.csv")] = Path("excite.csv"),
    around: Annotated[
        str | None,
        typer.Option(metavar="Q1,Q2,…", help="The pose to swing about; by default, mid-range."),
    ] = None,
    seconds: Annotated[float, typer.Option(metavar="N", min=20, max=3600)] = 90.0,
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Write a gentle trajectory for a baseline. It never moves the robot."""
    from twin_node.tools.commissioning.excitation import excitation

    settings, _ = robot(config, state)
    try:
        pose = [float(each) for each in around.split(",")] if around else None
    except ValueError:
        raise TwinError(f"--around: {around!r} is not numbers between commas") from None
    t, position, velocity = excitation(settings, seconds, pose)
    parts = "reference_position", "reference_velocity"
    with written(out) as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(
            ["time", *(as_text(f"{j}.{part}") for part in parts for j in settings.joints)]
        )
        for now, *state_now in zip(t, position, velocity, strict=True):
            rows.writerow([f"{now:.2f}", *(f"{x:.6f}" for part in state_now for x in part)])
    print(f"Wrote {out}: {seconds:g} s, from rest at {position[0].round(3).tolist()} and back.")
    print(
        "It keeps within the joints' limits, but is NOT checked for collisions. Simulate it first."
    )
