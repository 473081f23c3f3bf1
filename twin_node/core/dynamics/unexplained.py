"""The torque that neither the model nor an earlier pass explains. Symptoms are looked for in it."""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.core.dynamics.ekf import Ekf

GAIN_DRIFT = 0.02
"""Of the load: how much a torque from current varies with the magnets' temperature, unmodelled."""

PAYLOAD_ERROR = 0.15
"""Of a payload's torque, since each joint's torque constant is off by its own share."""

UNMET = 1.5
"""Times the baseline's noise: what the model misses, every time, in motion that is new to it."""


@dataclass(frozen=True)
class Unexplained:
    """Arrays of (bins, joints), in Nm. NaN unless the joint slid and has a baseline."""

    torque: Array
    sd: Array  # Of the errors in it that come back on every pass, on a healthy joint.
    load: Array  # The rigid body's torque.
    moved: Array  # A learned load's change since an earlier pass.
    worth_keeping: Array  # The whole residual, where the filter is sure of the joint's condition.
    misfit_sd: Array  # Of the friction shift, where that is worth keeping.
    relearned: Array  # A learned load's change since the baseline, likewise.

    @classmethod
    def empty(cls, shape: tuple[int, ...]) -> "Unexplained":
        return cls(*np.full((7, *shape), np.nan))

    def fill(self, columns: list[int], known: Mask, **fields: Array) -> None:
        """These fields of one chain's columns, where they are `known`."""
        for name, values in fields.items():
            vars(self)[name][:, columns] = np.where(known, values, np.nan)


def recurring_sd(ekf: Ekf, load: Array, carried: Array, new: Mask) -> Array:
    """`Unexplained.sd`, given how much of the load is `carried`. It is infinite if unknown."""
    unmet = UNMET * ekf.baseline.noise if ekf.links else np.inf
    sd = GAIN_DRIFT * abs(load) + PAYLOAD_ERROR * abs(carried)
    return np.asarray(np.hypot(sd, np.where(new, unmet, 0.0)))
