"""The robots that the demo can show. Another one is another `DemoRobot`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from twin_node import sim
from twin_node.common.signals import Array, Batch, JointBlock
from twin_node.sim import Tick, Truth, quadruped


class LiveRobot(Protocol):
    def step(self, correction: Array | float = 0.0) -> Tick:
        """Run one control cycle, with `correction` Nm added to the command."""


class SimulatedLife(Protocol):
    """Days of work in which the joint `worn` wears out."""

    baseline_days: int
    worn: str
    truth: Truth

    def recordings(self) -> Iterator[Batch]:
        """One for each day."""

    def live(self, start: float, day: int = -1) -> LiveRobot:
        """The robot as worn on `day`, at the last day's work."""


@dataclass(frozen=True)
class DemoRobot:
    """A simulated robot, and the words in which its story is told."""

    name: str
    document: Callable[[], dict[str, Any]]  # Its `robot.yaml`.
    life: Callable[[float], SimulatedLife]  # That ends at this time.
    cycle: float  # Seconds per control cycle.
    work: str  # What it does on its days.
    damage: str  # What else is wrong with the worn joint in the end.
    measure: str  # What `error` gives.
    error: Callable[[JointBlock], Array]  # rad for each joint: where wear shows in a run.


def _rms_error(run: JointBlock) -> Array:
    return np.asarray(np.sqrt(np.mean((run.reference_position - run.position) ** 2, axis=0)))


def _lag_in_swing(run: JointBlock) -> Array:
    """A leg's whole error is mostly the ground's doing, and the inertia's, which cancels here."""
    lag = (run.reference_position - run.position) * np.sign(run.reference_velocity)
    swing = np.repeat(run.contact[:, 2::3] == 0, 3, axis=1)
    return np.asarray((lag * swing).sum(axis=0) / np.maximum(swing.sum(axis=0), 1))


ARM = DemoRobot(
    name="arm",
    document=sim.robot_document,
    life=lambda end: sim.Life(end, days=60, seconds=8.0, vibration_seconds=2.5),
    cycle=sim.CYCLE,
    work="work, through cold mornings, payloads and new programs",
    damage="its outer race is pitted",
    measure="tracking error, RMS",
    error=_rms_error,
)

QUADRUPED = DemoRobot(
    name="quadruped",
    document=quadruped.robot_document,
    life=lambda end: quadruped.QuadrupedLife(end, seconds=10.0),  # Enough for each leg's self-test.
    cycle=1 / quadruped.RATE,
    work="trotting, through cold mornings, payloads and changes of pace",
    damage="its gear is pitting",
    measure="mean lag behind its setpoint in swing",
    error=_lag_in_swing,
)

ROBOTS = {robot.name: robot for robot in (ARM, QUADRUPED)}
