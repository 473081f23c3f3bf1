"""Other people's robots, as they were recorded."""

import json

import numpy as np
import pytest
import yaml
from plant import DAY, EPOCH, Robot, feed
from scipy.io import loadmat
from scipy.linalg import lstsq
from scipy.ndimage import minimum_filter1d
from scipy.signal import butter, filtfilt
from ur10e import JOINTS, commission

from twin_node.common.signals import JointBlock
from twin_node.core.twin import TwinCore
from twin_node.model.config import Config, parse_config
from twin_node.model.robot import describe_robot
from twin_node.state.status import status


def test_the_emps_axis_has_its_published_parameters(measured, tmp_path):
    path = measured / "emps" / "DATA_EMPS.mat"
    axis = {"type": "prismatic", "torque_per_effort": loadmat(path)["gtau"].item()}
    table = {"time": "t", "position": "qm", "effort": "vir"}
    robot = Robot(tmp_path).configure(urdf=None, tool_links=[], joints={"axis": axis}, table=table)
    done = robot("replay", path, "--baseline", "--start", EPOCH, "--json")
    found = json.loads(done.out)["joints"]["axis"]["baseline"]
    speed = np.array([0.05, 0.125])  # The range in which it works.
    assert found["inertia"] == pytest.approx(95.11, rel=0.01)
    friction = found["coulomb"] + found["viscous"] * speed
    assert friction == pytest.approx(20.39 + 203.5 * speed, rel=0.03)

    # The published split between the two rests on the reversals, which the twin leaves out.
    run = loadmat(path)
    v = 1000 * np.gradient(filtfilt(*butter(4, 0.2), run["qm"].ravel()))
    terms = np.column_stack([np.sign(v), v, 1000 * np.gradient(v), np.ones_like(v)])[50:-50]
    force, sliding = (run["gtau"] * run["vir"])[50:-50, 0], minimum_filter1d(abs(v), 70) > 0.004
    assert lstsq(terms, force)[0][:2] == pytest.approx([20.39, 203.5], rel=0.01)
    rival = lstsq(terms[sliding[50:-50]], force[sliding[50:-50]])[0][:2]
    assert [found["coulomb"], found["viscous"]] == pytest.approx(rival, rel=0.02)


@pytest.mark.parametrize(("year", "published"), [(2022, [0.093, 0.078]), (2023, [0.16, 0.12])])
def test_a_fast_pendulum_has_about_its_published_friction(measured, tmp_path, year, published):
    """Least squares leaves twice as much noise as there is friction, so wear would not show."""
    urdf, text = tmp_path / "robot.urdf", (measured / "pendulum" / "pendulum.urdf").read_text()
    urdf.write_text(text.replace("</robot>", '<link name="world"/></robot>'))
    twin = TwinCore(Config(robot="pendulum", urdf=urdf, joints={"Joint1": {}, "Joint2": {}}))
    twin.begin_baseline()
    for i in range(5):
        run = np.load(measured / "pendulum" / f"{year}_{i}.npz")
        signals = {name: run[name].astype(float) for name in ("position", "velocity", "effort")}
        feed(twin, JointBlock.of(EPOCH + 60 * i + run["time"].astype(float), 2, **signals))
    twin.close_baseline()
    joints = status(twin.condition())["joints"].values()
    assert [joint["baseline"]["coulomb"] for joint in joints] == pytest.approx(published, abs=0.04)
    assert all("self-test" in joint["friction_shift"]["reason"] for joint in joints)


def test_a_healthy_ur10e_raises_no_wear_alert_whatever_it_does(measured, tmp_path):
    robot, runs = commission(measured, tmp_path)
    for day, path in enumerate(runs["other"], 10):
        assert robot("replay", path, "--start", EPOCH + day * DAY).code == 0
    last = robot.status()
    assert not [alert for alert in last["alerts"] if alert["category"] == "wear"]
    assert all(abs(last["joints"][name]["friction_shift"]["value"]) < 0.15 for name in JOINTS)


@pytest.mark.parametrize(
    ("urdf", "keys", "reasons"),
    [
        ("panda.urdf", "joints: {panda_joint4: , panda_finger_joint1: }", [None, "mimic"]),
        ("go1.urdf", "{floating_base: true, joints: {FL_calf_joint: }}", [None]),
        ("go1.urdf", "joints: {FL_calf_joint: , RR_calf_joint: }", [None, None]),
        ("ur5_robot.urdf", "joints: {elbow_joint: {coupled: true}}", ["coupled"]),
    ],
)
def test_joints_that_cannot_be_modelled_say_why(measured, urdf, keys, reasons):
    document = {"robot": "r", "urdf": measured / "urdf" / urdf, **yaml.safe_load(keys)}
    mechanism = describe_robot(parse_config(document))
    for joint, reason in zip(mechanism.joints, reasons, strict=True):
        assert reason in joint.unmodelled if reason else joint.unmodelled is None
    assert len(mechanism.chains) == reasons.count(None)
