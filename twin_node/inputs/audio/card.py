"""An audio device and the sensors on it, through all its comings and goings."""

import logging
import math
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from multiprocessing.connection import Connection, Pipe

import numpy as np
from numpy.typing import NDArray

from twin_node.common.errors import TwinError
from twin_node.common.signals import VibrationChunk
from twin_node.common.words import printable
from twin_node.common.workers import child_environment
from twin_node.inputs.audio.calibration import full_scales
from twin_node.inputs.audio.capture import BLOCK, Block, Opened, Request, Unavailable, identity
from twin_node.inputs.audio.clock import SampleClock
from twin_node.model.config.sensors import AudioConfig, SensorConfig

SOONEST, LATEST = 1.0, 10.0
"""Seconds between looks for a device that is away. Each takes a tenth of a second of a core."""

PATIENCE = 0.1
"""Within those, the share of its absence so far that passes before the next look."""

STARTING = 20.0
"""Seconds that a look may take: PortAudio tries out every device that there is."""

STALLED = 2.0
"""Seconds without a chunk after which a stream is given up. It is ten times the driver's buffer."""

TELL_EVERY = 10.0
"""Seconds between two messages about lost samples, at least."""

_log = logging.getLogger(__name__)


class Card:
    """Call `take` whenever `connection` is readable, and several times a second anyway."""

    def __init__(self, device: str, rate: float, sensors: Mapping[str, AudioConfig]) -> None:
        highest = max(max(audio.channels) for audio in sensors.values())
        self._request, self._sensors = Request(device, rate, highest), sensors
        self._process: subprocess.Popen[bytes] | None = None
        self.connection: Connection | None = None
        self._stream: _Stream | None = None
        self._deadline = 0.0  # For the process to deliver; without one, for the next look.
        self._heard = time.monotonic()
        self._trouble: str | None = None  # The last that was told. None during the first look.

    @classmethod
    def all_of(cls, sensors: Mapping[str, SensorConfig]) -> list["Card"]:
        """One for each `audio.device`, since a device can be opened only once."""
        cards: dict[tuple[str, float], dict[str, AudioConfig]] = {}
        spelled: dict[str, str] = {}
        for name, sensor in sensors.items():
            if sensor.audio and (device := sensor.audio.device):
                device = spelled.setdefault(device.casefold(), device)
                cards.setdefault((device, sensor.rate_hz), {})[name] = sensor.audio
        return [cls(*key, own) for key, own in cards.items()]

    def take(self) -> Iterator[VibrationChunk]:
        """What has come. Raises `TwinError` if the device is there at first, and will not do.

        Later that is only told, as its absence is, since other sensors may depend on this process.
        """
        try:
            while self.connection and self.connection.poll():
                yield from self._read(self.connection)
            if time.monotonic() > self._deadline:
                if self.connection:
                    raise Unavailable("its samples have stopped, or keep no time")
                self._look()
        except (Unavailable, TwinError) as error:
            self.close()
            if isinstance(error, TwinError) and self._trouble is None:
                raise TwinError(printable(str(error))) from None
            if str(error) != self._trouble:
                _log.warning(printable(f"waiting for `{self._request.device}`: {error}"))
            pause = min(max(PATIENCE * (time.monotonic() - self._heard), SOONEST), LATEST)
            self._trouble, self._deadline = str(error), time.monotonic() + pause

    def close(self) -> None:
        if self.connection:
            self.connection.close()
        if self._process:
            self._process.kill()
            self._process.wait()
        self._process = self.connection = self._stream = None

    def _look(self) -> None:
        self.connection, theirs = Pipe()
        self.connection.send(self._request)
        try:
            with theirs:
                self._process = subprocess.Popen(
                    [sys.executable, "-m", "twin_node.inputs.audio", str(theirs.fileno())],
                    pass_fds=[theirs.fileno()],
                    env=child_environment(),
                )
        except OSError as error:  # Out of memory or of processes, which may pass.
            raise Unavailable(f"its process could not be started: {error}") from None
        self._deadline = time.monotonic() + STARTING

    def _read(self, connection: Connection) -> list[VibrationChunk]:
        try:
            message = connection.recv()
        except (EOFError, OSError):
            raise Unavailable("its process ended; was it unplugged?") from None
        if isinstance(message, Exception):
            raise message
        if isinstance(message, Opened):
            self._deadline = time.monotonic() + STALLED
            self._stream = _Stream(message, self._request.rate, self._sensors)
            self._request = self._request._replace(known=identity(message.name))
            return []
        assert self._stream
        if chunks := self._stream.add(message):
            self._trouble, self._heard = "", time.monotonic()
            self._deadline = self._heard + STALLED
        return chunks


class _Stream:
    """From one opening of the device to its end. Raises `TwinError` without a calibration."""

    def __init__(self, opened: Opened, rate: float, sensors: Mapping[str, AudioConfig]) -> None:
        self._opened, self._clock = opened, SampleClock(round(BLOCK * rate) / rate)
        self._sensors = {
            name: (np.subtract(audio.channels, 1), np.array(full_scales(audio, opened.name), "f4"))
            for name, audio in sensors.items()
        }
        self._heard = False
        self._told_lost, self._told_at = 0.0, -math.inf

    def add(self, block: Block) -> list[VibrationChunk]:
        chunks = [
            VibrationChunk(name, each.t, self._frames(each)[:, columns] * scales)
            for each in self._clock.add(block)
            for name, (columns, scales) in self._sensors.items()
        ]
        if chunks and not self._heard:
            self._heard = True
            self._announce(chunks)
        lost = self._clock.lost - self._told_lost
        if lost and time.monotonic() > self._told_at + TELL_EVERY:
            self._told_lost, self._told_at = self._clock.lost, time.monotonic()
            _log.warning(printable(f"lost {lost:.2f} s of samples from `{self._opened.name}`"))
        return chunks

    def _frames(self, block: Block) -> NDArray[np.float32]:
        return np.frombuffer(block.data, np.float32).reshape(-1, self._opened.channels)

    def _announce(self, chunks: list[VibrationChunk]) -> None:
        for name, (_, scales) in self._sensors.items():
            samples = np.concatenate([chunk.samples for chunk in chunks if chunk.sensor == name])
            full, rms = (
                ", ".join(f"{x:.4g}" for x in row) for row in (scales, samples.std(axis=0))
            )
            levels = f"full scale {full} m/s², RMS now {rms}"
            _log.info(printable(f"{name}: listening to `{self._opened.name}`; {levels}"))
