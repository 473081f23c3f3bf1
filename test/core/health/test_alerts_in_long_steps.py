"""What begins and ends within a long step is counted, and alerted, as it is in short ones."""

from dataclasses import fields
from itertools import pairwise

import numpy as np
import pytest
from plant import EPOCH

from twin_node.common.signals import Estimate, Motion, Unknown
from twin_node.core.dynamics.chain import USES
from twin_node.core.gait import Impacts
from twin_node.core.health.health import JointEstimates
from twin_node.core.health.surroundings import CONTACT, LEARNED
from twin_node.core.parts import Parts
from twin_node.inputs.stream.steps import LONG_STEP, STEP
from twin_node.model.config import parse_config
from twin_node.model.robot import describe_robot

RATE = 50
T = np.arange(40 * RATE) / RATE
RATINGS = {"continuous_torque": 10, "derating_temperature": 70}


def parts(**joint):
    joints = {"a": {"ratings": RATINGS, **joint}}
    config = parse_config({"robot": "r", "joints": joints, "min_bus_voltage": 44})
    return Parts(config, describe_robot(config), live=False)


def spell(start, end, during, usual):
    return np.where((start <= T) & (end > T), during, usual)


def working(**signals):
    own = {"position": np.sin(T), "velocity": np.cos(T), "torque": 5.0, "temperature": 40.0}
    signals = {f.name: np.nan for f in fields(Motion)} | own | {"bus_voltage": 48.0} | signals
    columns = {name: np.broadcast_to(value, T.shape)[:, None] for name, value in signals.items()}
    whole = {"t": EPOCH + T, "dt": spell(0, 1 / RATE, 0, 1 / RATE)}
    whole |= {"bus_voltage": columns["bus_voltage"][:, 0], "stance": np.zeros((len(T), 1), bool)}
    return Motion(**columns | whole)


def steps(motion, length):
    rows = range(0, len(motion) + 1, round(length * RATE))
    return [motion[first:end] for first, end in pairwise(rows)]


def conditions(shift=None):
    unknown = Unknown("not needed")
    friction = unknown if shift is None else Estimate(shift, 0.02)
    return [JointEstimates(friction, unknown, unknown, unknown, unknown, None)]


def watched(motion, length):
    """All that was ever found, the state in the end, and whether each ten seconds were calm."""
    health, found, calm = (own := parts()).health, set(), []
    for step in steps(motion, length):
        own.dynamics.measured = step.temperature[-1]
        health.update(step, conditions(), np.zeros(1, bool))
        found |= {(each.kind, each.level) for each in health.findings(conditions())}
        calm.append(health.calm)
    state = health.state()
    stress, around = state.joints["a"].stress, state.surroundings
    numbers = stress.mean_square, stress.rise, *stress.hot, *stress.overloaded, health.bus_voltage
    numbers += around.usual_voltage, around.lowest_voltage, *around.debounced["sag"]
    return found, numbers, np.reshape(calm, (4, -1)).all(axis=1).tolist()


@pytest.mark.parametrize(
    ("signals", "alerts"),
    [
        ({}, set()),
        ({"torque": spell(16, 19, 60, 5)}, {("rms_torque", "warning")}),
        ({"torque": spell(12, 19, 29, 0)}, set()),
        ({"bus_voltage": spell(13, 14.5, 40, 48)}, {("voltage_sag", "warning")}),
        ({"bus_voltage": spell(13.1, 13.3, 40, 48)}, set()),
        ({"bus_voltage": spell(12, 27, np.nan, 48 - T / 20)}, set()),
        ({"torque": spell(11, 17, np.nan, 5)}, {("effort_lost", "warning")}),
        ({"torque": spell(17, 21, np.nan, 5)}, set()),
        ({"temperature": spell(12, 18, 75, 40)}, set()),
        (
            {"temperature": spell(33, 35, 71, 60 + np.minimum(T, 9))},
            {("derating", "warning"), ("derating", "critical")},
        ),
    ],
)
def test_a_long_step_finds_what_its_short_ones_do(signals, alerts):
    found, numbers, calm = watched(working(**signals), STEP)
    assert found == alerts
    assert watched(working(**signals), LONG_STEP) == (alerts, pytest.approx(numbers), calm)


def test_one_estimate_stands_for_half_a_second_and_calls_for_short_steps():
    own, (first, second, *rest) = parts(), steps(working(), LONG_STEP)

    def update(step, shift):
        own.dynamics.latest[:] = step.dt.sum()
        own.health.update(step, conditions(shift), np.zeros(1, bool))
        return own.health.calm, bool(own.health.findings(conditions(shift)))

    assert update(first, 0.0) == (True, False)
    assert update(second, 0.14) == (True, False)
    assert update(rest[0], 0.3) == (False, False)
    later = [update(step, 0.3) for step in steps(Motion.join(rest), STEP)]
    assert later[27:30] == [(False, False), (False, True), (True, True)]


def test_contact_that_begins_late_in_a_long_step_counts_from_then():
    own, touched = parts(), spell(6.5, 37, STEP, 0)[:: round(STEP * RATE)].reshape(4, -1, 1)
    for step, contact in zip(steps(working(), LONG_STEP), touched, strict=True):
        assert own.health.trusted
        own.dynamics.stepwise = np.zeros((len(USES), *contact.shape))
        own.dynamics.stepwise[[CONTACT, LEARNED]] = contact, STEP - contact
        own.health.update(step, conditions(), np.zeros(1, bool))
    assert not own.health.trusted


def test_usage_and_the_guard_count_a_long_step_as_its_short_ones():
    velocity = spell(12, 16, 0.5 * np.sin(25 * T), np.cos(T)) * (T < 33.2)
    motion, ends = working(velocity=velocity, bus_voltage=spell(13, 14, 30, 48)), []
    for length in (STEP, LONG_STEP):
        own = parts(max_offset=0.01)
        for step in steps(motion, length):
            own.usage.update(step, np.array([40.0]), Impacts(*np.zeros((2, 1))))
            own.compensator.update(step)
        (advice,) = own.compensator.advice(own.compensator_inputs(conditions()))
        moved, (gain,) = own.usage.moved[0] - EPOCH, own.compensator.gains
        ends.append((*own.usage.totals(0), moved, advice.velocity, gain))
    assert ends[0][-3:] == pytest.approx((33.48, 0.85, 0.03), abs=0.02)
    assert ends[1] == pytest.approx(ends[0])
