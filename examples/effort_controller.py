"""A controller node that adds the twin's corrections, and feeds `forward_command_controller`.

    python examples/effort_controller.py --ros-args -p joints:=[shoulder,elbow]

It holds the joints where it finds them, by PD alone: put your own control law in `law`. Try it in
simulation first. `forward_command_controller` keeps its last command for ever, so this node sends
zero torque as it leaves, and the robot must still have a watchdog of its own for a crash.
"""

import contextlib

import numpy as np
import rclpy
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from twin_node.client import CorrectionClient


class EffortController(Node):
    def __init__(self):
        super().__init__("effort_controller")
        # In the order of the `joints` parameter of the forward command controller.
        self.joints = self.declare_parameter("joints", ["shoulder", "elbow"]).value
        self.stiffness = self.declare_parameter("stiffness", 200.0).value
        self.damping = self.declare_parameter("damping", 15.0).value
        limit = self.declare_parameter("max_correction", 5.0).value
        self.goal = None

        self.corrections = CorrectionClient(self, dict.fromkeys(self.joints, limit))
        self.references = self.create_publisher(JointState, "twin/reference", 1)
        self.commands = self.create_publisher(
            Float64MultiArray, "forward_command_controller/commands", 1
        )
        self.create_subscription(JointState, "joint_states", self.control, qos_profile_sensor_data)

    def law(self, position, velocity):
        """The reference's position and velocity, and the torque before correction."""
        self.goal = position if self.goal is None else self.goal
        torque = self.stiffness * (self.goal - position) - self.damping * velocity
        return self.goal, np.zeros_like(velocity), torque

    def control(self, state):
        if not set(self.joints) <= set(state.name[: len(state.velocity)]):
            return
        order = [state.name.index(joint) for joint in self.joints]
        goal, speed, torque = self.law(
            np.take(state.position, order), np.take(state.velocity, order)
        )
        self.command(torque + self.corrections.torque(state.header.stamp))

        reference = JointState(header=state.header, name=self.joints, effort=torque.tolist())
        reference.position, reference.velocity = goal.tolist(), speed.tolist()
        self.references.publish(reference)

    def command(self, torque):
        self.commands.publish(Float64MultiArray(data=torque.tolist()))


if __name__ == "__main__":
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # So as to publish after Ctrl-C.
    node = EffortController()
    try:
        with contextlib.suppress(KeyboardInterrupt):
            while True:
                rclpy.spin_once(node, timeout_sec=0.1)
    finally:
        node.command(np.zeros(len(node.joints)))
        rclpy.shutdown()
