"""Holds baseline motion for the temporal encoder until a model is fitted to give its residuals."""

from itertools import pairwise

import numpy as np

from twin_node.common.signals import Array, Motion
from twin_node.common.thinning import ThinningBuffer
from twin_node.core.dynamics.estimator import Estimator
from twin_node.core.encoder.runtime import TemporalEncoder
from twin_node.inputs.stream.steps import step_edges

MOST_STEPS, MOST_VALUES = 96, 400_000
"""What is kept, in steps and in samples × joints: at most 30 MB, whatever the robot."""

RUN = 4
"""Steps that are kept or passed over together, since a window begins in the step before."""


class BaselineBuffer:
    """Keeps an even selection of the half seconds in which a joint without a baseline has moved."""

    def __init__(self, estimator: Estimator, encoder: TemporalEncoder) -> None:
        self._estimator, self._encoder = estimator, encoder
        self._rest_speed = np.array([joint.rest_speed for joint in estimator.joints])
        self._modelled = np.array([not joint.unmodelled for joint in estimator.joints])
        self.waiting = np.ones(len(estimator.joints), bool)  # For their baseline.
        self._steps, self._offered = ThinningBuffer[tuple[Motion, Array]](MOST_VALUES), 0
        self._resting: list[tuple[Motion, slice, Array]] = []  # The last step, if not offered.

    def update(self, motion: Motion, temperature: Array) -> None:
        """Take a step that the estimator has learned from, with the temperatures that it saw."""
        if (waiting := self.waiting & self._modelled).any():
            working = abs(motion.velocity[:, waiting]) > self._rest_speed[waiting]
            working = (working & np.isfinite(motion.torque[:, waiting])).any(axis=1)
            for first, end in pairwise(step_edges(motion.t).tolist()):
                if working[first:end].any():
                    for step in (*self._resting, (motion, slice(first, end), temperature)):
                        self._offer(*step)
                    self._resting = []
                else:
                    self._resting = [(motion, slice(first, end), temperature)]
        self.hand_over()

    def hand_over(self) -> None:
        """Give the temporal encoder the motion of each joint that has just got its baseline."""
        ready = self.waiting & self._estimator.fit.known
        if ready.any():
            self.waiting = self.waiting & ~ready
            predict, steps = self._estimator.predict, self._steps.items
            residuals = [predict(motion, observed=then).residuals for motion, then in steps]
            self._encoder.set_baseline(residuals, ready)
            if not (self.waiting & self._modelled).any():
                self._steps, self._offered = ThinningBuffer(MOST_VALUES), 0

    def reset(self, joint: int) -> None:
        """What was kept shows this joint as it no longer is."""
        self.waiting[joint], self._resting = True, []
        self._steps, self._offered = ThinningBuffer(MOST_VALUES), 0

    def _offer(self, motion: Motion, rows: slice, temperature: Array) -> None:
        if self._steps.wants(run := self._offered // RUN):
            own = Motion.join([motion[rows]])  # A copy, since a view would keep all of a long step.
            size = max(own.velocity.size, MOST_VALUES // MOST_STEPS)
            self._steps.add(run, (own, temperature), min(size, MOST_VALUES // RUN))
        self._offered += 1
