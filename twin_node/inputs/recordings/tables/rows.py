"""Parses lines into numbers: a block at a time where it is clean, and row by row where not."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.inputs.recordings.tables.dialect import number, split
from twin_node.inputs.recordings.tables.layout import Layout
from twin_node.inputs.recordings.tables.lines import Line
from twin_node.inputs.recordings.tables.problems import Dropped, quoted


def decimals(cell: str) -> int | None:
    """The digits after the decimal mark; None for a cell that is not written that way."""
    parts = re.fullmatch(r"[+-]?\d*(?:[.,](\d*))?", cell)
    return len(parts[1] or "") if parts else None


@dataclass(frozen=True)
class RowParser:
    """Reads the columns of `layout` from lines of one dialect."""

    layout: Layout
    separator: str
    decimal: str | None
    time_decimal: str | None
    width: int  # Cells in a row; further ones must be empty.
    last_decimals: int | None  # Of each row's last cell, if that is always the same.
    read_date: Callable[[str], float] | None  # None if times are numbers.

    def parse(self, lines: Sequence[Line], dropped: Dropped) -> tuple[Array, Mask]:
        """The cells, as (lines, `layout.columns`), and which lines gave a sample."""
        with suppress(ValueError):
            return self._all_at_once(lines), np.ones(len(lines), bool)
        columns = self.layout.columns
        cells, read = np.full((len(lines), len(columns)), np.nan), np.zeros(len(lines), bool)
        for row, line in enumerate(lines):
            texts = split(line.text, self.separator)
            if any(texts) and not line.text.startswith("#"):
                try:
                    cells[row], read[row] = self._row(texts, columns, line), True
                except ValueError as error:
                    dropped.add(f"line {line.number}: {error}")
        return cells, read

    def _all_at_once(self, lines: Sequence[Line]) -> Array:
        """NumPy's parser. Raises `ValueError` wherever `_row` might see things differently."""
        separator, text = self.separator, "".join(line.text for line in lines)
        if not text.endswith("\n") or '"' in text or (self.decimal == "," and "." in text):
            raise ValueError("cut off, quoted, or with thousands marks")
        if separator != "," and self.decimal != ".":
            text = text.replace(",", ".")
        rows = text[:-1].split("\n")
        if separator == " ":
            rows = [" ".join(row.split()) for row in rows]
        if any(row.count(separator) != self.width - 1 or row.startswith("#") for row in rows):
            raise ValueError("ragged")
        try:
            cells = self._load(rows, 0)
        except ValueError:
            # NumPy refuses empty cells. With a separator at both ends, each is between two.
            empty, filled = 2 * separator, f"{separator}nan{separator}"
            padded = (f"{separator}{row}{separator}" for row in rows)
            cells = self._load([r.replace(empty, filled).replace(empty, filled) for r in padded], 1)
        needed = cells[:, :1] if self.layout.time is not None else cells
        if not np.isfinite(needed).any(axis=1).all():
            raise ValueError("empty rows")
        return cells

    def _load(self, rows: list[str], padding: int) -> Array:
        columns = [column + padding for column in self.layout.columns]
        return np.loadtxt(
            rows,
            delimiter=self.separator,
            comments=None,
            usecols=columns,
            converters={columns[0]: self.read_date} if self.read_date else None,
            ndmin=2,
            encoding=None,
        )

    def _row(self, texts: list[str], columns: list[int], line: Line) -> list[float]:
        if not line.text.endswith("\n") and self._is_cut_off(texts):
            raise ValueError("the file stops in the middle of it")
        if len(texts) < self.width or any(texts[self.width :]):
            raise ValueError(f"it has {len(texts)} cells, not {self.width}")
        values = []
        for column in columns:
            cell, is_time = texts[column], column == self.layout.time
            try:
                values.append(self._time(cell) if is_time else number(cell, self.decimal))
            except ValueError:
                kind = "a time in Unix seconds or ISO 8601" if is_time else "a number"
                raise ValueError(f"{quoted(cell)} in column {column + 1} is not {kind}") from None
        return values

    def _time(self, cell: str) -> float:
        stamp = self.read_date(cell) if self.read_date else number(cell, self.time_decimal)
        if not math.isfinite(stamp):
            raise ValueError(cell)
        return stamp

    def _is_cut_off(self, texts: list[str]) -> bool:
        """Whether a line without a newline is shorter than the others; many files just lack one."""
        if len(texts) < self.width:
            return True
        digits = decimals(texts[self.width - 1])
        return digits is not None and digits < (self.last_decimals or 0)
