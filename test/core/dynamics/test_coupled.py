"""Wear on one motor of a differential wrist, in MuJoCo: found there, named, and corrected."""

import json
import shutil
from dataclasses import replace

import mujoco
import numpy as np
import pytest
import wrist_rig
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from plant import EPOCH, Robot, feed, open_alerts, write_csv
from wrist_rig import COULOMB, JOINTS, TURNS, document, work

from twin_node.common.signals import Batch, JointBlock, Motion
from twin_node.core.compensation.corrector import Corrector
from twin_node.core.compensation.model import CorrectionModel
from twin_node.core.dynamics.motion import Differentiator
from twin_node.core.twin import TwinCore
from twin_node.model.config import parse_config

WEAR = 0, 0, 0.4
WRIST = {"joints": ["pitch", "roll"], "matrix": [[50, 50], [50, -50]]}


def configured(folder, **keys):
    (folder / "robot.yaml").write_text(yaml.safe_dump(document(folder, **keys), sort_keys=False))
    return Robot(folder)


@pytest.fixture(scope="module")
def runs():
    return work(0, 20)[0], work(1, 25, WEAR)[0]


@pytest.fixture(scope="module")
def stored(tmp_path_factory, runs):
    robot = configured(tmp_path_factory.mktemp("wrist"))
    robot.store(runs[0], baseline=True)
    robot.store(runs[1])
    return robot


@pytest.fixture
def edited(stored, tmp_path):
    return lambda **keys: configured(shutil.copytree(stored.folder, tmp_path / "copy"), **keys)


def rms(error):
    return np.sqrt(np.mean(error**2, axis=0))


def test_the_shift_and_the_alert_are_the_worn_motors_alone(stored):
    status = stored.status()
    joints = status["joints"].values()
    assert [j["baseline"]["coulomb"] for j in joints] == pytest.approx(COULOMB, rel=0.03)
    assert [j["friction_shift"]["value"] for j in joints] == pytest.approx(WEAR, abs=0.02)
    assert status["joints"]["roll"]["motor"] == {"name": "right", "drives": ["pitch", "roll"]}
    (alert,) = status["alerts"]
    assert (alert["joint"], alert["kind"]) == ("roll", "friction")
    assert alert["action"].startswith("Regrease and inspect motor right's gear")
    assert alert["evidence"].startswith("At right, the motor that drives pitch and roll: Friction")


def test_without_a_urdf_too(tmp_path, runs):
    twin = TwinCore(parse_config(document(tmp_path, urdf=None, transmissions=[WRIST])))
    twin.begin_baseline()
    feed(twin, runs[0]).close_baseline()
    joints = feed(twin, runs[1]).condition().joints.values()
    assert [own.estimates.friction.value for own in joints] == pytest.approx(WEAR, abs=0.03)


def test_a_motors_own_effort_or_current_is_not_mapped_again(tmp_path):
    block, motors = work(0, 1)
    scales = {name: {"torque_per_effort": -1 if name == "roll" else 1} for name in JOINTS}
    amperes = {name: {"torque_per_ampere": s["torque_per_effort"]} for name, s in scales.items()}

    def torque(block, **keys):
        return Differentiator(parse_config(document(tmp_path, **keys))).derive(block).torque

    own = torque(
        replace(block, effort=motors), own=scales, transmissions=[WRIST | {"effort": "motor"}]
    )
    assert own == pytest.approx(torque(block), abs=0.2)
    currents = replace(block, effort=np.nan * motors, current=motors)
    assert torque(currents, own=amperes) == pytest.approx(own)


def test_gravity_that_a_driver_takes_out_of_the_joints_is_put_back(tmp_path):
    block, motors = work(0, 1)
    data, gravity = mujoco.MjData(plant := wrist_rig.model()), []
    for data.qpos in block.position:
        mujoco.mj_forward(plant, data)
        gravity.append(data.qfrc_bias.copy())
    own = {name: {"gravity_compensated": True} for name in JOINTS}
    twin, seen = TwinCore(parse_config(document(tmp_path, own=own))), []
    twin.on_motion = seen.append
    feed(twin, replace(block, effort=block.effort - gravity))
    assert Motion.join(seen).torque * np.diag(TURNS) == pytest.approx(motors, abs=0.2)


def corrector_of(robot):
    """A function of time, state and reference, on a model that has been through its bytes."""
    model, corrector = (
        CorrectionModel.from_bytes(robot.twin().correction().to_bytes()),
        Corrector(3),
    )

    def correct(t, *state):
        if round(1000 * t) % 500 == 0:
            corrector.load(model, t)
        return corrector.step(t, t, *state).torque

    return correct


def test_the_correction_makes_both_joints_track_as_new(stored):
    healthy = work(2, 5)[0].position
    worn, corrected = (work(2, 5, WEAR, f)[0].position for f in (None, corrector_of(stored)))
    assert (rms((corrected - healthy)[150:]) < 0.1 * rms((worn - healthy)[150:]))[1:].all()


def steadily(correct, velocity, travel=None, start=0.0):
    """Two seconds of corrections. The positions wrap, and may go at another speed."""
    t, velocity = np.arange(0, 2, 0.002), np.array(velocity, float)
    position = start + t[:, None] * (velocity if travel is None else travel)
    position = (position + np.pi) % (2 * np.pi) - np.pi
    return np.array([correct(now, q, velocity) for now, q in zip(t, position, strict=True)])


def test_a_joints_limit_and_rate_hold_and_the_healthy_motor_gets_nothing(edited):
    own = {"pitch": {"max_correction": 0.2, "max_correction_rate": 0.15}}
    torque = steadily(corrector_of(edited(own=own)), [0, 1, 0])
    assert torque[:, 1].max() <= 0.2
    assert np.diff(torque[:, 1]).max() <= 0.15 * 0.002 + 1e-12
    assert torque[-1, 1] > 0.1
    assert np.linalg.solve(TURNS.T, torque.T)[1] == pytest.approx(0, abs=1e-9)


def test_a_joint_without_a_limit_withholds_the_motors_that_drive_it(edited):
    assert not steadily(corrector_of(edited(own={"pitch": {"max_correction": 0}})), [0, 1, 0]).any()


def test_doubt_about_one_joint_ends_the_correction_of_both(stored):
    """Its velocity is stuck, but so slow that neither motor shows it."""
    assert steadily(corrector_of(stored), [0, 1, 0.1])[-1, 1:].all()
    assert not steadily(corrector_of(stored), [0, 1, 0.1], travel=[0, 1, 0])[400:].any()


def test_doubt_about_one_motor_does_too(stored):
    """It has stalled, but each joint still goes about as far as it claims."""
    assert not steadily(corrector_of(stored), [0, 1, 0.6], travel=[0, 0.8, 0.8])[400:].any()


def test_a_joint_that_wraps_is_no_doubt_about_a_motor_that_turns_half_as_far(model):
    halved = np.array([[1, 0, 0], [0, 1, 0.5], [0, -0.5, 1]])
    corrector = Corrector(3)
    corrector.load(replace(model, motors=replace(model.motors, coupling=halved)), 0.0)
    torque = steadily(lambda t, *x: corrector.step(t, t, *x).torque, [0, 1, 0], start=np.pi - 1.5)
    assert torque[600:, 1] == pytest.approx(torque[600, 1])
    assert torque[-1, 1] > 0.1


ANY = st.floats() | st.floats(-2, 2)
THREE = st.lists(ANY, min_size=3, max_size=3).map(np.array)


@pytest.fixture(scope="module")
def model(stored):
    return stored.twin().correction()


@settings(max_examples=25)
@given(st.lists(st.tuples(THREE, THREE, THREE, THREE), max_size=10))
def test_no_state_gives_a_wild_torque(model, states):
    corrector = Corrector(3)
    corrector.load(model, 0.0)
    for t in np.arange(0, 1, 0.1):
        last = corrector.step(t, t, np.array([0, t, 0]), np.array([0, 1.0, 0])).torque
    for i, state in enumerate(states, 1):
        torque = corrector.step(t + i / 1e4, t + i / 1e4, *state).torque
        assert (abs(torque) <= 3).all()
        assert (abs(torque - last) <= 1.001e-4 * model.effort.slew).all()
        last = torque


@pytest.mark.parametrize("entry", [np.nan, 1e13])
def test_a_wild_coupling_is_refused(model, entry):
    with pytest.raises(ValueError, match="`coupling` is out of range"):
        replace(model.motors, coupling=np.eye(3) + np.diag([entry, 0], 1))


def test_a_reader_that_skips_the_motors_channel_gives_nothing(model):
    corrector = Corrector(3)
    corrector.load(CorrectionModel(model.effort), 0.0)
    assert not steadily(lambda t, *x: corrector.step(t, t, *x).torque, [0, 1, 0]).any()


def test_the_trace_is_of_the_joints_and_the_check_of_the_motors(edited, tmp_path):
    robot, (block, motors) = edited(), work(2, 4, WEAR)
    blind = write_csv(tmp_path / "blind.csv", replace(block, effort=np.nan * motors), JOINTS)
    said = json.loads(robot("check", blind, "--json").out)["joints"].values()
    assert [own["motor"] for own in said] == [None, "left", "right"]
    assert [own["rms_torque"] for own in said] == pytest.approx(rms(motors), rel=0.05)

    assert robot("replay", blind, "--trace", tmp_path / "trace.csv").code == 0
    trace = np.genfromtxt(tmp_path / "trace.csv", delimiter=",", skip_header=1)[150:]
    assert np.median(abs(trace[:, 1::2] - block.effort[150:]), axis=0).max() < 0.1
    assert trace[:, 4] == pytest.approx(-trace[:, 6])
    speed = block.velocity[150:] @ TURNS[2]
    assert (trace[:, 4] * speed > 0)[abs(speed) > 0.05].all()


@pytest.mark.parametrize("fault", ["position", "effort"])
def test_a_fault_of_one_joint_withholds_both_motors(stored, fault):
    twin, block = stored.twin(), work(2, 5, WEAR)[0]
    if fault == "position":
        block.position[:, 2] = 0.1
    else:
        block.effort[::2, 2] = 0
    _, *wrist = feed(twin, block).condition().joints.values()
    assert all(own.doubt and own.correction == 0 for own in wrist)
    assert f"the {fault} of roll" in wrist[0].doubt
    assert [own.estimates.friction.value for own in wrist] == pytest.approx(WEAR[1:], abs=0.02)


def test_a_new_matrix_voids_the_model_and_the_motors_old_laws_but_no_alert(edited):
    """An old law would take the change of coordinates for a shift in friction."""
    robot = edited(transmissions=[WRIST | {"matrix": [[25, 50], [50, -25]]}])
    twin = robot.twin()
    assert not any(own.model for own in twin.condition().joints.values())
    laws = [own.friction.law for own in twin.state("dynamics")["dynamics"].joints.values()]
    assert [law is not None for law in laws] == [True, False, False]
    assert [alert.joint for alert in open_alerts(twin, "wear")] == ["roll"]


def test_the_same_matrix_from_the_configuration_keeps_the_model(edited):
    joints = edited(tags="", transmissions=[WRIST]).twin().condition().joints.values()
    assert all(own.model for own in joints)


def test_a_measured_wrist_is_predicted_nearly_as_well_as_by_least_squares(measured):
    """The errors of least squares on these three seconds are from benchmarks/coupled.py."""
    run, names = np.load(measured / "tx40" / "run.npz"), [f"joint_{i}" for i in range(1, 7)]
    keys = {"urdf": measured / "tx40" / "tx40.urdf", "joints": dict.fromkeys(names)}
    keys["transmissions"] = [{"joints": names[4:], "matrix": [[45, 0], [32, 32]]}]
    twin = TwinCore(parse_config({"robot": "tx40"} | keys))
    block = JointBlock.of(EPOCH + np.arange(9000) / 1000, 6, position=run["position"])
    twin.begin_baseline()
    twin.feed(Batch(replace(block, effort=run["effort"])[:6000]))
    twin.close_baseline()
    motion = Differentiator(twin.config).derive(block)
    expected = np.vstack([twin.expected(motion[i : i + 500]) for i in range(0, 9000, 500)])
    least_squares = np.array([2.18, 4.11, 1.29, 0.63, 1.06, 1.15])
    assert (rms((expected - run["effort"])[6000:]) < 1.25 * least_squares).all()
