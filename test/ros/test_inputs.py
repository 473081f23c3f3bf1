"""The subscriptions, on a real graph."""

import numpy as np
import pytest
from bagging import temperature
from live import stack, until
from plant import JOINTS, work
from table_files import robot

from twin_node.common.errors import ConfigError
from twin_node.model.config import parse_config
from twin_node.sim.quadruped import robot_document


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


def test_an_imus_topic_may_be_a_sensors_too_but_only_of_one_type():
    from twin_node.ros.inputs import Inputs
    from twin_node.ros.transport import Transport

    def inputs(kind):
        sensor = {"joint": "lf_hip", "topic": "imu", "type": kind, "rate_hz": 400}
        config = parse_config(robot_document() | {"vibration": {"trunk": sensor}})
        return Inputs(Transport(side.node), config)

    with stack() as side:
        assert {"imu", "vibration.trunk"} <= {source.key for source in inputs("Imu").inboxes}
        with pytest.raises(ConfigError, match="imu cannot be both a sensor_msgs/msg/Imu for `imu`"):
            inputs("PointCloud2")
