"""The controller's reference, from either of its topics, live and in bags."""

from itertools import permutations

import numpy as np
import pytest
from bagging import joint_state, serialized
from numpy.testing import assert_array_equal
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from twin_node.inputs.messages.collector import Collector
from twin_node.inputs.messages.fast import References
from twin_node.inputs.messages.inputs import CONTROLLER_STATE, JOINT_STATE
from twin_node.model.config import parse_config

MS = 10**6


def controller_state(t, names, position, velocity):
    store = get_typestore(Stores.ROS2_JAZZY)
    points = "".join(
        f"trajectory_msgs/JointTrajectoryPoint {p}\n" for p in ("reference", "feedback")
    )
    fields = f"std_msgs/Header header\nstring[] joint_names\n{points}"
    store.register(get_types_from_msg(fields, CONTROLLER_STATE))
    pause = store.types["builtin_interfaces/msg/Duration"](0, 0)
    point = store.types["trajectory_msgs/msg/JointTrajectoryPoint"]
    reference = point(np.array(position), np.array(velocity), np.full(2, 7.0), np.empty(0), pause)
    feedback = point(*np.full((4, 2), 8.0), pause)
    state = store.types[CONTROLLER_STATE](joint_state(t, []).header, names, reference, feedback)
    return bytes(store.serialize_cdr(state, CONTROLLER_STATE))


def test_a_trajectory_controllers_state_is_a_reference_without_a_command():
    raw = controller_state(100.0, ["b", "a"], [1.0, 2.0], [3.0, 4.0])
    references = References(["a", "b"])
    references.add(raw, 0)
    assert_array_equal(references.at(100_000 * MS, 0), [[2, 1], [4, 3]])

    collector = Collector(parse_config({"robot": "r", "joints": {"a": None, "b": None}}))
    inputs = {each.key: each for each in collector.inputs}
    collector.add(inputs["controller_state"], CONTROLLER_STATE, raw, 100.0)
    state = serialized(joint_state(100.0, ["a", "b"], [0, 0]))
    collector.add(inputs["joint_states"], JOINT_STATE, state, 100.0)
    rows = collector.take().joints
    assert_array_equal([rows.reference_velocity[0], rows.command[0]], [[4, 3], [np.nan] * 2])


def test_each_controllers_reference_lasts_fifty_milliseconds():
    references = References(["a", "b"])
    references.add(serialized(joint_state(100.0, ["a"], [1], [2])), 500 * MS)
    references.add(serialized(joint_state(0, ["b"], [3], [4])), 520 * MS)
    assert_array_equal(references.at(100_049 * MS, 549 * MS)[1], [2, 4])
    assert_array_equal(references.at(100_050 * MS, 550 * MS)[1], [np.nan, 4])
    assert references.at(100_070 * MS, 570 * MS) == (None, None)


@pytest.mark.parametrize("order", list(permutations(range(4)))[::5])
def test_controllers_may_send_positions_or_velocities_alone_to_loop_and_estimator(order):
    joints = ["a", "b", "c", "d"]
    sent = (["a"], [1], []), (["b"], [2], []), (["c"], [], [3]), (["d"], [4], [5])
    references = References(joints)
    collector = Collector(parse_config({"robot": "r", "joints": dict.fromkeys(joints)}))
    inputs = {each.key: each for each in collector.inputs}
    for raw in (serialized(joint_state(100.0, *sent[i])) for i in order):
        references.add(raw, 0)
        collector.add(inputs["reference"], JOINT_STATE, raw, 100.0)
    state = serialized(joint_state(100.01, joints, [0] * 4))
    collector.add(inputs["joint_states"], JOINT_STATE, state, 100.01)
    rows, expected = collector.take().joints, [[1, 2, np.nan, 4], [np.nan, np.nan, 3, 5]]
    assert_array_equal(references.at(100_010 * MS, 0), expected)
    assert_array_equal([rows.reference_position[0], rows.reference_velocity[0]], expected)


def test_without_stamp_or_arrival_a_reference_is_dated_by_the_first_state_that_uses_it():
    references, raw = References(["a"]), serialized(joint_state(0, ["a"], [1], [2]))
    references.add(raw, 0)
    assert references.at(100_000 * MS, 0) == ([1], [2])
    assert references.at(100_049 * MS, 0) == ([1], [2])
    assert references.at(100_050 * MS, 0) == (None, None)


@pytest.mark.parametrize("stamp", [0, 100.0])
def test_a_reference_whose_age_cannot_be_told_is_not_used(stamp):
    references = References(["a"])
    references.add(serialized(joint_state(stamp, ["a"], [1], [2])), 0)
    assert references.at(0, 0) == (None, None)


def test_nor_does_the_estimator_use_one_without_stamp_or_arrival():
    collector = Collector(parse_config({"robot": "r", "joints": {"a": None}}))
    inputs = {each.key: each for each in collector.inputs}
    collector.add(inputs["reference"], JOINT_STATE, serialized(joint_state(0, ["a"], [1], [2])), 0)
    collector.add(inputs["joint_states"], JOINT_STATE, serialized(joint_state(100, ["a"], [0])), 0)
    assert np.isnan(collector.take().joints.reference_velocity).all()
