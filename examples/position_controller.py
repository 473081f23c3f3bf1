"""A controller node that adds the twin's offsets to a position command.

    python examples/position_controller.py --ros-args -p joints:=[shoulder,elbow]

It feeds a `forward_command_controller` on the position interface, and sways the joints by `sway`
rad around where it finds them: put your own program in `program`. Try it in simulation first.
"""

import contextlib
import time

import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from twin_node.client import OffsetClient, OffsetLimits


class PositionController(Node):
    def __init__(self):
        super().__init__("position_controller")
        # In the order of the `joints` parameter of the forward command controller.
        self.joints = self.declare_parameter("joints", ["shoulder", "elbow"]).value
        self.sway = self.declare_parameter("sway", 0.0).value
        limits = OffsetLimits(
            offset=self.declare_parameter("max_offset", 0.01).value,
            rate=self.declare_parameter("max_offset_rate", 0.3).value,
            lower=self.declare_parameter("lower", -np.pi).value,
            upper=self.declare_parameter("upper", np.pi).value,
        )
        self.home = self.began = None

        self.offsets = OffsetClient(self, dict.fromkeys(self.joints, limits))
        self.references = self.create_publisher(JointState, "twin/reference", 1)
        self.commands = self.create_publisher(
            Float64MultiArray, "forward_position_controller/commands", 1
        )
        self.create_subscription(JointState, "joint_states", self.control, qos_profile_sensor_data)

    def program(self, t):
        """The setpoints and their velocities, `t` seconds after the start."""
        return self.home + self.sway * (1 - np.cos(t)), np.full_like(
            self.home, self.sway * np.sin(t)
        )

    def control(self, state):
        if not set(self.joints) <= set(state.name[: len(state.position)]):
            return
        if self.home is None:
            order = [state.name.index(joint) for joint in self.joints]
            self.home, self.began = np.take(state.position, order), time.monotonic()
        setpoints, speeds = self.program(time.monotonic() - self.began)
        command = self.offsets.command(setpoints, state.header.stamp)
        self.commands.publish(Float64MultiArray(data=command.tolist()))

        # The twin's reference is the setpoint without the offset.
        reference = JointState(header=state.header, name=self.joints)
        reference.position, reference.velocity = setpoints.tolist(), speeds.tolist()
        self.references.publish(reference)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(PositionController())
