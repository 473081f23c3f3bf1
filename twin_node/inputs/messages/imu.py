"""A base's motion, from a sensor_msgs/Imu."""

import numpy as np

from twin_node.common.signals import Array
from twin_node.inputs.messages.cdr import deserialize, stamp
from twin_node.inputs.messages.inputs import IMU

ABSENT = -1
"""The first element of a covariance, where the sensor does not measure that quantity."""


def read_imu(raw: bytes) -> tuple[float, Array]:
    """The stamp, and a row of `JointBlock.imu`. Raises MalformedError."""
    message = deserialize(raw, IMU)
    row = np.concatenate([message.angular_velocity, message.linear_acceleration])
    if message.angular_covariance[0] == ABSENT:
        row[:3] = np.nan
    if message.linear_covariance[0] == ABSENT:
        row[3:] = np.nan
    return stamp(message), row
