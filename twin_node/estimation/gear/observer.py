"""Chooses, for each joint, the most direct method that has something to say."""

from collections.abc import Sequence

import numpy as np

from twin_node.estimation.gear.output import OutputEncoder, shorten
from twin_node.estimation.gear.readings import Readings
from twin_node.estimation.mechanism import Joint
from twin_node.signals import Array, Estimate, Motion, Snapshot, Unknown


class GearObserver:
    """Backlash and stiffness of every joint. `j` is a joint's place in the configuration."""

    def __init__(self, joints: Sequence[Joint]) -> None:
        self._joints = joints
        self._outputs = [OutputEncoder(joint) for joint in joints]
        self._now = 0.0

    def update(
        self, motion: Motion, load: Array, excess: Array, inertia: tuple[Array, Array]
    ) -> None:
        if not len(motion):
            return
        self._now = float(motion.t[-1])
        if motion.dt[0] == 0:
            for output in self._outputs:
                output.interrupt()
        columns = np.flatnonzero(np.isfinite(motion.output_position).any(axis=0))
        if len(columns):
            means = shorten(motion, load, columns)
            for i, j in enumerate(columns):
                self._outputs[j].add(means[:, :, i])

    def backlash(self, j: int) -> Estimate | Unknown:
        output = self._outputs[j]
        pushed = output.pushed.estimate(self._now)
        return pushed if isinstance(pushed, Estimate) else output.play.estimate(self._now)

    def stiffness(self, j: int) -> Estimate | Unknown:
        return self._outputs[j].stiffness.estimate(self._now)

    def stiffness_shift(self, j: int) -> Estimate | Unknown:
        return self._outputs[j].stiffness.shift(self._now)

    def reset(self, j: int) -> None:
        self._outputs[j] = OutputEncoder(self._joints[j])

    def snapshot(self, j: int) -> Snapshot:
        return {name: kept.snapshot() for name, kept in self._readings(j).items()}

    def restore(self, j: int, saved: Snapshot) -> None:
        for name, kept in self._readings(j).items():
            kept.restore(saved[name])

    def _readings(self, j: int) -> dict[str, Readings]:
        output = self._outputs[j]
        return {"play": output.play, "pushed": output.pushed, "stiffness": output.stiffness}
