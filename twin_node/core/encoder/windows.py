"""Brings half a second of samples, at any rate, onto the network's own grid."""

import numpy as np
from numpy.typing import NDArray

from twin_node.common.signals import Array, Residuals

WINDOW = 0.5
"""Seconds of history that the network sees."""

STEPS = 50
"""Points in a window. At 100 Hz they keep an arm's resonances, which lie below 40 Hz."""

MOST_WINDOWS = 24
"""The most windows that the readout was trained to pool. More are given no further credit."""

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
"""The network's inputs: the fields of `Residuals`, then the vibration health index."""

MOVING = 0.1
"""Mean speed, in usual speeds, below which a window says nothing: friction is then holding."""


def resample(block: Residuals, vibration: Array) -> NDArray[np.float32]:
    """The window from the first sample, as (joints, channels, steps). What is unknown is NaN.

    Each point is a mean under a triangle as wide as the coarser of the two rates. That filters
    fast samples against aliasing, and interpolates slow ones.
    """
    step, t = WINDOW / STEPS, block.t - block.t[0]
    width = max(step, float(t[-1]) / max(len(t) - 1, 1))
    centres = (np.arange(STEPS, dtype=np.float32)[:, None] + 0.5) * (step / width)
    weights = np.maximum(1 - abs(centres - (t / width).astype(np.float32)), 0)

    with np.errstate(invalid="ignore", over="ignore"):
        signals = np.hstack([getattr(block, name) for name in CHANNELS[:-1]], dtype=np.float32)
        known = np.isfinite(signals)
        points = (weights @ np.where(known, signals, 0)) / (weights @ known.astype(np.float32))
        window = np.empty((len(vibration), len(CHANNELS), STEPS), np.float32)
        window[:, :-1] = points.reshape(STEPS, len(CHANNELS) - 1, -1).T
        window[:, -1] = vibration[:, None]
    window[np.isinf(window)] = np.nan
    return window


def informative(window: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Which of some windows (..., channels, steps) show a moving joint and a sign of effort."""
    speed = np.nan_to_num(abs(window[..., CHANNELS.index("velocity"), :])).mean(-1, dtype=float)
    effort = window[..., CHANNELS.index("excess") : CHANNELS.index("temperature"), :]
    return np.asarray((speed > MOVING) & ~np.isnan(effort).all((-2, -1)))
