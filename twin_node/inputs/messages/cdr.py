"""Reading plain CDR, the encoding of every ROS 2 message."""

from __future__ import annotations

import struct

PREFIX = 4
"""Bytes before the message that say how it is encoded. Alignment counts from their end."""

_BYTE_ORDER = {b"\x00\x00": ">", b"\x00\x01": "<"}


class MalformedError(ValueError):
    """Bytes that are not a usable message of their type. The text follows "because it"."""


class Cursor:
    """Walks through one message. Every method raises MalformedError at the end of the bytes."""

    def __init__(self, raw: bytes) -> None:
        order = _BYTE_ORDER.get(raw[:2])
        if order is None:
            raise MalformedError("is not in plain CDR")
        self.order, self.at, self._raw = order, PREFIX, raw

    def skip(self, count: int, size: int = 1) -> int:
        """Pass `count` aligned items of `size` bytes, and return where they start."""
        start = self.at + (PREFIX - self.at) % size if count else self.at
        self.at = start + count * size
        if self.at > len(self._raw):
            raise MalformedError("ends before its contents do")
        return start

    def integer(self, code: str = "I") -> int:
        """The next integer, by its `struct` code."""
        return int(self.real(code))

    def real(self, code: str) -> float:
        start = self.skip(1, struct.calcsize(code))
        value: float = struct.unpack_from(self.order + code, self._raw, start)[0]
        return value

    def text(self) -> str:
        start = self.skip(self.integer())
        return self._raw[start : self.at].rstrip(b"\0").decode(errors="replace")

    def header(self) -> tuple[float, str]:
        """The stamp in seconds, and the frame's name."""
        return self.integer("i") + self.integer() / 1e9, self.text()
