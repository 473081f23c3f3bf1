"""At any pace and through flawed encoders, backlash is found where it is, and nowhere else."""

from dataclasses import replace

import numpy as np
import pytest
from gear_population import Gear, drawn, observe, rarer_flank, simulate

from twin_node.common.signals import Estimate, Unknown

BACKLASH, SECONDS = 0.01, 21
LEG = Gear(hertz=2.5, swing=0.3, ringing=90, friction=0.1, drag=0.02, ratio=6, noise=1e-4)
MOTIONS = {
    "a leg swung at 2.5 Hz": LEG,
    "a leg that walks": replace(LEG, stance=2),
    "a leg at 5 Hz": replace(LEG, hertz=5, swing=0.1),
    "a slow arm": Gear(hertz=0.15, weight=3, ringing=15),
    "a dragging link at constant speed": Gear(cruise=0.99, drag=0.5, swing=0.2),
    "a rare flank": Gear(weight=4, centre=0.17, drag=0.05),
    "a soft gear": Gear(ringing=15, soft=0.3, hysteresis=0.1, weight=1),
    "transmission error": Gear(transmission_error=4e-4, weight=1, drag=0.1),
}
ENCODERS = {
    "noisy": {"noise": 1e-3},
    "coarse": {"bits": 11},
    "off centre": {"eccentricity": 5e-3},
    "late": {"lag": 0.02},
    "early": {"lag": -0.007},
    "filtered": {"smoothing": 0.004},
    "repeating": {"hold": 5},
    "at 100 Hz": {"every": 5, "lag": 0.003},
}
DRAWN = drawn(60, seed=7)
WAVY = [drawn(300, seed=101)[i] for i in (132, 195)]  # Gears of 10:1 and 7:1, with no backlash.
SOFT = [drawn(300, seed=202)[i] for i in (48, 212)]  # Likewise none, but much wind-up.
LEANING = drawn(300, seed=102)[148]  # A load that the model lacks holds it on one flank.


@pytest.fixture(scope="module")
def runs():
    gears = [replace(gear, backlash=b) for gear in MOTIONS.values() for b in (0, BACKLASH)] + DRAWN
    return dict(zip(gears, simulate(gears, SECONDS), strict=True))


def read(runs, gear, backlash, spoilers=None, **sensors):
    gear = replace(gear, backlash=backlash)
    return observe(replace(gear, **sensors), runs[gear], **(spoilers or {})).backlash(0)


def absent(answer):
    return isinstance(answer, Unknown) or answer.value == 0


def near(answer):
    return abs(answer.value - BACKLASH) <= min(0.1 * BACKLASH, 3 * answer.sd) and answer.sd < 2e-3


@pytest.mark.parametrize("modelled", [True, False])
@pytest.mark.parametrize("motion", MOTIONS)
def test_backlash_is_found_and_not_invented_on(runs, motion, modelled):
    assert near(read(runs, MOTIONS[motion], BACKLASH, modelled=modelled))
    assert absent(read(runs, MOTIONS[motion], 0, modelled=modelled))


@pytest.mark.parametrize("modelled", [True, False])
def test_a_tight_leg_at_2_5_hz_is_given_none_from_its_motor_alone(runs, modelled):
    answer = read(runs, LEG, 0, {"output_position": lambda q: q * np.nan}, modelled=modelled)
    assert "no output encoder" in answer.reason


def test_the_rare_flank_is_that_rare(runs):
    gear = replace(MOTIONS["a rare flank"], backlash=BACKLASH)
    assert 0.1 < rarer_flank(gear, runs[gear]) <= 0.15


@pytest.mark.parametrize("modelled", [True, False])
@pytest.mark.parametrize("motion", ["a leg swung at 2.5 Hz", "a rare flank"])
@pytest.mark.parametrize("flaw", ENCODERS)
def test_and_through_an_output_encoder_that_is(runs, flaw, motion, modelled):
    sensors = ENCODERS[flaw] | {"modelled": modelled}
    assert near(read(runs, MOTIONS[motion], BACKLASH, **sensors))
    assert absent(read(runs, MOTIONS[motion], 0, **sensors))


@pytest.mark.parametrize("modelled", [True, False])
@pytest.mark.parametrize("motion", MOTIONS)
@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda q: q * np.nan, id="is missing"),
        pytest.param(lambda q: q * 0, id="hangs"),
        pytest.param(lambda q: q + 0.01 * (np.arange(len(q)) > len(q) / 3), id="slips"),
        pytest.param(lambda q: q + 0.01 * (np.arange(len(q)) // 777 % 2), id="flickers"),
        pytest.param(lambda q: q * 1.02, id="is off in scale"),
    ],
)
def test_none_is_invented_when_the_output_encoder(runs, spoil, motion, modelled):
    assert absent(read(runs, MOTIONS[motion], 0, {"output_position": spoil}, modelled=modelled))


def test_joints_that_look_loose_or_tight_and_are_not_stay_unknown():
    gears = [*WAVY, *SOFT, LEANING]
    answers = [
        observe(gear, run).backlash(0) for gear, run in zip(gears, simulate(gears, 31), strict=True)
    ]
    assert all(isinstance(answer, Unknown) for answer in answers)
    assert all("transmission error" in answer.reason for answer in answers[: len(WAVY)])


def test_without_torque_or_a_model_the_reason_says_so(runs):
    answer = read(runs, LEG, BACKLASH, {"effort": lambda torque: torque * np.nan}, modelled=False)
    assert "without the motor's torque" in answer.reason


def test_over_random_joints_none_is_invented_and_the_deviations_hold(runs):
    answers = [(gear.backlash, observe(gear, runs[gear]).backlash(0)) for gear in DRAWN]
    assert all(absent(answer) for truth, answer in answers if not truth)
    given = [(truth, answer) for truth, answer in answers if truth and isinstance(answer, Estimate)]
    assert len(given) >= 10
    assert all(abs(answer.value - truth) <= 3 * answer.sd for truth, answer in given)
