"""The learned layer of a whole robot: the temporal encoder, and each joint's own residual."""

import numpy as np

from twin_node.common.lifecycle import Reset, stored
from twin_node.common.signals import Array, Motion, Residuals
from twin_node.common.workers import Offload
from twin_node.core.dynamics.estimator import Estimator
from twin_node.core.encoder.baseline_buffer import BaselineBuffer
from twin_node.core.encoder.residual import ResidualNetwork
from twin_node.core.encoder.runtime import Begun, TemporalEncoder
from twin_node.model.transmission import Transmission
from twin_node.state.schema import JointLearnedState, LearnedState


class LearnedLayer:
    """Reads what the estimator's models leave of the torque."""

    def __init__(self, estimator: Estimator, transmission: Transmission) -> None:
        self._estimator, self._names = estimator, [joint.name for joint in estimator.joints]
        self.encoder = TemporalEncoder(len(self._names))
        self.residual = ResidualNetwork(transmission)
        self.buffer = BaselineBuffer(estimator, self.encoder)

    def begin(self, residuals: Residuals, vibration: Array, offload: Offload) -> Begun | None:
        """Start the network on a step. `vibration` is each joint's health index, or NaN."""
        return self.encoder.begin(residuals, vibration, self._estimator.fit.known, offload)

    def update(self, motion: Motion, begun: Begun | None) -> None:
        """Once the estimator has had that step too."""
        estimator = self._estimator
        self.encoder.finish(begun, estimator.unsaturated, estimator.undisturbed)
        self.buffer.update(motion, estimator.temperature)

    def reset(self, reset: Reset) -> None:
        for j in reset.indices("regrease", "effort_scale"):
            self.encoder.expect_step(j)
        for j in reset.indices("replace", "baseline", "transmission"):
            self.encoder.reset(j)
            self.buffer.reset(j)
            self.residual.own[j] = None

    def state(self) -> LearnedState:
        joints = {
            name: JointLearnedState(self.encoder.state(j), self.residual.state(j))
            for j, name in enumerate(self._names)
        }
        return LearnedState(joints)

    def load(self, state: LearnedState) -> None:
        """After the estimator's own."""
        self.buffer.waiting = np.isnan(self._estimator.shift[0])
        for j, own in stored(self._names, state.joints):
            self.encoder.load(j, own.encoder)
            self.residual.load(j, own.residual)
