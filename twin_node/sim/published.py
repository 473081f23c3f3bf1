"""A statistical stand-in for the latent that a robot's twin publishes: late, noisy, partly blind.

It runs no temporal encoder. Each dimension is a first-order lag on the truth, clocked by the
evidence that the twin would have, plus an error that is part bias and part Gauss-Markov process.
"""

from typing import NamedTuple

import numpy as np

from twin_node.model.latent import SHIFTS
from twin_node.model.physics.arrays import Values, library
from twin_node.sim.backend import Arrays


class Latent(NamedTuple):
    """Each is (*shape, 5), in the order and the units of `twin_node.model.latent.SHIFTS`."""

    true: Values
    published: Values  # As the robot's twin would have it.
    confidence: Values  # 1 − sd / prior sd, from 0 to 1


class Quality(NamedTuple):
    """How well the twin knows one dimension."""

    per_second: float  # Evidence in a second of motion. One unit closes 63% of a step.
    per_reversal: float  # Evidence in a reversal of the gear's torque.
    bias_sd: float  # Of the error that lasts for an episode.
    wander_sd: float  # Of the error that wanders.
    wander_time: float  # Its correlation time, in seconds of motion.


QUALITY = {
    "friction": Quality(1.0, 0.0, 0.12, 0.08, 2.0),
    "breakaway": Quality(1.0, 0.0, 0.2, 0.14, 4.0),
    "damping": Quality(0.4, 0.0, 0.3, 0.18, 4.0),
    "stiffness": Quality(0.0, 0.0, 0.0, 0.0, 8.0),
    "backlash": Quality(0.0, 0.7, 0.2, 0.15, 8.0),
}
"""Rounded from `benchmarks/encoder.py` and `encoder_step.py`. The twin reads the stiffness of few
joints, so a policy had better not count on it."""

PRIOR_SD = 1.0
"""Of each dimension before any evidence: the latent's units are chosen to make it so."""


class PublishedLatent:
    """The estimates of a batch of twins. `make` gives arrays of (*shape, 5), and their noise.

    A `settled` twin knew its joint before the reset. It knew the gear only if the torque reverses,
    which shows in the episode before, or else at the first reversal.
    """

    def __init__(self, make: Arrays, settled: bool) -> None:
        self._make, self._settled = make, settled
        table = np.array([QUALITY[name] for name in SHIFTS])
        self._quality = quality = Quality(*map(make.convert, table.T))
        self._best = 1 - (quality.bias_sd**2 + quality.wander_sd**2) ** 0.5 / PRIOR_SD
        self._estimate, self._known, self._bias, self._wander = (make.full(0) for _ in range(4))
        self._evidence = make.full(0)  # Since the reset.

    def reset(self, rows: Values, true: Values) -> None:
        """Give the chosen rows new twins, of joints whose latent is now `true`."""
        quality, normal = self._quality, self._make.normal
        seen = (self._evidence > 0) | (quality.per_second > 0)
        self._known[rows] = self._make.convert(seen & self._settled)[rows]
        self._estimate[rows] = (self._known * true)[rows]
        self._bias[rows] = (quality.bias_sd * normal())[rows]
        self._wander[rows] = (quality.wander_sd * normal())[rows]
        self._evidence[rows] = 0

    def update(self, true: Values, moved: Values, reversals: Values) -> None:
        """Learn from `moved` seconds of motion and so many `reversals`, one number a joint."""
        xp, quality = library(true), self._quality
        moved, reversals = moved[..., None], reversals[..., None]
        evidence = quality.per_second * moved + quality.per_reversal * reversals
        self._evidence += evidence
        gain = -xp.expm1(-evidence)
        if self._settled:
            gain = xp.where((self._known == 0) & (evidence > 0), 1.0, gain)
        self._estimate += gain * (true - self._estimate)
        self._known += gain * (1 - self._known)
        kept = xp.exp(-moved / quality.wander_time)
        fresh = quality.wander_sd * (1 - kept**2) ** 0.5 * self._make.normal()
        self._wander = kept * self._wander + fresh

    def read(self, true: Values) -> Latent:
        error = self._known * (self._bias + self._wander)
        return Latent(true, self._estimate + error, self._known * self._best)
