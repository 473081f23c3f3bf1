"""JointState messages as `ros2 topic echo --csv` and `rostopic echo -p` print them.

Both print a message on each line, unquoted: its times, its frame, its names, and then its
positions, velocities and efforts, with nothing to say where one array ends.

    ros2:      sec,nanosec,frame,...        An empty array is one empty cell; a long one ends `...`
    rostopic:  received,seq,stamp,frame,... An empty array is left out; the first message is headed
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from twin_node.inputs.recordings.tables.dialect import count_values, find_delimiter, split
from twin_node.inputs.recordings.tables.lines import Line
from twin_node.inputs.recordings.tables.problems import TableError, quoted

ARRAYS = ("position", "velocity", "effort")

_TRUNCATED = "..."
_ROS1_HEADER = ["%time", "field.header.seq", "field.header.stamp", "field.header.frame_id"]
_ROS1_ELEMENT = re.compile(r"field\.([a-z]+)\d+")
_NOTICE = re.compile(r"#|A message was lost|\s*total count")  # ros2 prints these among the rows.
_SAMPLE = 20  # Lines that vote on the delimiter: enough to outnumber warnings.


class Message(NamedTuple):
    stamp: float  # s; 0 for none.
    received: float  # The stamp again, unless it was printed from a ROS 1 bag.
    names: tuple[str, ...]
    cells: list[str]  # All that follow the names.


class Printout:
    """Reads a file's lines in their order. `head` is its first lines."""

    def __init__(self, head: Sequence[Line]) -> None:
        self._delimiter = find_delimiter(head[-_SAMPLE:], one_column_will_do=False)
        self._lengths: list[int] | None = None  # Of the names and arrays in rostopic's header.
        self._begun = False  # Until the first message, text is a title or a warning.

    def message(self, text: str) -> Message | None:
        """None for a header, a remark or an empty row. Raises `TableError` for other lines."""
        cells = split(text, self._delimiter)
        if _NOTICE.match(text) or not any(cells):
            return None
        if not cells[0][:1].isdigit() and [cell.casefold() for cell in cells[:4]] == _ROS1_HEADER:
            fields = [m[1] for cell in cells if (m := _ROS1_ELEMENT.fullmatch(cell.casefold()))]
            self._lengths = [fields.count(field) for field in ("name", *ARRAYS)]
            return None
        self._begun |= cells[0].isdigit()
        if not self._begun:
            return None
        with suppress(ValueError, IndexError, OverflowError):
            if self._lengths:
                received, stamp, rest = int(cells[0]) / 1e9, int(cells[2]) / 1e9, cells[4:]
            else:
                received = stamp = int(cells[0]) + _nanoseconds(cells[1]) / 1e9
                rest = cells[3:]
            if count := next((n for n, cell in enumerate(rest) if not self._is_name(cell)), 0):
                after = count + (rest[count] == _TRUNCATED)
                return Message(stamp, received, tuple(rest[:count]), rest[after:])
        raise TableError(f"{quoted(text)} is not a joint state")

    def arrays(self, message: Message) -> list[list[float]]:
        """Those of `ARRAYS`, none longer than the names. Raises `TableError`."""
        count, cells = len(message.names), message.cells
        parts = self._cut_ros1(count, cells) if self._lengths else _cut_ros2(count, cells)
        if parts is None:
            raise TableError(
                f"{sum(map(bool, cells))} values follow {count} names, so where position, velocity "
                "and effort part is unclear; record a bag instead"
            )
        try:
            return [[self._number(cell) for cell in part[:count]] for part in parts]
        except ValueError:
            raise TableError("there is text among its values") from None

    def joints(self, head: Sequence[Line]) -> list[str]:
        """The names in these first lines; none unless they are such a printout."""
        names: dict[str, None] = {}
        above: list[str] = []
        for line in head:
            cells = split(line.text, self._delimiter)
            with suppress(TableError):
                if message := self.message(line.text):
                    if not self._lengths and not names and len(above) == len(cells):
                        return []  # Another logger's table, with its header.
                    names |= dict.fromkeys(message.names)
            if all(cells) and not count_values(cells):
                above = cells
        return list(names)

    def _cut_ros1(self, count: int, cells: list[str]) -> list[list[str]] | None:
        """By the header, for a message shaped like the first; another must have all three."""
        assert self._lengths
        cells = cells[: len(cells) - next((n for n, c in enumerate(cells[::-1]) if c), 0)]
        for names, *lengths in (self._lengths, [count] * 4):
            if (count, len(cells)) == (names, sum(lengths)):
                first, second = lengths[0], lengths[0] + lengths[1]
                return [cells[:first], cells[first:second], cells[second:]]
        return None

    def _number(self, cell: str) -> float:
        cell = cell.replace("−", "-")
        return float(cell if self._delimiter == "," else cell.replace(",", "."))

    def _is_name(self, cell: str) -> bool:
        try:
            self._number(cell)
        except ValueError:
            return cell not in ("", _TRUNCATED)
        return False


def _nanoseconds(cell: str) -> int:
    if not 0 <= (count := int(cell)) < 10**9:
        raise ValueError(cell)
    return count


def _cut_ros2(count: int, cells: list[str]) -> list[list[str]] | None:
    """An array may be shorter than the names only where empty ones show both its ends."""
    parts: list[list[str]] = []
    for _ in ARRAYS:
        if not cells:
            return None
        part = cells[:count]
        part = part[: part.index("")] if "" in part else part
        if 0 < len(part) < count and parts and parts[-1]:
            return None
        parts.append(part)
        cells = cells[max(len(part), 1) :]
        cells = cells[cells[:1] == [_TRUNCATED] :]
    return None if any(cells) else parts
