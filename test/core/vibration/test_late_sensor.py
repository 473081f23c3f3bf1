"""A sensor costs nothing until it sends, and then finds the motion that came before."""

import numpy as np
from plant import DAY, EPOCH, feed, work

from twin_node.common.signals import Batch, VibrationChunk
from twin_node.core.vibration import SensorMonitor


def test_its_first_chunk_brings_it_the_last_twelve_seconds(robot, monkeypatch):
    robot.configure(vibration={"s": {"joint": "lift", "topic": "s", "rate_hz": 10_000}})
    sent, add = [], SensorMonitor.add_motion

    def noted(monitor, t, *rest):
        sent.append(t - EPOCH - 5 * DAY)
        add(monitor, t, *rest)

    monkeypatch.setattr(SensorMonitor, "add_motion", noted)
    block = work(5, 17, celsius=30, rate=25)
    twin = feed(robot.twin(), block[:400])
    assert not sent

    samples = np.random.default_rng(0).normal(size=(100_000, 1)).astype(np.float32)
    twin.feed(Batch(block[400:], (VibrationChunk("s", block.t[150], samples),)))
    twin.flush()
    t = np.concatenate(sent)
    assert 3 <= t[0] <= 4
    np.testing.assert_allclose(t, np.arange(425)[-len(t) :] / 25, atol=1e-5)
