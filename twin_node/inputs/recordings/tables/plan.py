"""A planned trajectory in delimited text: read whole, and copied with its positions moved.

A recording may lose a broken row. A plan may not, since a robot will follow the copy.
"""

import gzip
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import BinaryIO

import numpy as np

from twin_node.common.files import written
from twin_node.common.signals import Array, Indices, Rows
from twin_node.inputs.recordings.tables.delimited import DelimitedTable
from twin_node.inputs.recordings.tables.layout import BATCH_ROWS, Source
from twin_node.inputs.recordings.tables.lines import blocks, is_text, opened
from twin_node.inputs.recordings.tables.problems import Dropped, TableError, listed
from twin_node.model.config import Config

MOST_VALUES = 25_000_000
"""Rows times joints: over an hour of six joints at 1 kHz."""

RESOLUTION = 1e-9
"""Radians or metres to which an offset is written. A controller may differentiate it twice."""

_SPREADSHEET_ERROR = re.compile(r"#(?:[A-Z/0]+[!?]|N/A)(?=\W)")  # It would pass for a comment.
_PADDING = ' \t\r\n"'


@dataclass(frozen=True)
class Plan(Rows):
    """`t` counts from the first row. A joint without a column is NaN throughout."""

    line: Indices  # Of each row in the file.
    position: Array
    velocity: Array


class PlanFile(DelimitedTable):
    """Each method raises `TableError`."""

    def __init__(self, path: Path, config: Config) -> None:
        if path.is_dir() or not is_text(path):
            raise TableError("a plan must be CSV or other delimited text")
        super().__init__(path, config, start=0.0)
        self._names = config.joint_names
        self._positions = self._sources("position")
        if not self._positions:
            expected = listed([f"{name}.position" for name in self._names])
            raise TableError(f"it has no positions; expected some of {expected}")
        if any(each.signed_bits or each.sign_bit for each in self._positions.values()):
            raise TableError("positions with `signed_bits` or `sign_bit` cannot be written back")

    def read(self) -> Plan:
        plan = Plan.join(list(self._parts()))
        absent = np.isnan(plan.position).all(axis=0)
        for row, j in np.argwhere(~np.isfinite(plan.position) & ~absent)[:1].tolist():
            raise TableError(f"line {plan.line[row]}: {self._names[j]} has no position")
        if absent.all():
            raise TableError("its columns of positions are empty")
        step = np.diff(plan.t)
        moved = np.nan_to_num(np.diff(plan.position, axis=0)).any(axis=1)
        # Where two moves were joined, their common point may come twice.
        for row in np.flatnonzero((step < 0) | ((step == 0) & moved))[:1].tolist():
            fault = "goes back" if step[row] else "stands still, though the positions change"
            raise TableError(f"line {plan.line[row + 1]}: the time {fault}")
        return plan

    def copy(self, out: Path, plan: Plan, offsets: Array) -> None:
        """The same bytes, but for the cells that these offsets move. Raises `TwinError`."""
        if self._delimiter == " ":
            cell = re.compile(r'"(?:[^"]|"")*"|\S+')
        else:
            mark = re.escape(self._delimiter)
            cell = re.compile(rf'(?:^|(?<={mark}))(?: *"(?:[^"]|"")*")?[^{mark}]*')
        moves = self._moves(plan, offsets)
        line, cells = next(moves)
        with (
            opened(self.path, self._options.encoding, verbatim=True) as (text, _),
            written(out) as file,
            io.TextIOWrapper(_packed(file.buffer, out), text.encoding, text.errors, "") as copy,
        ):
            for number, row in enumerate(text, 1):
                if number == line:
                    spans = [found.span() for found in cell.finditer(row)]
                    for column, value in cells:
                        start, end = spans[column]
                        row = row[:start] + self._spelt(value, row[start:end]) + row[end:]
                    line, cells = next(moves)
                copy.write(row)

    def _sources(self, signal: str) -> dict[int, Source]:
        sources = self._layout.sources
        return {s.joint: s for s in sources if s.signal == signal and s.joint is not None}

    def _parts(self) -> Iterator[Plan]:
        dropped, count, origin = Dropped(), 0, None
        self._cells: list[Array] = []  # The positions, in the file's own units.
        places = [self._layout.sources.index(each) for each in self._positions.values()]
        for block, _ in blocks(self.path, self._options.encoding, BATCH_ROWS):
            lines = self._body(block)
            rows, stamps, values = self._read(lines, count, dropped)
            for number, text in lines:
                if error := _SPREADSHEET_ERROR.match(text):
                    dropped.add(f"line {number}: `{error[0]}` in column 1 is not a number")
            if dropped.count:
                raise TableError(dropped.first)
            if (count := count + len(lines)) * self._joints > MOST_VALUES:
                raise TableError(f"over {MOST_VALUES:,} joint samples; cut it where it rests")
            if rows:
                origin = stamps[0] if origin is None else origin
                own = self._layout.block((stamps - origin) * self._clock.tick, values, self._joints)
                self._cells.append(values[:, places])
                numbers = np.array([lines[row].number for row in rows])
                yield Plan(own.t, numbers, own.position, own.velocity)

    def _moves(self, plan: Plan, offsets: Array) -> Iterator[tuple[int, list[tuple[int, Decimal]]]]:
        """Each row's line and new cells, from right to left; and then a line that never comes."""
        sources, joints = list(self._positions.values()), list(self._positions)
        order = sorted(range(len(sources)), key=lambda i: -sources[i].column)
        scales = np.array([each.scale for each in sources])
        digits = [round(math.log10(abs(each.scale) / RESOLUTION)) for each in sources]
        # Rounded towards zero and added in decimal, so that no limit is passed by rounding.
        per_offset = (1 - 1e-12) * 10.0 ** np.array(digits) / scales
        for line, cells, row in zip(plan.line, np.vstack(self._cells), offsets, strict=True):
            old, steps = cells.tolist(), (row[joints] * per_offset).astype(int).tolist()
            new = (
                (sources[i].column, Decimal(repr(old[i])) + Decimal(steps[i]).scaleb(-digits[i]))
                for i in order
                if steps[i]
            )
            yield int(line), list(new)
        yield 0, []

    def _spelt(self, value: Decimal, old: str) -> str:
        """With the file's decimal mark, in the old cell's quotes and padding."""
        number = f"{value:f}".replace(".", self._decimal or ".")
        if self._delimiter in number and '"' not in old:
            number = f'"{number}"'
        return old.replace(old.strip(_PADDING), number, 1)


def _packed(file: BinaryIO, path: Path) -> BinaryIO | gzip.GzipFile:
    return gzip.GzipFile("", "wb", fileobj=file) if path.suffix.casefold() == ".gz" else file
