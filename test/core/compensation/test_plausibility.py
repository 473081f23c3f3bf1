"""Poor but honest signals keep their correction, and those at odds with position lose it.

These go through `Corrector.run`, as a replay does.
"""

from dataclasses import fields

import numpy as np
import pytest
from scipy.signal import lfilter

from twin_node.common.signals import Motion
from twin_node.core.compensation.corrector import Corrector
from twin_node.core.compensation.model import CorrectionModel, EffortChannel

HELP, COUNT, DT = 4.0, 2 * np.pi / 4096, 0.002
T = np.arange(0, 8, DT)
SIGN = np.array([[-1.0], [1.0]])
MODEL = CorrectionModel(
    EffortChannel(1e-4 * SIGN, HELP * SIGN, HELP * SIGN, *np.c_[[10, 1e4, 0.02, 0, 0, 0]])
)
SWEEP = 0.5 * np.sin(3 * T), 1.5 * np.cos(3 * T)
NONE = np.nan * T


def corrected(position, velocity, setpoint=NONE, reference=NONE, rows=slice(None)):
    """The correction at each sample, with a new model every second."""
    names = "position", "velocity", "reference_position", "reference_velocity"
    signals = dict(zip(names, (position, velocity, setpoint, reference), strict=True))
    columns = {f.name: signals.get(f.name, NONE)[:, None] for f in fields(Motion)}
    motion, corrector, torques = Motion(**columns | {"t": T})[rows], Corrector(1), []
    for second in range(8):
        corrector.load(MODEL, second)
        torques.append(corrector.run(motion[motion.t // 1 == second]).torque)
    return np.concatenate(torques)[:, 0]


def steady(speed):
    return speed * T, speed + 0 * T


def from_velocity(velocity):
    return np.cumsum(velocity) * DT, velocity


def rounded(values, step):
    return np.round(values / step) * step


def held(values, hertz):
    return values[np.arange(len(T)) // round(1 / hertz / DT) * round(1 / hertz / DT)]


def hung(values, start, end=np.inf):
    return np.where((start <= T) & (end > T), values[round(start / DT)], values)


def in_full(torque, velocity, t=T):
    """Whether it is all there wherever the joint clearly moves, once it has faded in."""
    return abs(torque[(t > 1.1) & (abs(velocity) > 0.003)]).min() == HELP


@pytest.mark.parametrize("speed", [0.004, 0.01, 0.05, 1.0])
def test_a_12_bit_encoder_keeps_its_help(speed):
    position, velocity = steady(speed)
    for measured in (velocity, NONE, rounded(velocity, 0.024)):
        torque = corrected(rounded(position, COUNT), measured, position, velocity)
        assert in_full(torque, velocity)


@pytest.mark.parametrize("hertz", [5, 10, 30, 125])
def test_slow_and_bridged_publishers_keep_their_help(hertz):
    rows, fast = slice(None, None, round(1 / hertz / DT)), abs(SWEEP[1]) > 1
    assert in_full(corrected(*SWEEP, rows=rows), (fast * SWEEP[1])[rows], T[rows])
    bridged = [held(signal, hertz) for signal in SWEEP]
    assert in_full(corrected(*bridged), fast * SWEEP[1])
    assert in_full(corrected(*bridged, *SWEEP), SWEEP[1])
    assert in_full(corrected(*SWEEP, *bridged), fast * SWEEP[1])


def test_a_filtered_velocity_and_a_joint_that_lags_keep_their_help():
    kept = np.exp(-DT / 0.04)
    filtered = lfilter([1 - kept], [1, -kept], SWEEP[1], zi=[kept * SWEEP[1][0]])[0]
    ahead = 0.5 * np.sin(3 * (T + 0.1)), 1.5 * np.cos(3 * (T + 0.1))
    assert in_full(corrected(SWEEP[0], filtered, *ahead), ahead[1])


@pytest.mark.parametrize("speed", [0.01, 0.5])
@pytest.mark.parametrize("noise", [0.0, 0.007])
def test_a_joint_that_sticks_at_breakaway_after_a_long_rest_is_helped(speed, noise):
    setpoint, reference = from_velocity(speed * (T > 6))
    position, velocity = from_velocity(speed * ((T > 6.3) + 3.0 * ((T > 6.3) & (T < 6.4))))
    velocity = velocity + np.random.default_rng(0).normal(0, noise, len(T))
    assert in_full(corrected(position, velocity, setpoint, reference), reference)


def test_a_joint_that_stops_short_of_a_settling_reference_is_helped_on_its_next_move():
    asked = np.where(T < 1, 0.5, 0.5 * np.exp(-30 * (T - 1))) - 0.5 * (T > 5)
    torque = corrected(*from_velocity(asked * (abs(asked) > 0.02)), *from_velocity(asked))
    assert in_full(torque, asked)


def test_a_continuous_joint_may_wrap():
    position, velocity = steady(3.0)
    wrapped = (position + np.pi) % (2 * np.pi) - np.pi
    for torque in (corrected(wrapped, velocity, wrapped, velocity), corrected(wrapped, NONE)):
        assert (torque[T > 1.1] == HELP).all()


def test_a_pause_in_the_data_is_no_contradiction():
    rows = (T < 2) | (T > 2.9)
    assert in_full(corrected(*SWEEP, rows=rows), (abs(SWEEP[1]) > 0.1)[rows], T[rows])


@pytest.mark.parametrize(("speed", "within"), [(0.006, 0.52), (0.08, 0.13), (3.0, 0.06)])
def test_a_hang_gives_zero_and_the_correction_fades_back_in_after(speed, within):
    position, velocity = steady(speed)
    torque = corrected(hung(position, 2, 4), velocity)
    assert torque[T < 2][-1] == HELP
    assert not torque[(2 + within < T) & (T < 4.5)].any()
    assert np.diff(torque[T > 4]).max() == pytest.approx(HELP * DT)
    assert (torque[T > 6.1] == HELP).all()


@pytest.mark.parametrize(
    "asked",
    [0.001 + 0 * T, 0.3 * (T % 1 < 0.2), 0.1 * np.sin(2 * np.pi * 5 * T)],
    ids=["creeping", "in short moves", "to and fro"],
)
def test_a_driver_that_hangs_at_rest_while_the_reference_moves_on(asked):
    torque = corrected(0 * T, 0 * T, *from_velocity(asked))
    assert not torque[np.cumsum(asked != 0) * DT > 0.55].any()


def test_a_blocked_joint_is_not_pushed_though_its_encoder_flickers():
    flicker = COUNT * np.random.default_rng(0).integers(2, size=len(T))
    for speed in (0.005, 0.05, 0.5):
        assert not corrected(flicker, 0 * T, *steady(speed))[T > 1].any()


@pytest.mark.parametrize("factor", [-1, 10, 0.1, 57.3])
@pytest.mark.parametrize("lag", [0.0, 0.02])
def test_a_wrong_velocity_is_not_believed_again_at_reversals(factor, lag):
    velocity = np.where(T < 2, SWEEP[1], factor * 1.5 * np.cos(3 * (T - lag)))
    assert not corrected(SWEEP[0], velocity)[T > 2.2].any()
    assert not corrected(*SWEEP, SWEEP[0], velocity)[T > 2.2].any()


def test_a_stuck_reference_is_not_followed():
    torque = corrected(*SWEEP, *(hung(signal, 2) for signal in SWEEP))
    assert torque[T < 2][-1] == HELP
    assert not torque[T > 2.1].any()


def test_a_reference_of_velocity_alone_is_checked_against_the_joint():
    assert in_full(corrected(*SWEEP, reference=SWEEP[1]), SWEEP[1])
    assert not corrected(*steady(-0.5), reference=steady(0.5)[1])[T > 0.52].any()
