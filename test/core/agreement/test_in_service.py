"""Drivers that start to mislead a twin that has its baseline, and is correcting."""

from dataclasses import replace

import numpy as np
import pinocchio
import pytest
from numpy.testing import assert_allclose
from plant import URDF, Robot, feed, open_alerts, work, write_csv
from ur10e import NM_PER_AMPERE, commission, load

from twin_node.state.status import status

WEAR = [0, 0.3, 0]


def joints(twin):
    return list(status(twin.condition())["joints"].values())


def shifts(twin):
    return [joint["friction_shift"]["value"] for joint in joints(twin)]


def hung(block, row):
    return replace(block[np.minimum(np.arange(len(block)), row)], t=block.t)


@pytest.mark.parametrize("speed", [0.03, 0.08, 0.4])
def test_a_hung_driver_teaches_nothing_counts_nothing_and_gets_no_torque(worn, tmp_path, speed):
    block, before = work(6, 20, WEAR, celsius=30), worn.status()["joints"]
    row = 200 + np.argmin(abs(abs(block.velocity[200:600, 1]) - speed))
    trace = tmp_path / "trace.csv"
    worn("replay", write_csv(tmp_path / "hung.csv", hung(block, row)), "--trace", trace)
    torque = np.genfromtxt(trace, delimiter=",", skip_header=1)[:, 2::2]
    assert abs(torque[:row]).max() > 1
    assert not torque[row + 100 :].any()
    after = worn.status()
    assert [a["kind"] for a in after["alerts"] if a["category"] == "data"] == ["driver_hung"]
    for name, joint in after["joints"].items():
        then = before[name]
        assert abs(joint["friction_shift"]["value"] - then["friction_shift"]["value"]) < 0.03
        assert (joint["operating_hours"] - then["operating_hours"]) * 3600 < row / 100 + 0.5
        assert "nothing is being learned" in joint["note"]


def test_the_last_estimate_stands_for_a_minute_and_all_returns_with_the_driver(aged):
    twin = feed(aged.twin(), hung(work(6, 70, WEAR, celsius=30, rate=25), 10))
    assert shifts(twin) == [None] * 3
    assert "can no longer be measured" in open_alerts(twin, "wear")[0].message
    feed(twin, work(7, 10, WEAR, celsius=30))
    assert_allclose(shifts(twin), WEAR, atol=0.05)
    assert not open_alerts(twin, "data")
    assert twin.correction().effort.limit[1]


def test_one_leap_of_an_encoder_costs_its_step_and_raises_nothing(aged):
    block = work(6, 8, WEAR, celsius=30)
    block.position[420:, 2] += 0.5
    twin = feed(aged.twin(), block[:450])
    assert not twin.correction().effort.limit.any()
    assert not open_alerts(feed(twin, block[450:]), "data")


def test_without_effort_there_is_no_evidence_to_correct_on(aged):
    block = work(6, 6, WEAR, celsius=30)
    twin = feed(aged.twin(), replace(block, effort=np.nan * block.effort))
    assert not twin.correction().effort.limit.any()
    assert "lack effort" in joints(twin)[1]["correction"]["withheld"]


@pytest.mark.parametrize("factor", [1.3, 0.75, 9, [1, 1.3, 1]])
def test_another_scale_of_effort_is_not_wear_and_its_setting_restores_all(robot, factor):
    def scaled(day, seconds, shift=0.0):
        block = work(day, seconds, shift, celsius=30, program=day)
        return replace(block, effort=block.effort * factor)

    robot.store(scaled(5, 30))
    twin = robot.twin()
    (alert,) = [alert for alert in open_alerts(twin) if alert.level != "info"]
    assert (alert.category, "`torque_per_effort`" in alert.message) == ("data", True)
    assert not twin.correction().effort.limit[1]

    document = robot.config.model_dump(exclude_unset=True)["joints"]
    for own, each in zip(document.values(), np.ones(3) * factor, strict=True):
        own["torque_per_effort"] = float(1 / each)
    twin = feed(robot.configure(joints=document).twin(), scaled(6, 30, WEAR))
    assert_allclose(shifts(twin), WEAR, atol=0.06)
    assert not open_alerts(twin, "data")


def test_a_real_arms_new_scale_is_measured(measured, tmp_path):
    robot, runs = commission(measured, tmp_path)
    run = load(runs["later"][0], 10)
    for factor in (1.3, 0.75):
        twin = feed(robot.twin(), replace(run, effort=factor * run.effort))
        (alert,) = open_alerts(twin, "data")
        advised = float(alert.message.split("torque_per_effort: ")[1].split("`")[0])
        assert advised == pytest.approx(NM_PER_AMPERE[0] / factor, rel=0.05)
        assert (shifts(twin), open_alerts(twin, "wear")) == ([None] * 6, [])


def test_a_driver_that_begins_to_compensate_gravity_is_not_wear(measured, tmp_path):
    robot, runs = commission(measured, tmp_path)
    block, model = load(runs["later"][1], 10), pinocchio.buildModelFromUrdf(robot.config.urdf)
    data = model.createData()
    weight = [pinocchio.computeGeneralizedGravity(model, data, q).copy() for q in block.position]
    twin = feed(
        robot.twin(), replace(block, effort=block.effort - np.divide(weight, NM_PER_AMPERE))
    )
    assert [a.kind for a in open_alerts(twin) if a.level != "info"] == ["effort_gravity"]
    assert shifts(twin) == [None] * 6


def test_the_large_joints_alone_may_change_their_scale(measured, tmp_path):
    robot, runs = commission(measured, tmp_path)
    run = load(runs["later"][1], 10)
    twin = feed(robot.twin(), replace(run, effort=run.effort * [1.3, 1.3, 1.3, 1, 1, 1]))
    assert [shift is None for shift in shifts(twin)] == [True] * 3 + [False] * 3
    assert not open_alerts(twin, "wear")


@pytest.mark.parametrize("keys", [{}, {"urdf": None, "tool_links": []}])
def test_friction_is_never_given_as_negative(tmp_path, keys):
    robot, block = Robot(tmp_path).configure(**keys), work(5, 30, celsius=30)
    robot.store(work(0, 30, celsius=30), baseline=True)
    twin = feed(robot.twin(), replace(block, effort=block.effort * [-1, 1, 1]))
    assert shifts(twin)[0] is None
    assert keys or [alert.kind for alert in open_alerts(twin)] == ["effort_sign"]


def test_a_tool_that_presses_is_no_change_of_gravity(commissioned):
    block, model = work(5, 20, celsius=30), pinocchio.buildModelFromXML(URDF)
    data, tool = model.createData(), model.getFrameId("tool")
    for position, effort in zip(block.position, block.effort, strict=True):
        frame = pinocchio.LOCAL_WORLD_ALIGNED
        effort -= 30 * pinocchio.computeFrameJacobian(model, data, position, tool, frame)[2]
    assert not open_alerts(feed(commissioned.twin(), block), "data")


def test_a_part_that_is_carried_one_way_is_no_delay(commissioned):
    t = np.arange(3000) / 100
    poses = np.array([[0, 0.5, 0.2], [0, -0.3, -0.3], [1, -0.3, -0.3], [1, 0, 0]])[
        [0, 1, 2, 3, 2, 1]
    ]
    move, u = (t // 1.5).astype(int) % 6, np.minimum(t % 1.5 / 1.2, 1)[:, None]
    way, blend = (
        poses[(move + 1) % 6] - poses[move],
        np.polynomial.Polynomial([0, 0, 0, 10, -15, 6]),
    )
    path = [way * blend.deriv(order)(u) / 1.2**order for order in range(3)]
    path[0] += poses[move]
    block = work(5, 30, payload=1.0 * (move < 3)[:, None], celsius=30, path=path)
    twin = feed(commissioned.twin(), block)
    assert not twin.condition().alerts
    assert_allclose(shifts(twin), 0, atol=0.05)


def test_a_cable_on_a_real_shoulder_is_no_change_of_scale(measured, tmp_path):
    robot, runs = commission(measured, tmp_path)
    for way in (1, -1):
        run = load(runs["later"][0], 10)
        angle = run.position[:, 1]
        run.effort[:, 1] += way * 15 * (angle - angle.mean()) / NM_PER_AMPERE[1]
        assert not [a for a in feed(robot.twin(), run).condition().alerts if a.category == "data"]


def test_a_payload_on_a_cold_worn_robot_is_no_change_of_scale(commissioned):
    block = work(5, 30, [0.1, 0.4, 0.1], payload=2.0, celsius=15, program=8)
    twin = feed(commissioned.twin(), block)
    assert not [alert for alert in twin.condition().alerts if alert.kind.startswith("effort")]
    assert shifts(twin)[1] == pytest.approx(0.4, abs=0.06)


def test_no_correction_while_a_common_step_is_open(commissioned):
    twin = feed(commissioned.twin(), work(5, 30, -0.25, celsius=30))
    feed(twin, work(6, 20, -0.1, celsius=30))
    assert [alert.kind for alert in open_alerts(twin)] == ["common_step"]
    assert not twin.correction().effort.limit.any()
