"""The latent in simulation: the truth, and the stand-in for what a twin would publish."""

import math
from dataclasses import replace

import numpy as np
import pytest

from twin_node.common.errors import TwinError
from twin_node.model.latent import SHIFTS
from twin_node.sim import PLANETARY, Actuator, CurrentLoop, Population
from twin_node.sim.published import QUALITY

DT, INERTIA, RATE, REACH = 0.01, 0.1, 6.0, 0.3
LOADS = np.array([0.0, 6.0])  # The first joint's torque reverses, and the second's does not.
READ = [0, 1, 2, 4]  # The stand-in never learns stiffness.


def joints(count, spec=PLANETARY, **options):
    actuator = Actuator(spec, (count, 2), DT, servo=CurrentLoop(200, 6), **options)
    actuator.latent()
    return actuator


def swing(actuator, seconds, reach=REACH, loads=LOADS):
    position, velocity = actuator.rotor.position, actuator.rotor.velocity
    for t in np.arange(0, seconds, DT).tolist():
        torque = actuator.step(reach * math.sin(RATE * t), position, velocity, INERTIA, loads)
        velocity = velocity + DT * (torque - loads) / INERTIA
        position = position + DT * velocity
    return actuator.latent()


def test_the_truth_is_the_change_since_new_whatever_the_temperature():
    actuator = joints(2, usual_speed=2.0, usual_load=0.0)
    actuator.reset(age=[[0.0], [1.0]], temperature=70)
    new, worn = actuator.latent().true[:, 0]
    breakaway = 0.97 * (0.27 * 1.55 + 0.1 * 2.5) / 0.37
    sliding = 0.97 * (0.27 * 1.55 + 0.04 * 1.5) / 0.31
    changes = *np.log([sliding, breakaway, 0.97 * 1.5, 1 / 1.3]), np.arcsinh(np.radians(0.5) / 4e-3)
    assert new == pytest.approx(0)
    assert worn == pytest.approx(np.divide(changes, [0.25, 0.3, 0.35, 0.25, 1.5]))


@pytest.mark.parametrize("reach", [0.1, 0.5])
def test_the_usual_speed_is_the_median_of_the_motion(reach):
    worn = replace(PLANETARY, age=1.0)
    told = joints(1, worn, usual_speed=reach * RATE / math.sqrt(2)).latent().true
    assert swing(joints(1, worn), 5, reach).true[..., 4] == pytest.approx(told[..., 4], abs=0.07)


def test_the_twin_learns_only_in_motion_and_the_gear_only_from_reversals():
    actuator = joints(400, replace(PLANETARY, age=1.0), settled=False)
    still = swing(actuator, 0.5, reach=0.0, loads=0.0)
    assert not still.published.any()
    assert not still.confidence.any()
    soon = swing(actuator, 1.05)
    share = soon.published.mean(axis=0) / soon.true.mean(axis=0)
    lags = np.array([QUALITY[name].per_second for name in SHIFTS[:3]])
    assert share[0, :3] == pytest.approx(1 - np.exp(-lags), abs=0.08)
    later = swing(actuator, 3)
    assert (later.confidence[:, 0, READ] > soon.confidence[:, 0, READ]).all()
    assert not later.confidence[..., SHIFTS.index("stiffness")].any()
    assert not later.published[:, 1, 3:].any()
    assert not later.confidence[:, 1, 3:].any()
    actuator.reset([0])
    assert actuator.latent().confidence.any(axis=(1, 2)).tolist() == [False] + 399 * [True]


def test_a_settled_twin_errs_as_much_as_its_confidence_says_and_partly_for_the_whole_episode():
    actuator = joints(800, population=Population())
    swing(actuator, 1.05)
    actuator.reset()
    first, last = actuator.latent(), swing(actuator, 2.1)
    before, after = ((each.published - each.true)[:, 0, READ] for each in (first, last))
    assert before.std(axis=0) == pytest.approx(1 - first.confidence[0, 0, READ], rel=0.12)
    assert after.std(axis=0) == pytest.approx(1 - last.confidence[0, 0, READ], rel=0.12)
    assert 0.4 < np.corrcoef(before[:, 0], after[:, 0])[0, 1] < 0.95


def test_asking_for_the_latent_does_not_change_the_run():
    asked = joints(2, population=Population())
    unasked = Actuator(PLANETARY, (2, 2), DT, servo=CurrentLoop(200, 6), population=Population())
    for actuator in (asked, unasked):
        swing(actuator, 0.3)
    assert (asked.read().position == unasked.read().position).all()


def test_tensors_have_the_same_truth_and_confidence():
    torch = pytest.importorskip("torch")
    spec = replace(PLANETARY, drive=replace(PLANETARY.drive, jitter=0.0), age=0.9)
    arrays = swing(joints(1, spec, settled=False), 1)
    tensors = swing(joints(1, spec, settled=False, device="cpu"), 1, loads=torch.tensor([0, 6.0]))
    assert tensors.true.numpy() == pytest.approx(arrays.true, abs=0.01)
    assert tensors.confidence.numpy() == pytest.approx(arrays.confidence, abs=0.01)


@pytest.mark.parametrize("usual", [{"usual_speed": 0.0}, {"usual_load": np.nan}])
def test_a_usual_motion_that_defines_no_latent_is_refused(usual):
    with pytest.raises(TwinError, match="usual"):
        joints(1, **usual)
