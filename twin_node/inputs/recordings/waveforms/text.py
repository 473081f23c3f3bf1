"""The columns of numbers in a text file, with or without a header."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from twin_node.common.signals import Array
from twin_node.inputs.recordings.tables.dialect import find_decimal, find_separator, number, split
from twin_node.inputs.recordings.tables.lines import Line, blocks
from twin_node.inputs.recordings.tables.problems import TableError, quoted

HEAD_LINES = 400
"""From which the spelling is told. An instrument's preamble is far shorter."""

_UNIT = re.compile(r"[\[(]?([mµμun]?s|sec|m?[gV]|m/s\^?[2²])[\])]?")
_PAIR = re.compile(r"\s*[+\-−]?\d+(,\d+(e[+-]?\d+)?)?\s*", re.I)
_FRACTION = re.compile(r"\s*[-−]0,|.*,0\d")  # No two whole numbers are written so.


def read_columns(path: Path) -> dict[str, Array]:
    """By their headers, or numbered from 1. Raises `TableError` for text among the samples."""
    head, _ = next(blocks(path, None, HEAD_LINES))
    body = head[len(head) // 2 :]
    separator = ";" if _is_one_column_with_commas(body) else find_separator(body)
    cells = [(line.number, cell) for line in body for cell in split(line.text, separator)]
    try:
        decimal = find_decimal(cells)
    except TableError:
        raise TableError("its commas could mark decimals or thousands; use points") from None

    def numeric(line: Line) -> tuple[int, ...]:
        values = [_value(cell, decimal) for cell in split(line.text, separator)]
        return tuple(i for i, value in enumerate(values) if value is not None and value == value)

    shapes = [numeric(line) for line in head]
    if not (wanted := max(shapes, key=lambda shape: shapes.count(shape) * bool(shape), default=())):
        raise TableError("it has no columns of numbers")
    first = next(i for i, shape in enumerate(shapes) if set(wanted) <= set(shape))
    words = [line for line, shape in zip(head[:first], shapes, strict=False) if not shape]
    names = _names([split(line.text.lstrip("#%"), separator) for line in words], wanted)

    rows, broken = [], None
    for block, _ in blocks(path, None, 10_000):
        read = []
        for line in (line for line in block if line.number >= head[first].number):
            row = split(line.text, separator) + [""] * (wanted[-1] + 1)
            values = [_value(row[i], decimal) for i in wanted]
            if not any(row) or [row[i] for i in wanted] == names:
                continue  # An empty row, or the header again.
            if None in values:  # A footer, unless samples follow.
                broken = broken or f"line {line.number}: {quoted(row[wanted[values.index(None)]])}"
            elif broken and any(value == value for value in values):
                raise TableError(f"{broken} is not a number; cut the record to an unbroken stretch")
            else:
                read.append(values)
        rows.append(np.array(read, float).reshape(-1, len(wanted)))
    return dict(zip(names, np.concatenate(rows).T, strict=True))


def _value(cell: str, decimal: str | None) -> float | None:
    """NaN for a missing value, and None for text."""
    try:
        return number(cell, decimal) if cell else math.nan
    except ValueError:
        return None


def _is_one_column_with_commas(lines: Sequence[Line]) -> bool:
    texts = [line.text for line in lines]
    return all(map(_PAIR.fullmatch, texts)) and any(map(_FRACTION.match, texts))


def _names(above: list[list[str]], wanted: tuple[int, ...]) -> list[str]:
    """From the nearest row of words that names every column, with the units under it if any."""
    units = [""] * len(wanted)
    for row in reversed(above):
        names = [row[i] for i in wanted if i < len(row)]
        if len(names) == len(wanted) and all(map(_UNIT.fullmatch, names)):
            units = [f" ({name.strip('[]()')})" for name in names]
        elif len(set(names) - {""}) == len(wanted):
            return [name + unit for name, unit in zip(names, units, strict=True)]
    return [str(i + 1) for i in wanted]
