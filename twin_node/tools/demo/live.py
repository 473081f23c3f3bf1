"""The demo's last act: the worn arm against `twin run`, over real DDS."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import numpy as np

from twin_node.common.errors import TwinError
from twin_node.common.signals import Array
from twin_node.model.config import Config
from twin_node.sim import CYCLE, Life

DOMAINS = range(91, 102)
"""The demo keeps to one of these ROS domains, and to this machine, where no robot can see it."""

TIMEOUT = 60.0
"""Seconds for the twin to start, and to stop."""


def run_live(life: Life, config: Config, folder: Path, seconds: float | None) -> Array:
    """The tracking errors of the first minute, having run for `seconds` or until Ctrl-C."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":  # It knows only this, which later ones warn of.
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ["ROS_DOMAIN_ID"] = str(DOMAINS[os.getpid() % len(DOMAINS)])
    os.environ.pop("ROS_STATIC_PEERS", None)
    from twin_node.ros.transport import connected
    from twin_node.tools.demo.driver import DemoDriver

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Or the twin would be left running.
    errors: list[Array] = []
    namespace = "--ros-args", "-r", f"__ns:=/demo_{os.getpid()}"
    with _twin(folder, namespace) as twin, connected("simulated_arm", namespace) as transport:
        driver, deadline = DemoDriver(transport.node, config), time.monotonic() + TIMEOUT
        while not driver.connected:
            if twin.poll() is not None or time.monotonic() > deadline:
                raise TwinError("the twin's nodes did not come up; their reason is above")
            time.sleep(0.1)
        start = time.time() + 0.5
        cycles = None if seconds is None else round(seconds / CYCLE)
        with suppress(KeyboardInterrupt):
            for error in islice(driver.drive(life.live(start), start), cycles):
                if len(errors) * CYCLE < 60:
                    errors.append(error)
    return np.array(errors)


@contextmanager
def _twin(folder: Path, ros_args: tuple[str, ...]) -> Iterator["subprocess.Popen[bytes]"]:
    places = "--config", str(folder / "robot.yaml"), "--state", str(folder / "state")
    process = subprocess.Popen([sys.executable, "-m", "twin_node.cli", "run", *places, *ros_args])
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(TIMEOUT)
