"""Starts the nodes, starts again any that dies or hangs, and stops them in order."""

import importlib.util
import logging
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from twin_node.common.errors import TwinError
from twin_node.ros.context import NodeContext
from twin_node.ros.mailbox import Mailbox

HUNG = 120.0
"""Seconds without a heartbeat after which a node is killed. A large baseline takes a few."""

LONGEST_PAUSE = 30.0
"""Seconds before a restart, at most. The pause doubles while a node keeps dying."""

GRACE = 12.0
"""Seconds that the nodes have to store everything and leave."""

REFUSED = 2
"""A node's exit code for bad input, which it has explained."""

_log = logging.getLogger(__name__)


def require_ros() -> None:
    """Raises `TwinError` if there is no ROS 2 here."""
    if importlib.util.find_spec("rclpy") is None:
        raise TwinError(
            "this needs ROS 2. Source your ROS installation, or without one, on Linux x86-64, "
            "install twin_node with its `ros` extra"
        )


class _Node:
    def __init__(self, name: str, context: NodeContext, heartbeat: Mailbox) -> None:
        self.name, self._context, self._heartbeat = name, context, heartbeat
        self._pause, self._restart_at = 0.25, 0.0
        self._start()

    def keep_alive(self) -> None:
        now = time.monotonic()
        if self.process.poll() is None:
            if now - max(self._heartbeat.posted, self._started) > HUNG:
                self.process.kill()
        elif not self._restart_at:
            steady = now - self._started > LONGEST_PAUSE
            self._pause = 0.5 if steady else min(2 * self._pause, LONGEST_PAUSE)
            self._restart_at, code = now + self._pause, self.process.returncode
            _log.error("the %s ended with code %d; restarting it", self.name, code)
        elif now >= self._restart_at:
            self._start()

    def _start(self) -> None:
        self._started, self._restart_at = time.monotonic(), 0.0
        command = [sys.executable, "-m", "twin_node.ros", self.name.replace(" ", "_")]
        descriptors = self._context.descriptors
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=descriptors)
        assert self.process.stdin
        with suppress(BrokenPipeError), self.process.stdin as pipe:
            pickle.dump(self._context, pipe)


def supervise(context: NodeContext, on_start: Callable[[Path], object]) -> int:
    """Run until Ctrl-C, and return the exit code. `on_start` is given the state folder in use.

    Call it from a process that has no other thread yet, since it blocks the signals that stop it.
    """
    require_ros()
    stops = {signal.SIGINT, signal.SIGTERM}
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        stops.add(signal.SIGHUP)
    signal.pthread_sigmask(signal.SIG_BLOCK, stops)
    estimator = _Node("estimator", context, context.models)
    nodes = [_Node("fast loop", context, context.heartbeats), estimator]
    started = False
    try:
        while not signal.sigtimedwait(stops, 0.2):
            if started:
                for node in nodes:
                    node.keep_alive()
            elif folder := context.owned.read():
                on_start(Path(os.fsdecode(folder)))
                started = True
            elif estimator.process.poll() is not None:
                break  # What stops it from starting at all, a restart will not mend.
    finally:
        _stop(nodes)
    return estimator.process.returncode if estimator.process.returncode in (0, REFUSED) else 1


def _stop(nodes: list[_Node]) -> None:
    deadline = time.monotonic() + GRACE
    for node in nodes:
        node.process.terminate()
    for node in nodes:
        try:
            node.process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            _log.error("the %s did not stop, and was killed", node.name)
            node.process.kill()
            node.process.wait()
