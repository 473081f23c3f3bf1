"""What `twin train` has learned of each joint: torque that the analytical layer misses.

It is a function of the recent motion and the motor's angle. It reads no measured torque, so it
cannot feed on itself or answer a push.
"""

import math

import numpy as np

from twin_node.common.signals import Array, Motion, Residuals
from twin_node.core.encoder.features import MotionFeatures
from twin_node.core.encoder.perceptron import Perceptron
from twin_node.core.encoder.weights import digest
from twin_node.model.transmission import Transmission
from twin_node.state.schema import ResidualState

LARGEST = 1.5
"""In units of friction. On motion far from any it knows, a network says anything."""

RIPPLE_ORDERS = (1, 2, 4)
"""Periods per motor turn: an eccentric shaft, and a strain-wave gear's own with its overtone."""


class ResidualNetwork:
    """Torques are in units of each joint's friction at baseline. Arrays are (samples, joints)."""

    def __init__(self, transmission: Transmission) -> None:
        self._transmission, self._ratios = transmission, transmission.ratios.tolist()
        self._history, self._end = MotionFeatures(), -math.inf
        self.own: list[Perceptron | None] = [None] * len(self._ratios)

    def name(self, base: str) -> str:
        """The encoder's name, followed by a digest of what `twin train` has added to it."""
        learned = [weights for own in self.own if own for weights in own]
        return f"{base}+{digest(learned)}" if learned else base

    def torque(self, motion: Motion, block: Residuals) -> Array:
        total = np.zeros_like(block.velocity)
        if any(self.own):
            inputs = self.inputs(motion, block)
            for j, own in enumerate(self.own):
                if own:
                    total[:, j] = bounded(own(inputs[:, j])[:, 0])
        return total

    def inputs(self, motion: Motion, block: Residuals) -> Array:
        """(samples, joints, inputs). It goes on from the last call if time does."""
        dt = motion.dt.copy()
        dt[0] *= abs(motion.t[0] - dt[0] - self._end) < 1e-5
        history, self._end = self._history.features(block, dt), float(motion.t[-1])
        angles = self._transmission.shaft_motion(motion.position)[..., None] * RIPPLE_ORDERS
        return np.concatenate([history, np.sin(angles), np.cos(angles)], -1)

    def state(self, joint: int) -> ResidualState | None:
        own = self.own[joint]
        return ResidualState(self._ratios[joint], own._asdict()) if own else None

    def load(self, joint: int, state: ResidualState | None) -> None:
        """What was learned with another gear ratio has the ripple in the wrong places."""
        if state and state.gear_ratio in (None, self._ratios[joint]):
            self.own[joint] = Perceptron(**state.layers)


def bounded(torque: Array) -> Array:
    return np.asarray(np.clip(np.nan_to_num(torque), -LARGEST, LARGEST))
