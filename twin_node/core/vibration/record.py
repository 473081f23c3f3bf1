"""A record made at one known speed, put through the same analysis as a joint's sensor."""

from dataclasses import dataclass, replace

import numpy as np

from twin_node.common.signals import Array, Finding, VibrationChunk
from twin_node.core.vibration.diagnosis import OrderSpectrum
from twin_node.core.vibration.monitor import SensorMonitor
from twin_node.core.vibration.reading import SensorReading
from twin_node.model.config import SensorConfig


@dataclass(frozen=True)
class Examination:
    reading: SensorReading
    spectrum: OrderSpectrum | None
    flaws: list[Finding]  # Of the signal itself, such as clipping.


def examine(name: str, samples: Array, sensor: SensorConfig, rpm: float) -> Examination:
    """Analyse all of one channel, which may be in any unit, with the motor at `rpm`."""
    monitor = SensorMonitor(name, sensor, gear_ratio=1.0, thorough=True)
    size, speed, unit = round(sensor.rate_hz), rpm * np.pi / 30, float(abs(samples).max()) or 1.0
    scaled = samples / unit
    t = np.arange(-1, 1 + 10 * (len(samples) / sensor.rate_hz + 1)) / 10
    for first in range(0, len(samples), size):
        chunk = (scaled[first : first + size, None] - scaled[0]).astype(np.float32)
        monitor.add_chunk(VibrationChunk(name, first / sensor.rate_hz, chunk))
        end = int(t.searchsorted((first + size) / sensor.rate_hz)) + 1
        known, t = t[:end], t[end:]
        monitor.add_motion(known, speed * known, np.full(len(known), speed), known * np.nan)
        monitor.update(first / sensor.rate_hz)
    monitor.flush()
    reading = monitor.reading
    flaws = [finding for finding in monitor.findings() if finding.category == "data"]
    return Examination(
        replace(reading, rms=reading.rms and unit * reading.rms), monitor.spectrum(), flaws
    )
