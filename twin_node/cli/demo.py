"""`twin demo`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from twin_node.cli.printing import print_status


def demo(
    seconds: Annotated[
        float | None,
        typer.Option(metavar="N", min=0, max=1e6, help="Run live this long, not until Ctrl-C."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For its files; by default, a new temporary folder."),
    ] = None,
) -> None:
    """Watch a simulated arm wear out, and the twin find and correct it."""
    from twin_node.tools.demo import tell

    tell(out or Path(tempfile.mkdtemp(prefix="twin_demo_")), seconds, print_status)
