"""`twin run`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from twin_node.cli.options import DEFAULT_CONFIG, ConfigFile, StateFolder, default_state, robot

ROS_ARGS = "--ros-args"


def run(
    context: typer.Context,
    page: Annotated[bool, typer.Option(help="Serve the live page.")] = True,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to serve it. Anyone there can read it.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default 8642, or else a free one.")
    ] = None,
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Run the twin beside a robot until Ctrl-C.

    Beyond loopback, the page takes acknowledgements and work only if TWIN_PAGE_TOKEN is set.
    ROS's own arguments come last, as in: --ros-args -r __ns:=/left -p use_sim_time:=true
    """
    from twin_node.outputs.page.server import serving
    from twin_node.ros.context import NodeContext
    from twin_node.ros.supervisor import supervise

    settings, folder = robot(config, state)
    simulated = state or default_state(settings.robot, simulated=True)
    nodes = NodeContext(settings, folder, simulated, context.obj)
    with ExitStack() as stack:

        def announce(owned: Path) -> None:
            print(f"twin: watching {settings.robot}; its state is in {owned}", file=sys.stderr)
            if page:
                address = stack.enter_context(
                    serving(settings, owned, host, port, nodes.live_status)
                )
                print(f"Live page: {address}", flush=True)

        raise typer.Exit(supervise(nodes, announce))


def split_ros_args(arguments: list[str]) -> tuple[list[str], tuple[str, ...]]:
    """Ours, and those for ROS: each `--ros-args` up to the next `--`, or the end."""
    ours: list[str] = []
    theirs: list[str] = []
    into = ours
    for argument in arguments:
        into = theirs if argument == ROS_ARGS else into
        into.append(argument)
        into = ours if argument == "--" else into
    return ours, tuple(theirs)
