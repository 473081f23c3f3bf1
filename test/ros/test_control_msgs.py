"""ros2_control's topics, live. The wheels lack their types, so their bytes travel under another."""

from types import SimpleNamespace

import numpy as np
import pytest
from control_messages import controller_state, dynamic_joint_state
from live import stack, until
from plant import JOINTS, work
from table_files import robot

from twin_node.inputs.messages.inputs import CONTROLLER_STATE, DYNAMIC_JOINT_STATE
from twin_node.tools.commissioning.draft import Draft
from twin_node.tools.commissioning.drivers import DRIVERS


@pytest.fixture
def carrier(monkeypatch):
    from std_msgs.msg import String

    from twin_node.ros import inputs, transport
    from twin_node.tools.commissioning import survey

    def message_class(name):
        return String if name.startswith("control_msgs/") else transport.message_class(name)

    for module in (inputs, survey):
        monkeypatch.setattr(module, "message_class", message_class)
    return String


def test_temperature_and_current_meet_the_joint_states(carrier):
    from sensor_msgs.msg import JointState

    from twin_node.ros.inputs import Inputs
    from twin_node.ros.transport import Transport

    def readings(i):
        lift = {"lift": {"current": 1.5, "temperature": 41.0}}
        side.send("dynamic_joint_states", dynamic_joint_state(block.t[i], lift))

    def heard():
        side.play(JOINTS, block, each=readings)
        rows = inputs.take().joints
        return np.any((rows.temperature[:, 1] == 41) & (rows.current[:, 1] == 1.5))

    block = work(0, 1)[:10]
    with stack() as side:
        side.publisher(JointState, "joint_states")
        side.publisher(carrier, "dynamic_joint_states")
        inputs = Inputs(Transport(side.node), robot(JOINTS))
        assert until(heard)


def test_init_takes_the_active_controller(carrier, monkeypatch):
    from sensor_msgs.msg import JointState

    from twin_node.ros.transport import Transport
    from twin_node.tools.commissioning import survey

    def reference(_):
        side.send("scaled/controller_state", controller_state(0, JOINTS, [0] * 3))

    def sleep(_):
        side.play(JOINTS, work(0, 1)[:50], each=reference)

    monkeypatch.setattr(survey, "time", SimpleNamespace(sleep=sleep))
    with stack() as side:
        side.publisher(JointState, "joint_states")
        side.publisher(carrier, "idle/controller_state")
        side.publisher(carrier, "scaled/controller_state")
        side.listen(carrier, "a_twins_wish/controller_state")
        until(lambda: side.node.count_publishers("scaled/controller_state"))
        graph = [
            (topic, [CONTROLLER_STATE] if topic.endswith("controller_state") else kinds)
            for topic, kinds in side.node.get_topic_names_and_types()
        ]
        side.node.get_topic_names_and_types = lambda: graph
        found = survey.inventory(Transport(side.node))
    draft = Draft.of("arm", DRIVERS["ur"], None, None, found)
    assert f"controller_state: {side.namespace}/scaled/controller_state" in draft.text()
    assert len(found.companions) == 2


def test_the_doctor_says_when_the_package_is_missing(monkeypatch):
    from twin_node.ros import inputs
    from twin_node.ros.transport import Transport
    from twin_node.tools.commissioning import survey

    def publishers(topic):
        return [SimpleNamespace(topic_type=DYNAMIC_JOINT_STATE)] * ("dynamic" in topic)

    monkeypatch.setattr(inputs, "message_class", lambda _: None)
    with stack() as side:
        side.node.get_publishers_info_by_topic = publishers
        transport = Transport(side.node)
        remarks = list(survey._topics(transport, inputs.Inputs(transport, robot(JOINTS))))
    topic = f"{side.namespace}/dynamic_joint_states"
    assert ("note", topic, "It is not read: install `control_msgs`.") in remarks
