"""What a sensor's sound frames say about its joint."""

import math
from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.core.vibration.background import Background
from twin_node.core.vibration.diagnosis import (
    LEAD,
    Diagnosis,
    OrderSpectrum,
    diagnose,
    order_spectrum,
)
from twin_node.core.vibration.envelope import demodulation_bands, envelopes, spectrum_of
from twin_node.core.vibration.framing import Frame
from twin_node.core.vibration.harmonics import highest_order
from twin_node.core.vibration.indicators import OCTAVES, levels_of, octave_powers, shape_of
from twin_node.core.vibration.kinematics import bearing_signatures, gear_signatures
from twin_node.core.vibration.orders import OrderTracker
from twin_node.core.vibration.quality import RECENT, Quality
from twin_node.core.vibration.shaft import KNOTS, Turning
from twin_node.core.vibration.trend import LevelTrend, Rise
from twin_node.core.vibration.warning import WARNING, WearWarning
from twin_node.model.config import SensorConfig
from twin_node.model.ringing import NEEDED_RATE
from twin_node.state.schema.vibration import AssessorState

SHAPE_FRAMES = 10  # Over which RMS, kurtosis and crest factor are averaged: about a second.
DETACHED = math.log(5)  # A fall of the upper octaves, on every axis, that no running gear explains.
RAISED = math.log(2) / 2  # 3 dB. An octave that is up by less needs no explaining.


class Assessor:
    """Frames in; `diagnosis`, `rise` and `warning` out, as of the last call of `judge`."""

    def __init__(self, sensor: SensorConfig) -> None:
        self._rate = sensor.rate_hz
        gears, self._tones = gear_signatures(sensor.gears)
        self._signatures = bearing_signatures(sensor.bearing_orders) + gears
        self._gears = [stage.model_dump(mode="json", exclude_none=True) for stage in sensor.gears]
        self._bands = demodulation_bands(sensor.rate_hz)
        self.tracker = OrderTracker(len(self._bands), highest_order(self._signatures))
        self.trend = LevelTrend(len(self._tones))
        self.warning, self.background = WearWarning(), Background()
        self.drowned = 0.0  # The share of the octaves that the background has lately hidden.
        self.shape: list[float] | None = None  # RMS, kurtosis and crest factor.
        self.t: float | None = None  # The end of the last frame.
        self._frames, self._timed = 0, True
        self._axes: list[int] | None = None  # Those that were live at baseline.
        self._before: Turning | None = None  # The frame that the open stretch ends with.
        self.unbroken = 0.0  # Turns since the last interruption.
        self.assess()

    def add(
        self, frame: Frame, live: Mask, turning: Turning, quality: Quality, timed: bool = True
    ) -> None:
        """Analyse the `live` axes of a frame, and tell `quality` what only the baseline shows.

        Unless it is `timed` like its joint, its levels would be held against the wrong speed's.
        """
        samples = frame.samples if live.all() else frame.samples[live]
        centred = samples - samples.mean(axis=1, keepdims=True)
        spectrum, power = spectrum_of(centred)
        shape = shape_of(centred)
        axes = np.flatnonzero(live).tolist()
        self._axes, self._timed = self._axes or axes, timed
        if not quality.note("axes", frame.t, axes != self._axes) and timed:
            levels = levels_of(centred, power, shape, turning, self._tones, frame.end - frame.t)
            if not self._compare(frame, live, turning, levels, power, quality):
                self.interrupt()
                return
        if self._signatures:
            turns = self._joined(frame, turning)
            demodulated = envelopes(spectrum, power, self._bands)
            self.tracker.add(demodulated, turns, turning.speed, len(axes))
            self.unbroken += abs(turns[-1] - turns[0])
        self._frames = min(self._frames + 1, SHAPE_FRAMES)
        pairs = zip(self.shape or shape, shape, strict=True)
        self.shape, self.t = [old + (new - old) / self._frames for old, new in pairs], frame.end

    def interrupt(self) -> None:
        """The next frame will not follow on from the last."""
        if self._before:
            self.tracker.close()
            self._before, self.unbroken = None, 0.0

    def assess(self) -> None:
        """Bring `rise` and `diagnosis` up to date."""
        self.rise: Rise | None = self.trend.rise()
        found = diagnose(self.tracker, self._signatures, self.warning.healthy, self._timed)
        if not found.named and (gear := self._loud_gear()):
            found = replace(found, fault=gear[0], evidence=gear[1], leading=None)
        elif found.fault == "none" and self.rise and self.rise.index.value >= WARNING:
            found = replace(found, fault="unclear", evidence=f"it is louder, but {found.evidence}")
        elif found.fault == "none" and self._rate < NEEDED_RATE:
            found = replace(found, fault="unclear", evidence="the sensor is too slow for impacts")
        self.diagnosis: Diagnosis = found

    def judge(self) -> None:
        self.assess()
        if self.t is not None:
            turns, declared = self.tracker.total, self.trend.declared
            t = self.trend.compared or self.t  # Nothing lasts or passes while it is not compared.
            self.warning.judge(t, turns, self.diagnosis, self.rise, declared)

    def close_baseline(self) -> None:
        if self.trend.declared:
            self.warning.learn_harmonics(self.diagnosis)
        self.trend.close_baseline()

    def spectrum(self) -> OrderSpectrum | None:
        if not self.tracker.turns:
            return None
        bands_hz = [(low * self._rate / 2, high * self._rate / 2) for low, high in self._bands]
        return order_spectrum(self.tracker, self._signatures, self.diagnosis, bands_hz)

    def state(self) -> AssessorState:
        setup = self._rate, self._gears, [(each.fault, each.order) for each in self._signatures]
        parts = self.tracker.state(), self.trend.state(), self.warning.state()
        return AssessorState(*setup, self.shape, self.t, self._frames, self._axes, *parts)

    def load(self, state: AssessorState, same_ratio: bool) -> None:
        """The rise in level outlasts any correction of the settings. The spectrum outlasts none."""
        now = self.state()
        self.shape, self.t, self._frames, self._axes = (
            state.shape,
            state.time,
            state.frames,
            state.axes,
        )
        alike = same_ratio and (state.rate_hz, state.gears) == (now.rate_hz, now.gears)
        if alike:
            self.trend.load(state.levels)
        else:
            bands = OCTAVES * len(state.axes or ())
            self.trend.carry(state.levels, bands, same_tones=state.gears == now.gears)
        if alike and state.fault_orders == now.fault_orders:
            self.tracker.load(state.spectrum)
            self.warning.load(state.warning)
        else:
            self.warning.carry(state.warning)
        self.assess()

    def _compare(
        self,
        frame: Frame,
        live: Mask,
        turning: Turning,
        levels: Array,
        power: Array,
        quality: Quality,
    ) -> bool:
        """Add a frame's levels to the trend. False if the sensor has lost contact."""
        quiet, drowned = False, None
        if (excess := self.trend.octaves(turning, levels)) is not None:
            quiet = bool(excess[:, OCTAVES // 2 :].mean(axis=1).max() < -DETACHED)
            quality.note("detached", frame.t, quiet)
            if (drowned := excess >= RAISED).any():
                running = octave_powers(power, frame.samples.shape[1])
                drowned &= self.background.drowns(frame.t, live, running)
            quality.note("background", frame.t, bool(drowned.any()))
            self.drowned += (np.count_nonzero(drowned) / drowned.size - self.drowned) / RECENT
        if quiet or quality.lately("detached"):
            return False
        if excess is not None or not quality.lately("background"):  # No baseline is to hold it.
            self.trend.add(frame.t, turning, levels, drowned)
        return True

    def _joined(self, frame: Frame, turning: Turning) -> Array:
        """The frame's angles, bent to start where the last frame's ended, lest errors add up."""
        before, turns = self._before, turning.turns
        if before and frame.follows and before.speed * turning.speed > 0:
            bent = turns + (before.turns[-1] - turns[0]) * np.linspace(1, 0, KNOTS)
            turns = bent if replace(turning, turns=bent).running else turns
        else:
            self.interrupt()
        self._before = turning
        return turns

    def _loud_gear(self) -> tuple[str, str] | None:
        """The fault and evidence of a gear tone that has risen, and by more than the rest."""
        if not (self.rise and self._tones):
            return None
        ratios = self.rise.ratios
        tone, ratio = self._tones[int(ratios.tones.argmax())], ratios.tones.max()
        if ratio < max(WARNING, LEAD * np.median(ratios.bands, axis=1).max()):
            return None
        return tone.fault, f"{tone.name} at {ratio:.1f} times its baseline"
