"""Readings by hand as points of a trend. They are few, far apart, and entered in any order."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twin_node.common.signals import Estimate
from twin_node.core.health.prognosis.history import RUN, Cell, Cells

FEWEST_INSPECTIONS = 4
"""Of different days, which make a trend. Each is an independent reading, as a minute's is not."""


@dataclass(frozen=True)
class Inspections:
    rows: tuple[tuple[float, ...], ...] = ()  # Time, exposure, value and sd, in time order.

    @property
    def newest(self) -> float:
        return self.rows[-1][0] if self.rows else -math.inf

    def plus(self, t: float, exposure: float, reading: Estimate) -> "Inspections":
        return Inspections(tuple(sorted([*self.rows, (t, exposure, reading.value, reading.sd)])))

    def after(self, replaced: float) -> "Inspections":
        """Those of a gear that was put in then, whose exposure begins anew."""
        return Inspections(tuple((t, 0.0, *rest) for t, _, *rest in self.rows if t > replaced))

    @cached_property
    def cells(self) -> Cells:
        """One for each visit, since its readings share their errors."""
        cells: list[Cell] = []
        for t, exposure, value, sd in self.rows:
            cell = Cell(t, exposure, value, sd**2, sd**-2, 1.0, t, t, 0)
            if cells and t - cells[-1].first < RUN:
                cell = cells.pop().joined(cell._replace(runs=0.0))
            cells.append(cell)
        return Cells(np.reshape(cells, (-1, len(Cell._fields))))
