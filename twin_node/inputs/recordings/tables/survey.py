"""Works out from a delimited file's first lines how to read all of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, mode

import numpy as np

from twin_node.inputs.recordings.tables import dialect
from twin_node.inputs.recordings.tables.clock import DATE, ZONE, Clock, date_reader, find_clock
from twin_node.inputs.recordings.tables.layout import Header, Layout
from twin_node.inputs.recordings.tables.lines import Line
from twin_node.inputs.recordings.tables.mapping import choose_layout
from twin_node.inputs.recordings.tables.problems import Dropped, TableError, quoted
from twin_node.inputs.recordings.tables.rows import RowParser, decimals
from twin_node.model.config import Config
from twin_node.model.config.table import TableConfig

HEAD_LINES = 200
"""Lines surveyed: room for any logger's preamble, and then enough rows to outvote broken ones."""

_SAMPLE = 8  # Lines that vote on the separator, which costs a pass over them for each candidate.
_NOT_UTF8 = "Some column names are not UTF-8; set `table.encoding` in robot.yaml"


@dataclass(frozen=True)
class Survey:
    """All that reading the rows takes."""

    first_line: int
    parser: RowParser
    clock: Clock
    assumptions: tuple[str, ...]


def survey(head: Sequence[Line], config: Config, start: float | None) -> Survey:
    """Raises `TableError` if the first lines leave in doubt how the file is to be read."""
    if not head:
        raise TableError("the file is empty")
    table = config.table or TableConfig()
    filled = [line for line in head if any(map(str.isdigit, line.text))]
    separator = dialect.find_separator(filled[-_SAMPLE:] or head)
    cells = [dialect.split(line.text, separator) for line in head]
    layout, first, width, assumptions = _find_columns(head, cells, config)
    lines = head[first:]
    whole = [
        (n, row) for (n, _), row in zip(lines, cells[first:], strict=True) if len(row) >= width
    ]

    stamps = [] if layout.time is None else [row[layout.time] for _, row in whole]
    dates = [stamp for stamp in stamps if DATE.match(stamp)]
    if dates and not ZONE.search(dates[0]) and not table.time_zone:
        no_zone = f"Times like {quoted(dates[0])} name no zone and were taken as UTC"
        assumptions.append(f"{no_zone}; set `table.time_zone` in robot.yaml")

    def mark_in(columns: list[int]) -> str | None:
        return dialect.find_decimal([(n, row[c]) for n, row in whole for c in columns])

    # A spreadsheet that holds the times as text leaves their mark as it was.
    common = None if table.decimal else mark_in(layout.columns)
    decimal = table.decimal or common or mark_in([source.column for source in layout.sources])
    endings = {decimals(row[width - 1]) for _, row in whole[:-1]}
    fixed = endings.pop() if len(endings) == 1 and len(whole) > _SAMPLE else None
    read_date = date_reader(table.time_zone) if dates else None
    parser = RowParser(layout, separator, decimal, common, width, fixed, read_date)

    dropped = Dropped()
    values, read = parser.parse(lines, dropped)
    if dropped.count > read.sum():
        raise TableError(f"most rows cannot be read; {dropped.first}")
    if not read.any():
        raise TableError("there are no rows of data")
    row = int(read.argmax())
    if layout.time is None:
        ticks, where = np.flatnonzero(read).astype(float), "time from `table.rate_hz`"
    else:
        ticks = values[read, 0]
        where = f"line {lines[row].number}: the time {quoted(cells[first + row][layout.time])}"
    clock = find_clock(ticks, 1.0 if dates else layout.tick, start, where)
    return Survey(lines[0].number, parser, clock, tuple(assumptions))


def _find_columns(
    head: Sequence[Line], cells: list[list[str]], config: Config
) -> tuple[Layout, int, int, list[str]]:
    """The layout, the index of the first row of data, the cells in a row, and what was assumed."""
    data = _rows_of_data(head, cells)
    if not data:
        raise TableError(f"there are no rows of data; it begins {quoted(head[0].text)}")
    width = mode(len(cells[i]) for i in data)
    first = next(i for i in data if len(cells[i]) == width)
    above = [i for i in range(data[-1]) if i not in data and any(cells[i])]
    headers = [_header(cells[i], cells[i + 1]) for i in above]
    garbled = any("\ufffd" in name for header in headers for name in header.names)
    try:
        layout, chosen = choose_layout(headers, width, config)
    except TableError as error:
        raise TableError(f"{error}. {_NOT_UTF8}" if garbled else str(error)) from None
    assumptions = list(layout.assumptions)
    if chosen is not None:
        header = headers[chosen]
        named = max(column for column, name in enumerate(header.names) if name) + 1
        width = max(named, min(width, len(header.names)))  # Spreadsheets pad with empty cells.
        first = above[chosen] + (2 if header.units else 1)
        if any("\ufffd" in name for name in header.names):
            assumptions.append(_NOT_UTF8)
    return layout, first, width, assumptions


def _rows_of_data(head: Sequence[Line], cells: list[list[str]]) -> list[int]:
    """Rows with only values, or over half of a typical row's, which titles and names are not."""
    values = {
        i: count
        for i, row in enumerate(cells)
        if not head[i].text.startswith("#") and (count := dialect.count_values(row))
    }
    typical = median(values.values()) if values else 0
    return [i for i, n in values.items() if n > typical / 2 or n == sum(map(bool, cells[i]))]


def _header(names: list[str], below: list[str]) -> Header:
    """Column names, less the comment sign that NumPy and MATLAB put before them."""
    first = names[0].lstrip("#% ")
    alone = names[0] and not first  # Between spaces, the sign is a cell of its own.
    names = names[1:] if alone else [first, *names[1:]]
    is_units = any(below) and len(below) == len(names) and not dialect.count_values(below)
    return Header(names, below if is_units else ())
