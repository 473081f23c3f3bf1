"""Ageing actuators in MuJoCo models."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sim_bench import ideal

from twin_node.common.errors import TwinError
from twin_node.sim import PLANETARY, STRAIN_WAVE, Actuator, CurrentLoop, MujocoRobot, Population
from twin_node.sim.quadruped.robot import MASS, URDF

mujoco = pytest.importorskip("mujoco")

ARM = """<mujoco><option timestep="0.004" integrator="implicitfast"/><worldbody>
<body><joint name="near" axis="0 1 0" {own}/><geom pos="0.2 0 0" size="0.03" mass="1"/>
  <body pos="0.3 0 0"><joint name="far" axis="0 1 0" damping="0.1" armature="0.01"/>
  <geom pos="0.1 0 0" size="0.03" mass="0.5"/></body></body>
<body pos="0 1 0"><joint name="wheel" {own}/><geom size="0.05" mass="1"/></body>
<body pos="0 2 0"><joint name="rail" type="slide" axis="1 0 0"/><geom size="0.05"/></body>
</worldbody><actuator>{actuators}</actuator></mujoco>"""
MOTORS = '<motor joint="wheel" gear="2" ctrlrange="-0.1 0.1"/><motor joint="near"/>'
SERVOS = """<position joint="wheel" kp="2" kv="0.1" gear="2"/>
<position joint="near" kp="30" kv="2"/>"""
STANCE = np.tile([0.0, 0.8, -1.5], 4)


def arm(actuators=MOTORS, own=""):
    model = mujoco.MjModel.from_xml_string(ARM.format(own=own, actuators=actuators))
    return model, mujoco.MjData(model)


def quadruped(dt):
    spec = mujoco.MjSpec.from_file(str(URDF))
    spec.compiler.fusestatic = False
    spec.worldbody.first_body().add_freejoint()
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    model = spec.compile()
    model.opt.timestep = dt
    data = mujoco.MjData(model)
    data.qpos[2], data.qpos[7:] = 0.5, STANCE
    return model, data


def run(robot, steps, command=None):
    return np.array([robot.step(command) for _ in range(steps)])


@pytest.mark.parametrize(("spec", "dt"), [(PLANETARY.scaled(2), 0.005), (STRAIN_WAVE, 0.01)])
def test_a_dropped_quadruped_comes_to_rest_on_gears_that_obey_their_law(spec, dt):
    model, data = quadruped(dt)
    robot = MujocoRobot(model, data, replace(spec, age=1.0), servo=CurrentLoop(250, 6))
    torques = run(robot, round(1.5 / dt), STANCE)
    gear, twist = robot.actuator.condition.transmission, robot.actuator.rotor.position
    assert abs(torques).max() < 100
    assert torques[-20:].std(axis=0).max() < 0.3
    assert torques[-1] == pytest.approx(
        gear.spring(gear.deflection(twist - data.qpos[7:])), abs=0.2
    )
    assert data.qfrc_constraint[2] == pytest.approx(9.81 * MASS, rel=0.05)
    assert data.qpos[2] > 0.35


@pytest.mark.parametrize(("actuators", "ctrl"), [(MOTORS, [0.5, -3.0]), (SERVOS, [1.0, -0.5])])
def test_a_flawless_actuator_moves_as_the_models_own_does(actuators, ctrl):
    """So its armature, damping, friction loss and drive are not counted a second time."""
    own = 'armature="0.01" damping="0.2" frictionloss="0.05"'
    (model, data), (_, plain) = arm(actuators, own), arm(actuators, own)
    model.opt.timestep = 0.002
    robot = MujocoRobot(model, data, ideal(friction={"viscous": 0.2, "coulomb": 0.05}))
    for each in (data, plain):
        each.ctrl, each.qfrc_applied = ctrl, 0.1
    for _ in range(150):  # On one model, which must be left as it was.
        robot.step()
        mujoco.mj_step(model, plain)
    assert robot.joints == ("wheel", "near")
    assert data.qpos == pytest.approx(plain.qpos, rel=0.02, abs=0.003)
    assert (data.qfrc_applied == 0.1).all()


def test_a_joint_that_is_left_out_keeps_its_own_actuator():
    (model, data), (_, plain) = arm(), arm()
    data.ctrl = plain.ctrl = 0.001, 0.0
    run(MujocoRobot(model, data, STRAIN_WAVE, ["near"]), 20, 0.0)
    mujoco.mj_step(model, plain, 20)
    assert data.qpos[2] == plain.qpos[2] > 0
    assert abs(data.qpos[0]) < 0.01 < plain.qpos[0]


def test_a_link_that_is_put_elsewhere_takes_its_rotor_along():
    model, data = arm(SERVOS)
    robot = MujocoRobot(model, data, PLANETARY, population=Population(), time_compression=0)
    data.ctrl, age = (1.0, 0.5), robot.actuator.age
    run(robot, 60)
    mujoco.mj_resetData(model, data)
    assert abs(run(robot, 5)).max() < 5
    assert (robot.actuator.age == age).all()
    robot.reset()
    assert (robot.actuator.age != age).all()


def test_a_batch_moves_as_its_robots_do_alone_and_resets_by_row():
    spec, ages = replace(PLANETARY, drive=replace(PLANETARY.drive, jitter=0.0)), [[0.0], [1.0]]
    model, data = arm(SERVOS)
    batch = MujocoRobot(model, [mujoco.MjData(model) for _ in ages], replace(spec, age=ages))
    run(batch, 30, 0.5)
    run(MujocoRobot(model, data, replace(spec, age=1.0)), 30, 0.5)
    assert batch.data[1].qpos == pytest.approx(data.qpos, abs=1e-4)
    assert batch.data[0].qpos != pytest.approx(data.qpos, abs=1e-4)
    batch.reset([0], age=0.5)
    assert batch.actuator.age[:, 0] == pytest.approx([0.5, 1.0], abs=1e-3)
    with pytest.raises(TwinError, match="no rows"):
        batch.reset([2])


def test_a_pickled_robot_goes_on_alike():
    robot = MujocoRobot(*arm(SERVOS), PLANETARY)
    run(robot, 10, 0.5)
    copy = pickle.loads(pickle.dumps(robot))
    assert (run(copy, 10, 0.5) == run(robot, 10, 0.5)).all()


@pytest.mark.parametrize(
    ("options", "command", "cause"),
    [
        ({"joints": ["rail"]}, 0, "no hinge `rail`"),
        ({"joints": ["near", "near"]}, 0, "twice"),
        ({"joints": []}, 0, "no actuated hinge"),
        ({"joints": ["far"]}, None, "give step.. the torques"),
        ({"servo": CurrentLoop(1, 1)}, None, "give step.. the positions"),
        ({"device": "cpu"}, 0, "NumPy"),
        ({}, [0, 0, 0], "shape"),
        ({}, np.nan, "finite"),
    ],
)
def test_what_cannot_run_is_refused(options, command, cause):
    with pytest.raises(TwinError, match=cause):
        MujocoRobot(*arm(), PLANETARY, **options).step(command)


def test_leaving_out_the_links_inertia_warns_and_stops_a_run_that_diverges():
    model, data = quadruped(0.005)
    actuator = Actuator(STRAIN_WAVE, (12,), 0.005)
    actuator.reset(position=STANCE)

    def couple_by_hand():
        for _ in range(200):
            data.qfrc_applied[6:] = actuator.step(1.0, data.qpos[7:], data.qvel[6:])
            mujoco.mj_step(model, data)

    with pytest.warns(match="link_inertia") as heard, pytest.raises(TwinError, match="diverging"):
        couple_by_hand()
    assert len(heard) == 1
