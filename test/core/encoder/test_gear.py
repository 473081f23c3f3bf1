"""Backlash from the motor's own signals, on a MuJoCo joint that shares no code with training."""

from functools import cache

import mujoco
import numpy as np
import pytest
from encoder_rig import CONFIG, restarted
from table_files import EPOCH

from twin_node.common.signals import Batch, JointBlock
from twin_node.core.twin import TwinCore
from twin_node.model.latent import NINETY_PERCENT

NEW, WORN = 3e-4, 4e-3
HARD = 'solreffriction="0.002 1" solimpfriction="0.999 0.9999 0.001"'
MODEL = """
<mujoco>
  <compiler angle="radian"/>
  <option timestep="0.0005" gravity="0 0 0"/>
  <worldbody><body>
    <joint name="motor" armature="1" frictionloss="5" damping="6" {hard}/>
    <joint name="gap" range="{low} {high}" solreflimit="0.004 0.5"/>
    <inertial pos="0 0 0" mass="1" diaginertia="0.5 0.5 0.5"/>
  </body></worldbody>
  <tendon><fixed frictionloss="1.2" {hard}>
    <joint joint="motor" coef="1"/><joint joint="gap" coef="1"/>
  </fixed></tendon>
</mujoco>
"""


def run(day, backlash, weight):
    model = mujoco.MjModel.from_xml_string(
        MODEL.format(hard=HARD, low=-backlash / 2, high=backlash / 2)
    )
    data, rng, t = mujoco.MjData(model), np.random.default_rng(day), np.arange(0, 24, 0.002)
    pace, reach, rows = rng.uniform([1.4, 2.5], [1.8, 3.0]), np.array([0.3, 0.08]), []
    for now in t:
        goal, speed = reach @ (1 - np.cos(pace * now)), reach * pace @ np.sin(pace * now)
        torque = weight + 1500 * (goal - data.qpos[0]) + 70 * (speed - data.qvel[0])
        data.qfrc_applied = torque - weight, -weight
        mujoco.mj_step(model, data, 4)
        rows.append(rng.normal([data.qpos[0], data.qvel[0], torque], [2e-6, 1e-3, 0.08]))
    signals = dict(
        zip(("position", "velocity", "effort"), np.array(rows).T[..., None], strict=True)
    )
    return JointBlock.of(EPOCH + day * 86_400 + t, 1, **signals)


@cache
def commissioned(weight):
    twin = TwinCore(CONFIG)
    twin.begin_baseline()
    twin.feed(Batch(run(0, NEW, weight)))
    twin.close_baseline()
    return twin


def later(backlash, weight=0.0):
    twin = restarted(commissioned(weight))
    twin.feed(Batch(run(1, backlash, weight)))
    twin.flush()
    own = twin.condition().joints["joint"]
    return own, np.arcsinh((backlash - NEW) / (0.002 * own.model.speed)) / 1.5


@pytest.mark.parametrize("backlash", [NEW, WORN])
def test_added_backlash_is_read_where_the_load_reverses(backlash):
    own, truth = later(backlash)
    assert own.encoder.latent[4] == pytest.approx(truth, abs=0.35)
    assert own.encoder.confidence[4] > 0.5


def test_a_gear_that_is_held_on_one_flank_says_that_it_cannot_tell():
    own, truth = later(WORN, weight=25.0)
    assert "reversals" in own.encoder.blind["backlash"]
    assert abs(own.encoder.latent[4]) < 0.3
    assert truth < 2 * NINETY_PERCENT * own.encoder.sd[4]
