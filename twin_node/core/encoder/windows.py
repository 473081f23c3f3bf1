"""Brings each half second of samples, at any rate, onto the temporal encoder's two grids."""

from typing import NamedTuple

import numpy as np

from twin_node.common.signals import Array, Indices, Mask, Residuals
from twin_node.core.encoder.resampling import resampled, smoothed, unknown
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

OVERLAP = FINE_STEPS - NEW_STEPS

MOVING = 0.1
"""Mean speed, in usual speeds, below which a window says nothing: friction is then holding."""

LIGHT_LOAD = 0.4
"""Under this load, in units of friction, the link's own friction may take it to the other flank."""

SETS_OFF, HEADING_STEPS = 0.02, 8
"""The speed that counts as motion, and the points over which it is averaged against noise."""

LARGEST = 200.0
"""Inputs are cut off here, beyond anything physical, so that one wild sample is soon forgotten."""

_COARSE_GRID = WINDOW / COARSE_STEPS * (np.arange(COARSE_STEPS) + 0.5)
_FINE_GRID = PERIOD * np.arange(NEW_STEPS)


class Windows(NamedTuple):
    """Every joint's first, then every joint's second, and so on. What is unknown is NaN."""

    coarse: Values  # (windows, `COARSE`, steps)
    fine: Values  # (windows, `FINE`, steps)
    constants: Values  # (windows, 3): the rotor's and the link's inertia, and the sampling period.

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
    """Takes consecutive steps, as arrays or tensors, and keeps what the next window needs."""

    def __init__(self) -> None:
        self._end = -np.inf
        self._position: Values = None  # (joints, 1)
        self._tail: Values = None  # (joints, `FINE`, `OVERLAP`)

    def update(self, rows: Residuals, edges: Indices | None = None) -> Windows:
        """From each of the `edges` to the next, or without them in all, `rows` span a `WINDOW`."""
        edges = np.array([0, len(rows)]) if edges is None else edges
        xp, firsts, lasts = library(rows.velocity), edges[:-1], edges[1:] - 1
        if self._tail is None:
            self._position = np.nan * rows.position[:1].T
            self._tail = unknown((len(self._position), len(FINE), OVERLAP), self._position)
        period = (rows.t[lasts] - rows.t[firsts]) / (lasts - firsts)
        apart = rows.t - np.concatenate([[self._end], rows.t[:-1]])
        continues = (apart[firsts] > 0) & (apart[firsts] < 2.5 * period)
        apart[firsts[~continues]] = np.nan

        columns = {name: getattr(rows, name).T for name in {*COARSE, *FINE} & vars(rows).keys()}
        columns["travel"] = self._travel(rows.position.T, apart, period.repeat(lasts + 1 - firsts))
        for name in ("position_error", "twist"):
            columns[name] = columns[name] / CROSSING_TIME
        for name in ("outside", "excess") if rows.stance.any() else ():
            columns[name] = xp.where(rows.stance.T, np.nan, columns[name])
        coarse = resampled(rows.t, edges, [columns[name] for name in COARSE], _COARSE_GRID)
        new = resampled(rows.t, edges, [columns[name] for name in FINE[:-1]], _FINE_GRID)
        fine = self._overlapping(new, continues)

        self._end, self._position = rows.t[-1], rows.position[-1:].T
        rotor, link = rows.rotor[lasts], rows.link[lasts]
        constants = xp.stack([rotor, link, 0 * filled(rotor) + like(period[:, None], rotor)], -1)
        found = _bounded(coarse), fine, like(constants, fine)
        return Windows(*(each.reshape(-1, *each.shape[2:]) for each in found))

    def forget(self, joints: Values) -> None:
        """These joints have been put somewhere else."""
        if self._tail is not None:
            self._position = self._position + 0
            self._tail[joints], self._position[joints] = np.nan, np.nan

    def _travel(self, position: Values, apart: Array, period: Array) -> Values:
        """Stamps jitter more than the sampling does, so the time is a whole number of periods."""
        before = library(position).concatenate([self._position, position[:, :-1]], 1)
        return (position - before) / like(period * np.maximum(np.rint(apart / period), 1), position)

    def _overlapping(self, new: Values, continues: Mask) -> Values:
        """Each window with the end of the one before it, and with its heading."""
        xp = library(new)
        fine = unknown((*new.shape[:2], len(FINE), FINE_STEPS), new)
        signals, heading = fine[:, :, :-1], fine[:, :, -1]
        signals[0, ..., :OVERLAP] = self._tail[:, :-1]
        signals[1:, ..., :OVERLAP] = new[:-1, ..., -OVERLAP:]
        signals[..., OVERLAP:] = new
        signals[~continues, ..., :OVERLAP] = np.nan

        speed = smoothed(filled(_bounded(signals[:, :, FINE.index("travel")])), HEADING_STEPS)
        signs, before = xp.sign(speed), filled(self._tail[:, -1])
        signs[..., 0] = np.nan
        for k, own in enumerate(held(signs, abs(speed) > SETS_OFF)):
            # A gap is mostly a rest, which leaves a gear on its flank.
            first = before[:, -OVERLAP if continues[k] else -1, None]
            before = heading[k] = xp.where(xp.isnan(own), first, own)
        self._tail = fine[-1, ..., -OVERLAP:] + 0

        twist = signals[:, :, FINE.index("twist")]
        twist -= _mean(twist)[..., None]  # The offset between the two encoders.
        return _bounded(fine)


def _mean(values: Values) -> Values:
    """Along the last axis, of what is known."""
    xp = library(values)
    known = xp.isfinite(values)
    return xp.where(known, values, 0.0).sum(-1) / (like(known, values).sum(-1) + 1e-6)


def _bounded(values: Values) -> Values:
    return values.clip(-LARGEST, LARGEST)
