"""The worn robot with the twin's corrections: against `twin run` over real DDS, or without ROS."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from twin_node.common.errors import TwinError
from twin_node.common.signals import Array, JointBlock
from twin_node.common.workers import child_environment
from twin_node.core.compensation.corrector import Corrector
from twin_node.core.compensation.model import CorrectionModel
from twin_node.model.config import Config
from twin_node.outputs.page.server import serving
from twin_node.tools.demo.robots import LiveRobot, SimulatedLife

DOMAINS = range(91, 102)
"""The demo keeps to one of these ROS domains, and to this machine, where no robot can see it."""

TIMEOUT = 60.0
"""Seconds for the twin to start, and to stop."""


@dataclass(frozen=True)
class Run:
    samples: Iterator[JointBlock]  # Endless. Taking one runs a control cycle.
    keep_page_open: Callable[[], None]  # Prints its address, and lasts until Ctrl-C.


@contextmanager
def over_ros(life: SimulatedLife, cycle: float, config: Config, folder: Path) -> Iterator[Run]:
    """In real time. Raises `TwinError` if the twin does not start, or ends by itself."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":  # It knows only this, which later ones warn of.
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ["ROS_DOMAIN_ID"] = str(DOMAINS[os.getpid() % len(DOMAINS)])
    os.environ.pop("ROS_STATIC_PEERS", None)
    from twin_node.ros.transport import connected
    from twin_node.tools.demo.driver import DemoDriver

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Or the twin would be left running.
    namespace = "--ros-args", "-r", f"__ns:=/demo_{os.getpid()}"
    with _twin(folder, namespace) as twin, connected(config.robot, namespace) as transport:
        driver, deadline = DemoDriver(transport.node, config), time.monotonic() + TIMEOUT
        while not driver.connected:
            if twin.poll() is not None or time.monotonic() > deadline:
                raise TwinError("the twin's nodes did not come up; their reason is above")
            time.sleep(0.1)
        assert twin.stdout
        page = twin.stdout.readline().strip()  # All that `twin run` prints there.
        print(page, flush=True)
        start = time.time() + 0.5

        def watched() -> Iterator[JointBlock]:
            for row in driver.drive(life.live(start), start, cycle):
                if twin.poll() is not None:
                    raise TwinError("the twin's nodes have ended; their reason is above")
                yield row

        def keep_page_open() -> None:
            print(f"{page} (the robot runs on until Ctrl-C)", flush=True)
            for _ in samples:
                pass

        yield Run(samples := watched(), keep_page_open)


@contextmanager
def in_process(
    life: SimulatedLife, cycle: float, config: Config, folder: Path, model: CorrectionModel
) -> Iterator[Run]:
    """As fast as it goes, and unseen by the twin, whose page shows the recordings."""

    def keep_page_open() -> None:
        with serving(config, folder / "state") as address:
            print(f"Live page: {address} (until Ctrl-C)", flush=True)
            signal.pause()

    yield Run(_corrected(life.live(0.0), cycle, model), keep_page_open)


def _corrected(robot: LiveRobot, cycle: float, model: CorrectionModel) -> Iterator[JointBlock]:
    corrector = Corrector(model.joints)
    torque: Array = np.zeros(model.joints)
    for number in count():
        yield (row := robot.step(torque).joints)
        t = number * cycle
        if number % round(1 / cycle) == 0:
            corrector.load(model, t)
        state = row.position, row.velocity, row.reference_position, row.reference_velocity
        torque = corrector.step(t, t, *(part[0] for part in state)).torque


@contextmanager
def _twin(folder: Path, ros_args: tuple[str, ...]) -> Iterator["subprocess.Popen[str]"]:
    places = "--config", str(folder / "robot.yaml"), "--state", str(folder / "state")
    command = sys.executable, "-m", "twin_node.cli", "run", *places, *ros_args
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=child_environment())
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=TIMEOUT)
