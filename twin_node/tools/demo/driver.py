"""A simulated robot's driver and controller, as a ROS node paced by the wall clock."""

import array
import time
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from sensor_msgs.msg import Imu, JointState, PointCloud2, PointField, Temperature
from std_msgs.msg import Header

from twin_node.client import CorrectionClient
from twin_node.common.signals import JointBlock, VibrationChunk
from twin_node.model.config import Config
from twin_node.model.legs import contact_columns
from twin_node.tools.demo.robots import LiveRobot

TEMPERATURE_EVERY = 125
"""Control cycles: twice a second."""


class DemoDriver:
    """Its node must be spun, for the corrections to arrive."""

    def __init__(self, node: Any, config: Config) -> None:
        self._node, self._joints, topics = node, list(config.joints), config.topics
        self._states = node.create_publisher(JointState, topics.joint_states, 100)
        self._references = node.create_publisher(JointState, topics.reference, 100)
        self._temperatures = node.create_publisher(Temperature, topics.joint_temperatures, 100)
        self._imu, self._feet = config.imu, contact_columns(config)
        if self._imu:
            self._inertial = node.create_publisher(Imu, self._imu.topic, 100)
        if self._feet:
            self._contacts = node.create_publisher(JointState, topics.foot_contacts, 100)
        self._sensors = {
            name: node.create_publisher(PointCloud2, sensor.topic, 20)
            for name, sensor in config.vibration.items()
        }
        limits = {name: joint.max_correction for name, joint in config.joints.items()}
        self._client = CorrectionClient(node, limits)

    @property
    def connected(self) -> bool:
        """Whether both of the twin's nodes are listening, and one is ready to answer."""
        answering = self._node.count_publishers(self._client.subscription.topic_name)
        return bool(answering) and self._states.get_subscription_count() >= 2

    def drive(self, robot: LiveRobot, start: float, cycle: float) -> Iterator[JointBlock]:
        """Run the robot from `start` with the twin's corrections. Yields each cycle's sample."""
        for number in count():
            time.sleep(max(start + number * cycle - time.time(), 0))
            tick = robot.step(self._client.torque())
            self._send(tick.joints, with_temperature=number % TEMPERATURE_EVERY == 0)
            for chunk in tick.chunks:
                self._sensors[chunk.sensor].publish(_cloud(chunk))
            yield tick.joints

    def _send(self, row: JointBlock, with_temperature: bool) -> None:
        header = _header(row.t[0])
        if self._imu:
            self._inertial.publish(_imu(_header(row.t[0], self._imu.link), row.imu[0].tolist()))
        if self._feet:
            down = row.contact[0, list(self._feet.values())].tolist()
            self._contacts.publish(JointState(header=header, name=list(self._feet), effort=down))
        for publisher, parts in (
            (self._references, (row.reference_position, row.reference_velocity, row.command)),
            (self._states, (row.position, row.velocity, row.effort)),
        ):
            message = JointState(header=header, name=self._joints)
            message.position, message.velocity, message.effort = (p[0].tolist() for p in parts)
            publisher.publish(message)
        if with_temperature:
            for joint, celsius in zip(self._joints, row.temperature[0].tolist(), strict=True):
                named = _header(row.t[0], joint)
                self._temperatures.publish(Temperature(header=named, temperature=celsius))


def _header(t: float, frame: str = "") -> Any:
    seconds, nanoseconds = divmod(round(t * 1e9), 10**9)
    return Header(stamp=Time(sec=seconds, nanosec=nanoseconds), frame_id=frame)


def _imu(header: Any, row: list[float]) -> Any:
    message = Imu(header=header)
    message.orientation_covariance[0] = -1.0  # The message's way to say that it has none.
    turning, force = message.angular_velocity, message.linear_acceleration
    turning.x, turning.y, turning.z, force.x, force.y, force.z = row
    return message


def _cloud(chunk: VibrationChunk) -> Any:
    samples, axes = chunk.samples.shape
    fields = [
        PointField(name=axis, offset=4 * i, datatype=PointField.FLOAT32, count=1)
        for i, axis in enumerate("xyz"[:axes])
    ]
    return PointCloud2(
        header=_header(chunk.t),
        height=1,
        width=samples,
        fields=fields,
        point_step=4 * axes,
        row_step=4 * axes * samples,
        data=array.array("B", np.ascontiguousarray(chunk.samples, "<f4").tobytes()),
    )
