"""Follows a signal that rises with friction against earlier passes of the same motion: no model.

With y the signal in the direction that resists, and y0 what it was at the same place before,

    (y − y0) / scale = level + warming·ΔT + load·side + lag·speed

is a Kalman filter for each joint. `side` is ±1, such that a heavier load raises y on one side and
lowers it on the other. `scale` is the part of y that friction makes.
"""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Mask, zeroed
from twin_node.core.dynamics.baseline import CORRELATION
from twin_node.core.dynamics.bins import BIN
from twin_node.core.dynamics.hall import hall_sd
from twin_node.core.dynamics.process import PAUSE
from twin_node.state.schema import LevelState

PRIOR = np.array([0.1, 0.02, 0.1, 0.3])
"""The sd of each state at first, and but for `warming`, of its change over a pause."""

DRIFT = np.array([0.0007, 0.0, 0.01, 0.0007])
"""Per √s of motion. A level then follows a step within minutes, and leaves warm-ups alone."""

BASELINE = 60.0
"""Seconds of repeated motion whose mean level is the baseline, unless one is declared."""

MEMORY = 60.0
"""Seconds of it over which the scale and the noise are averaged."""

RUN_TO_RUN = 0.02
"""By which a healthy level differs between runs."""

FEWEST_PEERS, APART = 3, 1.8
"""Joints, for their median to be the hall's doing; and K by which one's warming differs."""


@dataclass(frozen=True)
class Passes:
    """Arrays of (bins, joints), with NaN where the joint has not been before."""

    change: Array  # y − y0
    side: Array
    speed: Array  # As a share of the usual; zero if the signal has no lag.
    temperature: Array


class Level:
    """Of one signal, on every joint."""

    def __init__(self, joints: int) -> None:
        self._mean: Array = np.zeros((joints, 4))
        self._covariance: Array = np.tile(np.diag(PRIOR**2), (joints, 1, 1))
        self._zero, self._seconds, self._variance = np.zeros((3, joints))
        self._temperature, self._time = np.full((2, joints), np.nan)  # At first, and last.

    def update(self, t: float, passes: Passes, scale: Array, declared: bool) -> None:
        change = passes.change / scale
        used = np.isfinite(change + passes.temperature)
        seconds = BIN * used.sum(axis=0)
        first = np.isnan(self._temperature) & (seconds > 0)
        self._temperature = np.where(first, passes.temperature[-1], self._temperature)
        paused = (abs(t - self._time) > PAUSE) & (seconds > 0)
        self._time = np.where(seconds > 0, t, self._time)
        jump = (PRIOR**2 + self._mean**2) * (DRIFT > 0)  # What has come may also go.
        noise = paused[:, None] * jump + np.outer(seconds, DRIFT**2)
        covariance = self._covariance + noise[:, None] * np.eye(4)

        design = np.where(used[..., None], self._design(passes), 0.0).transpose(1, 0, 2)
        error = np.where(used, change, 0.0).T - (design @ self._mean[..., None])[..., 0]
        self._seconds = self._seconds + seconds
        span = np.clip(self._seconds, BIN, MEMORY)
        self._variance += (BIN * (error**2).sum(axis=1) - seconds * self._variance) / span
        weight = 1 / (CORRELATION * (self._variance + RUN_TO_RUN**2))[:, None, None]
        weighted = weight * design.transpose(0, 2, 1)
        self._covariance = np.linalg.inv(np.linalg.inv(covariance) + weighted @ design)
        self._mean = self._mean + (self._covariance @ weighted @ error[..., None])[..., 0]
        share = seconds / np.maximum(self._seconds, BIN) * (declared | (self._seconds < BASELINE))
        self._zero += share * (self._mean[:, 0] - self._zero)

    def expected(self, passes: Passes) -> Array:
        """The change since the first passes, in units of the scale."""
        return np.asarray((zeroed(self._design(passes)) * self._mean).sum(axis=-1))

    def shifts(self, hall_known: bool) -> tuple[Array, Array]:
        """Each level since baseline, and its sd. NaN until there is a baseline.

        A hall of unknown temperature moves it as warming has been seen to. Joints that all moved
        alike may have been moved by that, so each is also compared with the others.
        """
        known: Mask = self._seconds >= BASELINE
        level = np.where(known, self._mean[:, 0] - self._zero, np.nan)
        per_kelvin = np.hypot(self._mean[:, 1], np.sqrt(self._covariance[:, 1, 1]))
        own = self._covariance[:, 0, 0] + RUN_TO_RUN**2
        sd = np.sqrt(own + (hall_sd(hall_known) * per_kelvin) ** 2)
        if known.sum() < FEWEST_PEERS:
            return level, sd
        common = np.nanmedian(level)
        apart = np.sqrt(own + (APART * per_kelvin) ** 2 + (common / 3) ** 2)
        clearer = abs(common) < 2 * np.median(sd[known])
        return (level - common, apart) if clearer else (level, sd)

    def load_change(self) -> Array:
        """For each joint: the most by which another's load has changed, beyond the usual."""
        own = np.maximum(abs(self._mean[:, 2]) - PRIOR[2], 0)
        return np.asarray((own * (1 - np.eye(len(own)))).max(axis=1))

    def state(self, j: int) -> LevelState:
        rest = self._zero, self._seconds, self._variance, self._temperature, self._time
        return LevelState(self._mean[j], self._covariance[j], np.array(rest)[:, j])

    def load(self, j: int, state: LevelState) -> None:
        self._mean[j], self._covariance[j] = state.mean, state.covariance
        self._zero[j], self._seconds[j], self._variance[j] = state.progress[:3]
        self._temperature[j], self._time[j] = state.progress[3:]

    def _design(self, passes: Passes) -> Array:
        warming = passes.temperature - self._temperature
        return np.stack([np.ones_like(warming), warming, passes.side, passes.speed], axis=-1)
