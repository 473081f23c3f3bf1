"""The shipped weights, as the twin uses them."""

from dataclasses import replace

import numpy as np
import pytest
from encoder_rig import CONFIG, after, restarted, run

from twin_node.common.signals import Batch
from twin_node.core.backlash.by_hand import ByHand
from twin_node.core.health.prognosis import Forecast
from twin_node.core.twin import TwinCore
from twin_node.model.latent import SHIFTS
from twin_node.state.status import status

FRICTION, BREAKAWAY, BACKLASH = map(SHIFTS.index, ("friction", "breakaway", "backlash"))


def joint(twin):
    return status(twin.condition())["joints"]["joint"]


def test_a_healthy_joint_has_no_shift_and_is_given_no_backlash():
    status = joint(after(run(1)))
    assert (status["encoder"]["weight"], status["encoder"]["reason"]) == (1, None)
    assert status["impedance_shift"]["latent"][:3] == pytest.approx([0, 0, 0], abs=0.25)
    assert status["backlash"]["value"] is status["impedance_shift"]["stiffness"]["value"] is None


def test_breakaway_that_the_filter_misses_is_found():
    twin, truth = after(run(1, hump=5.0)), 10 / 6.5 - 1
    found, filtered = twin._estimates[0].breakaway, twin._parts.dynamics.fit.breakaway[0]
    assert found.value > filtered + 0.1
    assert abs(found.value - truth) < 1.645 * found.sd
    assert twin.latent[0, 0, BREAKAWAY] > 2 * twin.latent[0, 0, FRICTION]


@pytest.mark.parametrize("how", [{"rate": 50}, {"rate": 1000, "seconds": 20}, {"size": 0.01}])
def test_one_network_serves_any_rate_and_size(how):
    usual, other = (after(run(1, dry=1.4, **each), **each).latent[0] for each in ({}, how))
    assert usual[0, FRICTION] > 0.5
    assert other[0, :2] == pytest.approx(usual[0, :2], abs=0.3)


def test_a_baseline_that_the_twin_makes_itself_reaches_the_encoder():
    twin = TwinCore(CONFIG)
    twin.feed(Batch(run(0, seconds=150)))
    assert twin._parts.dynamics.fit.known[0]
    assert twin._parts.learned.encoder.state(0).counts[0] >= 24


def test_old_motion_is_soon_forgotten_after_a_pause():
    twin = after(run(1, dry=1.4), run(2, dry=1.2))
    assert twin.latent[0, 0, FRICTION] == pytest.approx(
        after(run(2, dry=1.2)).latent[0, 0, FRICTION], abs=0.1
    )


def test_the_latent_survives_a_restart_and_a_run_without_effort():
    twin = after(run(1, dry=1.4))
    again, block = restarted(twin), run(2)
    again.feed(Batch(replace(block, effort=np.nan * block.effort)))
    again.flush()
    assert twin.latent[0].any()
    assert (again.latent[0] == twin.latent[0]).all()
    assert twin.latent[1].any()
    assert not again.latent[1].any()
    assert "effort" in joint(again)["encoder"]["blind"]["friction"]


@pytest.mark.parametrize("action", ["regrease", "replace"])
def test_maintenance_clears_the_latent(action):
    twin = after(run(1, dry=1.4))
    twin.maintain("joint", action, twin.now)
    assert not twin.latent.any()
    assert "too little motion" in joint(twin)["encoder"]["reason"]


def test_slow_samples_leave_the_filter_to_answer_and_the_status_says_so():
    twin = after(run(1, dry=1.4, rate=25))
    assert joint(twin)["encoder"]["weight"] == 0
    assert "50 Hz" in joint(twin)["encoder"]["reason"]
    assert twin._estimates[0].breakaway.value == twin._parts.dynamics.fit.breakaway[0]


def test_breakaway_that_the_filter_misses_reaches_the_correction_at_low_speed_alone():
    twin = after(run(1, dry=1.3, hump=5.0))
    whole, inputs = twin.correction().effort, twin._parts.compensator_inputs(twin._estimates)
    plain = twin._parts.compensator.plan(replace(inputs, now=twin._parts.dynamics.laws()[0])).effort
    more, speed = whole.at_reference - plain.at_reference, plain.velocity
    assert (more[(speed > 0.01) & (speed < 0.04)] > 0.3).all()
    assert abs(more[speed > 0.3]).max() < 0.1


def test_the_expected_torque_reads_no_effort():
    def expected(block):
        twin, seen = after(run(1, dry=1.3, hump=5.0)), []
        twin.on_motion = lambda motion: seen.append(twin.expected(motion))
        twin.feed(Batch(block))
        twin.pause()
        return seen[0]

    block = run(2)[:50]
    assert (expected(block) == expected(replace(block, effort=block.effort + 30))).all()


@pytest.mark.parametrize(("probability", "phase"), [(0.4, "accelerated"), (0.3, "steady")])
def test_evidence_on_the_phase_can_only_tip_a_balance(probability, phase, monkeypatch):
    worn, healthy = after(run(1, dry=1.5, hump=5.0)), after(run(1))
    trend = Forecast(
        "steady", {"break_in": 0.0, "steady": 1 - probability, "accelerated": probability}
    )
    monkeypatch.setattr(type(worn._parts.health.prognoses[0]), "forecast", trend)
    assert joint(worn)["phase"] == phase
    assert healthy.condition().joints["joint"].forecast == trend


def test_the_latent_follows_a_step_in_friction_while_the_filter_still_doubts_it():
    new, worn = run(1), run(1, dry=1.6)
    settled = after(worn).latent[0, 0, FRICTION]
    twin = after(new[:2000], worn[2000:2200])
    assert twin._estimates[0].friction.value < 0.1
    assert 0.4 * settled < twin.latent[0, 0, FRICTION] < 1.2 * settled
    assert after(new[:2000], worn[2000:2500]).latent[0, 0, FRICTION] > 0.75 * settled
    assert abs(after(new[:2200]).latent[0, 0, FRICTION]) < 0.15 * settled


def test_each_dimension_has_its_confidence_and_a_blind_one_its_reason():
    status = joint(after(run(1, dry=1.4)))
    confidence = dict(zip(SHIFTS, status["impedance_shift"]["latent_confidence"], strict=True))
    assert confidence["friction"] > 0.7 > 0.3 > confidence["stiffness"]
    assert "friction" not in status["encoder"]["blind"]
    assert not any(joint(after())["impedance_shift"]["latent_confidence"])
    assert set(joint(after())["encoder"]["blind"]) == set(SHIFTS)


def test_backlash_by_hand_reaches_the_latent_once_it_has_changed():
    twin = after(run(1))
    speed, unmeasured = twin._parts.dynamics.fit.speed[0], twin.latent[:, 0, BACKLASH]
    twin.measured("joint", "backlash", ByHand(1e-3, 5e-5, twin.now - 86_400))
    assert (twin.latent[:, 0, BACKLASH] == unmeasured).all()
    twin.measured("joint", "backlash", ByHand(5e-3, 2e-4, twin.now))
    value, confidence = twin.latent[:, 0, BACKLASH]
    assert value == pytest.approx(np.arcsinh(4e-3 / (speed * 0.002)) / 1.5)
    assert confidence > 0.9
