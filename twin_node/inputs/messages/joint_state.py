"""Where the numbers lie in a sensor_msgs/JointState.

A publisher sends the same names and lengths every time. So a message is parsed once, and from then
on recognised by comparing all that is neither stamp, value nor padding. docs/evidence.md has the
measurement for which this is not left to rosbags.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from twin_node.inputs.messages.cdr import PREFIX, MalformedError, byte_order, text

MOST_NAMES = 4096
"""Names in one message: sixteen times the joints that one twin can follow."""

LARGEST_STATE = 2**19
"""Bytes in one message: MOST_NAMES names of a hundred letters, with their values."""

MOST_CACHED = 2**20
"""Bytes of messages whose layouts are kept: thousands of an arm's, in a few MB."""


@dataclass(frozen=True, eq=False)
class MessageLayout:
    """The structure shared by one publisher's messages."""

    names: tuple[str, ...]
    order: str  # "<" or ">".
    size: int
    mask: int  # Of the message as a little-endian integer: the bits that are structure.
    structure: Callable[[bytes], tuple[bytes, ...]]  # Cuts those out of a message.
    expected: tuple[bytes, ...]  # What they must be.
    doubles: int  # How many fit in the message after its prefix.
    # (position velocity effort, configured joints): which of these; `doubles` where absent.
    index: NDArray[np.intp]
    useful: bool  # Whether any configured joint has any value.


def cutter(spans: Iterable[tuple[int, int]]) -> Callable[[bytes], tuple[bytes, ...]]:
    """Cuts these ranges out of a message. Those that follow each other come as one."""
    runs = [slice(0, 0), slice(0, 0)]  # With fewer, `itemgetter` would give no tuple.
    for start, end in spans:
        runs.append(slice(runs.pop().start if runs[-1].stop == start else start, end))
    return itemgetter(*runs)


class Cursor:
    """Walks through a message from after its stamp, and masks what is structure.

    Raises MalformedError.
    """

    def __init__(self, raw: bytes) -> None:
        self._raw, self._at = raw, PREFIX + 8
        self.order, self.mask = byte_order(raw), bytearray(len(raw))
        self.mask[:2] = b"\xff\xff"

    def skip(self, count: int, size: int = 1, structure: bool = True) -> int:
        """Pass `count` aligned items of `size` bytes, and return where they start."""
        start = self._at + (PREFIX - self._at) % size if count else self._at
        self._at = end = start + count * size
        if end > len(self._raw):
            raise MalformedError("ends before its contents do")
        if structure:
            self.mask[start:end] = b"\xff" * (end - start)
        return start

    def count(self) -> int:
        return int(struct.unpack_from(self.order + "I", self._raw, self.skip(1, 4))[0])

    def names(self) -> list[str]:
        if (length := self.count()) > MOST_NAMES:
            raise MalformedError(f"has more than {MOST_NAMES} names")
        return [text(self._raw[self.skip(self.count()) : self._at]) for _ in range(length)]

    def doubles(self) -> range:
        """Pass an array of them, and return their places among the doubles after the prefix."""
        length = self.count()
        first = (self.skip(length, 8, structure=False) - PREFIX) // 8
        return range(first, first + length)


class Layouts:
    """Finds the layout of a message, for a given order of joints."""

    rows = 3  # Values that a message may have of one joint.

    def __init__(self, joints: Sequence[str]) -> None:
        self._column = {name: column for column, name in enumerate(joints)}
        self._last: dict[int, MessageLayout] = {}  # By size.
        self._known: dict[tuple[int, int], MessageLayout] = {}
        self._cached = 0

    def of(self, raw: bytes) -> MessageLayout:
        """Raises MalformedError unless these are the bytes of a JointState."""
        layout = self._last.get(len(raw))
        if layout is None or layout.structure(raw) != layout.expected:
            layout = self._last[len(raw)] = self._parse(raw)
        return layout

    def _parse(self, raw: bytes) -> MessageLayout:
        if len(raw) > LARGEST_STATE:
            raise MalformedError(f"is larger than {LARGEST_STATE >> 10} KiB")
        cursor = Cursor(raw)
        cursor.skip(cursor.count(), structure=False)  # The frame's name.
        names = cursor.names()
        places = list(self._places(cursor, names))

        bits = int.from_bytes(cursor.mask, "little")
        key = size, _ = len(raw), int.from_bytes(raw, "little") & bits
        if key not in self._known:
            if self._cached + size > MOST_CACHED:
                self._known.clear()
                self._last.clear()
                self._cached = 0
            doubles = (size - PREFIX) // 8
            index = np.full((self.rows, len(self._column)), doubles, dtype=np.intp)
            for row, name, place in places:
                if name in self._column:
                    index[row, self._column[name]] = place
            useful = bool((index != doubles).any())
            structure = cutter(run.span() for run in re.finditer(rb"\xff+", cursor.mask))
            self._known[key] = MessageLayout(
                tuple(names),
                cursor.order,
                size,
                bits,
                structure,
                structure(raw),
                doubles,
                index,
                useful,
            )
            self._cached += size + index.nbytes
        return self._known[key]

    def _places(self, cursor: Cursor, names: list[str]) -> Iterator[tuple[int, str, int]]:
        """Of each value: its row in the index, its joint, and which double it is."""
        for row in range(self.rows):
            for name, place in zip(names, cursor.doubles(), strict=False):
                yield row, name, place
