"""The shipped weights, as the twin uses them."""

from dataclasses import replace

import numpy as np
import pytest
from encoder_rig import CONFIG, after, restarted, run

from twin_node.common.signals import Batch
from twin_node.core.encoder import SHIFTS
from twin_node.core.health.prognosis import Forecast
from twin_node.core.twin import TwinCore
from twin_node.state.status import status

FRICTION, BREAKAWAY = SHIFTS.index("friction"), SHIFTS.index("breakaway")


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
    assert twin.latent[0, BREAKAWAY] > 2 * twin.latent[0, FRICTION]


@pytest.mark.parametrize("how", [{"rate": 50}, {"rate": 1000, "seconds": 20}, {"size": 0.01}])
def test_one_network_serves_any_rate_and_size(how):
    usual, other = (after(run(1, dry=1.4, **each), **each).latent for each in ({}, how))
    assert usual[0, FRICTION] > 0.5
    assert other[0, :2] == pytest.approx(usual[0, :2], abs=0.3)


def test_a_baseline_that_the_twin_makes_itself_reaches_the_encoder():
    twin = TwinCore(CONFIG)
    twin.feed(Batch(run(0, seconds=150)))
    assert twin._parts.dynamics.fit.known[0]
    assert twin._parts.learned.encoder.state(0).counts[0] >= 24


def test_old_motion_is_soon_forgotten_after_a_pause():
    twin = after(run(1, dry=1.4), run(2, dry=1.2))
    assert twin.latent[0, FRICTION] == pytest.approx(
        after(run(2, dry=1.2)).latent[0, FRICTION], abs=0.1
    )


def test_the_latent_survives_a_restart_and_a_run_without_effort():
    twin = after(run(1, dry=1.4))
    again, block = restarted(twin), run(2)
    again.feed(Batch(replace(block, effort=np.nan * block.effort)))
    again.flush()
    assert twin.latent.any()
    assert (again.latent == twin.latent).all()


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


def test_the_residual_reaches_the_correction_and_keeps_within_its_limit():
    twin = after(run(1, dry=1.3, hump=5.0))
    learned = twin.correction()
    plain = twin._parts.compensator.plan(
        replace(twin._parts.compensator_inputs(twin._estimates), learned=None)
    )
    slow = (learned.effort.velocity > 0.01) & (learned.effort.velocity < 0.04)
    assert (learned.effort.at_reference[slow] > plain.effort.at_reference[slow]).all()
    assert learned.effort.at_reference == pytest.approx(-learned.effort.at_reference[::-1])

    wild = twin._parts.compensator.plan(
        replace(twin._parts.compensator_inputs(twin._estimates), learned=lambda v: 1e3 * np.sign(v))
    )
    assert abs(wild.effort.at_reference).max() <= 10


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
