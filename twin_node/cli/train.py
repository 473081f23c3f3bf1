"""`twin train`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from twin_node.cli.options import DEFAULT_CONFIG, ConfigFile, StateFolder, robot
from twin_node.cli.printing import progress_bar
from twin_node.common.words import printable


def train(
    recordings: Annotated[
        list[Path], typer.Argument(metavar="RECORDING...", help="Bags or tables, seen or not.")
    ],
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Adapt the encoder's residual to this robot, where that makes it better. Needs PyTorch."""
    from twin_node.tools.adapt import adapt

    settings, folder = robot(config, state)
    with progress_bar() as show:
        outcomes = adapt(settings, folder, recordings, show)
    width = max(len(each.joint) for each in outcomes)
    print("RMS torque error on the last fifth of the motion, which was held out:")
    for each in outcomes:
        verdict = "kept" if each.kept else "not clearly better, so not kept"
        result = f"{each.before:.3g} to {each.after:.3g}, {verdict}"
        if math.isnan(each.before):
            result = "no baseline, or too little motion with effort"
        print(printable(f"  {each.joint:{width}}  {result}"))
