"""The healthy levels at each speed and load."""

import math

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.vibration.shaft import Turning

SPEED_BINS = 3  # Per doubling. With levels scaled by speed, a bin's ends differ by little.
LOAD_BINS = 2  # Per doubling of 1 Nm + load; levels grow more slowly than load.
ENOUGH = 20  # Frames that fix a bin's mean to a quarter of their scatter.
FEWEST = 3  # Frames that must do when a declared baseline has no more.
MOST_BINS = 512  # Bounds memory; a program uses some tens.


class VibrationBaseline:
    """Mean ln levels within bins of direction, speed and load. A full bin never changes."""

    def __init__(self) -> None:
        # Per bin: frames still wanted, frames seen, then the mean of each level.
        self._bins: dict[tuple[int, ...], Array] = {}

    def excess(self, turning: Turning, levels: Array) -> Array | None:
        """Levels less the baseline, or None while this bin is being learned."""
        row = self._bins.get(_bin_of(turning))
        return None if row is None or row[0] > 0 else levels - row[2:]

    def learn(self, turning: Turning, levels: Array) -> None:
        key = _bin_of(turning)
        if key not in self._bins:
            if len(self._bins) >= MOST_BINS:
                del self._bins[min(self._bins, key=lambda known: self._bins[known][1])]
            self._bins[key] = np.concatenate([[ENOUGH], np.zeros(1 + len(levels))])
        row = self._bins[key]
        row[:2] += (-1, 1)
        row[2:] += (levels - row[2:]) / row[1]

    def close(self) -> None:
        """Make do with what has been learned."""
        for row in self._bins.values():
            if row[1] >= FEWEST:
                row[0] = 0

    def state(self) -> tuple[Array, Array]:
        """The bins, and their rows."""
        return np.array(list(self._bins)), np.array(list(self._bins.values()))

    def load(self, bins: Array, rows: Array) -> None:
        self._bins = dict(zip(map(tuple, bins.tolist()), rows.copy(), strict=True))


def speeds_around(speed: float) -> tuple[float, float]:
    """The ends of the bin that holds a speed, unsigned."""
    middle = round(SPEED_BINS * math.log2(abs(speed)))
    return 2 ** ((middle - 0.5) / SPEED_BINS), 2 ** ((middle + 0.5) / SPEED_BINS)


def _bin_of(turning: Turning) -> tuple[int, ...]:
    load = round(LOAD_BINS * math.log2(1 + turning.load)) if math.isfinite(turning.load) else -1
    return int(turning.speed > 0), round(SPEED_BINS * math.log2(abs(turning.speed))), load
