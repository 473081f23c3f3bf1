"""One accelerometer: from its chunks and its joint's motion to a reading and findings."""

import math
from collections import deque
from dataclasses import astuple, dataclass

import numpy as np

from twin_node.config import SensorConfig
from twin_node.signals import Array, Estimate, Finding, Snapshot, Unknown, VibrationChunk
from twin_node.vibration.captures import Capture, Recorder
from twin_node.vibration.diagnosis import OrderSpectrum, diagnose, order_spectrum
from twin_node.vibration.envelope import demodulation_bands, envelopes, spectrum_of
from twin_node.vibration.framing import LATENESS, Frame, Framer
from twin_node.vibration.indicators import band_levels, shape_of, tone_levels
from twin_node.vibration.kinematics import bearing_signatures, gear_signatures
from twin_node.vibration.lines import highest_order
from twin_node.vibration.orders import OrderTracker
from twin_node.vibration.shaft import Shaft
from twin_node.vibration.trend import Trend


@dataclass(frozen=True)
class SensorReading:
    """What is known of a sensor now. The indicators are None until its motor has run."""

    samples: int  # Ever taken in, per axis.
    fault: str
    evidence: str  # For `fault`, in words.
    rms: float | None  # m/s²
    kurtosis: float | None
    crest_factor: float | None
    health_index: Estimate | Unknown  # 1 as at the reference; grows with damage.
    t: float | None  # The end of the last analysed data.


class SensorMonitor:
    """Analyses one sensor wherever its samples and its joint's overlap."""

    def __init__(self, name: str, sensor: SensorConfig, gear_ratio: float) -> None:
        self._name, self._sensor = name, sensor
        gears, self._tones = gear_signatures(sensor.gears)
        self._signatures = bearing_signatures(sensor.bearing_orders) + gears
        self._bands = demodulation_bands(sensor.rate_hz)
        self._samples = 0
        self._framer = Framer(sensor.rate_hz, 0.005)
        self._waiting: deque[Frame] = deque()
        self._shaft = Shaft(gear_ratio)
        self._recorder = Recorder(name, sensor.rate_hz)
        self.reset()

    def reset(self) -> None:
        """Forget the joint's condition and reference, as when it has been replaced."""
        self._tracker = OrderTracker(len(self._bands), highest_order(self._signatures))
        self._trend = Trend(self._tones)
        self._shape: list[float | None] = [None] * 3
        self._t: float | None = None

    def begin_baseline(self) -> None:
        self.reset()
        self._trend.begin_baseline()

    def close_baseline(self) -> None:
        self.flush()
        self._trend.close_baseline()

    def add_motion(self, t: Array, position: Array, velocity: Array, load: Array) -> None:
        self._shaft.add(t, position, velocity, load)

    def add_chunk(self, chunk: VibrationChunk) -> None:
        self._samples += len(chunk.samples)
        self._waiting += self._framer.add(chunk.t, chunk.samples)

    def update(self, now: float) -> None:
        self._waiting += self._framer.expire(now)
        while self._waiting and self._waiting[0].end <= max(self._shaft.newest, now - LATENESS):
            self._analyse(self._waiting.popleft())
        self._shaft.forget_before(now - 2 * LATENESS)

    def flush(self) -> None:
        self._waiting += self._framer.close()
        while self._waiting:
            self._analyse(self._waiting.popleft())
        self._tracker.close()
        self._recorder.finish(math.inf)

    @property
    def reading(self) -> SensorReading:
        rise, found = self._trend.rise(), diagnose(self._tracker, self._signatures)
        index = rise.index if rise else Unknown("no reference at this speed and load yet")
        rms, kurtosis, crest = self._shape
        return SensorReading(
            self._samples, found.fault, found.evidence, rms, kurtosis, crest, index, self._t
        )

    def spectrum(self) -> OrderSpectrum | None:
        if not self._tracker.turns:
            return None
        return order_spectrum(self._tracker, self._signatures, diagnose(self._tracker, self._signatures), self._bands)

    def findings(self) -> list[Finding]:
        rise = self._trend.rise()
        if not rise or rise.index.value < 2:
            return []
        message = f"Vibration is {rise.index.value:.1f} times its reference. Inspect the joint."
        return [Finding("wear", "vibration", "warning", message, self._sensor.joint, self._name)]

    def take_captures(self) -> list[Capture]:
        return self._recorder.take()

    def snapshot(self) -> Snapshot:
        return {
            "own": [self._samples, self._shape, self._t],
            "waiting": [list(astuple(frame)) for frame in self._waiting],
            "parts": [
                p.snapshot() for p in (self._framer, self._shaft, self._tracker, self._trend)
            ],
        }

    def restore(self, snapshot: Snapshot) -> None:
        self._samples, self._shape, self._t = snapshot["own"]
        self._waiting = deque(Frame(*frame) for frame in snapshot["waiting"])
        parts = (self._framer, self._shaft, self._tracker, self._trend)
        for part, saved in zip(parts, snapshot["parts"], strict=True):
            part.restore(saved)

    def _analyse(self, frame: Frame) -> None:
        turning = self._shaft.during(frame.t, frame.end)
        if not (turning and turning.running and np.isfinite(frame.samples).all()):
            self._tracker.close()
            return
        if not frame.follows:
            self._tracker.close()
        centred = frame.samples - frame.samples.mean(axis=1, keepdims=True)
        spectrum = spectrum_of(centred)
        levels = band_levels(spectrum, centred.shape[1]).ravel()
        if self._tones:
            levels = np.append(levels, tone_levels(centred, turning.turns, self._tones))
        self._trend.add(frame.t, turning, levels)
        self._tracker.add(envelopes(spectrum, self._bands), turning.turns)
        self._recorder.add(frame, turning)
        self._shape, self._t = [*shape_of(centred)], frame.end
