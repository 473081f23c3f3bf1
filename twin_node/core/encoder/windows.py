"""Brings each half second of samples, at any rate, onto the temporal encoder's two grids."""

from typing import NamedTuple

import numpy as np

from twin_node.common.signals import Array, Residuals
from twin_node.model.latent import CROSSING_TIME
from twin_node.model.physics.arrays import Values, filled, held, library, like

WINDOW = 0.5
"""Seconds from one window to the next."""

COARSE, COARSE_STEPS = ("velocity", "friction", "load", "excess"), 50
"""What a friction curve is made of, and its points in a window."""

FINE = (
    *("velocity", "travel", "friction", "outside", "passed"),
    *("position_error", "twist", "heading"),
)
"""What the trunk reads. Most are fields of `Residuals`, with angles in crossing times. `travel` is
the velocity that the positions show, and `heading` the sign of the latest motion."""

PERIOD, NEW_STEPS, FINE_STEPS = 0.002, 250, 384
"""The fine grid. Its windows overlap, so that each reversal is seen whole in one of them."""

MOVING = 0.1
"""Mean speed, in usual speeds, below which a window says nothing: friction is then holding."""

LIGHT_LOAD = 0.4
"""Under this load, in units of friction, the link's own friction may take it to the other flank."""

SETS_OFF, HEADING_STEPS = 0.02, 8
"""The speed that counts as motion, and the points over which it is averaged against noise."""

LARGEST = 200.0
"""Inputs are cut off here, beyond anything physical, so that one wild sample is soon forgotten."""


class Windows(NamedTuple):
    """One for each joint, as arrays or tensors. What is unknown is NaN."""

    coarse: Values  # (joints, `COARSE`, steps)
    fine: Values  # (joints, `FINE`, steps)
    constants: Values  # (joints, 3): the rotor's and the link's inertia, and the sampling period.

    @property
    def informative(self) -> Values:
        """Which show a moving joint and its effort."""
        xp = library(self.fine)
        moving = abs(filled(self.coarse[:, 0])).mean(-1) > MOVING
        return moving & ~xp.isnan(self.fine[:, FINE.index("passed"), -NEW_STEPS:]).all(-1)

    @property
    def eventful(self) -> Values:
        """Which hold a stop, a start or a light load. Steady, loaded sliding hides the gear."""
        stops = (abs(self.fine[:, 0]) < MOVING).any(-1)
        return self.informative & (stops | (abs(self.coarse[:, 2]) < LIGHT_LOAD).any(-1))


class Windower:
    """Takes consecutive steps, and remembers what the next window needs of this one."""

    def __init__(self) -> None:
        self._end = -np.inf
        self._position: Values = None
        self._tail: Values = None

    def update(self, rows: Residuals) -> Windows:
        """`rows` span about `WINDOW`, and their columns may be tensors."""
        xp, period = library(rows.velocity), float(np.ptp(rows.t)) / (len(rows) - 1)
        continues = 0 < rows.t[0] - self._end < 2.5 * period
        # Stamps jitter more than the sampling does, but a lost sample must not double the speed.
        apart = np.diff(rows.t, prepend=self._end if continues else rows.t[0])
        apart = like(period * np.maximum(np.round(apart / period), 1)[:, None], rows.position)
        before = self._position if continues else np.nan * rows.position[:1]
        columns = vars(rows) | {
            "travel": (rows.position - xp.concatenate([before, rows.position[:-1]])) / apart,
            "position_error": rows.position_error / CROSSING_TIME,
            "twist": rows.twist / CROSSING_TIME,
        }
        for name in ("outside", "excess"):
            columns[name] = xp.where(rows.stance, np.nan, columns[name])
        t, step = rows.t - rows.t[0], WINDOW / COARSE_STEPS
        coarse = _resample(t, [columns[n] for n in COARSE], step * (np.arange(COARSE_STEPS) + 0.5))
        new = _resample(t, [columns[n] for n in FINE[:-1]], PERIOD * np.arange(NEW_STEPS))

        overlap = FINE_STEPS - NEW_STEPS
        tail = self._tail if continues else np.nan * new[..., :overlap]
        signals = xp.concatenate([tail[:, : len(FINE) - 1], new], -1)
        first = 0 * filled(new[:, 0, 0]) if self._tail is None else self._heading(continues)
        fine = xp.concatenate([signals, _heading(signals[:, 1], first)[:, None]], 1)
        self._end, self._position, self._tail = rows.t[-1], rows.position[-1:], fine[..., -overlap:]
        constants = rows.rotor[-1], rows.link[-1], 0 * filled(rows.rotor[-1]) + period
        return Windows(
            _bounded(coarse), _bounded(_centred(fine)), like(xp.stack(constants, 1), new)
        )

    def forget(self, joints: Values) -> None:
        """These joints have been put somewhere else."""
        if self._tail is not None:
            self._tail, self._position = self._tail + 0, self._position + 0
            self._tail[joints], self._position[:, joints] = np.nan, np.nan

    def _heading(self, continues: bool) -> Values:
        """As the next window begins. A gap is mostly a rest, which leaves a gear on its flank."""
        return filled(self._tail[:, -1, 0 if continues else -1])


def smoothed(values: Values, steps: int) -> Values:
    """A moving average along the last axis, centred, and of the ends' values beyond them."""
    xp = library(values)
    zeros = 0 * values[..., : steps // 2]
    padded = [zeros + values[..., :1], values, zeros + values[..., -1:]]
    total = xp.cumsum(xp.concatenate(padded, -1), -1)
    return (total[..., steps:] - total[..., :-steps]) / steps


def _resample(t: Array, columns: list[Values], centres: Array) -> Values:
    """(joints, columns, centres). Each point is a mean under a triangle as wide as the coarser of
    the two rates, which filters fast samples against aliasing and interpolates slow ones."""
    xp, width = library(columns[0]), 1.001 * max(centres[1] - centres[0], t[-1] / (len(t) - 1))
    apart = np.subtract.outer(*((each / width).astype(np.float32) for each in (t, centres)))
    with np.errstate(invalid="ignore", over="ignore"):
        signals = xp.asarray(xp.stack(columns, -1), dtype=xp.float32).reshape(len(t), -1).T
        known, weights = xp.isfinite(signals), like(np.maximum(1 - abs(apart), 0), signals)
        points = (xp.where(known, signals, 0.0) @ weights) / (like(known, signals) @ weights)
    return points.reshape(-1, len(columns), len(centres))


def _heading(travel: Values, first: Values) -> Values:
    xp, speed = library(travel), smoothed(filled(_bounded(travel)), HEADING_STEPS)
    signs = xp.sign(speed)
    signs[:, 0] = first
    return held(signs, abs(speed) > SETS_OFF)


def _centred(fine: Values) -> Values:
    """Without the offset between the two encoders."""
    xp, twist = library(fine), fine[:, FINE.index("twist")]
    known, centred = xp.isfinite(twist), fine + 0
    total, count = xp.where(known, twist, 0.0).sum(-1), like(known, twist).sum(-1)
    centred[:, FINE.index("twist")] = twist - (total / (count + 1e-6))[:, None]
    return centred


def _bounded(values: Values) -> Values:
    return library(values).clip(values, -LARGEST, LARGEST)
