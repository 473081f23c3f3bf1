"""Signal that a driver has sent before. A live sensor's noise never repeats to the last bit."""

from collections import deque
from functools import lru_cache

import numpy as np
from scipy import fft

from twin_node.common.signals import Array

MEMORY = 4.0  # s of signal. A longer loop puts its lines closer than an order spectrum resolves.
BUFFERS = 4  # Chunks that are remembered however long they are.
MARKS = 4  # In a frame. One of them is nearly sure to have been marked the last time round.
MARK = 48  # Samples: at a bit of noise each, too many to agree by chance.
LIVELY = 0.5  # Share of samples that differ from the last. A coarse sensor at rest has fewer.
TONE_LINES, PURE = 24, 0.999  # A test signal of a few tones has this share of power in so many.


class Repeats:
    """Remembers the samples that follow each local peak, wherever chunks and frames were cut."""

    def __init__(self, rate: float) -> None:
        self._least = self._memory = MEMORY * rate
        self._marks: deque[tuple[int, bytes]] = deque()
        self._seen: dict[bytes, int] = {}  # The count of samples when each was last met.
        self._count = 0

    def expect(self, chunk: int) -> None:
        """The driver sends so many samples at a time."""
        self._memory = max(self._least, BUFFERS * chunk)

    def holds(self, samples: Array) -> bool:
        """Whether any of a frame's (axes, samples) has come before. It is remembered."""
        width = (samples.shape[1] - MARK) // MARKS
        self._count += samples.shape[1]
        alive = (axis for axis in samples if (axis[:MARK] != axis[0]).any())
        signal, again = next(alive, samples[0]), []
        peaks = signal[: MARKS * width].reshape(MARKS, width).argmax(axis=1).tolist()
        for part, peak in enumerate(peaks):
            mark = signal[(start := part * width + peak) : start + MARK].tobytes()
            if mark in self._seen:
                again.append(start)
            self._seen[mark] = self._count
            self._marks.append((self._count, mark))
        while self._marks[0][0] < self._count - self._memory:
            count, mark = self._marks.popleft()
            if self._seen.get(mark) == count:
                del self._seen[mark]
        return any(_lively(signal[i : i + MARK]) for i in again) and _noisy(signal)


def _lively(signal: Array) -> bool:
    return bool(np.mean(signal[1:] != signal[:-1]) > LIVELY)


def _noisy(signal: Array) -> bool:
    """Whether it is more than a few tones, or a few knocks amid silence, as a generator makes."""
    if not (_lively(signal) and np.isfinite(signal).all()):
        return False
    centred = signal - signal.mean(dtype=float)
    power = np.sort(np.abs(fft.rfft(centred * _hann(len(signal)))) ** 2)
    return bool(power[-TONE_LINES:].sum() < PURE * power.sum())


_hann = lru_cache(np.hanning)  # A driver that loops does so in every frame.
