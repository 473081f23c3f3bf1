"""What is stored of each joint's symptoms."""

import numpy as np
from numpy.typing import NDArray

from twin_node.common.signals import Array
from twin_node.state.schema.stored import Debounced, Stored


class LevelState(Stored):
    mean: Array
    covariance: Array
    progress: Array  # Its baseline, seconds, noise variance, first temperature and last time.


class ModelFreeState(Stored):
    level: LevelState
    sums: Array


class JointSymptomsState(Stored):
    scales: tuple[float, float]  # The rest speed and the gear ratio that the next two are of.
    angle_map: Array
    motor_ripple: NDArray[np.complex128]
    binding: Array
    drag: Array
    following_error: ModelFreeState
    effort: ModelFreeState
    readings: dict[str, tuple[float, ...]]
    raised: dict[str, Debounced]
    unread: float
    lowered: float
    greased: float


class SymptomsState(Stored):
    joints: dict[str, JointSymptomsState]
