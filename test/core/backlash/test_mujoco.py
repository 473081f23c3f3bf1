"""Backlash and stiffness planted in a MuJoCo joint are recovered, or the reason is given."""

from dataclasses import replace

import numpy as np
import pytest
from gear_rig import Rig, observe
from storing import stored

from twin_node.common.lifecycle import Reset
from twin_node.common.signals import Unknown

pytest.importorskip("mujoco")

PRELOADED = Rig(weight=30, centre=1.2, pace=0.5)
SHAKEN = replace(PRELOADED, shake=2)
COUNT = 2 * np.pi / 2**14


def exact(angle):
    return angle


def holds(estimate, truth, within):
    """Near the truth, with an sd that covers it and still says something."""
    return abs(estimate.value - truth) <= min(within, 2 * estimate.sd) and estimate.sd < 2 * within


@pytest.mark.parametrize("backlash", [0, 1e-3, 3e-3, 1e-2])
def test_an_output_encoder_gives_backlash_and_stiffness(backlash):
    gear = observe(Rig(backlash=backlash), output=exact, error=0)
    assert holds(gear.backlash(0), backlash, 5e-5)
    assert holds(gear.stiffness(0), 2e4, 2e3)


def test_a_step_under_the_wind_up_is_withheld_since_a_soft_zone_makes_it_too():
    for rig in Rig(backlash=3e-4), Rig(backlash=0, soft=2.2e-4):
        assert "may be wind-up" in observe(rig, output=exact, error=0).backlash(0).reason


@pytest.mark.parametrize("modelled", [True, False])
@pytest.mark.parametrize(
    "spring",
    [
        {"stiffness": 2e3},
        {"stiffness": 2e3, "soft": 1e-3},
        {"stiffness": 2e3, "hysteresis": 1.0},
        {"stiffness": 1e3, "drag": 2.0, "link": 0.3},
    ],
    ids=str,
)
def test_compliance_is_not_taken_for_backlash(spring, modelled):
    found = observe(Rig(backlash=0, **spring), output=exact, modelled=modelled).backlash(0)
    assert isinstance(found, Unknown) or found.value == 0


@pytest.mark.parametrize(
    "encoder",
    [
        pytest.param(lambda q: np.round((q + 1e-3 * np.sin(q + 1)) / COUNT) * COUNT, id="cheap"),
        pytest.param(lambda q: np.roll(q, 3), id="late"),
        pytest.param(lambda q: q + 6.2, id="offset"),
        pytest.param(lambda q: np.where(np.arange(len(q)) % 7, np.nan, q), id="slower"),
    ],
)
def test_an_encoders_faults_are_not_taken_for_the_gears(encoder):
    gear = observe(Rig(weight=30), output=encoder, error=0)
    assert holds(gear.backlash(0), 3e-3, 1e-4)
    assert holds(gear.stiffness(0), 2e4, 2e3)


def test_a_reversed_encoder_is_named():
    assert "sign and scale" in observe(Rig(), output=np.negative).backlash(0).reason


def test_a_light_link_shows_its_backlash_without_a_model():
    rig = Rig(link=0.1, drag=0.5)
    gear = observe(rig, output=exact, modelled=False)
    assert gear.backlash(0).value == pytest.approx(3e-3 + 2 * rig.drag / rig.stiffness, rel=0.02)


def test_gravity_hides_the_backlash_but_not_the_stiffness():
    gear = observe(PRELOADED, output=exact, error=0)
    assert "one flank" in gear.backlash(0).reason
    assert holds(gear.stiffness(0), 2e4, 1e3)
    assert "no two flanks" in observe(PRELOADED, output=exact, modelled=False).backlash(0).reason


def test_the_motor_alone_gives_no_backlash():
    assert "no output encoder" in observe(Rig(backlash=1e-2)).backlash(0).reason


@pytest.mark.parametrize("stiffness", [2e4, 6e4])
def test_ringing_gives_the_stiffness(stiffness):
    gear = observe(replace(SHAKEN, stiffness=stiffness), error=0)
    assert holds(gear.stiffness(0), stiffness, 0.12 * stiffness)


def test_ripple_in_the_current_is_not_taken_for_ringing():
    gear = observe(PRELOADED, effort=lambda torque: torque + np.sin(0.3 * np.arange(len(torque))))
    assert "does not excite" in gear.stiffness(0).reason


@pytest.mark.parametrize(("rig", "output"), [(PRELOADED, exact), (SHAKEN, None)])
def test_a_softened_gear_shows_against_its_baseline(rig, output):
    gear = observe(rig, output=output)
    assert gear.stiffness_shift(0).value == pytest.approx(0, abs=0.01)
    observe(replace(rig, stiffness=1.4e4), gear, output=output, day=30)
    assert gear.stiffness_shift(0).value == pytest.approx(-0.3, abs=0.03)

    gear.reset(Reset(np.array([True]), "baseline", 0.0))
    observe(replace(rig, stiffness=1.4e4), gear, output=output, day=31)
    assert gear.stiffness_shift(0).value == pytest.approx(0, abs=0.01)


def test_stiffness_is_not_compared_across_loads():
    gear = observe(PRELOADED, output=exact)
    observe(replace(PRELOADED, weight=60), gear, output=exact, day=30)
    assert "load like the present" in gear.stiffness_shift(0).reason


def test_an_old_reading_is_not_passed_off_as_current():
    gear = observe(Rig(), output=exact)
    observe(PRELOADED, gear, output=exact, day=30)
    assert "one flank" in gear.backlash(0).reason


@pytest.mark.parametrize("output", [exact, None])
def test_answers_and_reasons_survive_a_restart(output):
    gear, again = observe(Rig(), output=output), observe(Rig(backlash=0))
    again.load(stored(gear.state()))
    for ask in ("backlash", "stiffness", "stiffness_shift"):
        assert getattr(again, ask)(0) == getattr(gear, ask)(0)


def test_what_is_missing_is_named():
    assert "100 Hz" in observe(Rig(), every=5).stiffness(0).reason
    assert "model" in observe(Rig(), modelled=False).stiffness(0).reason
