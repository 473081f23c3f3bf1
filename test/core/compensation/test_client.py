"""The controller's side, in Python and in C++."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from twin_node.client import CorrectionGate

HERE = Path(__file__).parent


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


def test_the_header_agrees_with_the_class_and_never_allocates(program, tmp_path):
    flags = "-std=c++17", "-Wall", "-Wextra", "-Werror", "-I", HERE.parents[2] / "include"
    subprocess.run(
        [program("g++"), *flags, HERE / "gate_driver.cpp", "-o", tmp_path / "gate"], check=True
    )
    rng, gate = np.random.default_rng(0), CorrectionGate({"a": 2.0, "b": 5.0})
    now, lines, expected = 0.0, [], []
    for _ in range(5000):
        now += float(rng.choice([0.002, 0.03, 0.2, -1.0], p=[0.9, 0.08, 0.01, 0.01]))
        stamp = now + float(rng.choice([0, -0.07, np.nan]))
        if rng.random() < 0.4:
            names = rng.permutation(["a", "b", "c"])[: rng.integers(4)].tolist()
            efforts = rng.choice([*rng.normal(0, 4, 9), np.nan, np.inf], len(names)).tolist()
            gate.receive(now, stamp, names, efforts)
            pairs = (f"{name} {effort}" for name, effort in zip(names, efforts, strict=True))
            lines.append(f"r {now} {stamp} {' '.join(pairs)}")
        else:
            expected.append(gate.torque(now, stamp))
            lines.append(f"t {now} {stamp}")
    out = subprocess.check_output([tmp_path / "gate"], input="\n".join(lines), text=True)
    assert np.count_nonzero(expected) > 2000
    assert_allclose(np.loadtxt(out.splitlines()), expected, atol=1e-12)
