"""`twin init` and `twin doctor` tell a walking robot from one that only looks like it."""

from dataclasses import replace

import numpy as np
import pinocchio
import pytest
import yaml
from bagging import imu, joint_state, joint_states, write_bag
from plant import Robot, write_csv
from table_files import robot as robot_of

from twin_node.common.signals import JointBlock
from twin_node.core.dynamics.motion import Differentiator
from twin_node.model.urdf import Urdf
from twin_node.sim.quadruped import FEET, JOINTS, URDF, Outing, record, robot_document
from twin_node.tools.commissioning.support import support
from twin_node.tools.commissioning.walking import Walking

START = 1.75e9
FIXED = {key: robot_document()[key] for key in ("robot", "urdf", "joints")}


@pytest.fixture(scope="module")
def runs():
    pytest.importorskip("mujoco")
    outings = Outing(start=START), Outing(start=START, hung=True)
    return dict(zip(("walk", "hung"), record(*outings, seconds=4, rate=100), strict=True))


def table(folder, block):
    columns = {"time": block.t}
    for signal in ("position", "velocity", "effort"):
        columns |= dict(zip((f"{j}.{signal}" for j in JOINTS), vars(block)[signal].T, strict=True))
    axes = "gx", "gy", "gz", "ax", "ay", "az"
    columns |= dict(zip((f"imu.{axis}" for axis in axes), block.imu.T, strict=True))
    columns |= dict(zip((f"{foot}.contact" for foot in FEET), block.contact.T[2::3], strict=True))
    cells, header = np.column_stack([*columns.values()]), ",".join(columns)
    np.savetxt(folder / "run.csv", cells, "%.5f", ",", header=header, comments="")
    return folder / "run.csv"


def doctor(folder, document, recording):
    (folder / "robot.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
    done = Robot(folder)("doctor", recording)
    return done.code, " ".join(done.out.split())


def limbs(count, part="seg", step="0 0 -0.2", extra="", joints=3):
    """A URDF with like limbs of 1 kg links on a base of 2 kg, and its joints."""
    mass = '<inertial><origin xyz="{}"/><mass value="{}"/><inertia ixx=".01" iyy=".01" izz=".01" '
    mass += 'ixy="0" ixz="0" iyz="0"/></inertial>'
    text, names = f'<link name="base">{mass.format("0 0 0", 2)}</link>{extra}', []
    for i in range(count):
        for k in range(joints + 1):
            link, parent = f"{part}{i}_{k}", f"{part}{i}_{k - 1}" if k else "base"
            kind, place = "continuous" if k < joints else "fixed", step if k else f"0 {i / 4} 0"
            text += f'<link name="{link}">{mass.format(step, 1) * (k < joints)}</link>'
            text += f'<joint name="j{i}_{k}" type="{kind}"><parent link="{parent}"/>'
            text += f'<child link="{link}"/><origin xyz="{place}"/><axis xyz="0 1 0"/></joint>'
            names += [f"j{i}_{k}"] * (k < joints)
    return Urdf(f'<robot name="r">{text}</robot>', "test"), names


def attached(parent, child, kind):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    new = child if parent == "base" else parent
    return f'<link name="{new}"/><joint name="mount" type="{kind}">{ends}</joint>'


WITH_IMU, FREE = attached("base", "imu_link", "fixed"), attached("world", "base", "floating")


@pytest.mark.parametrize(
    ("description", "walks"),
    [
        (limbs(6, "tibia", step="0.1 0 0"), True),
        (limbs(4, extra=WITH_IMU), True),
        (limbs(2, extra=FREE), True),
        (limbs(2), False),  # Two arms under a ceiling.
        (limbs(2, step="0 0 0.2", extra=WITH_IMU), False),  # Two on a cart.
        (limbs(2, "arm", extra=WITH_IMU), False),
        (limbs(4, "finger", extra=FREE), False),
        (limbs(4, extra=WITH_IMU, joints=2), False),  # Steered wheels.
        (limbs(1, "foot"), False),  # A leg on a test rig.
    ],
)
def test_by_the_description_alone(description, walks):
    assert bool(Walking.of(*description).reason) == walks


def test_init_finds_the_imu_and_contacts_of_a_bag(runs, tmp_path):
    run = runs["walk"]
    sent = [*joint_states(JOINTS, run.t, run.position, run.velocity, run.effort, "/d/joint_states")]
    for t, sensed, down in zip(run.t, run.imu, run.contact[:, 2::3], strict=True):
        sent.append((t, "/d/body/imu_raw", imu(t, sensed[:3], sensed[3:], "imu_link")))
        sent.append((t, "/d/imu", imu(t, [0] * 3, [0, 0, 1], "lidar")))
        sent.append((t, "/d/foot_contacts", joint_state(t, FEET, effort=down)))
    bag, robot = write_bag(tmp_path / "bag", sorted(sent, key=lambda m: m[0])), Robot(tmp_path)
    assert "Took it for a walking robot: by their torques" in robot("init", bag, "--urdf", URDF).out
    config = robot.config
    assert (config.floating_base, sorted(config.feet)) == (True, sorted(FEET))
    assert (config.imu.link, config.imu.topic) == ("imu_link", "/d/body/imu_raw")
    assert config.topics.foot_contacts == "/d/foot_contacts"
    assert {joint.torque_per_effort for joint in config.joints.values()} == {1}
    said = " ".join(robot("doctor", bag).out.split())
    for words in ("ok IMU: It gives the base's motion", "Its contact sensor marks stance"):
        assert words in said


def test_torques_alone_show_a_walk_when_no_name_does(runs, tmp_path):
    text = URDF.read_text()
    for word in ("foot", "knee", "shank", "leg", "imu"):
        text = text.replace(word, word[::-1])
    (tmp_path / "plain.urdf").write_text(text)
    joints, robot = [name.replace("knee", "eenk") for name in JOINTS], Robot(tmp_path)
    robot("init", "--urdf", tmp_path / "plain.urdf")
    assert not robot.config.floating_base
    path = write_csv(tmp_path / "run.csv", runs["walk"], joints)
    robot("init", path, "--urdf", tmp_path / "plain.urdf", "--force")
    assert (robot.config.floating_base, robot.config.imu) == (True, None)
    assert sorted(robot.config.feet) == sorted(foot.replace("foot", "toof") for foot in FEET)


def test_on_a_stand_it_is_fixed_unless_told(runs, tmp_path):
    robot, path = Robot(tmp_path), table(tmp_path, runs["hung"])
    assert "as on a stand. If it will walk" in robot("init", path, "--urdf", URDF).out
    assert not robot.config.floating_base
    code, said = doctor(tmp_path, FIXED, path)
    assert (code, "Before it walks, set `floating_base: true`" in said) == (0, True)
    for flag, floats in (("--floating-base", True), ("--fixed-base", False)):
        robot("init", "--urdf", URDF, "--force", flag)
        assert robot.config.floating_base == floats


def test_doctor_objects_to_a_fixed_base_that_walks(runs, tmp_path):
    path = write_csv(tmp_path / "run.csv", runs["walk"], JOINTS)
    code, said = doctor(tmp_path, FIXED | {"floating_base": False}, path)
    assert (code, "problem base: This robot walks" in said) == (1, True)
    assert all(words in said for words in ("`imu: {link: imu_link}`", "`feet: [lf_foot, "))
    assert ("can be followed" in said, said.count("problem")) == (False, 1)


def test_doctor_names_stuck_contacts_an_imu_in_g_and_an_effort_in_amperes(runs, tmp_path):
    run = runs["walk"]
    contact = run.contact.copy()
    contact[:, 2], contact[:, 5], contact[:, 8] = 1, 0, np.nan
    broken = replace(run, contact=contact, imu=run.imu / np.repeat([1, 9.81], 3))
    code, said = doctor(tmp_path, robot_document(), table(tmp_path, broken))
    assert code == 1
    for words in (
        "problem lf_foot: Its contact is always on",
        "problem rf_foot: Its contact is never on",
        "note lh_foot: No contact sensor",
        "problem IMU: It does not show an upright base",
    ):
        assert words in said
    _, said = doctor(
        tmp_path, robot_document(), table(tmp_path, replace(run, effort=run.effort / 4))
    )
    factor = float(said.partition("its effort is ")[2].split()[0])
    assert factor == pytest.approx(4, rel=0.2)


def test_two_arms_whose_effort_has_the_wrong_sign_do_not_walk():
    urdf, joints = limbs(2)
    t = np.arange(400)[:, None] / 100
    wave = 0.2 * np.sin(t + np.arange(6))
    q, v = np.tile([0.8, 0.8, 0.5], 2) + wave, 0.2 * np.cos(t + np.arange(6))
    model, data = urdf.model, urdf.model.createData()
    poses = (pinocchio.integrate(model, pinocchio.neutral(model), each) for each in q)
    torque = [pinocchio.rnea(model, data, *s).copy() for s in zip(poses, v, -wave, strict=True)]
    block = JointBlock.of(START + t[:, 0], 6, position=q, velocity=v, effort=-np.array(torque))
    config, walking = robot_of(joints), Walking.of(urdf, joints)
    found = support(urdf, config, walking.anatomy.limbs, Differentiator(config).derive(block))
    assert found.on_ground
    assert replace(walking, support=found).reason is None


def test_a_real_go1s_legs_carry_its_weight(measured, tmp_path):
    log = dict(np.load(measured / "go1/later_0.5.npz"))
    parts = "hip", "thigh", "calf"
    joints = [f"{leg}_{part}_joint" for leg in ("FR", "FL", "RR", "RL") for part in parts]
    block = JointBlock.of(START + np.arange(len(log["effort"])) / 50, 12, **log)[:400]
    document = {"robot": "go1", "urdf": str(measured / "urdf/go1.urdf")}
    path = write_csv(tmp_path / "run.csv", block, joints)
    code, said = doctor(tmp_path, document | {"joints": dict.fromkeys(joints)}, path)
    percent = float(said.partition("its legs carry ")[2].partition("%")[0])
    assert (code, percent) == (1, pytest.approx(100, abs=25))
