"""How a delimited file is spelt: its separator, its decimal mark and its numbers."""

import csv
import math
import re
from collections.abc import Sequence

from twin_node.inputs.recordings.tables.clock import DATE
from twin_node.inputs.recordings.tables.lines import Line
from twin_node.inputs.recordings.tables.problems import TableError, quoted

_SEPARATORS = "\t;|, "  # A tie goes to the earlier: commas and spaces also occur within cells.
_MISSING = {"", "-", "na", "n/a", "#n/a", "null", "none"}
_NUMBER = re.compile(r"[+\-−]?[.,]?\d(?:[\d.,]*\d)?\.?(?:e[+-]?\d+)?|[+-]?(?:nan|inf)", re.I)
_SPELLINGS = str.maketrans({"−": "-", "\u00a0": None, "\u202f": None})
_GROUPED = {  # Numbers with thousands marks, by decimal mark.
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_OTHER = {".": ",", ",": "."}


def split(text: str, separator: str) -> list[str]:
    """One line's cells. A stray quote spoils its own line only."""
    if separator == " ":
        text = text.strip()
    if '"' not in text:
        return text.split() if separator == " " else [c.strip() for c in text.split(separator)]
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        cells = [text]
    return [cell.strip() for cell in cells]


def count_values(cells: Sequence[str]) -> int:
    """How many cells are numbers or dates."""
    return sum(bool(_NUMBER.fullmatch(cell) or DATE.match(cell)) for cell in cells)


def find_separator(lines: Sequence[Line]) -> str:
    """The separator that cuts these lines into the most values."""
    present = [s for s in _SEPARATORS if any(s in line.text for line in lines)] or [","]
    return max(present, key=lambda s: sum(count_values(split(line.text, s)) for line in lines))


def find_decimal(cells: Sequence[tuple[int, str]]) -> str | None:
    """The decimal mark of (line number, cell) pairs, or None if they show neither or both.

    Raises `TableError` if every comma could as well mark thousands, as in `2,048`.
    """

    def shows(mark: str) -> bool:
        return any(
            cell.count(mark) == 1
            and not _GROUPED[_OTHER[mark]].fullmatch(cell)
            and _NUMBER.fullmatch(cell)
            for _, cell in cells
        )

    point, comma = shows("."), shows(",")
    if point != comma:
        return "." if point else ","
    if not point:
        for line, cell in cells:
            if _GROUPED["."].fullmatch(cell):
                raise TableError(
                    f"line {line}: the comma in {quoted(cell)} could mark decimals or thousands; "
                    'set `table.decimal` to "," or "." in robot.yaml'
                )
    return None


def number(cell: str, decimal: str | None) -> float:
    """A cell's value, or NaN for a missing one. Raises `ValueError` for other text.

    With no `decimal` mark given, a point and a comma both serve as one.
    """
    if cell.casefold() in _MISSING:
        return math.nan
    if not cell.isascii():
        cell = cell.translate(_SPELLINGS)
    if decimal and _OTHER[decimal] in cell and _GROUPED[decimal].fullmatch(cell):
        cell = cell.replace(_OTHER[decimal], "")
    return float(cell if decimal == "." else cell.replace(",", "."))
