"""The innovation test: which sudden change, if any, explains the EKF's prediction error."""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array

FRICTION_STEP = 0.3
"""The size of a sudden change in friction, as after a regreasing or a crash."""


@dataclass(frozen=True)
class InnovationTest:
    """Log odds, from the data alone, of each sudden change against there having been none."""

    payload: float
    friction: Array  # A step on this joint alone.
    all_friction: float  # Steps on any of the joints.

    @property
    def strongest(self) -> float:
        return max(self.payload, self.strongest_friction)

    @property
    def strongest_friction(self) -> float:
        return max(float(self.friction.max()), self.all_friction)


def innovation_test(
    innovation: Array, payload_effect: Array, shift_effect: Array
) -> InnovationTest:
    """All arguments are whitened; the effects are of one standard deviation of each change."""
    shift_effect = shift_effect * FRICTION_STEP
    information = (shift_effect**2).sum(axis=0)
    each = (innovation @ shift_effect) ** 2 / (1 + information) - np.log1p(information)
    return InnovationTest(
        _odds(innovation, payload_effect), each / 2, _odds(innovation, shift_effect)
    )


def _odds(innovation: Array, effect: Array) -> float:
    """ln N(r; 0, I + E·Eᵀ) − ln N(r; 0, I), through Woodbury's identity."""
    information = np.eye(effect.shape[1]) + effect.T @ effect
    score = innovation @ effect
    explained = score @ np.linalg.solve(information, score)
    return float(explained - np.linalg.slogdet(information)[1]) / 2
