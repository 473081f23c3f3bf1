"""Where a table's header and its rows are, among titles, comments and units."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median, mode

from twin_node.inputs.recordings.tables.dialect import count_values
from twin_node.inputs.recordings.tables.layout import Header, Layout
from twin_node.inputs.recordings.tables.lines import Line
from twin_node.inputs.recordings.tables.mapping import choose_layout
from twin_node.inputs.recordings.tables.problems import TableError, quoted
from twin_node.model.config import Config

_NOT_UTF8 = "Some column names are not UTF-8; set `table.encoding` in robot.yaml"


def find_columns(
    head: Sequence[Line], cells: list[list[str]], config: Config
) -> tuple[Layout, int, int]:
    """The layout, the index of the first row of data, and the cells in a row."""
    data = _rows_of_data(head, cells)
    if not data:
        raise TableError(f"there are no rows of data; it begins {quoted(head[0].text)}")
    width = mode(len(cells[i]) for i in data)
    first = next(i for i in data if len(cells[i]) == width)
    above = [i for i in range(data[-1]) if i not in data and any(cells[i])]
    headers = [header_of(cells[i], cells[i + 1]) for i in above]
    garbled = any("\ufffd" in name for header in headers for name in header.names)
    try:
        layout, chosen = choose_layout(headers, width, config)
    except TableError as error:
        raise (TableError(f"{error}. {_NOT_UTF8}") if garbled else error) from None
    if chosen is not None:
        header = headers[chosen]
        named = max(column for column, name in enumerate(header.names) if name) + 1
        width = max(named, min(width, len(header.names)))  # Spreadsheets pad with empty cells.
        first = above[chosen] + (2 if header.units else 1)
        if any("\ufffd" in name for name in header.names):
            layout = replace(layout, assumptions=(*layout.assumptions, _NOT_UTF8))
    return layout, first, width


def _rows_of_data(head: Sequence[Line], cells: list[list[str]]) -> list[int]:
    """Rows with only values, or over half of a typical row's, which titles and names are not."""
    values = {
        i: count
        for i, row in enumerate(cells)
        if not head[i].text.startswith("#") and (count := count_values(row))
    }
    typical = median(values.values()) if values else 0
    return [i for i, n in values.items() if n > typical / 2 or n == sum(map(bool, cells[i]))]


def header_of(names: list[str], below: list[str]) -> Header:
    """Column names, less the comment sign that NumPy and MATLAB put before them."""
    first = names[0].lstrip("#% ")
    alone = names[0] and not first  # Between spaces, the sign is a cell of its own.
    names = names[1:] if alone else [first, *names[1:]]
    is_units = any(below) and len(below) == len(names) and not count_values(below)
    return Header(names, below if is_units else ())
