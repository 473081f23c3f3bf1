"""The fast loop's position offsets, on a pendulum whose load is known in closed form."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from twin_node.core.compensation.corrector import Corrector
from twin_node.core.compensation.model import CorrectionModel, EffortChannel, OffsetChannel
from twin_node.model.linkage import Linkage

MASS, ARM, DT = 4.0, 0.5, 0.004
ONE, KNOTS = np.ones(1), np.array([[-0.02], [0.02]])
PENDULUM = Linkage(
    *(np.array([each]) for each in (-1, 0, False, False, 0.0, [0, 1, 0], np.eye(3), np.zeros(3))),
    inertia=np.array([[MASS, 0, 0, -MASS * ARM, MASS * ARM**2, 0, MASS * ARM**2, 0, 0, 0]]),
    gravity=np.array([0, 0, -9.81]),
)
LAW = {"backlash": 0.004, "flank_width": 0.1, "first_knee": 5, "second_knee": 12}
ZONES = {"lower_zone": 3e-4, "middle_zone": 2e-4, "upper_zone": 1e-4}


def model(**changes):
    values = {"limit": 0.02, "slew": 0.2, "lower": -2, "upper": 2} | LAW | ZONES | changes
    offset = replace(OffsetChannel.none(KNOTS.shape), **{k: v * ONE for k, v in values.items()})
    offset = replace(offset, friction=np.sign(KNOTS) * 1e-3)
    effort = EffortChannel(KNOTS, 0 * KNOTS, 0 * KNOTS, *np.c_[[0, 0, 0.02, 0, 0, 0]])
    return CorrectionModel.from_bytes(CorrectionModel(effort, None, offset, PENDULUM).to_bytes())


def twist(angle, acceleration=0.0):
    load = MASS * ARM * (9.81 * np.sin(angle) + ARM * acceleration)
    wind_up = np.interp(abs(load), [0, 5, 12, 112], np.cumsum([0, 5 * 3e-4, 7 * 2e-4, 100 * 1e-4]))
    return np.sign(load) * wind_up + 0.002 * np.tanh(load / 0.1)


def offsets(state, seconds=2.0, twin=None, until=np.inf):
    """`state(t)` is position, velocity, setpoint and reference velocity. Models come `until`."""
    twin, corrector, found = twin or model(), Corrector(1), []
    for k, t in enumerate(np.arange(0, seconds, DT)):
        if k % 100 == 0 and t <= until:
            corrector.load(twin, t)
        found.append(corrector.step(t, t, *np.c_[list(state(t))]).offset[0])
    return np.array(found)


@pytest.mark.parametrize("angle", [-1.2, -0.1, 0.0, 0.4])
def test_a_held_link_gets_its_flank_and_its_wind_up_through_the_zones(angle):
    assert offsets(lambda _: (angle, 0, angle, 0))[-1] == pytest.approx(twist(angle), abs=1e-9)


@pytest.mark.parametrize(
    "reference",
    [
        lambda t: (0.1 * t * t, 0.2 * t),
        lambda t: (0.1 * t * t, np.nan),
        lambda t: (0.1 * (t // (8 * DT - 1e-9) * 8 * DT) ** 2, np.nan),
    ],
    ids=["with velocity", "positions only", "held for eight cycles"],
)
def test_a_moving_link_gets_friction_and_its_inertial_load_too(reference):
    got = offsets(lambda t: (0.1 * t * t, 0.2 * t, *reference(t)))[-1]
    assert got == pytest.approx(1e-3 + twist(reference(2 - DT)[0], 0.2), abs=1e-5)
    assert abs(twist(0.4, 0.2) - twist(0.4)) > 3e-5


def test_an_integrator_takes_over_the_part_for_friction():
    def turning(t):
        return (0.8 - 0.1 * abs(t - 2), 0.1 * np.sign(2 - t)) * 2

    plain, washed = (offsets(turning, 3, model(washout=rate)) for rate in (0, 2))
    after = np.arange(len(plain)) * DT - 2
    expected = 1e-3 - 2e-3 * np.exp(-2 * after)
    assert (washed - plain)[after > 0.3] == pytest.approx(expected[after > 0.3], abs=4e-5)


def test_setpoints_that_jitter_get_the_offset_of_their_pose():
    counts = np.random.default_rng(0).integers(-1, 2, 100)
    got = offsets(lambda t: (0.5, 0, 0.5 + 0.0015 * counts[int(30 * t)], np.nan), 3)
    assert np.std(got[round(1.5 / DT) :] - twist(0.5)) < 1e-4  # Friction alone is ten times that.


def test_a_lone_step_is_no_motion_and_a_lost_setpoint_no_doubt():
    def stepping(t):
        setpoint = 0.5 if t < 1.5 else 0.52
        return setpoint, 0, np.nan if round(t / DT) % 7 == 3 else setpoint, np.nan

    got = offsets(stepping)
    assert got[round(1.55 / DT) :] == pytest.approx(twist(0.52), abs=1e-9)


def test_a_joint_that_sticks_keeps_only_what_is_for_its_gear():
    got = offsets(lambda t: (0.5, 0, 0.5 + 0.03 * t, 0.03))[-1]
    assert got == pytest.approx(twist(0.56), abs=1e-6)


@pytest.mark.parametrize(
    "fault",
    [
        (0.5, 0, np.nan, np.nan),
        (np.nan, 0, 0.5, 0),
        (0.1, 0, 0.5, 0),
        (0.5, 1, 0.5, 0),
        (0.5, 0, 0.5, 1),
    ],
    ids=["no reference", "no position", "far away", "hung driver", "hung reference"],
)
def test_doubt_takes_the_offset_to_zero_at_its_slew_rate(fault):
    got = offsets(lambda t: (0.5, 0, 0.5, 0) if t < 1.5 else fault, 2.3)
    assert got[round(1.4 / DT)] == pytest.approx(twist(0.5))
    assert not got[round(2.05 / DT) :].any()
    assert abs(np.diff(got)).max() <= 0.2 * DT + 1e-12


def test_the_offset_expires_with_its_model():
    got = offsets(lambda _: (0.5, 0, 0.5, 0), 3.2, until=0)
    assert got[round(1.9 / DT)] > 0
    assert not got[round(3.05 / DT) :].any()


@pytest.mark.parametrize("side", [-1, 1])
def test_no_command_is_pushed_beyond_a_limit(side):
    def nearing(t):
        return (side * min(1.0 + 0.5 * t, 2.1), side * 0.5 * (t < 2.2)) * 2

    got = side * offsets(nearing, 3)
    setpoints = np.array([abs(nearing(t)[0]) for t in np.arange(0, 3, DT)])
    assert got.max() > 0.005
    assert (setpoints + got <= np.maximum(setpoints, 2)).all()


ANY = st.floats() | st.floats(-2, 2)


@given(st.lists(st.tuples(st.floats(0, 0.02), ANY, ANY, ANY, ANY), max_size=30))
def test_no_sequence_gives_a_wild_offset(inputs):
    corrector, t = Corrector(1), 0.0
    still = [(0.02, 0.5, 0.0, 0.5, 0.0)] * 60
    for k, (dt, *state) in enumerate([*still, *inputs]):
        t += dt
        if k in (0, len(still)):
            corrector.load(model(limit=0.004), t)
        assert abs(corrector.step(t, t, *np.c_[state]).offset[0]) <= 0.004


@pytest.mark.parametrize(
    "change", [{"limit": -1}, {"slew": 0}, {"lower": 3}, {"flank_width": 0}, {"backlash": np.nan}]
)
def test_an_unsafe_channel_is_refused(change):
    with pytest.raises(ValueError, match="out of range"):
        model(**change)
