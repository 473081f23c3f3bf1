"""Chunks of any length, cut again into frames of one length on a steady clock."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import next_fast_len

from twin_node.common.signals import Array

FRAME = 0.1  # s. Long enough for a few motor turns, short enough for a move to hold its speed.
SHORTEST_FRAME = 128  # Samples. A slow sensor's frames last longer, so that they have a spectrum.
CLOCK_MEMORY = 2.0  # s over which stamps are averaged: jitter goes, a crystal's drift is followed.
DRIFT = 0.01  # By which a sensor that is timed on arrival may run slower than its `rate_hz`.
LATENESS = 1.5  # s by which one stream may trail the other before it is given up on.


@dataclass(frozen=True)
class Frame:
    """Consecutive samples of one sensor."""

    t: float  # Of the first sample.
    end: float  # Just after the last.
    samples: Array  # (axes, samples), m/s².
    follows: bool  # It begins where the frame before it ended.


class Framer:
    """Joins chunks whose stamps agree with their sample count, and starts afresh at any other."""

    def __init__(self, rate: float, jitter: float, on_arrival: bool) -> None:
        """`jitter` is how far, in s, a stamp may be off without samples having been lost."""
        self._rate, self._jitter, self._on_arrival = rate, jitter, on_arrival
        self._size: int = next_fast_len(max(round(FRAME * rate), SHORTEST_FRAME), real=True)
        self._pieces: list[Array] = []
        self._held = 0
        self._due: float | None = None  # When the next sample is expected.
        self._duration = 0.0  # Of the last chunk; the next may take as long to come.
        self._follows = False

    def add(self, t: float, samples: Array) -> list[Frame]:
        """Take (samples, axes) stamped `t`, and return the frames that they complete."""
        duration = len(samples) / self._rate
        frames = []
        if self._pieces and self._pieces[0].shape[1] != samples.shape[1]:
            frames = self.close()
        elif self._due is not None and abs(t - self._due) <= max(duration / 2, self._jitter):
            if not self._on_arrival:
                t = self._due + (t - self._due) * min(1.0, duration / CLOCK_MEMORY)
            else:  # A message can only be held up, so the promptest tell the time best.
                t = min(t, self._due + DRIFT * duration)
        else:
            frames = self.close()
        self._pieces.append(samples)
        self._held += len(samples)
        self._due, self._duration = t + duration, duration
        if self._held >= self._size:
            joined = np.concatenate(self._pieces)
            whole = self._held - self._held % self._size
            frames += [self._cut(joined[i : i + self._size]) for i in range(0, whole, self._size)]
            self._pieces = [joined[whole:].copy()] if self._held else []
        return frames

    def expire(self, now: float) -> list[Frame]:
        """End a stream that has stopped."""
        stopped = self._due is not None and now - self._due > LATENESS + self._duration
        return self.close() if stopped else []

    def close(self) -> list[Frame]:
        """End the stream. What is held makes a short frame, if it is half of one or more."""
        frames = [self._cut(np.concatenate(self._pieces))] if 2 * self._held >= self._size else []
        self._pieces, self._held, self._due, self._follows = [], 0, None, False
        return frames

    def _cut(self, samples: Array) -> Frame:
        assert self._due is not None
        start = self._due - self._held / self._rate
        by_axis = np.ascontiguousarray(samples.T, dtype=np.float32)
        frame = Frame(start, start + len(samples) / self._rate, by_axis, self._follows)
        self._held -= len(samples)
        self._follows = True
        return frame
