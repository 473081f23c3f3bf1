"""No input gets an unsafe torque out of the corrector, and doubt or danger gets none."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plant import COULOMB, DAY, EPOCH, VISCOUS, feed, open_alerts, work

from twin_node.common.signals import GAP, JointBlock
from twin_node.core.compensation.corrector import Corrector
from twin_node.core.compensation.model import CorrectionModel

ANY = st.floats() | st.floats(-2, 2)
THREE = st.lists(ANY, min_size=3, max_size=3).map(np.array)


@pytest.fixture(scope="module")
def model(aged):
    return aged.twin().correction()


def driven(model, velocity, seconds=1.5, reference=None, corrector=None):
    """The last correction of the worn joint, moving steadily."""
    corrector = corrector or Corrector(3)
    corrector.load(model, 0.0)
    for t in np.arange(0, seconds, 0.01):
        guide = () if reference is None else (np.full(3, reference * t), np.full(3, reference))
        torque = corrector.step(t, t, np.full(3, velocity * t), np.full(3, velocity), *guide).torque
    return torque[1]


@given(st.lists(st.tuples(ANY, ANY, THREE, THREE, THREE, THREE, st.booleans()), max_size=30))
def test_no_sequence_gives_a_wild_or_steep_torque(model, inputs):
    rough = replace(model.effort, slew=np.full(3, 3.0), take_up=np.ones(3), brake=np.full(3, 1e6))
    rough, corrector = replace(rough, brake_limit=np.full(3, 50.0)), Corrector(3)
    driven(CorrectionModel(rough), 1.0, corrector=corrector)
    now = stamp = 1.49
    last = corrector.step(now, stamp, np.zeros(3), np.ones(3)).torque
    for waited, step, *state, corrector.enabled in inputs:
        now, stamp = now + waited, stamp + step
        torque = corrector.step(now, stamp, *state).torque
        assert (abs(torque) <= rough.limit).all()
        assert (abs(torque - last) <= 3.0 * GAP + 1e-9).all()
        last, now, stamp = torque, *np.nan_to_num([now, stamp], posinf=0, neginf=0).tolist()


@given(st.lists(st.tuples(st.floats(1e-4, 0.02), THREE, THREE), max_size=30))
def test_the_slew_rate_holds_from_sample_to_sample(model, inputs):
    corrector, t = Corrector(3), 1.49
    last = driven(model, 1.0, corrector=corrector)
    for dt, position, velocity in inputs:
        t += dt
        torque = corrector.step(t, t, position, velocity).torque[1]
        assert abs(torque - last) <= model.effort.slew[1] * dt * (1 + 1e-6)
        last = torque


@given(st.binary(max_size=8), st.integers(0, 3000))
def test_a_spoilt_model_is_refused_or_still_safe(model, junk, place):
    whole = model.to_bytes()
    try:
        spoilt = CorrectionModel.from_bytes(whole[:place] + junk + whole[place + 8 :])
    except ValueError:
        return
    assert abs(driven(spoilt, 0.5, 0.1)) <= spoilt.effort.limit[1]


def test_the_correction_is_the_friction_that_was_added(model):
    added = 0.3 * (COULOMB[1] + 0.05 * 20 + VISCOUS[1] * 0.5)
    assert driven(model, 0.5) == pytest.approx(added, rel=0.12)
    assert driven(model, -0.25, reference=-0.5) == pytest.approx(-added, rel=0.12)
    assert driven(model, 0.5, reference=-0.5) == 0
    assert driven(model, 0.5, seconds=0.25) < added / 3
    assert driven(model, 0.002) == 0


def test_an_old_model_missing_data_and_a_frozen_encoder_give_zero(model):
    assert driven(model, 0.5, seconds=3.1) == 0
    for position in (np.nan, 1.0):
        corrector = Corrector(3)
        assert driven(model, 0.5, corrector=corrector) > 3
        for t in np.arange(1.5, 1.6, 0.01):
            torque = corrector.step(t, t, np.full(3, position), np.full(3, 0.5)).torque
        assert not torque.any()


@pytest.mark.parametrize(
    "joint",
    [{"max_correction": 0}, {"torque_sensor": "link"}, {"ratings": {"peak_torque": 30}}],
    ids=["no limit set", "link-side sensor", "no torque to spare"],
)
def test_joints_that_get_no_correction(worn, joint):
    assert driven(worn.configure(joint).twin().correction(), 0.5) == 0


def test_a_joint_at_its_derating_temperature_gets_none_but_advice(worn):
    twin = worn.configure({"ratings": {"derating_temperature": 30}}).twin()
    feed(twin, work(6, 5, [0, 0.3, 0], celsius=31))
    advice = twin._parts.compensator.advice(twin._parts.compensator_inputs(twin._estimates))[1]
    assert driven(twin.correction(), 0.5) == 0
    assert (advice.reason, advice.velocity, advice.acceleration) == ("hot", 0.5, 0.25)
    assert advice.life_gain > 0


def test_a_temperature_that_is_only_guessed_takes_no_correction_away(worn):
    twin = feed(worn.configure(ambient_temperature=90).twin(), work(6, 2, [0, 0.3, 0]))
    assert twin._parts.dynamics.temperature[1] > 80
    assert twin.correction().effort.limit[1] > 0
    assert (
        twin._parts.compensator.advice(twin._parts.compensator_inputs(twin._estimates))
        == [None] * 3
    )


def test_a_seizing_gear_is_not_pushed_through(robot):
    twin = robot.configure({"max_correction": 100}).twin()
    feed(twin, work(5, 30, shift=[0, 2.0, 0], celsius=30))
    assert twin._parts.dynamics.fit.shift[1] > 1.7
    assert 0 < driven(twin.correction(), 2.0) < 0.55 * (COULOMB[1] + 1 + VISCOUS[1] * 2)


def test_ideal_mode_cancels_all_friction(robot):
    twin = robot.configure({"max_correction": 30}, correction={"mode": "ideal"}).twin()
    whole = driven(feed(twin, work(5, 10, celsius=30)).correction(), 0.5, reference=0.5)
    assert whole == pytest.approx(COULOMB[1] + 0.05 * 20 + VISCOUS[1] * 0.5, rel=0.1)


def test_an_oscillating_joint_is_backed_off_with_an_alert(aged):
    twin, t = aged.twin(), np.arange(600) / 100
    before = driven(twin.correction(), 0.5)
    angle = np.outer(t * 2 * np.pi * 5, np.ones(3))
    signals = {"position": 0.005 * np.sin(angle), "velocity": 0.157 * np.cos(angle)}
    feed(twin, JointBlock.of(EPOCH + 6 * DAY + t, 3, **signals))
    assert ("oscillation", "lift") in [(a.kind, a.joint) for a in open_alerts(twin)]
    assert driven(twin.correction(), 0.5) < before / 20
