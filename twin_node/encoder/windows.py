"""Brings half a second of samples, at any rate, onto the network's own grid."""

import numpy as np
from numpy.typing import NDArray

from twin_node.signals import Array, Unexplained

WINDOW = 0.5
"""Seconds of history that the network sees."""

STEPS = 50
"""Points in a window. At 100 Hz they keep an arm's resonances, which lie below 40 Hz."""

CHANNELS = (
    "velocity",
    "friction",
    "load",
    "excess",
    "command_error",
    "position_error",
    "temperature",
    "vibration",
)
"""The network's inputs: the fields of `Unexplained`, then the vibration health index."""

MOVING = 0.1
"""Mean speed, in reference speeds, below which a window says nothing: friction is then holding."""


def resample(block: Unexplained, start: float, vibration: Array) -> NDArray[np.float32]:
    """The window from `start`, as (joints, channels, steps), with NaN where nothing is known.

    Each point is a mean under a triangle as wide as the coarser of the two rates. That filters
    fast samples against aliasing, and interpolates slow ones.
    """
    step, t = WINDOW / STEPS, block.t - start
    width = max(step, float(np.median(np.diff(t))))
    distance = abs(((np.arange(STEPS) + 0.5) * step)[:, None] - t)
    weights = np.maximum(1 - distance / width, 0)

    signals = np.hstack([getattr(block, name) for name in CHANNELS[:-1]])
    known = np.isfinite(signals)
    with np.errstate(invalid="ignore", over="ignore"):
        points = (weights @ np.where(known, signals, 0)) / (weights @ known.astype(float))
        window = np.empty((len(vibration), len(CHANNELS), STEPS), np.float32)
        window[:, :-1] = points.reshape(STEPS, len(CHANNELS) - 1, -1).T
        window[:, -1] = vibration[:, None]
    window[np.isinf(window)] = np.nan
    return window


def in_motion(window: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Which of some windows (..., channels, steps) show a moving joint."""
    speed = np.nan_to_num(abs(window[..., CHANNELS.index("velocity"), :]))
    return np.asarray(speed.mean(axis=-1, dtype=float) > MOVING)
