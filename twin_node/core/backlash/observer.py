"""Chooses, for each joint, the most direct method that has something to say."""

from collections.abc import Sequence

import numpy as np

from twin_node.common.signals import Array, Estimate, Motion, Snapshot, Unknown
from twin_node.core.backlash import crossings
from twin_node.core.backlash.measurements import Measurements
from twin_node.core.backlash.motor import MotorSide
from twin_node.core.backlash.output import OutputEncoder, shorten
from twin_node.core.backlash.trace import Samples
from twin_node.model.robot import Joint

STRETCH = 2.0
"""Seconds of motor signals that are looked at together: long beside the overlap that they need."""


class GearObserver:
    """Backlash and stiffness of every joint. `j` is a joint's place in the configuration."""

    def __init__(self, joints: Sequence[Joint]) -> None:
        self._joints = joints
        self._outputs = [OutputEncoder(joint) for joint in joints]
        self._motors = [MotorSide(joint) for joint in joints]
        self._waiting: list[Samples] = []
        self._now = self._since = 0.0

    def update(
        self, motion: Motion, load: Array, excess: Array, inertia: tuple[Array, Array]
    ) -> None:
        """Take the next block.

        `load` is the rigid-body torque through each gear and `excess` the measured torque less the
        expected one, both worked out with `motion.acceleration`. `inertia` holds the rotors' and
        the links', as each joint feels them at the block's end. Any of these may be NaN.
        """
        if not len(motion):
            return
        self._now = float(motion.t[-1])
        if motion.dt[0] == 0:
            self._waiting, self._since = [], float(motion.t[0])
            for output in self._outputs:
                output.interrupt()

        columns = np.flatnonzero(np.isfinite(motion.output_position).any(axis=0))
        if len(columns):
            means = shorten(motion, load, columns)
            for i, j in enumerate(columns):
                self._outputs[j].add(means[:, :, i])

        rotor, link = inertia
        before = self._waiting[-1].link[-1] if self._waiting else link
        links = np.linspace(before, link, len(motion))
        signals = motion.velocity, motion.acceleration, load, excess
        self._waiting.append(Samples(motion.t, *signals, np.broadcast_to(rotor, load.shape), links))
        if self._now - self._since >= STRETCH - 0.1:
            self._look_at_motors()

    def backlash(self, j: int) -> Estimate | Unknown:
        """Total lost motion, in rad."""
        output = self._outputs[j]
        direct = output.play.estimate(self._now), output.pushed.estimate(self._now)
        return self._first(j, *direct, self._motors[j].backlash(self._now))

    def stiffness(self, j: int) -> Estimate | Unknown:
        """In Nm/rad, at the loads that the joint has lately carried."""
        sources = self._outputs[j].stiffness, self._motors[j].stiffness
        return self._first(j, *(source.estimate(self._now) for source in sources))

    def stiffness_shift(self, j: int) -> Estimate | Unknown:
        """Stiffness now over stiffness at baseline, minus 1, by one method and at like loads."""
        sources = self._outputs[j].stiffness, self._motors[j].stiffness
        return self._first(j, *(source.shift(self._now) for source in sources))

    def reset(self, j: int) -> None:
        """Forget this joint's past, so that its next readings are its baseline."""
        joint = self._joints[j]
        self._outputs[j], self._motors[j] = OutputEncoder(joint), MotorSide(joint)

    def snapshot(self, j: int) -> Snapshot:
        readings = {name: kept.snapshot() for name, kept in self._readings(j).items()}
        seen, motor = self._outputs[j].seen, self._motors[j]
        memory = {"output": seen, "obstacle": motor.obstacle, "knocked": list(motor.knocked)}
        return {**readings, **memory, "now": self._now}

    def restore(self, j: int, saved: Snapshot) -> None:
        self.reset(j)
        for name, kept in self._readings(j).items():
            if name in saved:
                kept.restore(saved[name])
        self._outputs[j].seen, self._motors[j].obstacle = saved["output"], saved["obstacle"]
        self._motors[j].knocked.extend(saved["knocked"])
        self._now = max(self._now, saved["now"])

    def _look_at_motors(self) -> None:
        samples = Samples.join(self._waiting)
        period = float(samples.t[-1] - samples.t[0]) / max(len(samples) - 1, 1)
        for j, motor in enumerate(self._motors):
            if not self._outputs[j].seen:
                motor.add(samples, j, self._since, period)
        overlap = np.searchsorted(samples.t, self._now - crossings.BEFORE - crossings.AFTER)
        self._waiting, self._since = [samples[max(int(overlap) - 1, 0) :]], self._now

    def _first(self, j: int, *answers: Estimate | Unknown) -> Estimate | Unknown:
        """The first estimate; failing that, the reason of the method that this joint relies on."""
        reasons = []
        for answer in answers:
            if isinstance(answer, Estimate):
                return answer
            reasons.append(answer.reason)
        if self._outputs[j].seen:
            return Unknown(reasons[0])
        return Unknown(f"no output encoder, and {self._motors[j].obstacle or reasons[-1]}")

    def _readings(self, j: int) -> dict[str, Measurements]:
        output, motor = self._outputs[j], self._motors[j]
        return {
            "twist_play": output.play,
            "pushed_play": output.pushed,
            "knock_play": motor.play,
            "take_up_play": motor.taken_up,
            "twist_stiffness": output.stiffness,
            "ringing_stiffness": motor.stiffness,
        }
