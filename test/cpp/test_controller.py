"""Without a twin, the C++ controller is not there; and its cycle never allocates or locks."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest
from random_models import random_model, serial

from twin_node.core.compensation.corrector import FRESH, Corrector
from twin_node.core.compensation.envelope import FADE
from twin_node.core.compensation.model import CorrectionModel, EffortChannel, OffsetChannel

KINDS = "torque", "offset"
MODEL = random_model(0, 2, serial(2))
WHOLE = MODEL.to_bytes()
PAYLOAD = np.array([0xFFF8_0000_0000_0123], np.uint64).view(float)[0]
ODD_COMMANDS = np.array([[-0.0, PAYLOAD], [np.inf, 5e-324], [0.1, np.nan]])


def drive(cpp, start, end):
    """The last corrections, at a steady speed."""
    for t in np.arange(start, end, 0.02):
        corrections = cpp.step(t, t, [[0.1 * t, 0.1] * 2] * 2)
    return corrections


def passes_through(cpp, t):
    samples = [[0.1 * t, 0.1] * 2] * 2
    return all(cpp.step(t, t, samples, x).tobytes() == x.tobytes() for x in ODD_COMMANDS)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("data", "names", "reason"),
    [
        (b"", "ab", "switched off"),
        (WHOLE[:-8], "ab", "ends in the middle of a channel"),
        (WHOLE.replace(b"CORR\x01", b"CORR\x02"), "ab", "version 2, where 1 is understood"),
        (WHOLE, "a", "a name for each joint"),
        (WHOLE, "aa", "names `a` twice"),
        (WHOLE, "xy", "no joint of that name"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_commands_pass_bit_for_bit_without_a_good_model(controller, kind, data, names, reason):
    cpp = controller(kind, {"a": 1, "b": 1})
    assert not drive(cpp, 0, 0.1).any()
    assert passes_through(cpp, 0.1)
    assert cpp.withheld(0.1) == ["no model has come from the twin"] * 2
    cpp.receive(0.1, WHOLE, "ab")
    assert drive(cpp, 0.12, 1.2).all()
    assert not passes_through(cpp, 1.2)
    cpp.receive(1.2, data, names)
    assert not drive(cpp, 1.22, 1.4).any()
    assert passes_through(cpp, 1.4)
    assert reason in cpp.withheld(1.4)[0]
    cpp.receive(1.4, WHOLE, "ab")
    assert drive(cpp, 1.42, 2).all()


@pytest.mark.parametrize("kind", KINDS)
def test_a_command_that_is_no_number_is_never_touched(controller, kind):
    cpp, commands = controller(kind, {"a": 1, "b": 1}), np.array([PAYLOAD, -np.inf])
    cpp.receive(0, WHOLE, "ab")
    assert drive(cpp, 0, 1).all()
    assert cpp.step(1, 1, [[0.1] * 4] * 2, commands).tobytes() == commands.tobytes()


@pytest.mark.parametrize("kind", KINDS)
def test_a_restart_begins_from_nothing_with_the_model_that_it_has(controller, kind):
    used, new = (controller(kind, {"a": 1, "b": 1}) for _ in range(2))
    for cpp in used, new:
        cpp.receive(0, WHOLE, "ab")
    drive(used, 0, 1)
    used.ask("restart")
    assert used.withheld(1) == ["nothing is commanding it"] * 2
    assert passes_through(used, 1)
    assert passes_through(new, 1)
    corrections = drive(used, 1.02, 1.5)
    assert corrections.all()
    assert (corrections == drive(new, 1.02, 1.5)).all()


def test_models_are_handed_over_and_freed_by_another_thread(controller):
    found = controller("torque", {"a": 9, "b": 9}).ask("race", f"x{WHOLE.hex()}", "a", "b")
    python = Corrector(2)
    python.load(MODEL, 0.0)
    for t in 0.02 * np.arange(101):
        expected = python.step(0.0, t, *np.repeat([[0.3 * t], [0.3]] * 2, 2, axis=1)).torque[0]
    assert float(found) == pytest.approx(expected) != 0


@pytest.mark.parametrize(
    ("joints", "fault"),
    [
        (["a=1", "a"], "`a` is named twice"),
        (["a=-1"], "the limit of `a` must be finite and not negative"),
        (["a=nan"], "the limit of `a` must be finite and not negative"),
    ],
)
def test_bad_joints_and_limits_are_refused(driver, joints, fault):
    run = subprocess.run([driver, "offset", *joints], input="", capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (2, fault)


STIFFNESS, DAMPING, FRICTION, WIDTH, DT = 2000.0, 80.0, 5.0, 0.05, 0.004
KILLED = 3.0


def following_errors(cpp=None, kind=None):
    """Of a worn joint of 1 kg·m² under a PD servo. The twin's models stop when it is `KILLED`."""
    knots = np.linspace(-0.3, 0.3, 41)[:, None]
    drag = FRICTION * np.tanh(knots / WIDTH)
    effort = EffortChannel(knots, drag, drag, [9], [900], [0.02], [0], [0], [0])
    offset = replace(OffsetChannel.none(knots.shape), limit=[0.01], slew=[1.0])
    model = CorrectionModel(effort, offset=replace(offset, friction=drag / STIFFNESS)).to_bytes()
    position = velocity = 0.0
    errors = []
    for k, t in enumerate(DT * np.arange(round(9 / DT))):
        setpoint, speed = 0.3 * (1 - np.cos(2 * t)), 0.6 * np.sin(2 * t)
        sample = [position, velocity, setpoint, speed]
        if cpp and k % 125 == 0 and t <= KILLED:
            cpp.receive(t, model, "a")
        target = cpp.step(t, t, sample, [setpoint])[0] if kind == "offset" else setpoint
        torque = STIFFNESS * (target - position) + DAMPING * (speed - velocity)
        torque = cpp.step(t, t, sample, [torque])[0] if kind == "torque" else torque
        errors.append(setpoint - position)
        velocity += DT * (torque - FRICTION * np.tanh(velocity / WIDTH))
        position += DT * velocity
    return np.array(errors)


@pytest.mark.parametrize("kind", KINDS)
def test_once_the_twin_is_killed_the_plant_tracks_as_it_would_uncorrected(controller, kind):
    plain, corrected = following_errors(), following_errors(controller(kind, {"a": 9}), kind)
    t = DT * np.arange(len(plain))
    alive, dead = (t > FADE + 0.5) & (t < KILLED + FRESH), t > KILLED + FRESH + FADE + 1
    assert corrected[alive].std() < 0.25 * plain[alive].std()
    assert abs(corrected).max() <= abs(plain).max()
    assert abs(corrected - plain)[dead].max() < 1e-12
