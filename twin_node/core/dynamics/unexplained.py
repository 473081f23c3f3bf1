"""The torque that neither the model nor an earlier pass explains. Symptoms are looked for in it."""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, zeroed
from twin_node.core.dynamics.ekf import Ekf, Sample
from twin_node.core.dynamics.joint_model import outside_force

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
    misfit_sd: Array  # Of the friction shift, were that kept.
    relearned: Array  # A learned load's change since the baseline, where that is worth keeping.

    @classmethod
    def empty(cls, shape: tuple[int, ...]) -> "Unexplained":
        return cls(*np.full((7, *shape), np.nan))

    def fill(
        self, columns: list[int], ekf: Ekf, sample: Sample, regressor: Array, moved: Array
    ) -> Array:
        """An outside force that the filter allows for is counted in.

        Returns the whole residual, with what the part adds.
        """
        load, part = regressor @ ekf.inertial, ekf.part_load(regressor, sample.new)
        force = outside_force(ekf.parameters, zeroed(sample.bins.position))
        whole, residual = ekf.residual(sample.bins, np.array([load, load + part])) + force
        unmet = UNMET * ekf.baseline.noise if ekf.links else np.inf
        sd = GAIN_DRIFT * abs(load) + PAYLOAD_ERROR * abs(regressor @ ekf.carried + part + moved)
        sd = np.hypot(sd, np.where(sample.new, unmet, 0.0))
        told = sample.used & np.isfinite(sd)
        self.torque[:, columns] = np.where(told, residual, np.nan)
        self.moved[:, columns] = np.where(told, moved, np.nan)
        self.sd[:, columns] = np.where(told, sd, np.nan)
        self.load[:, columns] = np.where(told, load, np.nan)
        return np.asarray(whole)
