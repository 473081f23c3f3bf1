"""The columns of numbers in a text file, with or without a header."""

import re
from pathlib import Path
from statistics import mode

import numpy as np

from twin_node.common.signals import Array
from twin_node.inputs.recordings.tables.dialect import find_decimal, find_delimiter, is_blank, split
from twin_node.inputs.recordings.tables.lines import HEAD_LINES, blocks
from twin_node.inputs.recordings.tables.parser import TextCells, to_numbers
from twin_node.inputs.recordings.tables.problems import TableError, quoted

_UNIT = re.compile(r"[\[(]?([mµμun]?s|sec|m?[gV]|m/s\^?[2²])[\])]?")


def read_columns(path: Path) -> dict[str, Array]:
    """By their headers, or numbered from 1. Raises `TableError` for text among the samples."""
    head, _ = next(blocks(path, None, 2 * HEAD_LINES))
    body = head[len(head) // 2 :]  # Below any instrument's preamble.
    delimiter = find_delimiter(body, one_column_will_do=True)
    cells = [(number, cell) for number, text in body for cell in split(text, delimiter)]
    decimal = find_decimal(cells, "use points")
    rows = [split(line.text, delimiter) for line in head]
    numeric = iter(~np.isnan(to_numbers([cell for row in rows for cell in row], decimal)[0]))
    shapes = [tuple(i for i in range(len(row)) if next(numeric)) for row in rows]
    if not any(shapes):
        raise TableError("it has no columns of numbers")
    wanted = mode(filter(None, shapes))
    first = next(i for i, shape in enumerate(shapes) if set(wanted) <= set(shape))
    words = [line for line, shape in zip(head[:first], shapes, strict=False) if not shape]
    names = _names([split(line.text.lstrip("#%"), delimiter) for line in words], wanted)

    parts, broken, width = [], "", len(rows[shapes.index(wanted)])
    for block, _ in blocks(path, None, 10_000):
        lines = [ln for ln in block if ln >= head[first] and not is_blank(ln.text, delimiter)]
        values, is_text = TextCells(lines, delimiter, width, wanted).numbers(wanted, decimal)
        worded, filled = np.any(is_text, axis=1), ~np.isnan(values).all(axis=1)
        for row in np.flatnonzero(worded | filled) if broken or worded.any() else ():
            if worded[row]:  # The header again, or a footer unless samples follow.
                texts = split(lines[row].text, delimiter) + [""] * width
                if not broken and [texts[i] for i in wanted] != names:
                    cell = texts[wanted[is_text[row].argmax()]]
                    broken = f"line {lines[row].number}: {quoted(cell)}"
            elif broken:
                raise TableError(f"{broken} is not a number; cut the record to an unbroken stretch")
        parts.append(values[~worded])
    return dict(zip(names, np.concatenate(parts).T, strict=True))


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
