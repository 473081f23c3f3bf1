"""The quadruped walks, and its signals obey its own mechanics, by a route other than MuJoCo's."""

import sys
from dataclasses import replace

import numpy as np
import pinocchio
import pytest
from numpy.testing import assert_allclose

from twin_node.common.errors import TwinError
from twin_node.model.urdf import Urdf
from twin_node.sim.quadruped import (
    FEET,
    STAND,
    TROT,
    URDF,
    WALK,
    Gait,
    Outing,
    QuadrupedLife,
    record,
)
from twin_node.sim.quadruped.gait import GRAVITY, HEIGHT, setpoints
from twin_node.sim.quadruped.robot import MASS, actuators

MODEL = Urdf.read(URDF).model
KNEE = 2  # Of the left fore leg.


@pytest.fixture(scope="module")
def runs():
    outings = {
        "trot": Outing(start=100.0),
        "walk": Outing(WALK),
        "stand": Outing(STAND),
        "laden": Outing(STAND, payload=6.0),
        "hung": Outing(hung=True),
        "stiff": Outing(hung=True, friction_scale={"lf_knee": 1.5}),
        "loose": Outing(hung=True, backlash={"lf_knee": 0.02}),
    }
    blocks = record(*outings.values(), seconds=2, rate=500, output_encoders=True)
    return dict(zip(outings, blocks, strict=True))


def feet(position):
    """(legs, xyz) in the trunk's frame, and the Jacobians of their heights."""
    data, ids = MODEL.createData(), [MODEL.getFrameId(foot) for foot in FEET]
    order = np.r_[0:3, 6:9, 3:6, 9:12]  # Pinocchio sorts the legs by name: its own inverse.
    frame, q = pinocchio.LOCAL_WORLD_ALIGNED, position[order]
    rises = [pinocchio.computeFrameJacobian(MODEL, data, q, i, frame)[2, order] for i in ids]
    pinocchio.framesForwardKinematics(MODEL, data, q)
    return np.array([data.oMf[i].translation for i in ids]), np.array(rises)


def test_the_gait_agrees_with_the_urdf():
    gait = Gait(pace=0.6, sideways=0.2)
    before, after = setpoints(gait, np.array([2.1, 2.11]), MASS)  # On lf and rh.
    (start, rises), (end, _) = feet(before[0]), feet(after[0])
    assert pinocchio.computeTotalMass(MODEL) + MODEL.inertias[0].mass == pytest.approx(MASS, 0.01)
    assert_allclose(start[[0, 3], 2], -HEIGHT)
    assert_allclose((start - end)[[0, 3]] / 0.01, [[0.6, 0.2, 0]] * 2, atol=1e-9)
    assert_allclose(before[2], -MASS * GRAVITY / 2 * rises[[0, 3]].sum(axis=0), atol=1e-9)


def test_it_trots_on_diagonal_pairs_at_its_pace(runs):
    run = runs["trot"]
    down = run.contact[:, KNEE::3] > 0
    assert_allclose(run.t[:2], [100, 100.002])
    assert np.isnan(np.delete(run.contact, np.s_[KNEE::3], axis=1)).all()
    assert_allclose(down.mean(axis=0), TROT.duty_factor, atol=0.1)
    assert np.mean(down[:, 0] == down[:, 3]) > 0.85 > 0.3 > np.mean(down[:, 0] == down[:, 1])
    ahead = np.array([feet(row)[0][0, 0] for row in run.output_position])
    assert np.median(-500 * np.diff(ahead)[down[1:, 0]]) == pytest.approx(TROT.pace, rel=0.2)


def test_a_walk_has_more_feet_down_than_a_trot_and_a_stand_all(runs):
    down = [np.nansum(runs[name].contact, axis=1).mean() for name in ("trot", "walk", "stand")]
    assert down[0] < down[1] < down[2] == 4
    assert np.nansum(runs["hung"].contact) == 0


@pytest.mark.parametrize("name", ["trot", "stand", "hung"])
def test_the_imu_feels_gravity_upside_down(runs, name):
    assert_allclose(runs[name].imu.mean(axis=0), [0, 0, 0, 0, 0, -GRAVITY], atol=0.2)


def test_the_knees_carry_the_payload(runs):
    added = (runs["laden"].effort - runs["stand"].effort).mean(axis=0)[KNEE::3].sum()
    levers = feet(runs["stand"].position[0])[1].sum(axis=0)[KNEE::3]
    assert added == pytest.approx(-6 * GRAVITY * levers.mean(), rel=0.2)


def test_scaled_friction_takes_that_much_more_work_of_that_joint_alone(runs):
    usual, stiff = (np.mean(runs[n].effort * runs[n].velocity, axis=0) for n in ("hung", "stiff"))
    run = runs["hung"]
    law = actuators().aged(np.array(0.2)).friction_at(run.temperature)
    power = np.mean(law.torque(run.velocity, 1.0, np.sign(run.velocity)) * run.velocity, axis=0)
    assert_allclose((stiff - usual) / power, 0.5 * np.eye(12)[KNEE], atol=0.08)


def test_added_backlash_shows_between_the_encoders(runs):
    usual, loose = (
        np.ptp(runs[n].position - runs[n].output_position, axis=0) for n in ("hung", "loose")
    )
    assert_allclose(loose - usual, 0.02 * np.eye(12)[KNEE], atol=0.004)


def test_a_life_wears_out_one_joint():
    truth = QuadrupedLife(1e9, worn="lf_knee").truth
    assert_allclose(truth.friction_shift[-1], 0.45 * np.eye(12)[KNEE], atol=0.035)
    assert [j for j, phase in enumerate(truth.phase[-1]) if phase != "steady"] == [KNEE]


@pytest.mark.parametrize(
    ("outing", "how", "cause"),
    [
        (Outing(age={"knee": 0.9}), {}, "no joint `knee`"),
        (Outing(), {"rate": 0}, "no recording"),
        (Outing(), {"seconds": 0}, "no recording"),
        (Outing(replace(TROT, phases=(0, 0.5, 0, 0.5), frequency=0.5)), {}, "fell over"),
    ],
)
def test_what_cannot_be_simulated_is_refused(outing, how, cause):
    with pytest.raises(TwinError, match=cause):
        record(outing, **{"seconds": 2} | how)


def test_impossible_settings_are_refused():
    with pytest.raises(TwinError, match="0 or more"):
        Outing(payload=-1)
    with pytest.raises(TwinError, match="positive frequency"):
        Gait(frequency=0)


def test_without_mujoco_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    with pytest.raises(TwinError, match="pip install mujoco"):
        record(Outing(), seconds=1)
