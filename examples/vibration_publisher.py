"""How a driver sends an accelerometer's samples to the twin. Put your sensor in `blocks`.

python examples/vibration_publisher.py --topic /vibration/elbow --rate 25600
"""

import argparse
import array
import itertools
import time
from contextlib import suppress

import numpy as np
import rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import PointCloud2, PointField

CHUNK = 0.05
"""Seconds. Any length will do; much shorter chunks cost more than their samples."""


def blocks(rate, start):
    """Stands for the hardware: yields the time of a block's first sample in ns, and the block.

    The time comes from counting samples. A clock read on arrival would add the bus's jitter.
    """
    size, rng = round(CHUNK * rate), np.random.default_rng()
    for first in itertools.count(0, size):
        time.sleep(max(start / 1e9 + (first + size) / rate - time.time(), 0))
        yield start + round(1e9 * first / rate), rng.normal((0, 0, 9.81), 0.1, (size, 3))


def chunk(nanoseconds, samples):
    """A message from (samples, one to three axes) in m/s²."""
    count, axes = samples.shape
    message = PointCloud2(height=1, width=count, point_step=4 * axes, row_step=4 * axes * count)
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(nanoseconds, 10**9)
    message.fields = [
        PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1)
        for i, name in enumerate("xyz"[:axes])
    ]
    # From an `array`, rclpy copies the bytes at once; from a list, it checks each.
    message.data = array.array("B", samples.astype("<f4").tobytes())
    return message


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topic", default="/vibration/elbow")
    parser.add_argument("--rate", type=float, default=25_600, help="as `rate_hz` in robot.yaml")
    args = parser.parse_args()

    rclpy.init()
    node = rclpy.create_node("accelerometer")
    qos = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
    publisher = node.create_publisher(PointCloud2, args.topic, qos)
    # Stamps must be on the clock of /joint_states, or samples meet the wrong motor angle.
    for stamp, samples in blocks(args.rate, node.get_clock().now().nanoseconds):
        publisher.publish(chunk(stamp, samples))


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
