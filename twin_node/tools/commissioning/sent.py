"""Which of the optional signals some data has, before the twin makes anything of them."""

from itertools import compress

import numpy as np

from twin_node.common.signals import Array, JointBlock
from twin_node.model.config import Config


class Sent:
    def __init__(self, config: Config) -> None:
        self._names = config.joint_names
        self._effort_is_pwm = np.array([bool(j.pwm_per_effort) for j in config.joints.values()])
        self._pwm, self._effort = np.zeros((2, len(self._names)), bool)
        self._down, self._up = np.zeros((2, len(self._names)))
        self.imu = False

    def add(self, rows: JointBlock) -> None:
        self._pwm |= np.isfinite(rows.pwm).any(axis=0)
        self._effort |= np.isfinite(rows.effort).any(axis=0)
        self._down += (rows.contact > 0.5).sum(axis=0)
        self._up += (rows.contact <= 0.5).sum(axis=0)
        self.imu |= bool(np.isfinite(rows.imu).all(axis=1).any())

    @property
    def servos(self) -> set[str]:
        """The joints that have a PWM, and no other effort."""
        only = np.where(self._effort, self._effort_is_pwm, self._pwm)
        return set(compress(self._names, only))

    @property
    def contact(self) -> Array:
        """By joint, as in `JointBlock`: the share of samples in contact, or NaN without any."""
        count = self._down + self._up
        return np.asarray(self._down / np.where(count, count, np.nan))
