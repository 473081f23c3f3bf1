"""Reading what is left of a ROS 2 bag whose recorder was killed, or whose copy was cut short.

Such a file has no index, so rosbags refuses it. The messages before the cut are all there.
"""

from __future__ import annotations

import shutil
import sqlite3
import struct
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, suppress
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

import lz4.frame  # type: ignore[import-untyped]

from twin_node.recordings.bags.files import MCAP

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class Topic(NamedTuple):
    name: str
    type: str


Message = tuple[Topic, int, bytes]  # With its log time in ns.

SCHEMA, CHANNEL, MESSAGE, CHUNK, DATA_END = 0x03, 0x04, 0x05, 0x06, 0x0F  # MCAP's record types.

LARGEST_RECORD = 2**28
"""Bytes. Recorders write chunks of about 1 MB, so a length beyond this is damage."""


class CutMcap:
    """An MCAP file, read record by record from its beginning."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.topics: dict[Topic, int] = Counter(topic for topic, _, _ in self._all())

    def messages(self, topics: Collection[Topic]) -> Iterator[Message]:
        return (message for message in self._all() if message[0] in topics)

    def _all(self) -> Iterator[Message]:
        types: dict[int, str] = {}
        channels: dict[int, Topic] = {}
        # After a power cut, a file can end in anything. The first nonsense is its end.
        with self._path.open("rb") as file, suppress(struct.error, zstd.ZstdError, RuntimeError):
            file.seek(len(MCAP))
            for kind, record in _records(file):
                if kind == MESSAGE:
                    channel, _, logged, _ = struct.unpack_from("<HIQQ", record)
                    if channel in channels:
                        yield channels[channel], logged, record[22:]
                elif kind == SCHEMA:
                    types[struct.unpack_from("<H", record)[0]] = _text(record, 2)
                elif kind == CHANNEL:
                    channel, schema = struct.unpack_from("<HH", record)
                    channels[channel] = Topic(_text(record, 4), types.get(schema, ""))


def _records(file: BinaryIO, in_chunk: bool = False) -> Iterator[tuple[int, bytes]]:
    """The whole records, those of a chunk that is not whole included."""
    while len(head := file.read(9)) == 9:
        kind, size = struct.unpack("<BQ", head)
        if kind in (0, DATA_END) or size > LARGEST_RECORD:
            return
        record = file.read(size)
        if kind == CHUNK and not in_chunk:
            yield from _records(BytesIO(_contents(record)), in_chunk=True)
        elif len(record) == size:
            yield kind, record


def _contents(chunk: bytes) -> bytes:
    compression = _text(chunk, 28)
    data = chunk[28 + 4 + len(compression) + 8 :]
    if not compression:
        return data
    decompressor = (
        lz4.frame.LZ4FrameDecompressor() if compression == "lz4" else zstd.ZstdDecompressor()
    )
    return bytes(decompressor.decompress(data, LARGEST_RECORD))


def _text(record: bytes, at: int) -> str:
    (size,) = struct.unpack_from("<I", record, at)
    return record[at + 4 : at + 4 + size].decode(errors="replace")


class CutSqlite:
    """An SQLite bag, read in the order of writing up to the first page that is missing."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        # SQLite folds a write-ahead log into its database, so it is given copies.
        folder = Path(stack.enter_context(TemporaryDirectory()))
        for suffix in ("", "-wal"):
            if (part := path.with_name(path.name + suffix)).exists():
                shutil.copyfile(part, folder / f"bag{suffix}")
        self._database = stack.enter_context(closing(sqlite3.connect(folder / "bag")))
        self._database.execute("PRAGMA writable_schema = ON")  # Tolerates a file that is too short.
        rows = self._database.execute("SELECT id, name, type FROM topics")
        self._topic = {number: Topic(name, kind) for number, name, kind in rows}
        self.topics: dict[Topic, int] = Counter(
            t for t, _, _ in self.messages(self._topic.values())
        )

    def messages(self, topics: Collection[Topic]) -> Iterator[Message]:
        wanted = {number: topic for number, topic in self._topic.items() if topic in topics}
        with suppress(sqlite3.DatabaseError):
            query = "SELECT topic_id, timestamp, data FROM messages ORDER BY id"
            for number, logged, raw in self._database.execute(query):
                if number in wanted and raw:
                    yield wanted[number], logged, raw
