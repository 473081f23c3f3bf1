"""The delimiter and the decimal mark of delimited text, found from its first lines."""

import csv
import re
from collections.abc import Sequence

from twin_node.inputs.recordings.tables.clock import DATE
from twin_node.inputs.recordings.tables.lines import Line
from twin_node.inputs.recordings.tables.problems import TableError, quoted

THOUSANDS = {".": ",", ",": "."}
"""The thousands mark that goes with each decimal mark."""

GROUPED = {
    mark: re.compile(rf"^[+-]?[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([{mark}]\d*)?$")
    for mark, thousands in THOUSANDS.items()
}
"""Numbers with thousands marks, by decimal mark."""

_DELIMITERS = "\t;|, "  # A tie goes to the earlier: commas and spaces also occur within cells.
_DIGIT = re.compile(r"\d")  # Spares nearly every line the splitting.
_NUMBER = re.compile(r"[+\-−]?[.,]?\d(?:[\d.,]*\d)?\.?(?:e[+-]?\d+)?|[+-]?(?:nan|inf)", re.I)
_PAIR = re.compile(r"\s*[+\-−]?\d+(,\d+(e[+-]?\d+)?)?\s*", re.I)
_FRACTION = re.compile(r"\s*[-−]0,|.*,0\d")  # No two whole numbers are written so.


def split(text: str, delimiter: str) -> list[str]:
    """One line's cells. A stray quote spoils its own line only."""
    if delimiter == " ":
        text = text.strip() if '"' in text else " ".join(text.split())
    try:
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # A cell of over 128 kB.
        cells = text.split(delimiter)
    return [cell.strip() for cell in cells] or [""]


def is_blank(text: str, delimiter: str) -> bool:
    """Whether a line has only empty cells, as a spreadsheet saves an empty row."""
    return not _DIGIT.search(text) and not any(split(text, delimiter))


def count_values(cells: Sequence[str]) -> int:
    """How many cells are numbers or dates."""
    return sum(bool(_NUMBER.fullmatch(cell) or DATE.match(cell)) for cell in cells)


def find_delimiter(lines: Sequence[Line], one_column_will_do: bool) -> str:
    """The delimiter that cuts these lines into the most values."""
    texts = [line.text for line in lines]
    if one_column_will_do and all(map(_PAIR.fullmatch, texts)) and any(map(_FRACTION.match, texts)):
        return ";"  # One column with decimal commas.
    present = [each for each in _DELIMITERS if any(each in text for text in texts)] or [","]
    return max(present, key=lambda each: sum(count_values(split(text, each)) for text in texts))


def find_decimal(cells: Sequence[tuple[int, str]], remedy: str) -> str | None:
    """The decimal mark of (line number, cell) pairs, or None if they show neither or both.

    Raises `TableError`, with `remedy`, if every comma could as well mark thousands: `2,048`.
    """
    shown = [
        mark
        for mark, other in THOUSANDS.items()
        if any(
            cell.count(mark) == 1 and not GROUPED[other].match(cell) and _NUMBER.fullmatch(cell)
            for _, cell in cells
        )
    ]
    for line, cell in () if shown else cells:
        if GROUPED["."].match(cell):
            doubt = f"the comma in {quoted(cell)} could mark decimals or thousands"
            raise TableError(f"line {line}: {doubt}; {remedy}")
    return shown[0] if len(shown) == 1 else None
