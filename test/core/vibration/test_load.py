"""Levels are compared at like load, so that must mean the same before and after the baseline."""

from dataclasses import replace

import numpy as np
import pytest
from plant import Robot, feed, work

from twin_node.common.signals import Batch, VibrationChunk
from twin_node.core.twin import TwinCore
from twin_node.core.vibration import SensorMonitor


@pytest.mark.parametrize("described", [{}, {"urdf": None, "tool_links": []}], ids=["URDF", "none"])
def test_the_same_motion_has_the_same_load_once_it_has_a_baseline(tmp_path, monkeypatch, described):
    sensor = {"s": {"joint": "lift", "topic": "s", "rate_hz": 10_000}}
    twin = TwinCore(Robot(tmp_path).configure(vibration=sensor, **described).config)
    block, loads = work(0, 20, rate=25), []
    monkeypatch.setattr(SensorMonitor, "add_motion", lambda *given: loads.append(given[4]))
    twin.begin_baseline()
    twin.feed(Batch(block, (VibrationChunk("s", block.t[0], np.ones((10, 1), np.float32)),)))
    twin.close_baseline()
    assert twin._parts.dynamics.fit.known.all()
    feed(twin, replace(block, t=block.t + 60)[:100])
    load = np.concatenate(loads)
    np.testing.assert_allclose(load[510:], load[10:100], atol=2.0)
