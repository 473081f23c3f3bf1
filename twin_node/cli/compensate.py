"""`twin compensate`."""

from pathlib import Path
from typing import Annotated

import typer

from twin_node.cli.options import (
    DEFAULT_CONFIG,
    ConfigFile,
    StateFolder,
    default_state,
    stored_twin,
)
from twin_node.cli.printing import progress_bar
from twin_node.common.words import printable, when


def compensate(
    plan: Annotated[
        Path, typer.Argument(metavar="PLAN.csv", help="`time`, and each `<joint>.position`.")
    ],
    out: Annotated[Path, typer.Option(metavar="OUT.csv", help="Where to write the result.")],
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Add position offsets to a planned trajectory, row for row. It ages nothing.

    Only the positions change. Velocities and accelerations stay those of the path to be followed.
    """
    from twin_node.state.database import FILE
    from twin_node.tools import compensate as tool

    twin = stored_twin(config, state)
    with progress_bar() as show:
        outcomes, remarks = tool.compensate(twin, plan, out, show)

    width = max(map(len, twin.config.joints))
    for each in outcomes:
        unit = "mrad" if each.joint.rotary else "mm"
        size = f"up to {1e3 * each.largest:.3g} {unit}, ending at {1e3 * each.last:+.3g}"
        first, *rest = [size, *each.remarks] if each.largest else each.remarks or [""]
        print(printable(f"{each.joint.name:<{width}}  {'no offset: ' * (not each.largest)}{first}"))
        for remark in rest:
            print(printable(f"{'':<{width}}  {remark}"))
    if not ((folder := state or default_state(twin.config.robot)) / FILE).exists():
        remarks.append(f"There is no state in {folder}, so no wear is known.")
    for remark in remarks:
        print(printable(remark))
    if any(each.largest for each in outcomes):
        dated = f", for the robot as it was on {when(twin.now)}" if twin.now > 0 else ""
        print(printable(f"Wrote {out}{dated}."))
    else:
        print(printable(f"Wrote {out}, which is the same as the plan."))
