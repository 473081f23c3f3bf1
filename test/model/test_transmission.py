"""Motor space, for plain gears and for a differential wrist."""

import numpy as np
from numpy.testing import assert_array_equal

from twin_node.model.config import parse_config
from twin_node.model.robot import describe_robot
from twin_node.model.transmission import Transmission


def test_gear_ratios_are_the_diagonal():
    config = parse_config({"robot": "r", "joints": {"b": {"gear_ratio": 50}, "a": {}}})
    assert_array_equal(describe_robot(config).transmission.to_motor(np.array([2, 3.0])), [100, 3])


def test_a_missing_joint_spoils_only_the_motors_that_drive_it():
    wrist = Transmission(np.array([[100.0, 0, 0], [0, 50, 50], [0, 20, -20]]))
    joints = np.array([[1, 2, 3], [np.nan, 2, 3], [1, np.inf, 3]])
    motors = [[100, 250, -20], [np.nan, 250, -20], [100, np.nan, np.nan]]
    assert_array_equal(wrist.to_motor(joints), motors)
