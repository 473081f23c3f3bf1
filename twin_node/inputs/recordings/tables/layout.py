"""Which column of a table holds which signal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from twin_node.common.signals import Array, JointBlock
from twin_node.inputs.cleaning.values import signed
from twin_node.inputs.recordings.tables.problems import TableError, quoted

BATCH_ROWS = 2048
"""Rows a batch: enough to spread NumPy's overhead, and under 40 MB with 256 joints."""


@dataclass(frozen=True)
class Source:
    """One column of one signal. SI value = scale·cell + offset."""

    column: int  # Counted from 0, like `joint`.
    signal: str  # A field of `JointBlock`.
    joint: int | None  # The signal's column, which for `imu` is an axis.
    scale: float = 1.0
    offset: float = 0.0
    signed_bits: int | None = None  # The cell is a two's complement of this width, read unsigned.
    sign_bit: int | None = None  # Or a magnitude, and this bit if it is negative.
    above: float | None = None  # The signal is whether the value exceeds this.

    def values(self, cells: Array) -> Array:
        if self.signed_bits:
            cells = signed(cells, 2.0**self.signed_bits)
        if self.sign_bit:
            sign = 2.0**self.sign_bit
            cells = np.where((cells >= sign) & (cells < 2 * sign), sign - cells, cells)
        values = self.scale * cells + self.offset
        return values if self.above is None else np.heaviside(values - self.above, 0.0)


@dataclass(frozen=True)
class Layout:
    """All the columns that are read."""

    sources: tuple[Source, ...]
    time: int | None  # None if rows come at a fixed rate.
    tick: float | None = None  # Seconds per unit of time, or per row; None if not stated.
    assumptions: tuple[str, ...] = ()

    @property
    def columns(self) -> list[int]:
        """The time's column, if there is one, and then those of `sources`."""
        return ([] if self.time is None else [self.time]) + [s.column for s in self.sources]

    def block(self, t: Array, cells: Array, joints: int) -> JointBlock:
        """Joint samples from cells that are (rows, sources)."""
        block, named = JointBlock.of(t, joints), {source.signal for source in self.sources}
        signals = {name: np.asfortranarray(getattr(block, name)) for name in named}
        with np.errstate(over="ignore"):  # Garbage may overflow; the intake drops it.
            for source, column in zip(self.sources, cells.T, strict=True):
                signal = signals[source.signal]
                target = signal if source.joint is None else signal[:, source.joint]
                values = source.values(column)
                # A heel and a toe share their leg's column.
                target[:] = np.fmax(target, values) if source.signal == "contact" else values
        return replace(block, **signals)


@dataclass(frozen=True)
class Header:
    """A table's column names, and the row of units below them if it has one."""

    names: Sequence[str]
    units: Sequence[str] = ()

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.names):
            columns.setdefault(name.casefold(), []).append(column)
        return columns

    def find(self, name: str) -> int | None:
        """The column of this name, in any letter case. Raises `TableError` if there are two."""
        found = self._columns.get(name.strip().casefold(), [])
        if len(found) > 1:
            exact = [column for column in found if self.names[column] == name]
            if len(exact) != 1:
                both = f"columns {found[0] + 1} and {found[1] + 1} are both {quoted(name)}"
                raise TableError(f"{both}; rename or remove one")
            return exact[0]
        return found[0] if found else None
