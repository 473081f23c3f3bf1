"""Unexplained torque against the joint's angle, in each direction.

What resists both ways is friction, and tied to a place it is a tight spot. What pushes the same way
in both is a force: from outside if it varies smoothly, and from the gear if it ripples.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from twin_node.common.signals import Array, Mask
from twin_node.core.dynamics.bins import Bins
from twin_node.core.dynamics.unexplained import Unexplained
from twin_node.core.symptoms.kinds import Symptom

CELLS, WIDTH = 320, math.tau / 160 / 0.02
"""Cells in the map, and their width in seconds at the rest speed: 0.04 rad, over two turns."""

SAME_PASS = 4.0
"""Seconds within which a cell takes only one reading, so that a push cannot fill it."""

PASSES = 6
"""That a cell needs before it counts, and that it averages over."""

SMOOTH = 7
"""Cells to either side over which an outside force is taken to be straight."""

LIMIT = 0.25
"""Of the joint's friction. A healthy UR10e's cells stay under half of it."""

_MEAN, _VARIANCE, _SD, _COUNT, _POSITION, _TIME, _MOVED = range(7)


@dataclass(frozen=True)
class ResidualProfile:
    """Residual torque over the cells that count, by rising position.

    It leaves out the resistance that all angles share, which is the friction shift, so that a
    curve beyond the limit is a symptom of this map.
    """

    position: Array  # rad
    backwards: Array  # Nm
    forwards: Array
    cell: float  # rad in one.
    limit: float  # Nm


class AngleMap:
    """One joint's. `cells` is (statistic, direction, cell), backwards first."""

    def __init__(self, rest_speed: float) -> None:
        self._width = WIDTH * rest_speed
        self.cells: Array = np.zeros((7, 2, CELLS))

    def update(self, bins: Bins, seen: Unexplained, j: int) -> Array:
        """Returns the unexplained torque less what the map had for each bin."""
        left = seen.torque[:, j].copy()
        columns = bins.t, bins.position[:, j], bins.direction[:, j], left, seen.sd[:, j]
        for i, row in enumerate(np.array([*columns, seen.moved[:, j]]).T.tolist()):
            t, position, direction, torque, sd, moved = row
            if math.isnan(torque + position):
                continue
            cell = self.cells[:, int(direction > 0), int(position // self._width) % CELLS]
            mean, variance, usual_sd, count, _, last, _ = cell.tolist()
            left[i] = step = torque - mean
            if abs(t - last) >= SAME_PASS:
                count = min(count + 1, PASSES)
                gain = 1 / count
                variance = (1 - gain) * (variance + gain * step**2)
                usual_sd += gain * (sd - usual_sd)
                cell[:] = mean + gain * step, variance, usual_sd, count, position, t, moved
        return left

    def accept_payload(self) -> None:
        self.cells[_MOVED] = 0

    def symptoms(self, friction: float) -> dict[str, Symptom]:
        """None until some stretch has been passed often enough in both directions."""
        cells, limit = self.cells, LIMIT * friction
        if not (both := self._counting()).any():
            return {}
        back, forth = np.where(both, cells[_MEAN], np.nan)
        sd = np.sqrt(cells[_VARIANCE] / PASSES + cells[_SD] ** 2).max(axis=0)
        force, resisting = (forth + back) / 2, (forth - back) / 2
        smooth = _running_median(force)
        ripple, pull = force - smooth, _running_median(force + cells[_MOVED].mean(axis=0))
        # Where only one direction resists, that is half force and no tight spot.
        tight = resisting - max(np.nanmedian(resisting), 0) - abs(ripple)
        # A ripple leaks into a median over so few cells, most at the ends of the travel.
        around = _running_median(np.hypot(sd, ripple / 2))

        def worst(values: Array, sd: Array) -> Symptom:
            i = int(np.nanargmax(values - 2 * sd))
            return Symptom(max(values[i], 0.0), sd[i], limit, cells[_POSITION, 1, i])

        return {
            "tight_spot": worst(tight, sd),
            "joint_ripple": worst(abs(ripple) - abs(resisting), sd),
            "outside_force": worst(abs(pull), around),
        }

    def profile(self, friction: float) -> ResidualProfile | None:
        """What `symptoms` are read from, once there are any."""
        if not (both := self._counting()).any():
            return None
        cells = self.cells
        back, forth = cells[_MEAN][:, both]
        shared = max(float(np.median(forth - back)) / 2, 0)
        moved = _running_median(np.where(both, cells[_MOVED].mean(axis=0), np.nan))[both]
        rows = np.array([cells[_POSITION, 1, both], back + shared + moved, forth - shared + moved])
        position, backwards, forwards = rows[:, np.argsort(rows[0])]
        return ResidualProfile(position, backwards, forwards, self._width, LIMIT * friction)

    def _counting(self) -> Mask:
        """The cells that have been passed often enough both ways; none while they are too few."""
        both: Mask = (self.cells[_COUNT] >= PASSES).all(axis=0)
        return both if both.sum() >= 3 else np.zeros(CELLS, bool)


def _running_median(values: Array) -> Array:
    """Around each cell that has a value, over the others that do."""
    windows = sliding_window_view(np.pad(values, SMOOTH, "wrap"), 2 * SMOOTH + 1)
    known, median = np.isfinite(values), np.full(CELLS, np.nan)
    ordered = np.sort(windows[known], axis=1)
    count, rows = np.isfinite(ordered).sum(axis=1), np.arange(known.sum())
    median[known] = (ordered[rows, count // 2] + ordered[rows, (count - 1) // 2]) / 2
    return median
