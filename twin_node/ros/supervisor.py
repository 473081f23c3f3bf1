"""Starts the nodes, starts again any that dies or hangs, and stops them in order."""

import importlib.util
import signal
from collections.abc import Callable
from pathlib import Path

from twin_node.common.errors import TwinError
from twin_node.live.processes import LOOK_EVERY, Child, block_stops, stop
from twin_node.ros.context import NodeContext


def require_ros() -> None:
    """Raises `TwinError` if there is no ROS 2 here."""
    if importlib.util.find_spec("rclpy") is None:
        raise TwinError(
            "this needs ROS 2. Source your ROS installation, or without one, on Linux x86-64, "
            "install twin_node with its `ros` extra"
        )


def supervise(context: NodeContext, on_start: Callable[[Path], object]) -> int:
    """Run until Ctrl-C, and return the exit code. `on_start` is given the state folder in use.

    Call it from a process that has no other thread yet, since it blocks the signals that stop it.
    Raises the `TwinError` that ended the estimator, if one did.
    """
    require_ros()
    stops = block_stops()
    estimator = Child("twin_node.ros.estimator", context, context.models)
    nodes = [Child("twin_node.ros.fast_loop", context, context.heartbeats), estimator]
    started = False
    try:
        while not signal.sigtimedwait(stops, LOOK_EVERY):
            if started:
                for node in nodes:
                    node.keep_alive()
            elif owned := context.owned:
                on_start(owned.folder)
                started = True
            elif estimator.ended:
                break  # What stops it from starting at all, a restart will not mend.
    finally:
        stop(nodes)
    if error := estimator.error:
        raise error
    return 1 if estimator.process.returncode else 0
