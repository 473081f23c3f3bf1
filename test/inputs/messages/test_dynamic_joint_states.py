"""Temperatures and currents from ros2_control's extra state interfaces."""

import json

import numpy as np
import pytest
from bagging import joint_state, joint_states, serialized, temperature, write_bag
from control_messages import dynamic_joint_state
from numpy.testing import assert_array_equal
from plant import JOINTS, Robot, work
from table_files import robot

from twin_node.inputs.messages.collector import Collector
from twin_node.inputs.recordings import open_recording

NAN = np.nan
READINGS = {
    "gpio": {"digital_output_0": 1.0, "temperature": 99.0},
    "b": {"temperature": 41.5, "position": 7.0, "current": -2.0},
    "a": {"velocity": 8.0, "current": 0.0, "effort": 9.0, "temperature": 30.0},
    "c": {"temperature": 0.0},
}


def taken(collector, t, **messages):
    """The batch of one joint state, after these messages or bytes."""
    inputs = {each.key: each for each in collector.inputs}
    for key, sent in (messages | {"joint_states": joint_state(t, "abc", [0] * 3)}).items():
        raw = sent if isinstance(sent, bytes) else serialized(sent)
        collector.add(inputs[key], inputs[key].types[0], raw, t)
    return collector.take()


@pytest.mark.parametrize("little_endian", [True, False])
def test_they_are_found_by_name_and_an_unwritten_temperature_is_not_one(little_endian):
    raw = serialized(dynamic_joint_state(100, READINGS), little_endian)
    rows = taken(collector := Collector(robot("abc")), 100, dynamic_joint_states=raw).joints
    assert_array_equal([rows.temperature[0], rows.current[0]], [[30, 41.5, NAN], [0, -2, NAN]])
    rows = taken(collector, 100.1).joints
    assert_array_equal([rows.temperature[0], rows.current[0]], [[30, 41.5, NAN], [NAN] * 3])


def test_a_joint_with_a_topic_of_its_own_keeps_to_it_even_when_it_is_late():
    collector = Collector(robot("abc"))
    own = {
        "joint_temperatures": temperature(100, "a", 25.0),
        "motor_currents": joint_state(100, "b", effort=[3.0]),
    }
    rows = taken(collector, 100, dynamic_joint_states=dynamic_joint_state(100, READINGS), **own)
    assert_array_equal(rows.joints.temperature[0], [25, 41.5, NAN])
    assert_array_equal(rows.joints.current[0], [0, 3, NAN])
    rows = taken(collector, 110, dynamic_joint_states=dynamic_joint_state(110, READINGS))
    assert_array_equal(rows.joints.temperature[0], [NAN, 41.5, NAN])
    assert_array_equal(rows.joints.current[0], [0, NAN, NAN])


def test_a_message_cut_anywhere_is_a_finding():
    raw, collector = serialized(dynamic_joint_state(100, READINGS)), Collector(robot("abc"))
    for end in range(len(raw)):
        batch = taken(collector, 100, dynamic_joint_states=raw[:end])
        assert [(each.kind, each.level) for each in batch.findings] == [
            ("unusable_message", "info")
        ]
        assert np.isnan(batch.joints.temperature).all()


def test_a_bag_goes_from_init_to_the_status(tmp_path):
    block, blank = work(0, 3), Robot(tmp_path)
    rows = block.t, block.position, block.velocity, np.empty((len(block), 0))
    contents = list(joint_states(JOINTS, *rows, topic="/left/joint_states"))
    for t, torques in zip(block.t, block.effort, strict=True):
        own = {"lift": {"temperature": 47.0, "current": torques[1] / 9}}
        contents.append((t, "/left/extras", dynamic_joint_state(t, own)))
        contents.append((t, "/left/plain", dynamic_joint_state(t, {"lift": {"position": 1.0}})))
    bag = write_bag(tmp_path / "bag", sorted(contents, key=lambda each: each[0]))
    assert "Took /left/extras for temperature or current." in blank("init", bag).out
    batches = open_recording(bag, blank.config, 0).batches()
    currents = np.concatenate([batch.joints.current[:, 1] for batch in batches])
    assert_array_equal(currents, block.effort[:, 1] / 9)
    status = json.loads(blank("replay", bag, "--json").out)
    assert status["joints"]["lift"]["temperature"]["celsius"] == pytest.approx(47)
