"""A tool's sag and its uncertainty, against a finely segmented MuJoCo arm."""

import itertools
import json
import re
from dataclasses import replace

import elastic_arm as rig
import numpy as np
import pytest
from plant import JOINTS, URDF, Robot, work, write_csv

from twin_node.common.signals import Estimate, Unknown
from twin_node.core.sag import in_mm
from twin_node.core.twin import TwinCore
from twin_node.model.config import load_config

G, STIFFNESS, TILT, EI = 9.81, 3e4, 2e5, 2e4
RATED = {"ratings": {"stiffness": STIFFNESS, "tilt_stiffness": TILT}}


def model_of(path):
    return TwinCore(load_config(path)).sag()


@pytest.mark.parametrize("payload", [0.0, 5.0])
def test_it_is_the_segmented_arms(tmp_path, payload):
    model = replace(model_of(rig.configure(tmp_path)), payload=payload)
    arm = rig.ElasticArm(rig.tight())
    for pose in rig.poses(np.random.default_rng(0), 20):
        true, sag = arm.settled(pose, payload) - arm.rigid(pose), model.at_rest(pose)["tool"]
        assert np.linalg.norm(sag.deflection - true) < 0.03 * np.linalg.norm(true) + 5e-6
    assert (sag.left_out, sag.uncertainty) == ({"backlash": tuple(rig.NAMES)}, None)


def test_the_uncertainty_is_as_far_as_loose_joints_can_take_the_tool(tmp_path):
    arm, model = rig.ElasticArm(), model_of(rig.configure(tmp_path))
    gaps = (Estimate(each.backlash, 0.0) for each in rig.AXES)
    gears = [replace(gear, backlash=gap) for gear, gap in zip(model.gears, gaps, strict=True)]
    friction = np.array([5.0, 5.0, 5.0, 1.0, 1.0, 1.0])
    model = replace(model, gears=gears, friction=friction)
    for pose in (np.array([0.3, 1.2, 0.4, 0.5, 1.0, 0.0]), np.array([0, 0.02, 0.03, 0.1, 1, 0])):
        sag = model.at_rest(pose)["tool"]
        corners = itertools.product([-1, 1], repeat=6)
        true = np.array([arm.settled(pose, stuck=(friction, np.array(each))) for each in corners])
        middle = true.mean(axis=0)
        assert sag.deflection == pytest.approx(middle - arm.rigid(pose), abs=3e-5)
        furthest = np.linalg.norm(true - middle, axis=1).max()
        assert sag.uncertainty == pytest.approx(furthest, rel=0.02)


def test_coupled_gears_wind_up_by_their_motors_torques(tmp_path):
    coupled = [{"joints": ["lift", "bend"], "matrix": [[100, 0], [100, 100]]}]
    robot = Robot(tmp_path).configure({"ratings": {"stiffness": STIFFNESS}}, transmissions=coupled)
    sag = TwinCore(robot.config).sag().at_rest(np.zeros(3))["tool"]
    # As with a parallelogram: each motor holds one link's angle to the floor.
    upper, fore = G * (5 * 0.25 + 2 * 0.5), G * 2 * 0.2
    assert sag.deflection == pytest.approx([0, 0, -(upper * 0.5 + fore * 0.4) / STIFFNESS])


def test_what_has_no_value_is_named_and_not_zero(tmp_path):
    robot = Robot(tmp_path).configure()
    assert isinstance(TwinCore(robot.config).sag().at_rest(np.zeros(3))["tool"], Unknown)
    joints = {"yaw": {}, "lift": RATED}
    robot.configure(joints=joints, links={"yaw_link": {"rigid": True}})
    said = in_mm(TwinCore(robot.config).sag().at_rest(np.zeros(2))["tool"])
    assert (said["links"], said["backlash"], said["uncertainty"]) == (None, None, None)
    assert said["left_out"] == {
        "stiffness": ["yaw"],
        "backlash": ["yaw", "lift"],
        "tilt_stiffness": ["yaw"],
        "bending_stiffness": ["lift_link"],
        "torsional_stiffness": ["lift_link"],
        "motion": ["bend"],
    }


def planned(folder):
    """Slowly from upright through level, where it is after 5 s."""
    t = np.arange(0, 8, 0.02)
    lines = [f"{now:.2f},0,{0.2 * (now - 5):.4f},0" for now in t]
    header = "time,yaw.position,lift.position,bend.position"
    (folder / "plan.csv").write_text("\n".join([header, *lines, ""]))
    return folder / "plan.csv"


def test_check_finds_the_worst_pose_and_gives_the_textbooks_figure(tmp_path):
    robot = Robot(tmp_path).configure(RATED, links={"bend_link": {"bending_stiffness": EI}})
    report = json.loads(robot("check", planned(tmp_path), "--payload", "4", "--json").out)
    sag, lift, bend = report["sag_mm"]["tool"], G * (1.25 + 1.4 + 4 * 0.9), G * (0.4 + 4 * 0.4)
    assert sag["gears"] == pytest.approx(1e3 * (lift * 0.9 + bend * 0.4) / STIFFNESS, rel=0.01)
    assert sag["links"] == pytest.approx(1e3 * G * 0.4**3 * (4 / 3 + 2 / 8) / EI, rel=0.01)
    assert sag["time"] == pytest.approx(5, abs=0.3)
    assert sag["pose"]["lift"] == pytest.approx(0.2 * (sag["time"] - 5), abs=1e-3)
    assert report["joints"]["lift"]["peak_torque"] == pytest.approx(lift, rel=0.01)
    text = " ".join(robot("check", planned(tmp_path), "--payload", "4").out.split())
    assert f"sag up to {sag['value']:.2f} mm" in text
    assert "left out the backlash of yaw, lift, bend;" in text


@pytest.mark.parametrize(
    ("mass", "keys", "named"),
    [
        ("-1", {}, "not a mass"),
        ("nan", {}, "not a mass"),
        ("1", {"urdf": None, "tool_links": []}, "needs a URDF"),
    ],
)
def test_a_payload_that_cannot_be_is_refused(tmp_path, mass, keys, named):
    done = Robot(tmp_path).configure(**keys)("check", planned(tmp_path), "--payload", mass)
    assert (done.code, named in done.err) == (2, True)


def test_the_status_has_the_newest_pose_and_the_payload_that_the_twin_found(robot, tmp_path):
    block = work(4, 20, payload=3.0, celsius=30)
    robot.configure({"ratings": {"stiffness": STIFFNESS}})
    done = robot("replay", write_csv(tmp_path / "day.csv", block))
    slopes = np.cumsum(block.position[-1, 1:])
    upper, fore = np.cos(slopes)
    bend = G * fore * (0.4 + 3 * 0.4)
    lift = bend + G * upper * (1.25 + 5 * 0.5)
    sinks = 1e3 * (lift * (0.5 * upper + 0.4 * fore) + bend * 0.4 * fore) / STIFFNESS
    sag = robot.status()["sag_mm"]["tool"]
    assert sag["vector"][2] == pytest.approx(-sinks, rel=0.03)
    assert f"Sag at tool: {sag['value']:.2f} mm" in done.out
    assert in_mm(robot.twin().condition().sag["tool"])["value"] == pytest.approx(sag["value"])


def test_each_arm_of_a_pair_sags_by_itself(tmp_path):
    body = URDF.removeprefix('<robot name="three"><link name="base"/>').removesuffix("</robot>")
    twin = re.sub(r'"(yaw|lift|bend|tool|flange)', r'"left_\1', body)
    joints = {side + name: RATED for side in ("", "left_") for name in JOINTS}
    robot = Robot(tmp_path).configure(joints=joints, tool_links=["tool", "left_tool"])
    (tmp_path / "three.urdf").write_text(URDF.replace("</robot>", f"{twin}</robot>"))
    model, pose = TwinCore(robot.config).sag(), np.array([0.3, 0.4, 0.5])
    right, left = (model.at_rest(np.roll([*pose, *np.nan * pose], by)) for by in (0, 3))
    assert right["tool"].deflection == pytest.approx(left["left_tool"].deflection)
    assert right["tool"].deflection[2] < -1e-4
    assert "position of a joint is missing" in right["left_tool"].reason
