"""MCAP files, whole or not, through the `mcap` library.

Two things are done here: cutting a chunk into its messages, at which the library is many times
slower (see benchmarks/bags.py), and unpacking a chunk that is cut short.
"""

from __future__ import annotations

import io
import struct
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

import numpy as np
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, ChunkIndex, Message, Schema
from mcap.stream_reader import MAGIC_SIZE, StreamReader
from numpy.typing import NDArray

from twin_node.common.signals import Indices
from twin_node.inputs.recordings.bags.compression import unpack
from twin_node.inputs.recordings.bags.pages import PAGE_BYTES, Page, Topic

LARGEST_RECORD = 2**28
"""Bytes. Recorders write chunks of about 1 MB, so a length beyond this is damage."""

_DAMAGED = "a part of it is damaged"
_FAILURES = McapError, struct.error, ValueError, OverflowError, MemoryError, OSError
_NEVER = 2**64 - 1  # The latest log time.
_RECORD = struct.Struct("<BQ")  # Its opcode, and the length of the rest.
_MESSAGE = np.dtype("u1, <u8, <u2, <u4, <u8, <u8")  # What comes before a message's contents.
_MESSAGE.names = "opcode", "length", "channel", "sequence", "logged", "published"


class _Part(NamedTuple):
    """A range of bytes with a chunk in it, or with messages that are in none."""

    earliest: int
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
        horizons, waiting = [part.earliest for part in self._parts[1:]] + [_NEVER], list[Page]()
        missing = sum(self.counts[channel] for channel in channels)
        for part, horizon in zip(self._parts, horizons, strict=True):
            if not (pages := [*waiting, *self._read(part, channels)]):
                continue
            page = _in_order(pages)
            due = int(page.t.searchsorted(np.uint64(horizon), "right"))  # Chunks may overlap.
            yield page[:due]
            waiting, missing = [page[due:]] if due < len(page) else [], missing - due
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
        start, length = self._file.seek(chunk.chunk_start_offset), chunk.chunk_length - _RECORD.size
        if self._file.read(_RECORD.size) != _RECORD.pack(Opcode.CHUNK, length):
            raise McapError("the index is damaged")
        return _Part(chunk.message_start_time, start, start + chunk.chunk_length)

    def _scanned(self) -> list[_Part]:
        """The same from reading it all, as after a recorder was killed."""
        file, parts, start, earliest = self._file, [], MAGIC_SIZE, _NEVER
        written = _written(file)
        file.seek(0)
        try:
            reader = StreamReader(file, emit_chunks=True, record_size_limit=LARGEST_RECORD)
            for each in (each for each in reader.records if isinstance(each, Chunk | Message)):
                logged = each.message_start_time if isinstance(each, Chunk) else each.log_time
                earliest = min(earliest, logged)
                if isinstance(each, Chunk) or file.tell() - start > PAGE_BYTES:
                    parts.append(_Part(earliest, start, min(file.tell(), written)))
                    start, earliest = file.tell(), _NEVER
        except _FAILURES:
            self.damage = "it is cut short"
        parts.append(_Part(earliest, start, written))
        pages = (page for part in parts for page in self._read(part, range(2**16)))
        self.counts = Counter(channel for page in pages for channel in page.channel.tolist())
        return parts

    def _read(self, part: _Part, channels: Collection[int]) -> list[Page]:
        self._file.seek(part.start)
        data = self._file.read(min(max(part.end - part.start, 0), LARGEST_RECORD))
        return self._records(data, channels)

    def _records(self, data: bytes, channels: Collection[int]) -> list[Page]:
        """The messages among a run of records, and then those in its chunks."""
        edges = _edges(data)
        starts, ends = edges[:-1], edges[1:]
        is_message = np.frombuffer(data, np.uint8)[starts] == Opcode.MESSAGE.value
        whole = is_message & (ends - starts >= _MESSAGE.itemsize) & (ends <= len(data))
        pages = [_messages(data, starts[whole], ends[whole], channels)] if whole.any() else []
        for start, end in zip(starts[~is_message], ends[~is_message], strict=True):
            pages += self._other(data[start], data[start + _RECORD.size : end], channels)
        return pages

    def _other(self, opcode: int, record: bytes, channels: Collection[int]) -> list[Page]:
        stream = ReadDataStream(io.BytesIO(record))
        try:
            if opcode == Opcode.CHUNK:
                return self._records(self._unpacked(Chunk.read(stream)), channels)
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


def _edges(data: bytes) -> Indices:
    """Where each record begins, and where the last one ends, which may be beyond the data."""
    edges, at, header, last = [0], 0, _RECORD.unpack_from, len(data) - _RECORD.size
    if last >= 0 and len(data) % (size := _RECORD.size + header(data)[1]) == 0:
        lengths = np.ndarray(len(data) // size, "<u8", data, 1, (size,))
        if (lengths == lengths[0]).all():  # As when one topic was recorded.
            return np.arange(0, len(data) + 1, size)
    while at <= last:
        at += _RECORD.size + header(data, at)[1]
        edges.append(at)
    edges[-1] = min(at, len(data) + 1)
    return np.array(edges)


def _messages(data: bytes, starts: Indices, ends: Indices, channels: Collection[int]) -> Page:
    """Those of these message records that are on one of the channels."""
    heads = _at_each_byte(data, _MESSAGE.itemsize)[starts].view(_MESSAGE)
    channel = heads["channel"]
    wanted = np.array([n in channels for n in range(int(channel.max()) + 1)])
    rows = np.flatnonzero(wanted[channel])
    first = starts[rows] + _MESSAGE.itemsize
    return Page(heads["logged"][rows], channel[rows], _cut(data, first, ends[rows] - first))


def _cut(data: bytes, starts: Indices, sizes: Indices) -> NDArray[np.object_]:
    """These pieces as `bytes`, all those of one size in one step."""
    pieces, left = np.full(len(starts), b"", object), np.flatnonzero(sizes)
    while len(left):
        alike = sizes[left] == (size := int(sizes[left[0]]))
        pieces[left[alike]] = _at_each_byte(data, size)[starts[left[alike]]].astype(object)
        left = left[~alike]
    return pieces


def _at_each_byte(data: bytes, size: int) -> NDArray[np.void]:
    """A view of the `size` bytes that begin at each place."""
    return np.ndarray(len(data) - size + 1, f"V{size}", data, 0, (1,))


def _in_order(pages: list[Page]) -> Page:
    page = Page.join(pages) if len(pages) > 1 else pages[0]
    return page[page.t.argsort(kind="stable")] if (page.t[1:] < page.t[:-1]).any() else page


def _written(file: BinaryIO) -> int:
    """The file's length, less the zeros that a power cut can leave in place of its last pages."""
    end = file.seek(0, io.SEEK_END)
    while end:
        start = file.seek(max(end - PAGE_BYTES, 0))
        if written := len(file.read(end - start).rstrip(b"\0")):
            return start + written
        end = start
    return 0
