"""The torque that the analytical layer misses, from motion and the latent alone.

    r = friction at baseline × [Σ latentₖ·rₖ(history) + own(history, angle)]

The rₖ are shipped, serve every joint, and add nothing to one that is as it was at baseline.
`own` is what `twin train` has learned of one joint.
No term reads measured torque, so the residual cannot feed on itself or answer a push.
"""

import math
from pathlib import Path

import numpy as np

from twin_node.common.signals import Array, Motion, Residuals
from twin_node.core.encoder.features import MotionFeatures, steady
from twin_node.core.encoder.perceptron import Perceptron
from twin_node.core.encoder.weights import RESIDUAL, digest, read_arrays
from twin_node.model.transmission import Transmission
from twin_node.state.schema import ResidualState

LARGEST = 1.5
"""For each part, in units of friction. On motion far from any it knows, a network says anything."""

RIPPLE_ORDERS = (1, 2, 4)
"""Periods per motor turn: an eccentric shaft, and a strain-wave gear's own with its overtone."""


class ResidualNetwork:
    """Torques are in units of each joint's friction at baseline. Arrays are (samples, joints)."""

    def __init__(self, transmission: Transmission, folder: Path) -> None:
        self._shared = Perceptron(**read_arrays(folder / RESIDUAL))
        self._transmission, self._ratios = transmission, transmission.ratios.tolist()
        self._history, self._end = MotionFeatures(), -math.inf
        self.own: list[Perceptron | None] = [None] * len(self._ratios)

    def name(self, base: str) -> str:
        """The encoder's name, followed by a digest of what `twin train` has added to it."""
        learned = [weights.tobytes() for own in self.own if own for weights in own]
        return f"{base}+{digest(*learned)}" if learned else base

    def torque(self, motion: Motion, block: Residuals, latent: Array) -> Array:
        """The whole residual. `latent` is (joints, dimensions)."""
        total, inputs = self.parts(motion, block, latent)
        for j, own in enumerate(self.own):
            if own:
                total[:, j] += bounded(own(inputs[:, j])[:, 0])
        return total

    def parts(self, motion: Motion, block: Residuals, latent: Array) -> tuple[Array, Array]:
        """The shipped part, and the inputs of `own`. It goes on from the last call if time does."""
        dt = motion.dt.copy()
        dt[0] *= abs(motion.t[0] - dt[0] - self._end) < 1e-5
        history, self._end = self._history.features(block, dt), float(motion.t[-1])
        angles = self._transmission.shaft_motion(motion.position)[..., None] * RIPPLE_ORDERS
        inputs = np.concatenate([history, np.sin(angles), np.cos(angles)], -1)
        return shared_torque(self._shared, history, latent), inputs

    def change(self, velocity: Array, friction: Array, load: Array, latent: Array) -> Array:
        """What the latent adds to friction in steady sliding: the part that wear has brought."""
        way = np.array([1.0, -1.0])[:, None, None]
        terms = self._shared(steady(way * velocity, way * friction, load))
        return bounded(((terms[0] - terms[1]) / 2 * latent).sum(-1))

    def state(self, joint: int) -> ResidualState | None:
        own = self.own[joint]
        return ResidualState(self._ratios[joint], own._asdict()) if own else None

    def load(self, joint: int, state: ResidualState | None) -> None:
        """What was learned with another gear ratio has the ripple in the wrong places."""
        if state and state.gear_ratio in (None, self._ratios[joint]):
            self.own[joint] = Perceptron(**state.layers)


def shared_torque(network: Perceptron, history: Array, latent: Array) -> Array:
    return bounded((network(history) * latent).sum(-1))


def bounded(torque: Array) -> Array:
    return np.asarray(np.clip(np.nan_to_num(torque), -LARGEST, LARGEST))
