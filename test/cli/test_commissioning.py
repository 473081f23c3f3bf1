"""`twin init`, `doctor` and `excite`, from files."""

import json
from dataclasses import replace

import numpy as np
import pytest
from bagging import joint_states, message, point_cloud, write_bag
from plant import EPOCH, JOINTS, URDF, Robot, command, work, write_csv
from ur10e import JOINTS as UR_JOINTS
from ur10e import NM_PER_AMPERE, load

from twin_node.core.dynamics.collector import EACH_WAY, ENOUGH
from twin_node.model.config import load_config


def in_amperes(folder, gains):
    block = work(0, 15)
    return write_csv(folder / "run.csv", replace(block, effort=block.effort / gains))


def test_amperes_and_a_flipped_sign_are_found_and_put_right(blank):
    run = in_amperes(blank.folder, [9, 9, -9])
    done = blank("init", run, "--urdf", blank.folder / "arm.urdf", "--driver", "ur")
    assert "as amperes would be" in done.out
    assert "bend has the opposite sign" in done.out
    gains = [joint.torque_per_effort for joint in blank.config.joints.values()]
    assert gains == pytest.approx([9, 9, -9], rel=0.1)
    assert blank.config.correction.driver_compensates_friction
    assert blank("doctor", run).code == 0


def test_a_gripper_that_the_urdf_lacks_is_not_a_wrong_unit(blank):
    run = write_csv(blank.folder / "run.csv", work(0, 15, payload=1.5))
    blank("init", run, "--urdf", blank.folder / "arm.urdf")
    assert [joint.torque_per_effort for joint in blank.config.joints.values()] == [1, 1, 1]
    done = blank("doctor", run)
    assert (done.code, "a tool that the URDF lacks" in " ".join(done.out.split())) == (0, True)


def test_the_doctor_names_each_fault_with_its_remedy(robot, tmp_path):
    block = work(0, 15)
    block.effort[:, 1] /= 8
    block.velocity[:, 0] *= 57.3
    sensor = {"accel": {"joint": "lift", "topic": "shake", "rate_hz": 1000}}
    done = robot.configure(vibration=sensor)("doctor", write_csv(tmp_path / "run.csv", block))
    said = " ".join(done.out.split())
    assert done.code == 1
    for part in ("joint states: 100 Hz", "velocity of yaw (it is 57 times", "No samples on shake"):
        assert part in said


def test_a_bag_gives_its_description_topic_and_sensors(blank):
    block = work(0, 3)
    rows = block.t, block.position, block.velocity, block.effort
    contents = [
        (EPOCH, "/left/robot_description", message("std_msgs/String", URDF)),
        *joint_states(JOINTS, *rows, topic="/left/joint_states"),
        *joint_states(JOINTS, *rows, topic="/commands"),
        *((t, "/left/shake", point_cloud(t, np.ones((2000, 1)))) for t in block.t[::10]),
    ]
    bag = write_bag(blank.folder / "bag", sorted(contents, key=lambda each: each[0]))
    assert blank("init", bag).code == 0
    config, text = blank.config, (blank.folder / "robot.yaml").read_text()
    assert (config.robot, config.joint_names) == ("three", JOINTS)
    assert (config.topics.joint_states, config.urdf.read_text()) == ("/left/joint_states", URDF)
    assert "topic: /left/shake, rate_hz: 20000" in text


def test_xacro_is_expanded_and_nothing_is_overwritten(blank):
    head = '<robot name="three" xmlns:xacro="http://www.ros.org/wiki/xacro">'
    head += '<xacro:property name="top" value="1.5"/>'
    source = blank.folder / "arm.xacro"
    source.write_text(URDF.replace('<robot name="three">', head).replace('"3"', '"${2*top}"'))
    assert blank("init", "--urdf", source, "--driver", "franka", "--name", "no: #1").code == 0
    assert 'velocity="3.0"' in blank.config.urdf.read_text()
    assert (blank.config.robot, blank.config.joints["yaw"].torque_sensor) == ("no: #1", "link")
    assert "--force" in blank("init", "--urdf", source).err


def test_a_urdf_of_another_robot_is_refused(blank):
    run = write_csv(blank.folder / "run.csv", work(0, 1), ["a", "b", "c"])
    done = blank("init", run, "--urdf", blank.folder / "arm.urdf")
    assert (done.code, "(a, b, c)" in done.err) == (2, True)
    assert not (blank.folder / "robot.yaml").exists()


@pytest.mark.parametrize(
    ("log", "moves"),
    [
        ("hebi_ros1.bag", True),
        ("hebi_ros2_bag", True),
        ("panda_at_rest_ros1.bag", False),
        ("ur_rtde_at_rest.csv", False),
    ],
)
def test_other_peoples_logs_go_from_init_to_a_true_answer(measured, tmp_path, log, moves):
    robot, path = Robot(tmp_path), measured / "logs" / log
    assert robot("init", path).code == 0
    assert "command" not in robot.config.topics.joint_states
    status = json.loads(robot("replay", path, "--start", EPOCH, "--json").out)
    joints = status["joints"].values()
    assert (max(joint["operating_hours"] for joint in joints) * 3600 > 1) == moves
    assert moves or all("not enough motion" in j["friction_shift"]["reason"] for j in joints)
    assert not [alert for alert in status["alerts"] if alert["category"] == "wear"]


def test_a_real_ur10es_amperes_are_recognised(measured, tmp_path):
    run = load(measured / "ur10e" / "ur-20_02_05-20sec_8harm.csv", 0)
    path, out = write_csv(tmp_path / "run.csv", run, UR_JOINTS), tmp_path / "robot.yaml"
    command("init", path, "--urdf", measured / "ur10e" / "ur10e.urdf", "--config", out)
    gains = [joint.torque_per_effort for joint in load_config(out).joints.values()]
    assert gains[1:3] == pytest.approx(NM_PER_AMPERE[1:3], rel=0.25)


def test_the_excitation_is_gentle_within_limits_and_enough_for_a_baseline(robot):
    out = robot.folder / "excite.csv"
    assert robot("excite", "--out", out, "--around", "0,2.7,-1").code == 0
    table = np.loadtxt(out, delimiter=",", skiprows=1)
    position, velocity = table[:, 1:4], table[:, 4:]
    assert abs(position).max() < 3
    assert abs(velocity).max() < 1.1
    assert abs(np.diff(velocity, axis=0)).max() * 100 < 2.5
    assert abs(velocity[[0, -1]]).max() < 1e-4
    seconds = [(side * velocity > 0.02).sum(axis=0) / 100 for side in (1, -1)]
    assert np.min(seconds) > EACH_WAY
    assert np.sum(seconds, axis=0).min() > ENOUGH
    assert robot("check", out).code == 0
    assert "lift has no room" in robot("excite", "--out", out, "--around", "0,3.1,0").err
