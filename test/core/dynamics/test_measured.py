"""Other people's robots, as they were recorded."""

import json

import pytest
import yaml
from plant import DAY, EPOCH, Robot
from scipy.io import loadmat
from ur10e import JOINTS, commission

from twin_node.model.config import parse_config
from twin_node.model.robot import describe_robot


def test_the_emps_axis_has_its_published_parameters(measured, tmp_path):
    path = measured / "emps" / "DATA_EMPS.mat"
    axis = {"type": "prismatic", "torque_per_effort": loadmat(path)["gtau"].item()}
    table = {"time": "t", "position": "qm", "effort": "vir"}
    robot = Robot(tmp_path).configure(urdf=None, tool_links=[], joints={"axis": axis}, table=table)
    done = robot("replay", path, "--baseline", "--start", EPOCH, "--json")
    found = json.loads(done.out)["joints"]["axis"]["baseline"]
    for name, published in {"inertia": 95.11, "viscous": 203.5, "coulomb": 20.39}.items():
        assert found[name] == pytest.approx(published, rel=0.05)


def test_a_healthy_ur10e_raises_no_wear_alert_whatever_it_does(measured, tmp_path):
    robot, runs = commission(measured, tmp_path)
    for day, path in enumerate(runs["other"], 10):
        assert robot("replay", path, "--start", EPOCH + day * DAY).code == 0
    status = robot.status()
    assert not [alert for alert in status["alerts"] if alert["category"] == "wear"]
    assert all(abs(status["joints"][name]["friction_shift"]["value"]) < 0.15 for name in JOINTS)


@pytest.mark.parametrize(
    ("urdf", "keys", "reasons"),
    [
        ("panda.urdf", "joints: {panda_joint4: , panda_finger_joint1: }", [None, "mimic"]),
        ("go1.urdf", "{floating_base: true, joints: {FL_calf_joint: }}", ["floats"]),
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
