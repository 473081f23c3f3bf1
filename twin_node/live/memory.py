"""Shared memory between the twin's processes. Nobody ever waits, locks or makes a system call.

It outlives its users, so any can be restarted. Each message has a checksum, by which a reader
knows one whose writer is, or died, in the middle of it.
"""

import mmap
import os
import struct
import time
import weakref
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple
from zlib import crc32

_POSTED = struct.Struct("<d")
_LETTER = struct.Struct("<dII")  # When it was posted, its length and its checksum.
_ENTRY = struct.Struct("<II")  # Its length and its checksum.
_WRITTEN, _TAKEN = range(2)


class SharedMemory:
    """New, or that of a `descriptor`. Pages that are never touched cost nothing."""

    size: ClassVar[int]

    def __init__(self, descriptor: int | None = None) -> None:
        if descriptor is None:
            descriptor = os.memfd_create("twin_node")
            weakref.finalize(self, os.close, descriptor).atexit = False
            os.ftruncate(descriptor, self.size)
        self.descriptor, self._memory = descriptor, mmap.mmap(descriptor, self.size)

    def __reduce__(self) -> tuple[Any, ...]:
        """For a child process that has inherited the descriptor."""
        return type(self), (self.descriptor,)


class Letter(NamedTuple):
    posted: float  # On the monotonic clock.
    message: bytes


class Mailbox(SharedMemory):
    """One writer's latest message, for any number of readers."""

    size = 2**22  # The correction model of the most joints allowed.

    @property
    def posted(self) -> float:
        """When the newest message was posted, on the monotonic clock; zero if none was."""
        return float(_POSTED.unpack_from(self._memory)[0])

    def post(self, message: bytes) -> None:
        now = time.monotonic()
        header = _LETTER.pack(now, len(message), crc32(message, crc32(_POSTED.pack(now))))
        self._memory[: _LETTER.size + len(message)] = header + message

    def read(self) -> bytes | None:
        """None unless there is a whole message."""
        return letter.message if (letter := self.after(0.0)) else None

    def after(self, known: float) -> Letter | None:
        """The same, if it was posted later than `known`."""
        posted, length, checksum = _LETTER.unpack_from(self._memory)
        if not posted > known:
            return None
        message = self._memory[_LETTER.size : _LETTER.size + length]
        whole = crc32(message, crc32(_POSTED.pack(posted))) == checksum
        return Letter(posted, message) if whole else None


class Queue(SharedMemory):
    """A ring buffer of messages, from one writer to one reader.

    Once full, it refuses messages until it is half empty, so that what gets through is in long,
    unbroken runs.
    """

    size = 2**25  # A minute of twelve joints at 1 kHz, with their references.

    def __init__(self, descriptor: int | None = None) -> None:
        super().__init__(descriptor)
        whole = memoryview(self._memory)
        # Bytes so far. Each count has one writer, and is stored in one instruction.
        self._counts, self._ring = whole[:16].cast("Q"), whole[16:]
        self._full = False

    @property
    def empty(self) -> bool:
        return self._counts[_TAKEN] == self._counts[_WRITTEN]

    def put(self, message: bytes) -> bool:
        """False if there is no room for it."""
        written, ring = self._counts[_WRITTEN], self._ring
        end, room = written + _ENTRY.size + len(message), len(ring)
        self._full = end - self._counts[_TAKEN] > (room // 2 if self._full else room)
        if self._full:
            return False
        # The checksum starts from the place, so that no entry of an earlier lap can pass it.
        entry = _ENTRY.pack(len(message), crc32(message, written & 0xFFFFFFFF)) + message
        start = written % room
        if (over := start + len(entry) - room) <= 0:
            ring[start : start + len(entry)] = entry
        else:
            ring[start:], ring[:over] = entry[:-over], entry[-over:]
        self._counts[_WRITTEN] = end
        return True

    def oldest(self) -> bytes | None:
        """The next message, which stays where it is. The writer may ask too."""
        taken = self._counts[_TAKEN]
        if taken == self._counts[_WRITTEN]:
            return None
        length, checksum = _ENTRY.unpack(self._bytes(taken, _ENTRY.size))
        message = self._bytes(taken + _ENTRY.size, length)
        return message if crc32(message, taken & 0xFFFFFFFF) == checksum else None

    def take(self) -> Iterator[bytes]:
        """Removes each message as it yields it."""
        while (message := self.oldest()) is not None:
            self._counts[_TAKEN] += _ENTRY.size + len(message)
            yield message

    def _bytes(self, place: int, length: int) -> bytes:
        start = place % len(self._ring)
        first = self._ring[start : start + length].tobytes()
        return first + self._ring[: length - len(first)].tobytes()
