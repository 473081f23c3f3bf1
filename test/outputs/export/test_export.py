"""Exported robots are loaded in their targets, and asked for the torque of a motion."""

import runpy
from dataclasses import replace
from xml.etree import ElementTree

import mujoco
import numpy as np
import pinocchio
import pytest
from numpy.testing import assert_allclose
from plant import COULOMB, DAY, EPOCH, JOINTS, VISCOUS, motion, work
from ur10e import NM_PER_AMPERE, commission, load

from twin_node.outputs.export import mjcf
from twin_node.outputs.export.robot import condition


def needed(model, position, velocity, acceleration):
    """MuJoCo's inverse dynamics, with its dry friction at full size wherever a joint slides."""
    data, torques = mujoco.MjData(model), []
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    for data.qpos[:], data.qvel[:], data.qacc[:] in zip(
        position, velocity, acceleration, strict=True
    ):
        mujoco.mj_inverse(model, data)
        torques.append(data.qfrc_inverse + model.dof_frictionloss * np.sign(data.qvel))
    return np.array(torques)


def exported(robot, kind, *more):
    out = robot.folder / f"exported.{kind}"
    done = robot("export", kind, "--out", out, *more)
    assert done.code == 0, done.err
    return out.read_text(), done.out


@pytest.mark.parametrize(("at", "shift"), [("now", 0.3), ("baseline", 0.0)])
def test_the_mujoco_model_needs_the_torque_that_the_robot_does(worn, at, shift):
    text, said = exported(worn, "mujoco", "--at", at)
    model, true = mujoco.MjModel.from_xml_string(text), work(9, 8, [0, shift, 0], celsius=30)
    assert tuple(model.joint(i).name for i in range(model.njnt)) == JOINTS
    assert (model.nu, "Loaded here in MuJoCo" in said) == (3, True)
    error = needed(model, *motion(np.arange(800) / 100)) - true.effort
    assert np.sqrt(np.mean(error[abs(true.velocity) > 0.02] ** 2)) < 0.6


def test_a_payload_goes_into_the_last_link(robot):
    robot.store(work(5, 10, payload=2.0, celsius=30))
    masses = [
        pinocchio.buildModelFromXML(exported(robot, "urdf", "--at", at)[0]).inertias[3].mass
        for at in ("baseline", "now")
    ]
    assert masses[1] - masses[0] == pytest.approx(2, abs=0.2)


def test_measured_backlash_becomes_a_limited_hinge(worn):
    aged = condition(worn.config, worn.state, "now")
    aged.gears["lift"] = aged.gears["lift"]._replace(backlash=0.01)
    model = mujoco.MjModel.from_xml_string(mjcf.export(aged)[0])
    data = mujoco.MjData(model)
    assert_allclose(model.joint("lift_play").range, [-0.005, 0.005], rtol=1e-4)
    data.ctrl[1] = -30  # Holds the arm up, so that its weight rests on a flank.
    mujoco.mj_step(model, data, 200)
    assert data.joint("lift_play").qpos[0] == pytest.approx(0.005, rel=0.1)


def test_the_urdf_keeps_the_users_comments_and_is_never_overwritten(worn):
    urdf = worn.folder / "three.urdf"
    urdf.write_text(urdf.read_text().replace("<link ", "<!-- mine --><link ", 1))
    text, _ = exported(worn, "urdf")
    dynamics = ElementTree.fromstring(text).find("joint[@name='yaw']/dynamics")
    assert "<!-- mine -->" in text
    assert float(dynamics.get("friction")) == pytest.approx(COULOMB[0], rel=0.1)
    assert float(dynamics.get("damping")) == pytest.approx(VISCOUS[0], rel=0.1)
    assert worn("export", "urdf", "--out", urdf).code == 2


def test_isaac_lab_settings_are_plain_values_with_ranges(worn):
    _, said = exported(worn, "isaaclab")
    module = runpy.run_path(worn.folder / "exported.isaaclab")
    lift, (low, high) = (
        module["ACTUATORS"]["lift"],
        module["RANDOMIZATION"]["lift"]["friction_distribution_params"],
    )
    assert lift["friction"] >= lift["dynamic_friction"] > 1.2 * COULOMB[1]
    assert 0.85 < low < 1 < high < 1.15
    assert "Not loaded in Isaac Lab" in said


def test_a_forecast_continues_the_trend(robot):
    def friction(*at):
        dynamics = ElementTree.fromstring(exported(robot, "urdf", *at)[0]).findall("joint/dynamics")
        return np.array([float(each.get("friction")) for each in dynamics])

    assert "too short for a forecast" in exported(robot, "urdf", "--at", EPOCH + 50 * DAY)[1]
    robot.store(*(work(day, 5, [0, 0.005 * day, 0], celsius=30, rate=50) for day in range(3, 33)))
    rise = friction("--at", EPOCH + 62 * DAY) / friction("--at", "baseline") - 1
    assert_allclose(rise, [0, 0.31, 0], atol=0.08)
    assert robot("export", "urdf", "--out", robot.folder / "x", "--at", "2001-01-01").code == 2


def test_on_held_out_ur10e_runs_the_export_beats_the_bare_urdf(measured, tmp_path):
    robot, runs = commission(measured, tmp_path)
    aged = condition(robot.config, robot.state, "now")
    texts = mjcf.export(aged)[0], mjcf.export(replace(aged, joints={}, links={}))[0]
    errors = []
    for run in (load(path, 0) for path in runs["later"]):
        smooth = np.array([np.convolve(v, np.ones(7) / 7, "same") for v in run.velocity.T]).T
        state = run.position, run.velocity, np.gradient(smooth, np.median(np.diff(run.t)), axis=0)
        miss = [needed(mujoco.MjModel.from_xml_string(text), *state) for text in texts]
        miss = np.where(abs(run.velocity) > 0.02, miss - run.effort * NM_PER_AMPERE, np.nan)
        errors.append(np.sqrt(np.nanmean(miss**2, axis=1)).mean(axis=1))
    ours, bare = np.mean(errors, axis=0)
    print(f"exported {ours:.2f} Nm, bare URDF {bare:.2f} Nm")
    assert ours <= bare / 4


def test_a_hand_with_mimic_fingers_loads(measured, robot):
    urdf = measured / "urdf" / "panda.urdf"
    aged = condition(robot.config, robot.state, "now")
    config = aged.config.model_copy(update={"urdf": urdf, "joints": {"panda_joint1": None}})
    text, _ = mjcf.export(replace(aged, config=config, joints={}, links={}))
    assert mujoco.MjModel.from_xml_string(text).neq == 1
