"""The motion that is kept for a baseline."""

import numpy as np
from table_files import EPOCH, robot

from twin_node.common.signals import JointBlock
from twin_node.core.dynamics.estimator import Estimator
from twin_node.core.dynamics.motion import Differentiator
from twin_node.core.encoder.baseline_buffer import BaselineBuffer
from twin_node.core.encoder.runtime import TemporalEncoder
from twin_node.model.robot import describe_robot


def test_the_same_half_seconds_are_kept_from_long_steps_and_a_rest_is_left_out():
    config, t = robot(["joint"]), np.arange(2000) / 100
    velocity = 1.0 * ((t < 3) | (t >= 10))[:, None]
    signals = {"position": velocity.cumsum(0) / 100, "velocity": velocity, "effort": 5 * velocity}
    motion = Differentiator(config).derive(JointBlock.of(EPOCH + t, 1, **signals))
    for rows in (50, 1000):
        buffer = BaselineBuffer(Estimator(describe_robot(config), 20.0), TemporalEncoder(1))
        for first in range(0, len(t), rows):
            buffer.update(motion[first : first + rows], np.array([30.0]))
        kept = [(step.t[0] - EPOCH, len(step)) for step, _ in buffer._steps.items]
        assert kept == [(k / 2, 50) for k in (*range(6), *range(19, 40))]
