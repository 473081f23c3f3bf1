"""Lines of delimited text to numbers, through Polars, for joint tables and waveforms alike.

Import this module late: bags and the daemon do without Polars.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from twin_node.common.signals import Array, Mask
from twin_node.inputs.recordings.tables.dialect import GROUPED, THOUSANDS, split
from twin_node.inputs.recordings.tables.lines import Line

_MISSING = r"(?i)^(|-|na|#?n/a|null|none)$"
_FLAGS = {"false": "0", "true": "1"}
_SPELLINGS = {"−": "-", "\u00a0": "", "\u202f": "", "_": ""}  # The last three group digits.


class TextCells:
    """The cells in `columns` of these lines. A row that is not `width` long is made so."""

    def __init__(self, lines: Sequence[Line], delimiter: str, width: int, columns: Sequence[int]):
        self.ragged = np.zeros(len(lines), bool)  # Short, or with text beyond the last column.
        texts = [line.text.rstrip("\n") for line in lines]
        for row, text in enumerate(texts):
            if delimiter == " " and '"' not in text:
                texts[row] = text = " ".join(text.split())
            # Polars would pad a short row silently, and let a stray quote swallow later rows.
            if '"' in text or text.count(delimiter) != width - 1:
                cells = split(text, delimiter)
                self.ragged[row] = len(cells) < width or any(cells[width:])
                escaped = ('"' + cell.replace('"', '""') + '"' for cell in cells[:width])
                texts[row] = delimiter.join(escaped) + delimiter * (width - len(cells))
        self._frame = pl.read_csv(
            "\n".join([delimiter.join(map(str, range(width))), *texts, ""]).encode(),
            separator=delimiter,
            columns=sorted(set(columns)),
            infer_schema=False,
        )

    def texts(self, column: int) -> list[str]:
        return self._frame[str(column)].fill_null("").to_list()

    def read_as_flags(self, columns: Sequence[int]) -> None:
        """Take false and true in these columns as 0 and 1."""
        words = (pl.col(str(c)).str.strip_chars().str.to_lowercase() for c in set(columns))
        self._frame = self._frame.with_columns(each.replace(_FLAGS) for each in words)

    def numbers(self, columns: Sequence[int], decimal: str | None) -> tuple[Array, Mask]:
        """What `to_numbers` gives, as (lines, columns)."""
        values, is_text = to_numbers(pl.concat(self._frame[str(c)] for c in columns), decimal)
        return values.reshape(len(columns), -1).T, is_text.reshape(len(columns), -1).T


def to_numbers(strings: Sequence[str] | pl.Series, decimal: str | None) -> tuple[Array, Mask]:
    """Each cell's value, NaN if it is missing or text, and which cells are text.

    With no `decimal` mark given, a point and a comma both serve as one.
    """
    cells = pl.Series(strings, dtype=pl.String)
    if decimal != ",":  # Most files need nothing more.
        values = cells.cast(pl.Float64, strict=False)
        if values.null_count() == cells.null_count():
            return values.to_numpy(), np.zeros(len(cells), bool)
    cells = cells.fill_null("").str.strip_chars().str.replace_many(_SPELLINGS)
    if decimal and cells.str.contains(THOUSANDS[decimal], literal=True).any():
        ungrouped = cells.str.replace_all(THOUSANDS[decimal], "", literal=True)
        cells = ungrouped.zip_with(cells.str.contains(GROUPED[decimal].pattern), cells)
    if decimal != ".":
        cells = cells.str.replace(",", ".", literal=True)
    values = cells.cast(pl.Float64, strict=False)
    is_text = values.is_null().to_numpy(writable=True)
    is_text[is_text.nonzero()] = ~cells.filter(values.is_null()).str.contains(_MISSING).to_numpy()
    return values.to_numpy(), is_text
