"""Unexplained torque against the joint's angle, in each direction.

What resists both ways is friction, and tied to a place it is a tight spot. What pushes the same way
in both is a force: from outside if it varies smoothly, and from the gear if it ripples.
"""

import math
import statistics
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Indices
from twin_node.core.dynamics.bins import BIN, Bins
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
    """`cells` is (statistic, joint, direction, cell), backwards first."""

    def __init__(self, rest_speed: Array) -> None:
        self._width = WIDTH * rest_speed
        self.cells: Array = np.zeros((7, len(rest_speed), 2, CELLS))

    def update(self, bins: Bins, seen: Unexplained) -> Array:
        """Returns the unexplained torque less what the map had for each bin."""
        left, stretch = seen.torque.copy(), round(SAME_PASS / BIN)
        told = np.isfinite(left + bins.position)
        for first in range(0, len(bins), stretch):
            row, j = told[first : first + stretch].nonzero()
            at = first + row, j
            position, forwards = bins.position[at], bins.direction[at] > 0
            cell = np.floor(position / self._width[j]).astype(int) % CELLS
            readings = left[at], seen.sd[at], position, bins.t[at[0]], seen.moved[at]
            left[at] = self._pass((2 * j + forwards) * CELLS + cell, np.array(readings))
        return left

    def accept_payload(self) -> None:
        self.cells[_MOVED] = 0

    def symptoms(self, j: int, friction: float) -> dict[str, Symptom]:
        """None until some stretch has been passed often enough in both directions."""
        if not len(counting := self._counting(j)):
            return {}
        cells, median = self.cells[:, j].take(counting, axis=-1), _RunningMedian(counting)
        (back, forth), limit = cells[_MEAN], LIMIT * friction
        sd = np.sqrt(np.maximum(*(cells[_VARIANCE] / PASSES + cells[_SD] ** 2)))
        force, resisting = (forth + back) / 2, (forth - back) / 2
        ripple, pull = force - median(force), median(force + cells[_MOVED].sum(axis=0) / 2)
        # Where only one direction resists, that is half force and no tight spot.
        tight = resisting - _shared(resisting) - abs(ripple)
        # A ripple leaks into a median over so few cells, most at the ends of the travel.
        around = median(np.hypot(sd, ripple / 2))

        def worst(values: Array, sd: Array) -> Symptom:
            i = (values - 2 * sd).argmax()
            return Symptom(max(values[i], 0.0), sd[i], limit, cells[_POSITION, 1, i])

        return {
            "tight_spot": worst(tight, sd),
            # A cell stands out too where a push has moved its neighbours, and then they scatter.
            "joint_ripple": worst(abs(ripple) - abs(resisting), np.maximum(sd, median(sd))),
            "outside_force": worst(abs(pull), around),
        }

    def profile(self, j: int, friction: float) -> ResidualProfile | None:
        """What `symptoms` are read from, once there are any."""
        if not len(counting := self._counting(j)):
            return None
        cells = self.cells[:, j].take(counting, axis=-1)
        back, forth = cells[_MEAN]
        shared = _shared((forth - back) / 2)
        moved = _RunningMedian(counting)(cells[_MOVED].sum(axis=0) / 2)
        rows = np.array([cells[_POSITION, 1], back + shared + moved, forth - shared + moved])
        position, backwards, forwards = rows[:, rows[0].argsort()]
        width = float(self._width[j])
        return ResidualProfile(position, backwards, forwards, width, LIMIT * friction)

    def _pass(self, cell: Indices, readings: Array) -> Array:
        """Take readings from within `SAME_PASS`, in time order. Each cell takes its first."""
        table, (torque, _, _, t, _) = self.cells.reshape(len(self.cells), -1), readings
        before = table[_MEAN, cell]
        due = (abs(t - table[_TIME, cell]) >= SAME_PASS).nonzero()[0]
        taking, first = np.unique(cell[due], return_index=True)
        value, sd, *noted = readings[:, due[first]]
        mean, variance, usual_sd, count = table[:_POSITION, taking]
        count, step = np.minimum(count + 1, PASSES), value - mean
        gain = 1 / count
        variance = (1 - gain) * (variance + gain * step**2)
        usual_sd += gain * (sd - usual_sd)
        table[:, taking] = mean + gain * step, variance, usual_sd, count, *noted
        return np.asarray(torque - np.where(t > table[_TIME, cell], table[_MEAN, cell], before))

    def _counting(self, j: int) -> Indices:
        """The cells that have been passed often enough both ways; none while they are too few."""
        both: Indices = (np.minimum(*self.cells[_COUNT, j]) >= PASSES).nonzero()[0]
        return both if len(both) >= 3 else both[:0]


class _RunningMedian:
    """Of values in these cells: around each, over the others that are within `SMOOTH` of it."""

    def __init__(self, cells: Indices) -> None:
        rank = np.full(CELLS, len(cells))
        rank[cells] = rows = np.arange(len(cells))
        self._windows = rank.take(cells[:, None] + np.arange(-SMOOTH, SMOOTH + 1), mode="wrap")
        count = (self._windows < len(cells)).sum(axis=1)
        self._lower, self._upper = (rows, (count - 1) // 2), (rows, count // 2)

    def __call__(self, values: Array) -> Array:
        ordered = np.concatenate([values, [np.inf]])[self._windows]
        ordered.sort()
        return np.asarray((ordered[self._lower] + ordered[self._upper]) / 2)


def _shared(resisting: Array) -> float:
    """The resistance that all angles have gained."""
    return max(statistics.median(resisting.tolist()), 0.0)
