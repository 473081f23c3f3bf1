"""The demo's last act: the worn robot against `twin run`, over real DDS."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from twin_node.common.errors import TwinError
from twin_node.common.signals import JointBlock
from twin_node.model.config import Config
from twin_node.tools.demo.robots import SimulatedLife

DOMAINS = range(91, 102)
"""The demo keeps to one of these ROS domains, and to this machine, where no robot can see it."""

TIMEOUT = 60.0
"""Seconds for the twin to start, and to stop."""

KEPT = 60.0
"""Seconds at the start of a run whose samples are kept."""


def run_live(
    life: SimulatedLife, cycle: float, config: Config, folder: Path, seconds: float | None
) -> list[JointBlock]:
    """The first samples, having run for `seconds` or until Ctrl-C."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":  # It knows only this, which later ones warn of.
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ["ROS_DOMAIN_ID"] = str(DOMAINS[os.getpid() % len(DOMAINS)])
    os.environ.pop("ROS_STATIC_PEERS", None)
    from twin_node.ros.transport import connected
    from twin_node.tools.demo.driver import DemoDriver

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Or the twin would be left running.
    rows: list[JointBlock] = []
    namespace = "--ros-args", "-r", f"__ns:=/demo_{os.getpid()}"
    with _twin(folder, namespace) as twin, connected(config.robot, namespace) as transport:
        driver, deadline = DemoDriver(transport.node, config), time.monotonic() + TIMEOUT
        while not driver.connected:
            if twin.poll() is not None or time.monotonic() > deadline:
                raise TwinError("the twin's nodes did not come up; their reason is above")
            time.sleep(0.1)
        start = time.time() + 0.5
        robot = life.live(start)
        cycles = None if seconds is None else round(seconds / cycle)
        with suppress(KeyboardInterrupt):
            for row in islice(driver.drive(robot, start, cycle), cycles):
                if len(rows) * cycle < KEPT:
                    rows.append(row)
    return rows


@contextmanager
def _twin(folder: Path, ros_args: tuple[str, ...]) -> Iterator["subprocess.Popen[bytes]"]:
    places = "--config", str(folder / "robot.yaml"), "--state", str(folder / "state")
    process = subprocess.Popen([sys.executable, "-m", "twin_node.cli", "run", *places, *ros_args])
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(TIMEOUT)
