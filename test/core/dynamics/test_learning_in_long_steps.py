"""The estimator learns from a long step what it does from the short ones."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plant import Robot, work

from twin_node.common.signals import Motion
from twin_node.core.dynamics.bins import Binner
from twin_node.core.dynamics.cycles import Visit, memories_of
from twin_node.core.dynamics.estimator import Estimator
from twin_node.core.dynamics.motion import Differentiator
from twin_node.inputs.stream.steps import step_edges
from twin_node.model.robot import describe_robot

RATE = 50
T = np.arange(20 * RATE)[:, None] / RATE


def steps_of(config, block, at_once):
    """Two short steps, which follow a pause, and then so many at once."""
    differentiator, edges = Differentiator(config), pairwise(step_edges(block.t))
    short = [differentiator.derive(block[first:end]) for first, end in edges]
    rest = range(2, len(short), at_once)
    return [*short[:2], *(Motion.join(short[i : i + at_once]) for i in rest)]


def taught(config, state, block, at_once):
    """An estimator, what it left unexplained, and whether it was calm after each step."""
    estimator, left, calm = Estimator(describe_robot(config), 22.0), [], []
    if state:
        estimator.load(state)
    for motion in steps_of(config, block, at_once):
        left.append(estimator.update(motion, estimator.predict(motion).load).unexplained.torque)
        calm.append(estimator.calm)
    return estimator, np.concatenate(left), calm


def agreeing(config, state, block):
    (short, theirs, _), (long, ours, calm) = (taught(config, state, block, n) for n in (1, 20))
    assert_allclose(long.shift, short.shift, atol=0.002)
    assert_allclose(long.uses, short.uses, atol=1e-9)
    assert_allclose(long.temperature, short.temperature, atol=1e-6)
    assert_allclose(ours, theirs, atol=0.1)
    for a, b in zip(long.chains, short.chains, strict=True):
        assert_allclose(a.ekf.settled, b.ekf.settled)
        assert a.ekf.hall.mean == pytest.approx(b.ekf.hall.mean, abs=0.1)
        assert a.self_test.state().wait == pytest.approx(b.self_test.state().wait)
    return long, calm


def day(**how):
    return work(5, 20, rate=RATE, **{"celsius": 30, **how})


def pushed(block):
    return replace(block, effort=block.effort + ((T > 13) & (T < 15)) * [25, 0, 0])


@pytest.mark.parametrize(
    ("block", "calm"),
    [
        (day, True),
        (lambda: day(shift=(T > 12.2) * [0, 0.3, 0]), False),
        (lambda: day(payload=2.0 * (T > 12.2)), False),
        (lambda: pushed(day()), False),
    ],
    ids=["nothing", "wear", "payload", "push"],
)
def test_an_event_within_a_long_step_is_met_alike_and_ends_the_calm(commissioned, block, calm):
    state = commissioned.twin()._parts.dynamics.state()
    assert agreeing(commissioned.config, state, block())[1][-2:] == [True, calm]


def test_without_a_urdf_or_a_sensor_the_chains_share_the_hall_alike(tmp_path):
    config = Robot(tmp_path).configure(urdf=None, tool_links=[]).config
    first = Estimator(describe_robot(config), 22.0)
    first.begin_baseline()
    for motion in steps_of(config, work(0, 20, rate=RATE, cycle=10.0), 20):
        first.update(motion, first.predict(motion).load)
    first.close_baseline()
    block = day(celsius=None, cycle=10.0, shift=(T > 12.2) * [0.3, 0, 0])
    long, calm = agreeing(config, first.state(), block)
    assert long.shift[0, 0] > 0.2
    assert calm[-2:] == [True, False]


def test_steps_are_short_by_the_time_that_a_baseline_is_due(commissioned):
    estimator, _, calm = taught(commissioned.config, None, work(0, 61, rate=RATE), 20)
    assert not estimator.fit.known.any()
    assert calm[-3:] == [True, True, False]


def test_a_long_step_is_predicted_at_the_temperature_that_it_will_have(tmp_path):
    robot = Robot(tmp_path).configure({"ratings": {"continuous_torque": 30}})
    estimator = Estimator(describe_robot(robot.config), 22.0)
    *first, long, _ = steps_of(robot.config, work(0, 20, rate=RATE, cycle=2.0), 20)
    for motion in first:
        estimator.update(motion, motion.torque)
    before, ahead = estimator.temperature, estimator._thermal.ahead(5.0)
    mean = estimator.update(long, long.torque).bins.observed.mean(axis=0)
    assert (abs(ahead - mean) < (mean - before) / 2).all()


def test_a_cycle_shorter_than_a_long_step_is_recognised_within_it(commissioned):
    robot, block = describe_robot(commissioned.config), work(0, 10, rate=RATE, cycle=6.0)
    motion = Differentiator(commissioned.config).derive(block)
    bins = Binner(np.full(3, 0.02)).add(motion)
    memories = memories_of(robot)
    short = [Visit.of(memories, bins[i : i + 10]).repeated for i in range(0, len(bins), 10)]
    long = Visit.of(memories_of(robot), bins).repeated
    assert long[-60:].mean() > 0.8
    assert_array_equal(long, np.concatenate(short))
