"""`twin init`."""

import sys
import time
from contextlib import ExitStack
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from twin_node.cli.options import DEFAULT_CONFIG, ListenSeconds, StateFolder
from twin_node.common.errors import RecordingError, TwinError
from twin_node.common.words import printable


class DriverName(Enum):
    generic = "generic"
    ur = "ur"
    franka = "franka"
    kuka_fri = "kuka-fri"
    dynamixel = "dynamixel"
    feetech = "feetech"
    kinova = "kinova"
    xarm = "xarm"
    yaskawa = "yaskawa"
    abb = "abb"
    fanuc = "fanuc"


def init(
    context: typer.Context,
    recording: Annotated[Path | None, typer.Argument(help="A bag or table of this robot.")] = None,
    urdf: Annotated[Path | None, typer.Option(metavar="FILE", help="URDF, xacro or MJCF.")] = None,
    xacro_arg: Annotated[
        list[str] | None, typer.Option(metavar="NAME:=VALUE", help="Once for each argument.")
    ] = None,
    live: Annotated[bool, typer.Option("--live", help="Listen to the running robot.")] = False,
    seconds: ListenSeconds = 10.0,
    driver: Annotated[DriverName, typer.Option(help="What `effort` means.")] = DriverName.generic,
    name: Annotated[str | None, typer.Option(help="The robot's; by default, its URDF's.")] = None,
    floating: Annotated[
        bool | None,
        typer.Option("--floating-base/--fixed-base", help="Whether it walks; else that is found."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace existing files.")] = False,
    config: Annotated[Path, typer.Option(metavar="FILE", help="To write.")] = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Write a commented robot.yaml from a URDF, a recording or, given neither, the live graph."""
    from twin_node.inputs.recordings import open_recording
    from twin_node.tools.commissioning.drafting import Drafting
    from twin_node.tools.commissioning.inventory import Inventory, inventory_of
    from twin_node.tools.commissioning.trial import Trial

    if live and recording:
        raise TwinError("give a recording or --live, not both")
    if xacro_arg and not urdf:
        raise TwinError("--xacro-arg needs the xacro file: give --urdf")
    with ExitStack() as stack:
        drafting = stack.enter_context(Drafting(config, urdf, force, _by_name(xacro_arg or [])))
        if recording:
            settings = drafting.draft(inventory_of(recording), driver.value, name, floating)
            try:
                batches = open_recording(recording, settings, time.time()).batches()
                drafting.check(Trial.of(settings, batches))
            except RecordingError as error:
                print(f"twin: the recording was not used: {error}", file=sys.stderr)
        elif live or not urdf:
            from twin_node.ros.supervisor import require_ros

            require_ros()
            from twin_node.tools.commissioning import survey

            transport = stack.enter_context(survey.surveying(context.obj))
            settings = drafting.draft(survey.inventory(transport), driver.value, name, floating)
            drafting.check(survey.listen(transport, settings, seconds)[0])
        else:
            drafting.draft(Inventory(), driver.value, name, floating)
        for line in drafting.write():
            print(printable(line))


def _by_name(arguments: list[str]) -> dict[str, str]:
    values = {}
    for argument in arguments:
        name, mark, value = argument.partition(":=")
        if not (name and mark) or name in values:
            raise TwinError(f"--xacro-arg {argument}: write NAME:=VALUE, once for each name")
        values[name] = value
    return values
