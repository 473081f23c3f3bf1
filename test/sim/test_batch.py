"""The actuator as a training loop uses it."""

import runpy
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from twin_node.common.errors import TwinError
from twin_node.sim import HOBBY_SERVO, PLANETARY, STRAIN_WAVE, Actuator, Population

DT = 0.002


def hold(actuator, goal, inertia, steps=600):
    """Where free links end up under PD control."""
    position = velocity = 0 * goal
    for _ in range(steps):
        command = 2 * inertia * (400 * (goal - position) - 30 * actuator.rotor.velocity)
        velocity = velocity + DT / inertia * actuator.step(command, position, velocity, inertia)
        position = position + DT * velocity
    return position


@pytest.mark.parametrize("spec", [STRAIN_WAVE, PLANETARY, HOBBY_SERVO])
def test_every_preset_is_stable_at_any_age(spec):
    actuator = Actuator(spec, (32, 2), DT, population=Population())
    assert hold(actuator, np.full((32, 2), 0.5), spec.rotor_inertia) == pytest.approx(0.5, abs=0.2)


def test_tensors_do_what_arrays_do():
    torch = pytest.importorskip("torch")
    spec = replace(STRAIN_WAVE, drive=replace(STRAIN_WAVE.drive, jitter=0.0))
    options = {"population": Population(), "time_compression": 1e4}
    arrays, tensors = (Actuator(spec, (4, 2), DT, device=d, **options) for d in (None, "cpu"))
    expected = hold(arrays, np.full((4, 2), 0.5), 1.0, steps=200)
    assert hold(tensors, torch.full((4, 2), 0.5), 1.0, 200).numpy() == pytest.approx(expected, 1e-3)
    assert tensors.age.numpy() == pytest.approx(arrays.age, rel=1e-3)
    tensors.reset(torch.tensor([1]))
    assert tensors.rotor.position.any(1).tolist() == [True, False, True, True]


@pytest.mark.parametrize("rows", [[1, 3], np.array([False, True, False, True])])
def test_a_reset_draws_new_units_and_ages_for_its_rows_alone(rows):
    actuator = Actuator(STRAIN_WAVE, (4, 2), DT, population=Population())
    hold(actuator, np.full((4, 2), 0.5), 1.0, steps=60)

    def state():
        return actuator.age, actuator.units.friction.coulomb, actuator.housing, actuator.current

    before = state()
    actuator.reset([])
    actuator.reset(rows, position=0.2)
    for old, new in zip(before, state(), strict=True):
        assert (old != new).all(axis=1).tolist() == [False, True, False, True]
    assert actuator.rotor.position[rows] == pytest.approx(0.2)


def test_a_seed_fixes_the_run():
    first, again, other = (
        hold(Actuator(PLANETARY, (2, 2), DT, seed=seed), np.ones((2, 2)), 0.01, steps=30)
        for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize(
    ("shape", "dt", "compiled", "cause"),
    [((0, 6), DT, False, "shape"), ((1,), 0.0, False, "step"), ((1,), DT, True, "device")],
)
def test_a_batch_that_cannot_run_is_refused(shape, dt, compiled, cause):
    with pytest.raises(TwinError, match=cause):
        Actuator(STRAIN_WAVE, shape, dt, compiled=compiled)


def test_the_mujoco_example_wears_its_arm_out(capsys, monkeypatch):
    pytest.importorskip("mujoco")
    monkeypatch.setattr(sys, "argv", ["age_mujoco.py", "--hours-per-second", "5000"])
    runpy.run_path(Path(__file__).parents[2] / "examples" / "age_mujoco.py", run_name="__main__")
    first, *_, last = (line.split() for line in capsys.readouterr().out.splitlines()[2:])
    assert last[2] == "accelerated"
    assert float(last[-1]) > float(first[-1])
