"""Shared memory that holds one process's latest message for the others. Nobody ever waits."""

import mmap
import os
import struct
import time
import zlib

CAPACITY = 2**21
"""Bytes: the correction model of the most joints allowed. Untouched pages cost nothing."""

_HEADER = struct.Struct("<dII")  # When it was posted, its length and its checksum.


class Mailbox:
    """One writer, any number of readers. It outlives them all, so any can be restarted."""

    def __init__(self, descriptor: int | None = None) -> None:
        if descriptor is None:
            descriptor = os.memfd_create("twin_node")
            os.ftruncate(descriptor, CAPACITY)
        self.descriptor, self._memory = descriptor, mmap.mmap(descriptor, CAPACITY)

    def __reduce__(self) -> tuple[type["Mailbox"], tuple[int]]:
        """For a child process that has inherited the descriptor."""
        return Mailbox, (self.descriptor,)

    @property
    def posted(self) -> float:
        """When the newest message was posted, on the monotonic clock; zero if none was."""
        return float(_HEADER.unpack_from(self._memory)[0])

    def post(self, message: bytes) -> None:
        self._memory[_HEADER.size : _HEADER.size + len(message)] = message
        _HEADER.pack_into(self._memory, 0, time.monotonic(), len(message), zlib.crc32(message))

    def read(self) -> bytes | None:
        """None if there is no message, or if its writer is, or died, in the middle of it."""
        posted, length, checksum = _HEADER.unpack_from(self._memory)
        message = self._memory[_HEADER.size : _HEADER.size + length]
        return message if posted and zlib.crc32(message) == checksum else None
