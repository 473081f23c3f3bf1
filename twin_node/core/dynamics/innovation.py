"""The innovation test: which sudden change, if any, explains the EKF's prediction error."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv

from twin_node.common.signals import Array, Mask

FRICTION_STEP = 0.3
"""The size of a sudden change in friction, as after a regreasing or a crash."""

SIGNIFICANT = 6.0
"""Log odds above which a sudden change is taken seriously (400 to 1)."""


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

    @property
    def clearly_payload(self) -> bool:
        return self.payload > self.strongest_friction + SIGNIFICANT

    @property
    def stepped(self) -> Mask:
        """The joints whose friction may be the cause."""
        return (self.friction > SIGNIFICANT / 2) & (not self.clearly_payload)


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


def allow_for_step(mean: Array, covariance: Array, slot: int, sd: float) -> bool:
    """If the data call for it, make it as if a state of N(0, sd²) had been expected to be a step.

    Otherwise the other states would each have taken a share of it for good. Widening a prior
    afterwards is a measurement of zero with a negative weight. It works in place, and leaves the
    state itself zero.
    """
    weight = FRICTION_STEP**-2 - sd**-2
    value, variance = mean[slot], min(covariance[slot, slot], sd**2)
    factor = 1 + weight * variance
    odds = -(weight * value**2 / factor + math.log(factor * (FRICTION_STEP / sd) ** 2)) / 2
    if variance < 1e-12 or odds < SIGNIFICANT / 2:
        return False
    shared = covariance[slot].copy()
    mean -= shared * weight * value / factor
    covariance -= np.outer(shared, shared) * weight / factor
    mean[slot] = covariance[slot] = covariance[:, slot] = 0
    return True


def _odds(innovation: Array, effect: Array) -> float:
    """ln N(r; 0, I + E·Eᵀ) − ln N(r; 0, I), through Woodbury's identity."""
    if not effect.size:
        return 0.0
    information, score = effect.T @ effect, innovation @ effect
    information.flat[:: len(score) + 1] += 1
    root, solution, _ = dposv(information, score)
    return float(score @ solution / 2 - np.log(root.diagonal()).sum())
