"""The simulated arm with its baseline made, for the benchmarks of speed."""

import numpy as np
import yaml

import twin_node
from twin_node.sim import Life, robot_document

START = 1_750_000_000.0


def commission(folder, sensed=(), rate=None):
    """Its `robot.yaml`, its state, and ten seconds of a later day that can be looped."""
    config, state, document = folder / "robot.yaml", folder / "state", robot_document(sensed)
    for sensor in document["vibration"].values():
        sensor["rate_hz"] = rate
    config.write_text(yaml.safe_dump(document, sort_keys=False))
    days = [batch.joints for batch in Life(START, days=11, seconds=10, sensed=()).recordings()]
    with twin_node.Twin(config, state) as twin, twin.baseline():
        for day in days[: Life.baseline_days]:
            twin.feed(day.t, position=day.position, velocity=day.velocity, effort=day.effort)
    return config, state, days[-1]


def kilohertz(day):
    """(samples, position velocity effort, joints) at 1 kHz."""
    t, signals = np.arange(10_000) / 1000, (day.position, day.velocity, day.effort)
    resampled = [[np.interp(t, day.t - day.t[0], joint) for joint in each.T] for each in signals]
    return np.moveaxis(resampled, -1, 0)
