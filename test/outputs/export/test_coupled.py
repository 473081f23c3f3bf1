"""The friction and inertia of a motor that turns with two joints stay with that motor."""

from dataclasses import replace
from xml.etree import ElementTree

import mujoco
import numpy as np
import pinocchio
import pytest
from plant import COULOMB, EPOCH, ROTOR, URDF, VISCOUS, Robot, motion

from twin_node.common.signals import JointBlock
from twin_node.outputs.export import mjcf, urdf
from twin_node.outputs.export.robot import condition

COUPLING = np.array([[1.0, 0, 0], [0, 1, 0], [0, -0.8, 1]])


def needed(position, velocity, acceleration):
    model = pinocchio.buildModelFromXML(URDF)
    data, rows = model.createData(), zip(position, velocity, acceleration, strict=True)
    load = np.array([pinocchio.rnea(model, data, *row).copy() for row in rows])
    speed, quickening = velocity @ COUPLING.T, acceleration @ COUPLING.T
    return load + (COULOMB * np.sign(speed) + VISCOUS * speed + ROTOR * quickening) @ COUPLING


@pytest.fixture(scope="module")
def aged(tmp_path_factory):
    shared = {"joints": ["lift", "bend"], "matrix": (100 * COUPLING[1:, 1:]).tolist()}
    robot = Robot(tmp_path_factory.mktemp("coupled")).configure(transmissions=[shared])
    position, velocity, _ = state = motion(t := np.arange(3000) / 100)
    effort = needed(*state) + np.random.default_rng(0).normal(0, 0.1, position.shape)
    block = JointBlock.of(EPOCH + t, 3, position=position, velocity=velocity, effort=effort)
    robot.store(block, baseline=True)
    return condition(robot.config, robot.state, "now")


def torque_error(text):
    model, state = mujoco.MjModel.from_xml_string(text), motion(np.arange(200) / 20, program=3)
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    data, torques = mujoco.MjData(model), []
    for data.qpos, data.qvel, data.qacc in zip(*state, strict=True):
        mujoco.mj_inverse(model, data)
        dry = model.dof_frictionloss * np.sign(data.qvel)
        for t in range(model.ntendon):
            wraps = slice(model.tendon_adr[t], model.tendon_adr[t] + model.tendon_num[t])
            pull = model.tendon_frictionloss[t] * np.sign(data.ten_velocity[t])
            dry[model.wrap_objid[wraps]] += pull * model.wrap_prm[wraps]
        torques.append(data.qfrc_inverse + dry)
    return np.sqrt(np.mean((torques - needed(*state)) ** 2))


def test_tendons_give_the_torque_that_joints_alone_cannot(aged):
    exact, shared_out = (mjcf.export(each)[0] for each in (aged, replace(aged, motors=[])))
    assert torque_error(exact) < 0.3 < 2 < torque_error(shared_out)


def test_a_model_that_has_the_tendons_already_does_not_count_them_twice(aged, tmp_path):
    (path := tmp_path / "own.xml").write_text(mjcf.export(aged)[0])
    again = replace(aged, config=aged.config.model_copy(update={"urdf": path}))
    assert torque_error(mjcf.export(again)[0]) < 0.3


def test_a_urdfs_joint_gets_what_it_feels_when_it_moves_alone(aged):
    text, remarks = urdf.export(aged)
    lift = ElementTree.fromstring(text).find("joint[@name='lift']/dynamics")
    assert float(lift.get("friction")) == pytest.approx(COULOMB[1] + 0.8 * COULOMB[2], rel=0.05)
    assert float(lift.get("damping")) == pytest.approx(VISCOUS[1] + 0.64 * VISCOUS[2], rel=0.05)
    assert "the motors that lift, bend share" in remarks[-1]
