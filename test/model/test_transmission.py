"""Motor space: its matrix from the configuration or the URDF, and the load model behind it."""

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from wrist_rig import JOINTS, LINKS, ROTOR, TAGS, TURNS, document, model

from twin_node.common.errors import ConfigError
from twin_node.model import urdf
from twin_node.model.config import parse_config
from twin_node.model.robot import describe_robot
from twin_node.model.transmission import Transmission

WRIST = {"joints": ["pitch", "roll"], "matrix": [[50, 50], [50, -50]]}
ROS2 = """<ros2_control name="r" type="system"><transmission name="wrist">
<plugin>transmission_interface/{}</plugin>
<actuator name="a" role="actuator1"><mechanical_reduction>10</mechanical_reduction></actuator>
<actuator name="b" role="actuator2"><mechanical_reduction>-20</mechanical_reduction></actuator>
<joint name="pitch" role="joint1"><mechanical_reduction>2</mechanical_reduction></joint>
<joint name="roll" role="joint2"><mechanical_reduction>3</mechanical_reduction></joint>
</transmission></ros2_control>"""


@pytest.fixture
def described(tmp_path):
    return lambda *given, **keys: describe_robot(parse_config(document(tmp_path, *given, **keys)))


def turns(robot):
    """N, with each motor turning forwards with the joint that it is listed under."""
    transmission = robot.transmission
    return transmission.shaft_motion(transmission.motor_motion(np.eye(len(robot.joints)))).T


def test_gear_ratios_are_the_diagonal():
    config = parse_config({"robot": "r", "joints": {"b": {"gear_ratio": 50}, "a": {}}})
    assert_array_equal(turns(describe_robot(config)), [[50, 0], [0, 1]])


def test_a_missing_joint_spoils_only_the_motors_that_turn_with_it():
    wrist = Transmission(np.array([[100.0, 0, 0], [0, 45, 0], [0, 32, 32]]))
    joints = np.array([[1, 2, 3], [np.nan, 2, 3], [1, np.inf, 3], [1, 2, np.nan]])
    motors = [[1, 2, 5], [np.nan, 2, 5], [1, np.nan, np.nan], [1, 2, np.nan]]
    assert_array_equal(wrist.motor_motion(joints), motors)


def test_power_is_the_same_in_both_spaces():
    matrix, speed, torque = np.random.default_rng(0).normal(size=(3, 4, 4))
    gears = Transmission(matrix)
    motors = gears.motor_motion(speed), gears.motor_torque(torque)
    assert_allclose((motors[0] * motors[1]).sum(axis=1), (speed * torque).sum(axis=1))
    assert_allclose([gears.joint_motion(motors[0]), gears.joint_torque(motors[1])], [speed, torque])


def test_a_whole_robots_matrix_couples_only_what_it_links(described):
    whole = {"joints": JOINTS, "matrix": [[-48, 0, 0], [0, 45, 0], [0, 32, 32]]}
    arm, pitch, roll = described(transmissions=[whole]).joints
    assert (arm.motor, arm.config.gear_ratio) == (None, 48)
    assert (pitch.motor.drives, roll.motor.drives) == (("pitch",), ("pitch", "roll"))


def test_a_motor_is_listed_under_a_joint_that_it_drives(described):
    crossed = WRIST | {"matrix": [[0, 45], [32, 32]], "motors": ["first", "second"]}
    robot = described(transmissions=[crossed])
    assert [joint.motor.name for joint in robot.joints[1:]] == ["second", "first"]
    assert_array_equal(turns(robot)[1:, 1:], [[32, 32], [0, 45]])


def test_a_motors_limits_are_those_that_let_each_joint_reach_its_own(described):
    assert [(j.peak_torque, j.speed_limit) for j in described().joints] == [(60, 4)] + [(30, 4)] * 2


SWAPPED = TAGS.replace("joint1", "joint3").replace("joint2", "joint1").replace("joint3", "joint2")


@pytest.mark.parametrize(
    ("tags", "own", "matrix", "names"),
    [
        (TAGS, {}, [[50, 50], [-50, 50]], ["left", "right"]),
        (SWAPPED, {}, [[50, -50], [50, 50]], ["right", "left"]),
        (TAGS, {"roll": {"gear_ratio": 80}}, [[50, 50], [-80, 80]], ["left", "right"]),
        (TAGS, {"roll": {"coupled": True}}, [[50, 50], [-50, 50]], ["left", "right"]),
        (ROS2.format("DifferentialTransmission"), {}, [[20, 30], [-40, 60]], ["a", "b"]),
        (ROS2.format("FourBarLinkageTransmission"), {}, [[20, 0], [20, 60]], ["a", "b"]),
        (TAGS + ROS2.format("DifferentialTransmission"), {}, [[20, 30], [-40, 60]], ["a", "b"]),
    ],
    ids=["ROS 1", "roles", "gear_ratio", "coupled", "ros2_control", "four-bar", "both"],
)
def test_the_urdfs_tags_give_the_matrix(described, tags, own, matrix, names):
    robot = described(tags, own)
    assert_allclose(turns(robot)[1:, 1:], matrix)
    assert [joint.motor.name for joint in robot.joints[1:]] == names
    assert not any(joint.unmodelled for joint in robot.joints)


def test_a_simple_transmission_leaves_the_gear_ratio_that_stored_baselines_rest_on(described):
    assert_array_equal(turns(described(TAGS.replace("Differential", "Simple"))), np.eye(3))


def test_a_tag_with_one_configured_joint_couples_nothing(described):
    robot = described(joints={"arm": {}, "pitch": {}})
    assert [(joint.motor, joint.unmodelled) for joint in robot.joints] == [(None, None)] * 2


@pytest.mark.parametrize(
    ("tags", "own", "cause"),
    [
        (TAGS.replace("Differential", "Cable"), {}, "unknown type `CableTransmission`"),
        (TAGS.replace(">50<", ">fifty<"), {}, "`fifty`"),
        (TAGS.replace(">50<", ">0<"), {}, "reductions that no gear has"),
        (TAGS.replace(">50<", ">nan<"), {}, "reductions that no gear has"),
        (TAGS.replace("actuator", "motor"), {}, "0 of <actuator>"),
        ("", {"pitch": {"coupled": True}, "roll": {"coupled": True}}, "coupled to another joint"),
    ],
    ids=["type", "text", "zero", "nan", "count", "coupled"],
)
def test_a_coupling_without_a_matrix_is_not_modelled_until_it_gets_one(described, tags, own, cause):
    arm, *wrist = (joint.unmodelled for joint in described(tags, own).joints)
    assert not arm
    assert all(cause in why and "`transmissions`" in why for why in wrist)
    assert not any(j.unmodelled for j in described(tags, own, transmissions=[WRIST]).joints)


@pytest.mark.parametrize(
    ("entries", "own", "cause"),
    [
        ([WRIST | {"matrix": [[1, 2], [2, 4]]}], {}, "transmissions.0: `matrix` is singular"),
        ([WRIST | {"matrix": [[0, 0], [2, 4]]}], {}, "singular"),
        ([WRIST | {"matrix": [[1, 2]]}], {}, "must be 2 by 2"),
        ([WRIST | {"matrix": [[1, 2], [3]]}], {}, "must be 2 by 2"),
        ([WRIST | {"matrix": [[1, 2], [3, "nan"]]}], {}, "transmissions.0.matrix.1.1"),
        ([WRIST | {"joints": ["pitch", "yaw"]}], {}, "`yaw` is not one of arm, pitch, roll"),
        ([WRIST | {"joints": ["pitch", "pitch"]}], {}, "`pitch` twice"),
        ([WRIST | {"motors": ["one"]}], {}, "needs 2 names"),
        ([WRIST, WRIST | {"joints": ["arm", "roll"]}], {}, "`roll` is in transmissions.0 too"),
        ([WRIST], {"roll": {"gear_ratio": 100}}, "roll.gear_ratio: it is 100, but 50"),
        ([WRIST], {"roll": {"gravity_compensated": True}}, "the same `gravity_compensated`"),
    ],
)
def test_a_matrix_that_cannot_be_is_refused(described, entries, own, cause):
    with pytest.raises(ConfigError, match=cause):
        described(own=own, transmissions=entries)


@pytest.mark.parametrize("floating", [False, True])
def test_the_motors_load_is_mujocos(described, floating):
    """The forces on the tendons that give the joints' inverse dynamics, by another library."""
    (chain,), plant = described(floating_base=floating).chains, model()
    plant.opt.disableflags = int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
    plant.tendon_damping[:] = plant.tendon_armature[:] = 0
    data, state = mujoco.MjData(plant), np.random.default_rng(0).normal(size=(3, 3))
    data.qpos, data.qvel, data.qacc = state
    mujoco.mj_inverse(plant, data)
    way = np.diag(TURNS)  # The second motor is counted the other way round.
    q, v, a = state[:, None] @ TURNS.T * way
    load = chain.body.regressor(q, v, a)[0] @ chain.body.nominal
    assert_allclose(TURNS.T @ (way * load), data.qfrc_inverse, atol=1e-6)
    assert_allclose(chain.body.torque(chain.body.nominal, q, v, a)[0], load, atol=1e-6)

    mobility = np.zeros((3, 3))
    mujoco.mj_solveM(plant, data, mobility, TURNS)
    inertia = np.diag(np.linalg.inv(TURNS @ mobility.T))
    assert_allclose(chain.body.inertia(q[0], chain.body.nominal), inertia, atol=1e-6)


def test_without_a_urdf_a_coupled_pair_stays_on_one_arm():
    joints = {f"j{i}": {} for i in range(12)}
    pair = WRIST | {"joints": ["j5", "j6"]}
    robot = describe_robot(parse_config({"robot": "r", "joints": joints, "transmissions": [pair]}))
    assert [chain.inputs for chain in robot.chains] == [[*range(7)]] * 7 + [[*range(7, 12)]] * 5


@pytest.mark.parametrize(("stiffness", "modelled"), [(0, True), (5, False)])
def test_a_matrix_explains_a_fixed_tendon_but_not_its_spring(
    tmp_path, monkeypatch, stiffness, modelled
):
    monkeypatch.setattr(urdf, "converted", lambda convert, *arguments: convert(*arguments))
    spec = mujoco.MjSpec.from_string(f'<robot name="wrist">{LINKS}</robot>')
    tendon = spec.add_tendon(armature=ROTOR[1])
    tendon.stiffness = stiffness * np.eye(1, np.size(tendon.stiffness)).squeeze()
    for name in WRIST["joints"]:
        tendon.wrap_joint(name, 1.0)
    spec.compile()
    (path := tmp_path / "wrist.xml").write_text(spec.to_xml())
    robot = describe_robot(parse_config(document(tmp_path, urdf=str(path), transmissions=[WRIST])))
    assert [not joint.unmodelled for joint in robot.joints] == [True, modelled, modelled]
