"""`twin replay`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from twin_node.cli.options import DEFAULT_CONFIG, AsJson, ConfigFile, StateFolder, loading, robot
from twin_node.cli.printing import print_status, progress_bar
from twin_node.common.errors import StateError
from twin_node.common.words import parse_time

if TYPE_CHECKING:
    from twin_node.model.config import Config

_LARGEST_ARRAY = 2**24  # Bytes.

_log = logging.getLogger(__name__)


def replay(
    recordings: Annotated[
        list[Path], typer.Argument(metavar="RECORDING...", help="Bags, tables or LeRobot datasets.")
    ],
    vibration: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SENSOR=FILE",
            help="A vibration file of the same time; may be repeated. After the file may come "
            "`,channel=NAME` for each axis, `,unit=g`, `,scale=` the m/s² in 1 (a volt, or a WAV's "
            "full scale), and `,start=` a time or +SECONDS into the log.",
        ),
    ] = None,
    baseline: Annotated[
        bool, typer.Option("--baseline", help="These show the healthy robot: make the baseline.")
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
    with loading():
        from twin_node.tools import replay as driver

    # Once it has freed a block this large, glibc reuses its memory for smaller ones. Until then it
    # hands each batch's arrays back to the system, and the next batch faults their pages in again.
    bytes(_LARGEST_ARRAY)
    settings, folder = robot(config, state)
    began = None if start is None else parse_time(start, "--start")
    with progress_bar() as show:
        status = driver.replay(
            settings,
            folder,
            recordings,
            vibration=vibration or (),
            baseline=baseline,
            trace=trace,
            start=began,
            on_progress=show,
        )
    print_status(status, as_json)
    if settings.notify:
        _mention_notifications(settings, folder, status)


def _mention_notifications(config: "Config", folder: Path, status: dict[str, Any]) -> None:
    from twin_node.outputs.notify.queue import Queue
    from twin_node.outputs.notify.receivers import receivers

    try:
        waiting = sum(Queue(config, folder, each).preview(status) for each in receivers(config))
    except StateError as error:  # The replay is stored all the same.
        _log.warning("%s", error)
        return
    if waiting:
        _log.warning("notifications waiting: %d. `twin sync` sends them", waiting)
