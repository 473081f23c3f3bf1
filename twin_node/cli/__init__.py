"""The `twin` command. Each module parses, calls and prints, and imports late to start fast."""

import atexit
import gc
import logging
import os
import sys

import typer

from twin_node.cli import (
    check,
    compensate,
    dashboards,
    demo,
    diagnose,
    doctor,
    excite,
    export,
    fleet,
    history,
    init,
    listen,
    maintenance,
    recovery,
    replay,
    report,
    run,
    status,
    stiffness,
    sync,
    train,
)
from twin_node.common.errors import TwinError

COMMANDS = (
    demo.demo,
    init.init,
    doctor.doctor,
    excite.excite,
    run.run,
    listen.listen,
    replay.replay,
    status.status,
    history.history,
    report.report,
    fleet.fleet,
    check.check,
    compensate.compensate,
    stiffness.stiffness,
    diagnose.diagnose,
    train.train,
    export.export,
    maintenance.maintenance,
    maintenance.ack,
    recovery.undo,
    recovery.backup,
    recovery.restore,
    sync.sync,
)


def application() -> typer.Typer:
    app = typer.Typer(
        help="A wear-aware digital twin and predictive-maintenance daemon for robots.",
        no_args_is_help=True,
        add_completion=False,
        context_settings={"max_content_width": 100, "terminal_width": 100},
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for command in COMMANDS:
        app.command()(command)
    app.add_typer(dashboards.dashboards, name="dashboards")
    return app


def main() -> None:
    # The matrices are small, so more threads would only take cores from the robot's own stack.
    for library in ("OPENBLAS", "OMP", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # Looking for them takes 20 ms.
    atexit.register(gc.freeze)  # Or Python ends by searching every module for garbage.
    logging.basicConfig(format="twin: %(message)s")
    try:
        arguments, ros_args = run.split_ros_args(sys.argv[1:])
        application()(arguments, prog_name="twin", obj=ros_args)
    except TwinError as error:
        print(f"twin: {error}", file=sys.stderr)
        sys.exit(2)
