"""A record made at one known speed, put through the same analysis as a joint's sensor."""

import numpy as np

from twin_node.config import SensorConfig
from twin_node.signals import Array, VibrationChunk
from twin_node.vibration.monitor import SensorMonitor


def examine(name: str, samples: Array, sensor: SensorConfig, rpm: float) -> SensorMonitor:
    """A monitor that has heard all of `samples`, as (samples, axes), with the motor at `rpm`."""
    monitor = SensorMonitor(name, sensor, gear_ratio=1.0, thorough=True)
    size, speed = round(sensor.rate_hz), rpm * np.pi / 30
    for first in range(0, len(samples), size):
        t = np.linspace(first - 1, first + size + 1, 5) / sensor.rate_hz
        t = t[1:] if first else t
        monitor.add_motion(t, speed * t, np.full(len(t), speed), np.full(len(t), np.nan))
        with np.errstate(over="ignore"):  # The monitor reports what does not fit.
            chunk = samples[first : first + size].astype(np.float32)
        monitor.add_chunk(VibrationChunk(name, first / sensor.rate_hz, chunk))
        monitor.update(float(t[-1]))
    monitor.flush()
    return monitor
