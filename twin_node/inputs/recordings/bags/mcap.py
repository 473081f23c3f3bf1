"""MCAP files, whole or not. The format is described at mcap.dev/spec.

rosbags refuses a file whose recorder was killed, and takes several times as long for a whole one.
"""

from __future__ import annotations

import math
import os
import struct
import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from operator import itemgetter
from typing import BinaryIO, NamedTuple

import lz4.frame  # type: ignore[import-untyped]

from twin_node.inputs.recordings.bags.files import MCAP
from twin_node.inputs.recordings.bags.pages import PAGE_BYTES, Page, Topic
from twin_node.inputs.recordings.bags.zstandard import unpack

FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, STATISTICS = 0x02, 0x03, 0x04, 0x05, 0x06, 0x0B

LARGEST_RECORD = 2**28
"""Bytes. Recorders write chunks of about 1 MB, so a length beyond this is damage."""

_RECORD = struct.Struct("<BQ")  # Kind and length.
_MESSAGE = struct.Struct("<BQH4xQ8x")  # The same, then channel and log time.
_CHUNK = struct.Struct("<9xQ8xQI")  # First log time, unpacked size and checksum.
_TIME = itemgetter(0)


class _Span(NamedTuple):
    """A chunk, or a run of messages that are in none."""

    earliest: int
    start: int
    end: int


class Mcap:
    """A `Storage`. It needs no index: each chunk says when it begins."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._types = file, dict[int, str]()
        self.channels: dict[int, Topic] = {}
        self.counts: dict[int, int] = {}
        self.damage: str | None = None
        self._length = _written(file)
        self._spans = self._walk()
        if not self.counts or self.counts.keys() - self.channels or not self._types:
            messages = (each for span in self._spans for each in self._read(span, range(2**16)))
            self.counts = Counter(channel for _, channel, _ in messages)
        self.channels = {n: topic for n, topic in self.channels.items() if self.counts.get(n)}

    def pages(self, channels: Collection[int]) -> Iterator[Page]:
        spans, waiting = sorted(self._spans), Page()
        horizons = [span.earliest for span in spans[1:]] + [math.inf]
        for span, horizon in zip(spans, horizons, strict=False):
            waiting += self._read(span, channels)
            waiting.sort(key=_TIME)
            due = bisect_left(waiting, horizon + 1, key=_TIME)  # Chunks may overlap in time.
            yield waiting[:due]
            del waiting[:due]

    def _walk(self) -> list[_Span]:
        """Step over the outermost records, noting definitions and where the messages are."""
        file, at, spans, loose = self._file, len(MCAP), list[_Span](), False
        with suppress(struct.error):
            while file.seek(at) < self._length:
                head = file.read(_CHUNK.size)
                kind, size = _RECORD.unpack_from(head)
                if kind == FOOTER:
                    return spans
                if not kind or size > LARGEST_RECORD:  # A power cut can leave anything.
                    break
                end = at + _RECORD.size + size
                if kind == CHUNK:
                    spans.append(_Span(_CHUNK.unpack(head)[0], at, end))
                elif kind == MESSAGE:
                    span = _Span(_MESSAGE.unpack_from(head)[3], at, end)
                    if loose and end - spans[-1].start < PAGE_BYTES:
                        before = spans.pop()
                        span = _Span(min(span.earliest, before.earliest), before.start, end)
                    spans.append(span)
                elif kind in (SCHEMA, CHANNEL, STATISTICS):
                    file.seek(at + _RECORD.size)
                    self._define(kind, file.read(size))
                at, loose = end, kind == MESSAGE
        self.damage = "it is cut short"
        return spans

    def _read(self, span: _Span, channels: Collection[int]) -> Page:
        self._file.seek(span.start)
        data, page = self._file.read(min(span.end, self._length) - span.start), Page()
        # This loop is most of the cost of reading a bag.
        at, header, skip, keep = 0, _MESSAGE.unpack_from, _MESSAGE.size, page.append
        with suppress(struct.error):  # At the end, or where the data is cut.
            if data[0] == CHUNK:
                data = self._contents(data)
            last, data = len(data), data + bytes(skip)
            while True:
                kind, size, channel, logged = header(data, at)
                end = at + 9 + size
                if end > last:
                    break
                if kind != MESSAGE:
                    self._define(kind, data[at + 9 : end])
                elif channel in channels:
                    keep((logged, channel, data[at + skip : end]))
                at = end
        return page

    def _contents(self, chunk: bytes) -> bytes:
        _, size, checksum = _CHUNK.unpack_from(chunk)
        compression, most = _text(chunk, _CHUNK.size), min(size, LARGEST_RECORD)
        data = chunk[_CHUNK.size + 4 + len(compression) + 8 :]
        if compression == "lz4":
            try:
                data = bytes(lz4.frame.LZ4FrameDecompressor().decompress(data, most))
            except RuntimeError:
                data = b""
        elif compression:
            data = unpack(data, most)
        spoilt = len(data) == size and checksum and zlib.crc32(data) != checksum
        if spoilt or len(data) != size:
            self.damage = self.damage or "a part of it is damaged"
        return b"" if spoilt else data

    def _define(self, kind: int, record: bytes) -> None:
        if kind == SCHEMA:
            self._types[struct.unpack_from("<H", record)[0]] = _text(record, 2)
        elif kind == CHANNEL:
            channel, schema = struct.unpack_from("<HH", record)
            self.channels[channel] = Topic(_text(record, 4), self._types.get(schema, ""))
        elif kind == STATISTICS:
            (size,) = struct.unpack_from("<42xI", record)
            self.counts = dict(struct.iter_unpack("<HQ", record[46 : 46 + size]))


def _written(file: BinaryIO) -> int:
    """The file's length, less the zeros that a power cut can leave in place of its last pages."""
    end = file.seek(0, os.SEEK_END)
    while end:
        start = file.seek(max(end - PAGE_BYTES, 0))
        if written := len(file.read(end - start).rstrip(b"\0")):
            return start + written
        end = start
    return 0


def _text(record: bytes, at: int) -> str:
    (size,) = struct.unpack_from("<I", record, at)
    return record[at + 4 : at + 4 + size].decode(errors="replace")
