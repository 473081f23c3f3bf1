"""A life of readings in a few dozen cells: fine near the present, coarse long ago."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from twin_node.common.signals import Array, Estimate
from twin_node.state.schema import SeriesState

MOST_CELLS = 64
"""Enough to draw three phases, and few enough that a fit takes milliseconds."""

RUN = 8 * 3600.0
"""Seconds over which the errors of readings stay alike: about a shift."""

PAUSE = 1800.0
"""Seconds without a reading after which the next one starts a new run."""

LONGEST_WAIT, RUN_SHARE, RECORD_SHARE = 3600.0, 1 / 2, 1 / 16
"""Readings wait to enter the cells together, for the least of: so many seconds, this share of
their run so far, and this share of the record. So a short run counts at once, and an endless one
costs a fit an hour."""

COARSENING = 0.7
"""A cell's width grows as this power of how long ago it was; 0 would be an even grid."""


class Cell(NamedTuple):
    """Neighbouring readings as one. The first four fields are weighted means."""

    t: float
    exposure: float
    value: float
    variance: float  # Of one reading.
    weight: float
    runs: float  # How many independent errors the mean has averaged.
    first: float
    last: float
    greasing: float  # How many regreasings came before.

    def joined(self, later: "Cell") -> "Cell":
        weight = self.weight + later.weight
        share = later.weight / weight
        t, exposure, value, variance = (
            old + share * (new - old) for old, new in zip(self[:4], later[:4], strict=True)
        )
        runs = self.runs + later.runs
        return Cell(
            t, exposure, value, variance, weight, runs, self.first, later.last, later.greasing
        )


@dataclass(frozen=True, eq=False)
class Cells:
    """Cells in time order. Compared by identity, so that what is derived from them can be kept."""

    rows: Array = field(default_factory=lambda: np.empty((0, len(Cell._fields))))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Array:
        return self.rows[:, Cell._fields.index(name)]

    def cell(self, index: int) -> Cell:
        return Cell(*self.rows[index].tolist())

    def plus(self, cell: Cell) -> "Cells":
        grown = Cells(np.vstack([self.rows, cell]))
        return grown if len(grown) <= MOST_CELLS else grown._thinned()

    def merged(self, others: "Cells") -> "Cells":
        """These and those, in time order."""
        rows = np.vstack([self.rows, others.rows])
        cells = Cells(rows[np.argsort(rows[:, 0], kind="stable")])
        while len(cells) > MOST_CELLS:
            cells = cells._thinned()
        return cells

    def _thinned(self) -> "Cells":
        """Join the two neighbours that are narrowest for their distance from the present."""
        first, last = self["first"], self["last"]
        cost = (last[1:] - first[:-1]) / (last[-1] - first[:-1]) ** COARSENING
        across_regreasing = np.diff(self["greasing"]) != 0
        # A joint regreased every month must still have room for its present.
        across_regreasing[: MOST_CELLS // 4] &= across_regreasing.sum() < MOST_CELLS // 4
        index = int(np.argmin(np.where(across_regreasing, np.inf, cost)))
        rows = np.delete(self.rows, index + 1, axis=0)
        rows[index] = self.cell(index).joined(self.cell(index + 1))
        return Cells(rows)


@dataclass(frozen=True)
class History:
    """The readings of one quantity. Immutable, so that the last one can be taken back."""

    cells: Cells = field(default_factory=Cells)
    waiting: Cell | None = None
    run_start: float = 0.0

    def plus(self, t: float, exposure: float, reading: Estimate, greasing: int = 0) -> "History":
        cells, waiting, run_start = self.cells, self.waiting, self.run_start
        previous = waiting or (cells.cell(-1) if len(cells) else None)
        gap = t - previous.last if previous else math.inf
        if previous is None or gap > PAUSE or greasing != previous.greasing:
            cells, waiting, run_start = cells.plus(waiting) if waiting else cells, None, t
        variance, runs = reading.sd**2, min(gap / RUN, 1.0)
        cell = Cell(t, exposure, reading.value, variance, 1 / variance, runs, t, t, greasing)
        if waiting:
            cell = waiting.joined(cell)
        if t > run_start:
            record = t - cells["first"][0]
            wait = min(LONGEST_WAIT, RUN_SHARE * (t - run_start), RECORD_SHARE * record)
            if t - cells["last"][-1] < wait:
                return History(cells, cell, run_start)
        return History(cells.plus(cell), None, run_start)

    def regreased(self, t: float) -> "History":
        """With the readings since `t` counted after one more regreasing."""
        rows, waiting = self.cells.rows.copy(), self.waiting
        rows[self.cells["t"] > t, Cell._fields.index("greasing")] += 1
        waiting = waiting and waiting._replace(greasing=waiting.greasing + (waiting.t > t))
        return History(Cells(rows), waiting, self.run_start)

    def state(self) -> SeriesState:
        waiting = list(self.waiting) if self.waiting else None
        return SeriesState(self.cells.rows, waiting, self.run_start)

    @staticmethod
    def of(state: SeriesState) -> "History":
        waiting = Cell(*state.waiting) if state.waiting else None
        return History(Cells(state.cells), waiting, state.run_start)
