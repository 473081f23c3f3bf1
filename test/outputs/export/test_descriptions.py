"""Exports from each form of description, asked for the torque that the robot needs."""

import re
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose
from plant import URDF, motion, work

from twin_node.outputs.export import mjcf
from twin_node.outputs.export.robot import condition

_BODY = """<body name="{0}_link" pos="{1}"><joint name="{0}" axis="{2}" pos="{5}"/>
<inertial pos="{3}" mass="{4}" diaginertia=".03 .05 .05"/><geom type="mesh" mesh="gone"/>"""
MJCF = (
    '<mujoco><default><joint damping="1" frictionloss="2" range="-170 170"/></default>'
    '<asset><mesh file="gone.stl"/></asset><worldbody>'
    + _BODY.format("yaw", "0 0 0", "0 0 1", "0 0 .1", 4, "0 0 0")
    + _BODY.format("lift", "0 0 .2", "0 1 0", ".25 0 0", 5, "0 0 0")
    + _BODY.format("bend", ".6 0 0", "0 1 0", ".1 0 0", 2, "-.1 0 0")
    + '<site name="tool" pos=".3 0 0"/><body/></body></body></body></worldbody>'
    '<actuator><position name="servo" joint="lift" kp="900"/></actuator>'
    '<keyframe><key name="home" qpos="0 1 2"/></keyframe></mujoco>'
)
LAX = '\n<?xml version="1.0"?>' + URDF.replace(
    "</robot>", '<!-- a -- b --><gazebo><sensor:camera name="R&D"/></gazebo></robot>'
)
FORMS = {
    "lax.urdf": (LAX, {}),
    "arm.xacro": (URDF.replace('value="5"', 'value="$(arg kg)"'), {"xacro_args": {"kg": 5}}),
    "arm.xml": (MJCF, {}),
}


def described(robot, name, text, **keys):
    (robot.folder / name).write_text(text)
    return robot.configure(urdf=name, **keys)


def exported(robot, kind):
    done = robot("export", kind, "--out", out := robot.folder / f"exported.{kind}")
    assert done.code == 0, done.err
    return out.read_text(), done.out


def torque_error(text, shift):
    model, true = mujoco.MjModel.from_xml_string(text), work(9, 8, shift, celsius=30)
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    data, torques = mujoco.MjData(model), []
    for data.qpos, data.qvel, data.qacc in zip(*motion(np.arange(800) / 100), strict=True):
        mujoco.mj_inverse(model, data)
        torques.append(data.qfrc_inverse + model.dof_frictionloss * np.sign(data.qvel))
    return np.sqrt(np.mean((torques - true.effort)[abs(true.velocity) > 0.02] ** 2))


@pytest.mark.parametrize("name", FORMS)
def test_the_same_robot_in_another_form_keeps_its_baseline_and_is_exported(worn, name):
    text, keys = FORMS[name]
    robot = described(worn, name, text, **keys)
    assert torque_error(exported(robot, "mujoco")[0], [0, 0.3, 0]) < 0.6
    urdf = ElementTree.fromstring(exported(robot, "urdf")[0])
    assert float(urdf.find("joint[@name='lift']/dynamics").get("friction")) > 1.2 * 8


def test_an_mjcf_keeps_its_actuators_and_gets_its_backlash_in_its_own_unit(worn):
    robot = described(worn, "arm.xml", MJCF)
    aged = condition(robot.config, robot.state, "now")
    aged.gears["lift"] = aged.gears["lift"]._replace(backlash=0.01)
    text, remarks = mjcf.export(aged)
    model = mujoco.MjModel.from_xml_string(text)
    play = model.joint("lift_play")
    assert_allclose(play.range, [-0.005, 0.005], rtol=1e-4)
    assert (play.damping[0], play.frictionloss[0], model.actuator("servo").gainprm[0]) == (
        0,
        0,
        900,
    )
    assert (model.nkey, "keyframes are left out" in remarks[-1]) == (0, True)


def test_a_urdf_without_masses_is_said_to_have_none(robot):
    described(robot, "bare.urdf", re.sub("<inertial>.*?</inertial>", "", URDF, flags=re.S))
    text, said = exported(robot, "mujoco")
    assert "The URDF has no masses for yaw_link, lift_link, bend_link." in said
    assert "fitted to the efforts alone" in said
    assert torque_error(text, 0) < 0.6
