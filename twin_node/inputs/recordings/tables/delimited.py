"""A recording in delimited text."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from twin_node.common.signals import Array, Batch, JointBlock
from twin_node.inputs.recordings.tables.clock import DATE, ZONE, find_clock, read_dates
from twin_node.inputs.recordings.tables.dialect import find_decimal, find_delimiter, is_blank, split
from twin_node.inputs.recordings.tables.header import find_columns
from twin_node.inputs.recordings.tables.layout import BATCH_ROWS
from twin_node.inputs.recordings.tables.lines import HEAD_LINES, Line, blocks
from twin_node.inputs.recordings.tables.mapping import maps_one_column
from twin_node.inputs.recordings.tables.parser import TextCells
from twin_node.inputs.recordings.tables.problems import Dropped, TableError, assumed, naming, quoted
from twin_node.model.config import Config
from twin_node.model.config.table import FLAGS, TableConfig

_SAMPLE = 8  # Lines that vote on the delimiter, which costs a pass over them for each candidate.


class DelimitedTable:
    """CSV and its relatives, as a `Recording`."""

    def __init__(self, path: Path, config: Config, start: float | None) -> None:
        """Raises `TableError` if the first lines leave in doubt how the file is to be read."""
        self.path, self.progress = path, 0.0
        self._joints, self._options = len(config.joints), config.table or TableConfig()
        head, _ = next(blocks(path, self._options.encoding, HEAD_LINES))
        if not head:
            raise TableError("the file is empty")
        filled = [line for line in head if any(map(str.isdigit, line.text))]
        self._delimiter = find_delimiter(filled[-_SAMPLE:] or head, maps_one_column(config))
        cells = {line: split(line.text, self._delimiter) for line in head}
        self._layout, first, self._width = find_columns(head, list(cells.values()), config)
        lines, time = head[first:], self._layout.time
        self._find_formats({ln.number: cells[ln] for ln in lines if len(cells[ln]) >= self._width})

        dropped = Dropped()
        rows, stamps, _ = self._read(lines, 0, dropped)
        if dropped.count > len(rows):
            raise TableError(f"most rows cannot be read; {dropped.first}")
        if not rows:
            raise TableError("there are no rows of data")
        where = "time from `table.rate_hz`"
        if time is not None:
            where = f"line {lines[rows[0]].number}: the time {quoted(cells[lines[rows[0]]][time])}"
        self._clock = find_clock(stamps, 1.0 if self._date else self._layout.tick, start, where)
        self.start, self.shift = self._clock.start, self._clock.shift
        self._first_line = lines[0].number

    def batches(self) -> Iterator[Batch]:
        """The rows in file order, and then an empty batch with the findings if there are any."""
        dropped, before, assumptions = Dropped(), 0, list(self._layout.assumptions)
        with naming(self.path):
            for block, progress in blocks(self.path, self._options.encoding, BATCH_ROWS):
                self.progress = progress
                lines = self._body(block)
                rows, stamps, values = self._read(lines, before, dropped)
                before += len(lines)
                if rows:
                    yield Batch(self._layout.block(self._clock.unix(stamps), values, self._joints))
        if self._date and not ZONE.search(self._date) and not self._options.time_zone:
            no_zone = f"Times like {quoted(self._date)} name no zone and were taken as UTC"
            assumptions.append(f"{no_zone}; set `table.time_zone` in robot.yaml")
        if findings := assumed(self.path, assumptions) + dropped.findings(self.path):
            yield Batch(JointBlock.of(np.empty(0), self._joints), findings=findings)

    def _body(self, lines: list[Line]) -> list[Line]:
        """Without the header, and what is above it."""
        return lines[bisect_left(lines, Line(self._first_line, "")) :]

    def _find_formats(self, rows: dict[int, list[str]]) -> None:
        """How times and numbers are written in these whole rows, by line number."""

        def mark_in(columns: list[int]) -> str | None:
            cells = [(number, row[c]) for number, row in rows.items() for c in columns]
            return find_decimal(cells, 'set `table.decimal` to "," or "." in robot.yaml')

        time, given = self._layout.time, self._options.decimal
        stamps = [] if time is None else [row[time] for row in rows.values()]
        self._date = next(filter(DATE.match, stamps), None)  # The first, if times are dates.
        self._columns = [source.column for source in self._layout.sources]
        # A spreadsheet that holds the times as text leaves their mark as it was.
        self._time_decimal = None if given else mark_in(self._layout.columns)
        self._decimal = given or self._time_decimal or mark_in(self._columns)
        endings = {_decimals(row[self._width - 1]) for row in list(rows.values())[:-1]}
        self._last_decimals = endings.pop() if len(endings) == 1 and len(rows) > _SAMPLE else 0

    def _read(
        self, lines: Sequence[Line], before: int, dropped: Dropped
    ) -> tuple[list[int], Array, Array]:
        """Which lines hold a sample, with their stamps and their values as (rows, sources)."""
        time, columns = self._layout.time, self._layout.columns
        cells = TextCells(lines, self._delimiter, self._width, columns)
        if flags := [source.column for source in self._layout.sources if source.signal in FLAGS]:
            cells.read_as_flags(flags)
        values, faulty = cells.numbers(self._columns, self._decimal)
        stamps = before + np.arange(len(lines), dtype=float)  # A broken row still takes its turn.
        if time is not None:
            if self._date:
                stamps = read_dates(cells.texts(time), self._options.time_zone)
            else:
                stamps = cells.numbers([time], self._time_decimal)[0][:, 0]
            faulty = np.column_stack([~np.isfinite(stamps), faulty])
        broken = cells.ragged | faulty.any(axis=1)
        doubtful = broken | np.isnan(values).all(axis=1)
        doubtful |= np.array([text[0] == "#" or text[-1] != "\n" for _, text in lines], bool)
        kept = ~doubtful
        for row in np.flatnonzero(doubtful).tolist():
            number, text = lines[row]
            if text.startswith("#") or is_blank(text, self._delimiter):
                continue
            if not text.endswith("\n") and self._is_cut_off(text):
                dropped.add(f"line {number}: the file stops in the middle of it")
            elif not broken[row]:
                kept[row] = True
            elif cells.ragged[row]:
                count = len(split(text, self._delimiter))
                dropped.add(f"line {number}: it has {count} cells, not {self._width}")
            else:
                column = columns[faulty[row].argmax()]
                cell = quoted(split(text, self._delimiter)[column])
                kind = "a time in Unix seconds or ISO 8601" if column == time else "a number"
                dropped.add(f"line {number}: {cell} in column {column + 1} is not {kind}")
        rows = slice(None) if kept.all() else kept
        return np.flatnonzero(kept).tolist(), stamps[rows], values[rows]

    def _is_cut_off(self, text: str) -> bool:
        """Whether a line without a newline is shorter than the others; many files just lack one."""
        last = split(text, self._delimiter)[self._width - 1 :]
        return not last or 0 <= _decimals(last[0]) < self._last_decimals


def _decimals(cell: str) -> int:
    """The digits after the decimal mark; -1 for a cell that is not written that way."""
    parts = re.fullmatch(r"[+-]?\d*(?:[.,](\d*))?", cell)
    return len(parts[1] or "") if parts else -1
