"""Friction is found where it was planted, and nowhere else."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from plant import COULOMB, ROTOR, Robot, feed, open_alerts, work

from twin_node.common.signals import Batch, JointBlock
from twin_node.core.dynamics.chain import USES
from twin_node.core.twin import TwinCore
from twin_node.model.physics.inertia import pseudo_inertia
from twin_node.state.status import status


def shifts(twin):
    return twin._parts.dynamics.fit.shift


def test_the_baseline_finds_the_joints_and_possible_links(commissioned):
    estimator = commissioned.twin()._parts.dynamics
    then = estimator.fit.then
    assert_allclose(then.coulomb + then.stribeck, COULOMB, rtol=0.15)
    assert_allclose(then.rotor_inertia[2], ROTOR[2], rtol=0.3)
    assert_allclose(then.thinning, 0.03, atol=0.008)
    for link in estimator.chains[0].ekf.baseline.inertial.reshape(-1, 10):
        assert np.linalg.eigvalsh(pseudo_inertia(link)).min() >= 0


def test_a_step_on_one_joint_is_measured_and_alerted_once(aged):
    twin = feed(aged.twin(), work(6, 20, shift=[0, 0.3, 0], celsius=30))
    assert_allclose(shifts(twin), [0, 0.3, 0], atol=0.025)
    (alert,) = [each for each in twin.condition().alerts if each.category == "wear"]
    assert (alert.joint, alert.kind, alert.level) == ("lift", "friction", "warning")


@pytest.mark.parametrize(
    "change",
    [{"celsius": 12}, {"celsius": 50}, {"payload": 3.0}, {"pace": 1.8}, {"pace": 0.3}],
    ids=str,
)
def test_what_is_not_wear_does_not_read_as_wear(commissioned, change):
    twin = feed(commissioned.twin(), work(5, 25, **{"celsius": 30, "program": 7, **change}))
    assert abs(shifts(twin)).max() < 0.06
    assert not open_alerts(twin, "wear")
    assert twin.condition().payload.value == pytest.approx(change.get("payload", 0), abs=0.15)


def test_a_part_picked_every_three_seconds_raises_nothing(commissioned):
    held = (np.arange(6000) // 300 % 2)[:, None]
    twin = feed(commissioned.twin(), work(5, 60, payload=2.0 * held, celsius=30))
    assert abs(shifts(twin)).max() < 0.05
    assert not twin.condition().alerts


def test_a_push_saturation_and_rest_are_each_left_out_by_name(robot):
    twin = robot.configure({"ratings": {"peak_torque": 100}}).twin()
    before, block = twin._parts.dynamics.uses.copy(), work(5, 20, celsius=30)
    block.effort[500:700, 0] += 25
    block.effort[1000:1200, 1] = 100
    rest = work(6, 4, celsius=30, pace=0.0)
    seconds = dict(zip(USES, feed(twin, block, rest)._parts.dynamics.uses - before, strict=True))
    assert 2 <= seconds["contact"][0] <= 4  # With the steps in which either began and ended.
    assert_allclose(seconds["saturation"], [0, 2, 0], atol=0.2)
    assert seconds["standstill"].min() > 3.5
    assert abs(shifts(twin)).max() < 0.04


def test_a_step_on_every_joint_is_a_data_alert(commissioned):
    twin = feed(commissioned.twin(), work(5, 40, shift=0.3, celsius=30))
    assert [(a.category, a.kind) for a in open_alerts(twin)] == [("data", "common_step")]
    assert not twin.correction().effort.limit.any()


def test_amperes_after_a_driver_upgrade_are_not_wear(commissioned):
    block = work(5, 60, celsius=30)
    twin = feed(commissioned.twin(), replace(block, effort=block.effort * 9))
    assert {alert.category for alert in open_alerts(twin) if alert.level != "info"} == {"data"}
    assert not twin.correction().effort.limit.any()


def test_how_data_is_batched_changes_nothing(commissioned):
    block = work(5, 8, shift=0.1, celsius=30)
    whole = feed(commissioned.twin(), block)
    pieces = feed(commissioned.twin(), *(block[i : i + 37] for i in range(0, len(block), 37)))
    assert_allclose(shifts(pieces), shifts(whole), atol=1e-9)


def test_a_ceiling_mount_makes_its_own_baseline(tmp_path):
    up = [0, 0, 9.81]
    twin = TwinCore(Robot(tmp_path).configure(gravity=up).config)
    feed(twin, work(0, 20, gravity=up))
    assert (
        "not enough motion"
        in status(twin.condition())["joints"]["lift"]["friction_shift"]["reason"]
    )
    feed(twin, work(0.01, 50, gravity=up, program=1), work(1, 20, [0, 0, 0.3], gravity=up))
    assert_allclose(shifts(twin), [0, 0, 0.3], atol=0.05)


def test_without_a_urdf_each_joint_has_a_model_of_its_own(tmp_path):
    twin = TwinCore(Robot(tmp_path).configure(urdf=None, tool_links=[]).config)
    twin.begin_baseline()
    feed(twin, work(0, 30, celsius=30)).close_baseline()
    yaw = status(feed(twin, work(1, 30, [0.3, 0, 0], celsius=30)).condition())["joints"]["yaw"]
    assert yaw["friction_shift"]["value"] == pytest.approx(0.3, abs=0.05)
    assert "no URDF" in yaw["note"]


def test_a_joint_without_effort_still_counts_its_hours(tmp_path):
    block, twin = work(0, 10), TwinCore(Robot(tmp_path).configure().config)
    twin.feed(Batch(JointBlock.of(block.t, 3, position=block.position)))
    joint = status(feed(twin).condition())["joints"]["bend"]
    assert joint["operating_hours"] * 3600 == pytest.approx(10, abs=0.5)
    assert "lack effort" in joint["friction_shift"]["reason"]
