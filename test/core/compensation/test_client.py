"""The controller's side, in Python and in C++."""

import subprocess

import numpy as np
import pytest
from closed_loop import gate_driver
from numpy.testing import assert_allclose

from twin_node.client import CorrectionGate, OffsetGate, OffsetLimits


def test_corrections_are_ordered_clamped_and_gone_within_100_ms():
    gate = CorrectionGate({"a": 2.0, "b": 5.0})
    for t in np.arange(0, 0.1, 0.002):
        gate.receive(t, t, ["other", "b", "a"], [9.0, -3.0, 7.0])
        torque = gate.torque(t)
    assert list(torque) == [2.0, -3.0]
    fading = [gate.torque(t + late)[0] for late in np.arange(0, 0.101, 0.002)]
    assert fading[-1] == 0
    assert -0.11 < np.diff(fading).min() <= np.diff(fading).max() <= 0


def test_a_twin_that_lags_counts_as_silent():
    gate = CorrectionGate({"a": 2.0})
    for t in np.arange(0, 0.1, 0.002):
        gate.receive(t, t - 0.2, ["a"], [1.0])
        assert gate.torque(t, stamp=t) == 0


@pytest.mark.parametrize("limit", [-1, np.nan, np.inf])
def test_a_limit_must_be_one(limit):
    with pytest.raises(ValueError, match="`a`"):
        CorrectionGate({"a": limit})


def test_an_offset_comes_and_goes_at_its_rate_even_across_a_pause():
    gate, setpoint = OffsetGate({"a": OffsetLimits(0.02, rate=0.1)}), [0.3]
    times, commands = np.r_[np.arange(0, 0.5, 0.002), np.arange(9, 9.3, 0.002)], []
    for t in times:
        gate.receive(t, t, ["a"], [0.05] * int(t < 1))
        commands.append(gate.command(t, setpoint)[0])
    assert (max(commands), commands[-1]) == (0.3 + 0.02, 0.3)
    assert (abs(np.diff(commands)) <= 0.1 * np.minimum(np.diff(times), 0.05) + 1e-12).all()


@pytest.mark.parametrize("side", [1, -1])
def test_an_offset_stops_at_a_position_limit_and_leaves_a_setpoint_beyond_it_alone(side):
    gate, setpoints = OffsetGate({"a": OffsetLimits(0.02, 1, -0.3, 0.3)}), np.arange(200) / 500
    commands = []
    for t in setpoints:
        gate.receive(t, t, ["a"], [side * 0.02])
        commands.append(side * gate.command(t, [side * t])[0])
    expected = np.maximum(setpoints, np.minimum(setpoints + 0.02, 0.3))
    assert commands[50:] == expected[50:].tolist()


def test_the_limits_of_an_offset_must_be_limits_and_its_setpoints_complete():
    for wrong in ((0.1, 0), (0.1, np.nan), (0.1, 1, 2, 1), (0.1, 1, np.nan), (-0.1, 1)):
        with pytest.raises(ValueError, match="must be"):
            OffsetGate({"a": OffsetLimits(*wrong)})
    with pytest.raises(ValueError, match="expected 1 setpoints"):
        OffsetGate({"a": OffsetLimits(0.1, 1)}).command(0, [1, 2])


def test_the_header_agrees_with_the_classes_and_never_allocates(program, tmp_path_factory):
    offsets = OffsetGate({"a": OffsetLimits(2.0, 30.0, -1.0, 1.5), "b": OffsetLimits(0.02, 0.2)})
    rng, gate = np.random.default_rng(0), CorrectionGate({"a": 2.0, "b": 5.0})
    now, lines, expected = 0.0, [], []
    for _ in range(5000):
        now += float(rng.choice([0.002, 0.03, 0.2, -1.0], p=[0.9, 0.08, 0.01, 0.01]))
        stamp = now + float(rng.choice([0, -0.07, np.nan]))
        if rng.random() < 0.4:
            names = rng.permutation(["a", "b", "c"])[: rng.integers(4)].tolist()
            efforts = rng.choice([*rng.normal(0, 4, 9), np.nan, np.inf], len(names)).tolist()
            gate.receive(now, stamp, names, efforts)
            offsets.receive(now, stamp, names, efforts)
            pairs = (f"{name} {effort}" for name, effort in zip(names, efforts, strict=True))
            lines.append(f"r {now} {stamp} {' '.join(pairs)}")
        else:
            expected.append(gate.torque(now, stamp))
            a, b = rng.choice([*rng.normal(0, 0.7, 40), np.nan, np.inf], 2)
            expected.append(offsets.command(now, [a, b], stamp))
            lines += f"t {now} {stamp}", f"c {now} {stamp} a {a} b {b}"
    driver = gate_driver(program("g++"), tmp_path_factory.getbasetemp())
    out = subprocess.check_output([driver], input="\n".join(lines), text=True)
    assert np.count_nonzero(expected[::2]) > 2000
    assert_allclose(np.loadtxt(out.splitlines()), expected, atol=1e-12)
