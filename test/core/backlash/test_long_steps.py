"""A long step teaches the gear's and the loop's observers what its half seconds do."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from table_files import EPOCH, robot

from twin_node.common.signals import JointBlock
from twin_node.core.backlash import GearObserver
from twin_node.core.dynamics.motion import Differentiator
from twin_node.core.servo_loops import ServoLoops
from twin_node.inputs.stream.steps import step_edges
from twin_node.model.robot import describe_robot

CONFIG = robot(["joint"])
JOINTS = describe_robot(CONFIG).joints
ROTOR, LINK, STIFFNESS, RATE = 1.0, 2.0, 2e4, 500
T = np.arange(3.2 * RATE, 40 * RATE)[:, None] / RATE


def motion_of(**signals):
    return Differentiator(CONFIG).derive(JointBlock.of(EPOCH + T[:, 0], 1, **signals))


def steps(motion, halves):
    edges = step_edges(motion.t)
    return [slice(*each) for each in pairwise([*edges[:-1:halves], edges[-1]])]


def gears(motion, load, excess):
    """One that has had half seconds, and one that has had ten seconds at a time."""
    for halves in (1, 20):
        gear, inertia = GearObserver(JOINTS), (np.array([ROTOR]), np.array([LINK]))
        for rows in steps(motion, halves):
            gear.update(motion[rows], load[rows], excess[rows], inertia)
        yield gear


def assert_same_readings(short, long, method):
    short, long = (each.state().joints["joint"] for each in (short, long))
    assert len(short.methods[method].baseline) > 2
    assert long.methods[method].baseline == pytest.approx(short.methods[method].baseline, rel=1e-11)
    assert long.moved == short.moved


def test_an_output_encoder_that_drops_out_while_the_backlash_grows():
    q, load = 0.5 * np.sin(2 * T), -20 * np.sin(2 * T) + 8 * np.sin(3.3 * T)
    twist = load / STIFFNESS + np.sign(load) * np.where(T < 25, 2e-3, 3e-3)
    output = q - twist + np.random.default_rng(0).normal(0, 1e-5, T.shape)
    output[(T > 6) & (T < 7.7)] = np.nan
    effort = load + 2 * np.sign(np.cos(2 * T))
    motion = motion_of(position=q, velocity=np.cos(2 * T), effort=effort, output_position=output)
    short, long = gears(motion, load, 0 * load)
    assert_same_readings(short, long, "twist_backlash")
    assert long.backlash(0).value == pytest.approx(4e-3, rel=0.1)


def test_a_link_that_rings_until_the_joint_stops():
    rng = np.random.default_rng(0)
    rates = 2 * np.pi * np.arange(7, 40, 0.25)
    waves, moving = 1e-5 * np.sin(rates * T + rng.uniform(0, 7, len(rates))), T < 36.3
    link = -(waves * rates**2).sum(1, keepdims=True)  # Its acceleration, and then the motor's.
    motor = -(waves * rates**2 * (1 - rates**2 * LINK / STIFFNESS)).sum(1, keepdims=True)
    velocity = (1 + (motor.cumsum(0) - motor / 2) / RATE) * moving
    motion = motion_of(position=velocity.cumsum(0) / RATE, velocity=velocity)
    motion = replace(motion, acceleration=0 * T)
    short, long = gears(motion, 30 + 0 * T, ROTOR * motor + LINK * link)
    assert_same_readings(short, long, "ringing_stiffness")
    assert long.stiffness(0).value == pytest.approx(STIFFNESS, rel=0.1)
    assert long.state().joints["joint"].moved == pytest.approx(EPOCH + 36.5, abs=0.01, rel=0)


def test_a_loop_whose_reference_drops_out():
    q, v = 0.5 * np.sin(2 * T), np.cos(2 * T)
    torque = 4 * np.sign(v) + 6 * v
    reference = q + torque / 1500 + np.random.default_rng(0).normal(0, 1e-5, T.shape)
    reference[(T > 6) & (T < 7.7)] = np.nan
    motion = motion_of(position=q, velocity=v, effort=torque, reference_position=reference)
    readings = []
    for halves in (1, 20):
        loops = ServoLoops(JOINTS)
        for rows in steps(motion, halves):
            loops.update(motion[rows], 0 * q[rows], 0 * q[rows])
        readings.append(loops.state().joints["joint"].readings[0].baseline)
        assert loops.loop(0).stiffness.value == pytest.approx(1500, rel=0.05)
    assert len(readings[0]) == 3
    assert readings[1] == pytest.approx(readings[0], rel=1e-11, abs=1e-10)
