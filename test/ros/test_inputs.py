"""The subscriptions, on a real graph."""

import numpy as np
from bagging import temperature
from live import stack, until
from plant import JOINTS, work
from table_files import robot


def test_the_ambient_temperature_meets_the_joint_states():
    from sensor_msgs.msg import JointState, Temperature

    from twin_node.ros.inputs import Inputs
    from twin_node.ros.transport import Transport

    def heard():
        side.send("ambient_temperature", temperature(0, "hall", 12.5))
        side.play(JOINTS, work(0, 1)[:10])
        return np.any(inputs.take().joints.ambient_temperature == 12.5)

    with stack() as side:
        side.publisher(JointState, "joint_states")
        side.publisher(Temperature, "ambient_temperature")
        inputs = Inputs(Transport(side.node), robot(JOINTS))
        assert until(heard)
