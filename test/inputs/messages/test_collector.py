"""Companion topics meet their joint states, and what cannot be used is named."""

import numpy as np
import pytest
from bagging import battery_state, joint_state, point_cloud, serialized, temperature
from numpy.testing import assert_allclose, assert_array_equal
from table_files import EPOCH, robot

from twin_node.common.errors import ConfigError
from twin_node.inputs.messages import collector as limits
from twin_node.inputs.messages.collector import Collector
from twin_node.inputs.messages.inputs import JOINT_STATE

NAN = np.nan


class Feed:
    def __init__(self):
        sensor = {"joint": "a", "topic": "shake", "rate_hz": 1000}
        self.collector = Collector(robot(vibration={"s": sensor}))
        self.inputs = {each.key: each for each in self.collector.inputs}

    def send(self, key, content, arrival=EPOCH):
        self.collector.add(self.inputs[key], content.__msgtype__, serialized(content), arrival)

    def state(self, t):
        self.send("joint_states", joint_state(t, "ab", [1, 2], [0.5, 0], [3, 4]), t)


def test_a_reference_serves_for_50_ms_across_batches():
    feed = Feed()
    feed.send("reference", joint_state(EPOCH, "b", [7], [8], [9]))
    feed.collector.take()
    for delay in (-0.01, 0, 0.049, 0.051):
        feed.state(EPOCH + delay)
    block = feed.collector.take().joints
    assert_array_equal(block.reference_velocity[:, 1], [NAN, 8, 8, NAN])
    assert_array_equal(block.command[1], [NAN, 9])


def test_a_rare_reading_outlasts_many_of_another_joint():
    feed = Feed()
    feed.send("joint_temperatures", temperature(0, "a", 30))
    for i in range(900):
        feed.send("joint_temperatures", temperature(0, "b", i), EPOCH + i / 1000)
        if i % 300 == 0:
            feed.collector.take()
    feed.state(EPOCH + 1)
    assert_array_equal(feed.collector.take().joints.temperature, [[30, 899]])


def test_each_companion_lands_in_its_signal():
    feed = Feed()
    feed.send("motor_currents", joint_state(0, "ba", effort=[5, 6]))
    feed.send("output_states", joint_state(EPOCH, "a", [0.9]))
    feed.send("joint_temperatures", temperature(12, "b", 41.5))
    feed.send("joint_temperatures", temperature(12, "cabinet", 30))
    feed.send("battery_state", battery_state(0, 47.5))
    feed.send("ambient_temperature", temperature(12, "hall", 14.5))
    feed.state(EPOCH + 0.01)
    block = feed.collector.take().joints
    assert_array_equal(block.current, [[6, 5]])
    assert_allclose(block.output_position, [[0.905, NAN]], atol=1e-6)  # It moved on for 10 ms.
    assert_array_equal(block.temperature, [[NAN, 41.5]])
    assert_array_equal(block.bus_voltage, [47.5])
    assert_array_equal(block.ambient_temperature, [14.5])


@pytest.mark.parametrize("topic", ["ambient_temperature", "/arm/ambient_temperature"])
def test_the_default_ambient_topic_gives_way_to_another_use_of_its_name(topic):
    sensors = {"s": {"joint": "a", "topic": topic, "rate_hz": 1000}}
    for config in (robot(vibration=sensors), robot(topics={"joint_temperatures": topic})):
        collector = Collector(config)
        assert "ambient_temperature" not in [each.key for each in collector.inputs]
        assert not len(collector.take().joints)
    with pytest.raises(ConfigError, match=r"already used by topics\.ambient_temperature"):
        robot(vibration=sensors, topics={"ambient_temperature": topic})


@pytest.mark.parametrize(
    ("key", "content", "cause"),
    [
        ("joint_states", lambda: temperature(EPOCH, "a", 1), "is a sensor_msgs/msg/Temperature"),
        ("joint_states", lambda: joint_state(EPOCH, ["a"] * 4097), "more than 4096 names"),
        ("vibration.s", lambda: point_cloud(EPOCH, [[1.0]], "i"), "named x, y and z"),
        ("vibration.s", lambda: point_cloud(EPOCH, [[NAN]]), "not finite"),
        ("vibration.s", lambda: point_cloud(EPOCH, np.zeros((2**23, 1))), "larger than 32 MiB"),
    ],
)
def test_unusable_messages_are_one_finding(key, content, cause):
    feed = Feed()
    feed.send(key, content())
    feed.send(key, content())
    feed.state(EPOCH)
    batch = feed.collector.take()
    (finding,) = batch.findings
    assert (finding.category, len(batch.joints), batch.chunks) == ("data", 1, ())
    assert cause in finding.message
    assert feed.inputs[key].topic in finding.message
    assert not feed.collector.take().findings


def test_the_queue_is_bounded_and_says_what_it_dropped(monkeypatch):
    monkeypatch.setattr(limits, "MOST_WAITING", 10_000)
    feed, raw = Feed(), serialized(joint_state(EPOCH, "ab", [1, 2]))
    for _ in range(100):
        feed.collector.extend(feed.inputs["joint_states"], JOINT_STATE, [raw] * 5, [EPOCH] * 5)
    batch = feed.collector.take()
    assert 0 < len(batch.joints) < 100
    assert [finding.kind for finding in batch.findings] == ["messages_dropped"]
