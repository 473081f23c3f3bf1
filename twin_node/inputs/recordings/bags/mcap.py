"""MCAP files, whole or not, through the `mcap` library.

Two things are done here, for the reasons in docs/speed.md: cutting a chunk into its messages, and
unpacking a chunk that is cut short.
"""

from __future__ import annotations

import io
import math
import struct
import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from operator import itemgetter
from typing import BinaryIO, NamedTuple

from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, ChunkIndex, Message, Schema
from mcap.stream_reader import MAGIC_SIZE, StreamReader

from twin_node.inputs.recordings.bags.compression import unpack
from twin_node.inputs.recordings.bags.pages import PAGE_BYTES, Page, Topic

LARGEST_RECORD = 2**28
"""Bytes. Recorders write chunks of about 1 MB, so a length beyond this is damage."""

_DAMAGED = "a part of it is damaged"
_FAILURES = McapError, struct.error, ValueError, OverflowError, MemoryError, OSError
_MESSAGE = struct.Struct("<BQH4xQ8x")  # A record's opcode and length; a message's channel and time.
_TIME = itemgetter(0)


class _Part(NamedTuple):
    """A range of bytes with a chunk in it, or with messages that are in none."""

    earliest: float
    start: int
    end: int


class Mcap:
    """A `Storage`."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._types = file, dict[int, str]()
        self.channels: dict[int, Topic] = {}
        self.counts: dict[int, int] = {}
        self.damage: str | None = None
        self._parts = sorted(self._indexed() or self._scanned())
        self.channels = {n: topic for n, topic in self.channels.items() if self.counts.get(n)}

    def pages(self, channels: Collection[int]) -> Iterator[Page]:
        horizons, waiting = [part.earliest for part in self._parts[1:]] + [math.inf], Page()
        missing = sum(self.counts[channel] for channel in channels)
        for part, horizon in zip(self._parts, horizons, strict=True):
            waiting += self._read(part, channels)
            waiting.sort(key=_TIME)
            due = bisect_left(waiting, horizon + 1, key=_TIME)  # Chunks may overlap in time.
            yield waiting[:due]
            waiting, missing = waiting[due:], missing - due
        if missing > 0:  # A chunk need not have a checksum.
            self.damage = self.damage or _DAMAGED

    def _indexed(self) -> list[_Part]:
        """The chunks, if the file ends with a summary that leaves nothing out."""
        with suppress(KeyError, *_FAILURES):
            self._file.seek(0)
            summary = SeekingReader(self._file, record_size_limit=LARGEST_RECORD).get_summary()
            if summary and summary.statistics and summary.statistics.channel_message_counts:
                self.counts = summary.statistics.channel_message_counts
                for channel in (summary.channels[n] for n in self.counts):
                    kind = summary.schemas[channel.schema_id].name if channel.schema_id else ""
                    self.channels[channel.id] = Topic(channel.topic, kind)
                return list(map(self._located, summary.chunk_indexes))
        return []

    def _located(self, chunk: ChunkIndex) -> _Part:
        start = self._file.seek(chunk.chunk_start_offset)
        if self._file.read(9) != struct.pack("<BQ", Opcode.CHUNK, chunk.chunk_length - 9):
            raise McapError("the index is damaged")
        return _Part(chunk.message_start_time, start, start + chunk.chunk_length)

    def _scanned(self) -> list[_Part]:
        """The same from reading it all, as after a recorder was killed."""
        file, parts, start, earliest = self._file, [], MAGIC_SIZE, math.inf
        written = _written(file)
        file.seek(0)
        try:
            reader = StreamReader(file, emit_chunks=True, record_size_limit=LARGEST_RECORD)
            for each in (each for each in reader.records if isinstance(each, Chunk | Message)):
                logged = each.message_start_time if isinstance(each, Chunk) else each.log_time
                earliest = min(earliest, logged)
                if isinstance(each, Chunk) or file.tell() - start > PAGE_BYTES:
                    parts.append(_Part(earliest, start, min(file.tell(), written)))
                    start, earliest = file.tell(), math.inf
        except _FAILURES:
            self.damage = "it is cut short"
        parts.append(_Part(earliest, start, written))
        self.counts = Counter(n for part in parts for _, n, _ in self._read(part, range(2**16)))
        return parts

    def _read(self, part: _Part, channels: Collection[int]) -> Page:
        self._file.seek(part.start)
        data = self._file.read(min(max(part.end - part.start, 0), LARGEST_RECORD))
        return self._messages(data, channels)

    def _messages(self, data: bytes, channels: Collection[int]) -> Page:
        """Of a run of records. This loop is most of the cost of reading a bag."""
        page, last, at, header, skip = Page(), len(data), 0, _MESSAGE.unpack_from, _MESSAGE.size
        data, message = data + bytes(skip), int(Opcode.MESSAGE)
        while at < last:
            opcode, size, channel, logged = header(data, at)
            end = at + 9 + size
            if opcode != message:
                page += self._other(opcode, data[at + 9 : min(end, last)], channels)
            elif channel in channels and end <= last:
                page.append((logged, channel, data[at + skip : end]))
            at = end
        return page

    def _other(self, opcode: int, record: bytes, channels: Collection[int]) -> Page:
        stream = ReadDataStream(io.BytesIO(record))
        try:
            if opcode == Opcode.CHUNK:
                return self._messages(self._unpacked(Chunk.read(stream)), channels)
            if opcode == Opcode.SCHEMA:
                schema = Schema.read(stream)
                self._types[schema.id] = schema.name
            elif opcode == Opcode.CHANNEL:
                channel = Channel.read(stream)
                topic = Topic(channel.topic, self._types.get(channel.schema_id, ""))
                self.channels.setdefault(channel.id, topic)
        except _FAILURES:
            self.damage = self.damage or _DAMAGED
        return []

    def _unpacked(self, chunk: Chunk) -> bytes:
        data, size, checksum = chunk.data, chunk.uncompressed_size, chunk.uncompressed_crc
        if chunk.compression:
            data = unpack(data, min(size, LARGEST_RECORD), chunk.compression)
        spoilt = len(data) == size and checksum and zlib.crc32(data) != checksum
        if spoilt or len(data) != size:
            self.damage = self.damage or _DAMAGED
        return b"" if spoilt else data


def _written(file: BinaryIO) -> int:
    """The file's length, less the zeros that a power cut can leave in place of its last pages."""
    end = file.seek(0, io.SEEK_END)
    while end:
        start = file.seek(max(end - PAGE_BYTES, 0))
        if written := len(file.read(end - start).rstrip(b"\0")):
            return start + written
        end = start
    return 0
