"""What a joint's condition may put into the model: how much, how soon, and what is previewed."""

from dataclasses import fields, replace

import numpy as np
import pytest

from twin_node.common.signals import Motion
from twin_node.core.compensation.compensator import FrictionCompensator
from twin_node.core.compensation.corrector import Corrector
from twin_node.core.compensation.inputs import CompensatorInputs
from twin_node.model.config import parse_config
from twin_node.model.physics.friction import Friction
from twin_node.model.robot import describe_robot

USUAL, FRICTION = 0.5, 20.0  # rad/s, and Nm at that speed, of which half is dry.
LOOSE = {"backlash": 0.004, "backlash_baseline": 0.001}


def compensator(limit=30.0):
    config = parse_config({"robot": "r", "joints": {"a": {"max_correction": limit}}})
    robot = describe_robot(config)
    return FrictionCompensator(robot.joints, config, robot.transmission)


def law(dry, viscous, hump=0.0):
    return Friction(*np.c_[[10 * dry, hump, 0.1, 0, 20 * viscous]])


def condition(dry=1.0, viscous=None, hump=0.0, **changes):
    numbers = dict.fromkeys(("backlash", "backlash_baseline", "temperature"), np.nan)
    numbers |= {"known": True, "load": 0.0, "friction": FRICTION, "speed": USUAL, "inertia": 2.0}
    numbers |= {"shift": dry - 1, "shift_sd": 0.025, "rms_torque": 0.0, "accelerated": False}
    arrays = {name: np.array([value]) for name, value in (numbers | changes).items()}
    now = law(dry, dry if viscous is None else viscous, hump)
    return CompensatorInputs(now=now, baseline=law(1, 1), bus_voltage=np.nan, **arrays)


def motion(t, velocity):
    columns = {f.name: np.full((len(t), 1), np.nan) for f in fields(Motion)}
    dt, velocity = np.full(len(t), t[1] - t[0]), (velocity + 0 * t)[:, None]
    position = np.cumsum(velocity, axis=0) * dt[0]
    columns |= {"t": t, "dt": dt, "bus_voltage": np.nan * t}
    columns |= {"position": position, "reference_position": position}
    return Motion(**columns | {"velocity": velocity, "reference_velocity": velocity})


def given(model, speed=USUAL):
    return np.interp(speed, model.effort.velocity[:, 0], model.effort.at_reference[:, 0])


def after(planner, inputs, seconds, speed=USUAL):
    """The model after that long in this condition."""
    for _ in range(seconds):
        planner.update(motion(np.array([0.0, 0.5]), speed))
        model = planner.plan(inputs)
    return model


def shaken(model, top, corrector=None):
    """The corrections in motion that reverses hard, and reaches `top` rad/s."""
    corrector, t = corrector or Corrector(1), np.arange(0, 1.9, 0.001)
    corrector.load(model, 0.0)
    return corrector.run(motion(t, top * np.sin(10 * t))).torque[:, 0]


@pytest.mark.parametrize(("scale", "torque"), [(1.3, 5.96), (0.75, -4.55)])
def test_a_stored_condition_is_corrected_at_once(scale, torque):
    assert given(compensator().plan(condition(scale))) == pytest.approx(torque, abs=0.01)


def test_so_it_is_when_the_first_data_must_be_checked_first():
    planner = compensator()
    after(planner, condition(1.3, known=False), 2)
    assert given(planner.plan(condition(1.3))) == pytest.approx(5.96, abs=0.01)


@pytest.mark.parametrize(("scale", "torque", "wait"), [(1.3, 5.96, 15), (0.75, -4.55, 60)])
@pytest.mark.parametrize("phase", [1, 14])
def test_a_step_in_the_estimate_must_last_and_then_comes_in_slowly(scale, torque, wait, phase):
    planner, stepped = compensator(), condition(scale)
    after(planner, condition(), phase)
    torques = np.array([given(after(planner, stepped, 1)) for _ in range(3 * wait)])
    assert not torques[:wait].any()
    assert abs(np.diff(torques)).max() < 2 * abs(scale - 1) * FRICTION / wait
    assert torques[-1] == pytest.approx(torque, abs=0.01)
    assert given(planner.plan(condition())) == 0


def test_a_step_frees_nothing_that_was_too_small_to_be_sure_of():
    planner = compensator()
    assert given(planner.plan(condition(1.02))) == 0
    assert given(after(planner, condition(1.3), 10)) == 0


def test_time_at_rest_or_in_doubt_proves_nothing():
    planner = compensator()
    planner.plan(condition())
    after(planner, condition(1.3), 50, speed=0.0)
    for _ in range(5):
        after(planner, condition(1.3, known=False), 20)
        assert given(after(planner, condition(1.3), 10)) == 0


def test_a_rise_in_dry_friction_and_the_brake_must_last_too():
    planner, changed = compensator(), condition(1.3, 1.0, **LOOSE)
    planner.plan(condition())
    assert not shaken(after(planner, changed, 15), 1.0).any()
    model = after(planner, changed, 165)
    assert given(model) == pytest.approx(3, rel=0.06)
    assert model.effort.brake == pytest.approx(0.75 * 2.0 / 0.004)


def test_drag_needs_three_standard_deviations_and_help_one():
    assert given(compensator().plan(condition(1.05))) == pytest.approx(0.75)
    assert given(compensator().plan(condition(0.93))) == 0
    # Nor does a clear rise at working speeds vouch for a fall near standstill.
    assert given(compensator().plan(condition(0.95, 1.5)), 0.02) == 0


def test_doubt_takes_every_part_of_the_correction_to_zero():
    planner, corrector = compensator(), Corrector(1)
    worn = condition(1.3, hump=1.0, **LOOSE)
    assert abs(shaken(planner.plan(worn), 1.0, corrector)).max() > 9
    model = planner.plan(doubted := replace(worn, known=np.array([False])))
    for part in ("at_reference", "at_measured", "limit", "brake_limit"):
        assert not getattr(model.effort, part).any()
    corrector.load(model, 1.9)
    assert not corrector.run(motion(np.arange(1.9, 2, 0.001), 1.0)).torque[10:].any()
    assert planner.preview(doubted) == 0


def test_each_part_of_the_model_is_within_its_own_bound():
    effort = compensator(2.0).plan(condition(1.3, **LOOSE)).effort
    assert effort.at_reference.max() == effort.at_measured.max() == effort.brake_limit == 2.0
    # The rise at the end of life is half the friction, here at three times the usual speed.
    assert given(compensator(100.0).plan(condition(4.0))) == pytest.approx(20.0)
    effort = compensator(100.0).plan(replace(condition(2.5, 2), baseline=law(0.1, 2))).effort
    sensed = np.interp(0.1, effort.velocity[:, 0], effort.at_measured[:, 0])
    assert sensed == pytest.approx(0.8 * (25 + 40 * 0.1), rel=0.01)


def test_the_brake_is_within_its_limit():
    effort = compensator().plan(condition(**LOOSE)).effort
    model = replace(compensator().plan(condition()), effort=replace(effort, brake_limit=[1.5]))
    assert abs(shaken(model, 1.5)).max() == pytest.approx(1.5, rel=0.02)


@pytest.mark.parametrize(
    ("worn", "peak"),
    [
        (condition(0.8, 1.2), 3.6),
        (condition(1.4, 0.6), 3.8),
        (condition(1.1, hump=4.0), 4.7),
        (condition(1.3), 11.9),
    ],
    ids=["only at speed", "help and drag", "breakaway", "all over"],
)
def test_the_preview_bounds_the_correction_at_every_working_speed(worn, peak):
    largest = abs(shaken(compensator().plan(worn), 3 * USUAL)).max()
    assert largest == pytest.approx(peak, abs=0.1)
    assert largest <= compensator(0.0).preview(worn) <= 1.3 * largest


def test_the_preview_covers_the_brake_and_faster_work():
    loose = condition(**LOOSE)
    assert 4 < abs(shaken(compensator().plan(loose), 1.5)).max() <= compensator().preview(loose)
    planner, worn = compensator(), condition(1.3)
    largest = abs(shaken(after(planner, worn, 1, speed=3.0), 3.0)).max()
    assert compensator().preview(worn) < largest <= planner.preview(worn)
    assert planner.preview(condition()) == 0
