"""From the same evidence, a long step teaches each detector what its short ones do."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from plant import work

from twin_node.core.dynamics.bins import BIN, Binner
from twin_node.core.dynamics.cycles import Visit
from twin_node.core.dynamics.estimator import Evidence
from twin_node.core.dynamics.polarity import Polarity
from twin_node.core.dynamics.short_steps import ShortSteps
from twin_node.core.dynamics.unexplained import Unexplained
from twin_node.inputs.stream.steps import step_edges


def faults(position, direction, t):
    """Drag, a tight spot, and surges: two in one joint, of which one is shared with another."""
    surges = (abs(t[:, None] % 10 - [3, 7, 3]) < 0.12) | (abs(t[:, None] % 10 - [5, -1, -1]) < 0.12)
    return direction * (1 + 3 * np.exp(-((position / 0.1) ** 2)) + 60 * surges)


def learned(robot, motion, edges, unsigned):
    parts = robot.twin()._parts
    estimator, binner = parts.dynamics, Binner(np.full(3, 0.02))
    if unsigned:
        estimator.polarity = Polarity(3)
        estimator.polarity.update(Binner(np.full(3, 0.02)).add(motion))
    for first, end in pairwise(edges):
        bins = binner.add(step := motion[first:end])
        bins = replace(bins, observed=np.full_like(bins.torque, 30.0))
        told = np.where(bins.direction != 0, 0.0, np.nan)
        torque = told + faults(bins.position, bins.direction, bins.t)
        seen = replace(Unexplained.empty(told.shape), torque=torque, sd=told, load=told, moved=told)
        ends = step.t[step_edges(step.t)[1:] - 1]
        steps = ShortSteps.ending(np.rint(bins.t / BIN), ends / BIN - 0.5)
        evidence = Evidence(bins, Visit.of(estimator.memories, bins, steps.of_row), seen, steps)
        parts.symptoms.update(step, np.sin(200 * step.position), evidence, np.zeros(3, bool))
    return parts.symptoms.state().joints["yaw"]


@pytest.mark.parametrize("unsigned", [False, True])
def test_all_that_is_summed_is_the_same(robot, unsigned):
    motion = robot.twin()._parts.agreement.update(work(5, 40, celsius=30, cycle=20.0, program=7))
    motion = motion[np.random.default_rng(0).random(len(motion)) > 0.03]
    motion = replace(motion, reference_position=motion.position + motion.torque / 5000)
    if unsigned:
        motion = replace(motion, torque=abs(motion.torque))
    edges = step_edges(motion.t)
    short, long = (learned(robot, motion, each, unsigned) for each in (edges, edges[::20]))

    assert 2 < short.binding[0] < 5
    assert abs(short.motor_ripple[1, ..., 1]).max() == pytest.approx(1, abs=0.1)
    for name in ("angle_map", "motor_ripple", "binding", "drag"):
        np.testing.assert_allclose(getattr(long, name), getattr(short, name), atol=1e-6)
    name = "effort" if unsigned else "following_error"
    ours, theirs = getattr(long, name).level, getattr(short, name).level
    assert theirs.progress[1] > 10
    for part in ("mean", "covariance", "progress"):
        np.testing.assert_allclose(getattr(ours, part), getattr(theirs, part), atol=1e-3)
