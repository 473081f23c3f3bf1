"""Each joint gets the friction law that its torques were made with, and no richer one."""

from dataclasses import replace

import numpy as np
import pytest
from plant import COULOMB, ROTOR, VISCOUS, Robot, motion, work

from twin_node.common.signals import Batch
from twin_node.core.twin import TwinCore
from twin_node.model.config import load_config
from twin_node.model.physics.friction import Friction


def models(folder, breakaway=0.0, driving=0.0, driven=0.0):
    """`driving` and `driven` are the shares of the load that friction takes either way."""
    block = work(0, 60, shift=-1.0, rate=50)
    _, v, a = motion(block.t - block.t[0])
    load = block.effort - ROTOR * a
    dry = COULOMB * (1 + breakaway * np.exp(-((v / 0.15) ** 2)))
    dry = dry + np.where(load * v > 0, driving, driven) * abs(load)
    Robot(folder).configure()
    twin = TwinCore(load_config(folder / "robot.yaml"))
    twin.begin_baseline()
    twin.feed(Batch(replace(block, effort=block.effort + np.sign(v) * dry + VISCOUS * v)))
    twin.close_baseline()
    return [own.model for own in twin.condition().joints.values()]


def test_terms_that_the_joint_lacks_are_left_out(tmp_path):
    found = models(tmp_path)
    assert [model.rung for model in found] == ["coulomb_viscous"] * 3
    law = found[1].baseline_law
    assert (law.stribeck, law.shear, found[1].load_bias) == (0, 0, 0)
    assert law.load_factor < 0.005


def test_each_joint_has_its_own_rung(tmp_path):
    share = np.array([0, 0.12, 0])
    yaw, lift, bend = models(tmp_path, np.array([0.8, 0, 0]), share, share)
    assert (yaw.rung, lift.rung, bend.rung) == ("stribeck", "load", "coulomb_viscous")
    assert lift.baseline_law.load_factor == pytest.approx(0.12, abs=0.02)
    assert yaw.baseline_law.stribeck == pytest.approx(0.8 * COULOMB[0], rel=0.3)


def test_a_gear_that_is_harder_to_drive_back_is_found_beside_its_neighbour(tmp_path):
    _, lift, bend = models(tmp_path, driving=np.array([0, 0, 0.05]), driven=np.array([0, 0, 0.45]))
    assert (lift.rung, bend.rung) == ("coulomb_viscous", "directional")
    assert bend.baseline_law.load_factor == pytest.approx(0.25, abs=0.06)
    assert bend.load_bias == pytest.approx(-0.8, abs=0.25)


def test_the_bias_parts_driving_from_being_driven():
    law = Friction(0.0, 0.0, 1.0, load_factor=0.2, viscous=0.0, load_bias=0.5)
    ways = np.array([1.0, -1.0])
    assert law.torque(ways, 10.0, ways) == pytest.approx([3, -1])
    assert law.torque(ways, -10.0, ways) == pytest.approx([1, -3])
