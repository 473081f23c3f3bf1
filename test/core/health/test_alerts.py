"""Alerts persist, clear with hysteresis, never repeat, and cover more than wear."""

import re
from dataclasses import replace

import numpy as np
import pytest
from plant import DAY, EPOCH, URDF, Robot, feed, open_alerts, work
from storing import stored

from twin_node.common.lifecycle import Reset
from twin_node.common.signals import Batch, Finding, JointBlock
from twin_node.core.health.alerts import AlertBook
from twin_node.core.twin import TwinCore

WORN = Finding("wear", "friction", "warning", "worn", "a")


def test_wear_that_comes_back_reopens_its_alert_until_it_is_serviced():
    book = AlertBook(["a"])
    for t, findings in enumerate([[WORN], [WORN], [], [WORN]]):
        book.update(findings, t * 10 * DAY)
    assert [(alert.raised, alert.cleared) for alert in book.alerts] == [(0, None)]
    book.reset(Reset(np.array([True]), "regrease", 31 * DAY))
    book.update([WORN], 40 * DAY)
    assert [alert.cleared for alert in book.alerts] == [31 * DAY, None]


def test_a_cleared_alert_says_what_was_wrong_and_not_how_it_ended(commissioned):
    twin = feed(commissioned.twin(), work(5, 40, shift=[0, 0.4, 0], celsius=30, rate=25))
    (raised,) = twin.condition().alerts
    feed(twin, work(6, 240, celsius=30, rate=25))
    (cleared,) = twin.condition().alerts
    assert cleared.cleared is not None
    assert cleared.id == raised.id
    assert int(re.match(r"Friction is (-?\d+)%", cleared.message)[1]) >= 15


def test_an_alert_remembers_when_it_first_became_critical():
    book, critical = AlertBook(["a"]), replace(WORN, level="critical")
    for t, findings in enumerate([[WORN], [critical], [WORN], [critical]], 1):
        book.update(findings, t)
    book.update([critical, Finding("data", "storage", "critical", "full")], 5)
    assert [(alert.raised, alert.critical) for alert in book.alerts] == [(1, 2), (5, 5)]


@pytest.mark.parametrize(("kind", "spans"), [("stale", [(1, 3), (4, None)]), ("lost", [(1, None)])])
def test_each_outage_is_its_own_alert_and_no_return_is_acknowledged(kind, spans):
    book, found = AlertBook(["a"]), Finding("data", kind, "warning", "gone")
    book.update([found], 1)
    book.acknowledge(1, 2)
    book.update([], 3)
    book.update([found], 4)
    assert [(alert.raised, alert.cleared) for alert in book.alerts] == spans
    assert book.alerts[-1].acknowledged is None


def test_an_alert_that_gets_worse_must_be_acknowledged_again():
    book = AlertBook(["a"])
    book.update([replace(WORN, level="info")], 1)
    book.update([WORN], 2)
    book.acknowledge(1, 3)
    saved, book = stored(book.state()), AlertBook(["a"])
    book.load(saved)
    book.update([WORN], 4)
    assert (book.alerts[0].raised, book.alerts[0].acknowledged) == (2, 3)
    book.update([replace(WORN, level="critical")], 5)
    assert (book.alerts[0].raised, book.alerts[0].acknowledged) == (2, None)


def test_friction_just_under_the_limit_does_not_clear_its_alert(aged):
    twin = feed(aged.twin(), work(6, 130, shift=[0, 0.12, 0], celsius=30, rate=25))
    assert len(open_alerts(twin, "wear")) == 1
    feed(twin, work(7, 150, celsius=30, rate=25))
    assert not open_alerts(twin, "wear")


def test_derating_is_announced_with_the_time_left(robot):
    twin = robot.configure({"ratings": {"derating_temperature": 70}}).twin()
    t = np.arange(240 * 10) / 10
    celsius = np.outer(50 * -np.expm1(-t / 600), [0, 1, 0.3]) + 40  # At 70 °C after 550 s.
    feed(twin, JointBlock.of(EPOCH + 9 * DAY + t, 3, position=0 * celsius + 1, temperature=celsius))
    (alert,) = open_alerts(twin, "thermal")
    assert alert.joint == "lift"
    assert any(f"in about {minutes} minutes" in alert.message for minutes in (4, 5, 6))


def test_rms_torque_over_the_rating_is_a_load_alert(robot):
    twin = robot.configure({"ratings": {"continuous_torque": 16}}).twin()
    feed(twin, work(5, 60, celsius=30, rate=25))
    assert [(a.kind, a.joint) for a in open_alerts(twin)] == [("rms_torque", "lift")]


def test_a_sagging_bus_is_a_power_alert(commissioned):
    block = work(5, 10, celsius=30)
    block.bus_voltage[:] = np.where(np.arange(1000) < 600, 48, 38)
    (alert,) = open_alerts(feed(commissioned.twin(), block))
    assert alert.category == "power"
    assert "38.0 V" in alert.message


def test_silence_and_a_missing_joint_are_stale(commissioned):
    twin, block = commissioned.twin(live=True), work(5, 9, celsius=30)
    for signal in (block.position, block.velocity, block.effort):
        signal[100:, 2] = np.nan
    twin.feed(Batch(block))
    assert [joint.arriving for joint in twin.condition().joints.values()] == [True, True, False]
    assert [(a.kind, a.joint) for a in open_alerts(twin)] == [("stale", "bend")]
    twin.wait(6.0, block.t[-1] + 6)
    assert not any(joint.arriving for joint in twin.condition().joints.values())
    assert ("stale", None) in [(a.kind, a.joint) for a in open_alerts(twin)]


def test_a_looping_clock_is_a_data_alert_and_no_travel(commissioned):
    twin, block = commissioned.twin(live=True), work(5, 4, celsius=30)
    before = twin._parts.usage.totals(0).travel
    feed(twin, block, block)
    assert [alert.kind for alert in open_alerts(twin)] == ["clock_jump"]
    once = abs(np.diff(block.position[:, 0])).sum()
    assert twin._parts.usage.totals(0).travel - before == pytest.approx(2 * once, rel=0.02)


def test_a_simulators_stamps_do_not_age_a_real_robot(commissioned):
    twin, block = commissioned.twin(live=True), work(0, 3)
    before = twin._parts.usage.totals(0)
    feed(twin, replace(block, t=block.t - EPOCH + 1))
    assert ([a.kind for a in open_alerts(twin)], twin._parts.usage.totals(0)) == (
        ["undated"],
        before,
    )


def test_a_new_unit_on_a_lone_joint_is_not_wear(tmp_path):
    def alone(block, gain=1):
        return JointBlock.of(
            block.t, 1, position=block.position[:, :1], effort=gain * block.effort[:, :1]
        )

    twin = TwinCore(
        Robot(tmp_path).configure(urdf=None, tool_links=[], joints={"yaw": None}).config
    )
    twin.begin_baseline()
    feed(twin, alone(work(0, 20))).close_baseline()
    feed(twin, alone(work(1, 70, rate=50), gain=4))
    assert {alert.category for alert in twin.condition().alerts} == {"data"}
    assert not twin._parts.compensator_inputs(twin._estimates).known.any()


def steady(folder, speed, torque):
    ratings = {"rated_torque": 40, "rated_speed": 2, "rated_life_hours": 7000}
    robot, t = Robot(folder).configure({"ratings": ratings}), np.arange(501) / 50
    (folder / "three.urdf").write_text(URDF.replace("revolute", "continuous"))
    twin = TwinCore(robot.config)
    ones = np.ones((len(t), 3))
    signals = {"position": speed * t[:, None] * ones, "velocity": speed * ones}
    feed(twin, JointBlock.of(EPOCH + t, 3, effort=torque * ones + 1e-3 * t[:, None], **signals))
    return twin._parts.usage.totals(0)


def test_slow_heavy_hours_wear_more_than_fast_light_ones(tmp_path):
    heavy, light = steady(tmp_path, 0.2, 80), steady(tmp_path, 2.0, 8)
    assert heavy.seconds == pytest.approx(light.seconds)
    assert heavy.exposure > 1.5 * light.exposure  # Though both did the same work.
    catalogue_hours = 7000 * (2 / 0.2) * (40 / 80) ** 3
    assert heavy.catalogue_share == pytest.approx(10 / 3600 / catalogue_hours, rel=0.01)
