"""Numbers that no robot produced."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from twin_node.common.signals import COLDEST_AIR, HOTTEST_AIR, JointBlock
from twin_node.inputs.cleaning.problems import Problems

ABSURD = 1e12
"""No joint signal reaches this, in SI units or in counts; nor does a time, in seconds."""

UNWRITTEN = 1e-250
"""An integer or a pointer read as a double is smaller than this; no measurement but zero is."""


class Scrubber:
    """Drops broken rows, and blanks what is always broken in rows that are otherwise sound."""

    def __init__(self, joints: int, problems: Problems) -> None:
        self._joints, self._problems = joints, problems
        self._broken_before = np.zeros(1, dtype=bool)

    def scrub(self, block: JointBlock) -> JointBlock:
        if not (timed := abs(block.t) < ABSURD).all():
            block = block[timed]
        if not len(block):
            return block
        block = self._without_broken(self._without_implausible_air(block))
        size = abs(block.effort)
        if (unwritten := (size < UNWRITTEN) & (size > 0)).any():
            self._problems.note_cells("effort_uninitialised", block.t, unwritten)
            block = replace(block, effort=np.where(unwritten, np.nan, block.effort))
        return block

    def _without_implausible_air(self, block: JointBlock) -> JointBlock:
        """The rows are kept: a bad thermometer says nothing against the joints' own signals."""
        air = block.ambient_temperature
        implausible = (air < COLDEST_AIR) | (air > HOTTEST_AIR)
        if not implausible.any():
            return block
        self._problems.note("ambient_implausible", block.t[implausible][-1])
        return replace(block, ambient_temperature=np.where(implausible, np.nan, air))

    def _without_broken(self, block: JointBlock) -> JointBlock:
        """A row in which a cell has just turned bad is not to be trusted in its other cells."""
        absurd = {name: abs(x) >= ABSURD for name, x in vars(block).items() if name != "t"}
        if not any(cells.any() for cells in absurd.values()):
            self._broken_before = np.zeros(1, dtype=bool)
            return block
        broken = np.column_stack(list(absurd.values()))
        before = np.vstack([np.broadcast_to(self._broken_before, broken.shape[1]), broken[:-1]])
        self._broken_before = broken[-1]
        joints = np.zeros((len(block), self._joints), dtype=bool)
        for cells in absurd.values():
            joints |= cells.reshape(len(block), -1) if cells is not absurd["imu"] else False
        self._problems.note_cells("broken_values", block.t, joints)
        blanked = {name: np.where(bad, np.nan, vars(block)[name]) for name, bad in absurd.items()}
        return replace(block, **blanked)[~(broken & ~before).any(axis=1)]
