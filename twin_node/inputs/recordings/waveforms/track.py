"""A vibration file as one sensor's chunks: in m/s², and on the clock of a joint log."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from twin_node.common.errors import TwinError
from twin_node.common.signals import Array, VibrationChunk
from twin_node.common.terms import EARLIEST
from twin_node.common.words import parse_time
from twin_node.inputs.recordings.recording import Recording
from twin_node.inputs.recordings.tables.problems import TableError, listed, naming, quoted
from twin_node.inputs.recordings.tables.samples import PIECE
from twin_node.inputs.recordings.waveforms.axes import axes_of, scales_of
from twin_node.inputs.recordings.waveforms.channels import Channel, channels_of, too_slow
from twin_node.inputs.recordings.waveforms.clock import SLOWEST_RATE, Clock
from twin_node.inputs.recordings.waveforms.formats import open_contents
from twin_node.inputs.recordings.waveforms.source import Source
from twin_node.model.config import Config
from twin_node.model.config.table import TableConfig

CHUNK = 0.1
"""Seconds, as a driver would send them."""

SAME_RATE = 0.005
"""By which a file's rate may differ from `rate_hz`: half of what the twin takes for a wrong one."""


class Track:
    """Can be read until `held` closes. Raises `RecordingError`, on opening and on reading."""

    def __init__(
        self, source: Source, config: Config, logs: Sequence[Recording], held: ExitStack
    ) -> None:
        self.path, self.sensor = source.file, str(source.sensor)
        options, sensor = config.table or TableConfig(), config.vibration[self.sensor]
        with naming(self.path):
            contents = open_contents(self.path, options, held)
            self.notes = contents.notes  # What was mended or taken for granted.
            every = channels_of(contents)
            _refuse_if_slow(every, sensor.rate_hz)
            if contents.broken:
                raise TableError(contents.broken)
            self._axes = axes_of(every, source, sensor)
            self._clock = self._clock_of(self._axes, sensor.rate_hz)
            self.rate_hz = self._clock.rate_hz
            self._scales = scales_of(self._axes, source, sensor)
            if not (source.unit or source.scale or all(axis.unit for axis in self._axes)):
                self.notes.append("It states no unit, so m/s² was assumed; or add `unit=g`")
            self.size = min(len(axis.samples) for axis in self._axes)
            self.start, self.dating = self._start(source.start, logs)
            if contents.zoneless and source.start is None and self.start == self._clock.start:
                self.dating += f", taken as {options.time_zone or 'UTC'} (see `table.time_zone`)"
            last = self._clock.at(max(self.size - PIECE, 0), self.size)
            self.end = self.start + float(np.max(last, where=np.isfinite(last), initial=0.0))

    def chunks(self) -> Iterator[VibrationChunk]:
        """In the file's order, and in bounded memory. None spans a pause in its times."""
        size = max(round(CHUNK * self._clock.rate_hz), 1)
        block = size * max(PIECE // size, 1)
        for first in range(0, self.size, block):
            t, samples = self._read(first, min(first + block, self.size))
            for begin, end in pairwise([0, *np.flatnonzero(self._clock.pauses(t)) + 1, len(t)]):
                for i in range(begin, end, size) if math.isfinite(t[begin]) else ():
                    piece = samples[i : min(i + size, end)]
                    yield VibrationChunk(self.sensor, self.start + float(t[i]), piece)

    def _read(self, first: int, end: int) -> tuple[Array, NDArray[np.float32]]:
        with naming(self.path), np.errstate(all="ignore"):  # The twin reports what is not finite.
            samples = np.column_stack([axis.samples[first:end] for axis in self._axes])
            return self._clock.at(first, end), (samples * self._scales).astype(np.float32)

    def _clock_of(self, axes: list[Channel], rate: float) -> Clock:
        """The one that all axes share, which must agree with the sensor's `rate_hz`."""
        clock, *others = (axis.clock or Clock(rate) for axis in axes)
        for other in others:
            apart = abs((other.start or 0.0) - (clock.start or 0.0)) * clock.rate_hz
            if not math.isclose(other.rate_hz, clock.rate_hz, rel_tol=1e-6) or apart > 1:
                names = listed([axis.name for axis in axes])
                raise TableError(
                    f"{names} differ in rate or start, so they are not one sensor's axes; "
                    "choose with `channel=NAME`"
                )
        if not math.isclose(clock.rate_hz, rate, rel_tol=SAME_RATE):
            raise TableError(
                f"it has {clock.rate_hz:.5g} samples a second"
                + f" if {quoted(clock.column)} is in {clock.guessed}" * bool(clock.guessed)
                + f", but `rate_hz` of {self.sensor} is {rate:g}. Levels are compared only at one "
                "rate: record at that one, or describe this as a sensor of its own in robot.yaml"
            )
        return clock

    def _start(self, given: str | None, logs: Sequence[Recording]) -> tuple[float, str]:
        """Unix time of the first sample, and how that is known."""
        own = self._clock.start
        if given is not None:
            return _parsed(given, logs[0].start), "by `start`"
        if self._clock.date:
            return self._clock.date, "by its own date"
        if len(logs) > 1:
            raise TableError(
                "it holds no date, so it could belong to any of these recordings; replay it with "
                "its own alone, or add `start=TIME`"
            )
        if own is not None and self._clock.column and logs[0].shift:
            return own + logs[0].shift, f"by {quoted(self._clock.column)} on the log's clock"
        self.notes.append("It holds no date, and was taken to begin with the log; or add `start=`")
        return logs[0].start, "from the log's start"


def _refuse_if_slow(channels: list[Channel], rate: float) -> None:
    """Unless the sensor is known to be slow too, and serves to trend levels."""
    clocks = [each.clock for each in channels if each.clock and each.too_slow]
    if len(clocks) == len(channels) and rate >= SLOWEST_RATE:
        raise TableError(too_slow(max(clocks, key=lambda clock: clock.rate_hz)))


def _parsed(start: str, origin: float) -> float:
    with suppress(ValueError):
        if start.startswith(("+", "-")) and math.isfinite(after := float(start)):
            return origin + after
    try:
        if (time := parse_time(start, "start")) >= EARLIEST:
            return time
    except TwinError as error:
        raise TableError(str(error)) from None
    raise TableError(
        f"start: {quoted(start)} is no date; for seconds into the log, give a sign, + or -"
    )
