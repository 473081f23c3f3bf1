"""One file of a bag, as topics and CDR messages, whatever its format."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from rosbags import rosbag1
from rosbags.interfaces import Connection
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader

from twin_node.errors import RecordingError
from twin_node.recordings.bags.files import format_of
from twin_node.recordings.bags.salvage import CutMcap, CutSqlite, Message, Topic

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class Storage(Protocol):
    """An open file."""

    @property
    def topics(self) -> dict[Topic, int]:
        """How many messages there are of each topic."""

    def messages(self, topics: Collection[Topic]) -> Iterator[Message]:
        """The messages of one or more of these topics, by log time."""


@contextmanager
def open_storage(path: Path) -> Iterator[Storage]:
    """Raises RecordingError for what is no bag; a damaged one can raise anything."""
    with ExitStack() as stack:
        if format_of(path) == "zstd":
            path = _unpacked(path, Path(stack.enter_context(TemporaryDirectory())))
        kind = format_of(path)
        if kind == "ros1":
            yield _Ros1(stack.enter_context(rosbag1.Reader(path)))
        elif kind == "mcap":
            yield _whole(McapReader(path), stack) or CutMcap(path)
        elif kind == "sqlite":
            # rosbags does not look in the write-ahead log, where a killed recorder left its last.
            logged = path.with_name(path.name + "-wal").exists()
            yield (not logged and _whole(Sqlite3Reader(path), stack)) or CutSqlite(path, stack)
        else:
            raise RecordingError(
                "it does not begin like an MCAP, SQLite or ROS 1 bag"
                if path.stat().st_size
                else "it is empty"
            )


def unpack_message(raw: bytes) -> bytes:
    """A message that was compressed by itself; nothing, which is no message, if it is damaged."""
    try:
        return zstd.decompress(raw)
    except zstd.ZstdError:
        return b""


def _unpacked(path: Path, folder: Path) -> Path:
    unpacked = folder / path.stem
    with zstd.open(path) as source, unpacked.open("wb") as target, suppress(EOFError):
        shutil.copyfileobj(source, target)  # What is cut short unpacks to a bag that is.
    return unpacked


def _whole(reader: McapReader | Sqlite3Reader, stack: ExitStack) -> Storage | None:
    try:
        reader.open()
    except Exception:  # rosbags lets through whatever its parsers raise on a file cut short.
        return None
    stack.callback(reader.close)
    return _Indexed(reader)


class _Indexed:
    def __init__(self, reader: McapReader | Sqlite3Reader | rosbag1.Reader) -> None:
        self._reader = reader
        self._topic = {c.id: Topic(c.topic, c.msgtype) for c in reader.connections}
        self.topics = dict.fromkeys(self._topic.values(), 0)
        for connection in reader.connections:
            self.topics[self._topic[connection.id]] += connection.msgcount

    def messages(self, topics: Collection[Topic]) -> Iterator[Message]:
        topic = self._topic
        for connection, logged, raw in self._reader.messages(self._connections(topics)):
            yield topic[connection.id], logged, raw

    def _connections(self, topics: Collection[Topic]) -> list[Connection]:
        return [c for c in self._reader.connections if self._topic[c.id] in topics]


class _Ros1(_Indexed):
    def messages(self, topics: Collection[Topic]) -> Iterator[Message]:
        # The type system takes long to import, and only this conversion needs it.
        from rosbags.serde import SerdeError
        from rosbags.typesys import Stores, get_types_from_msg, get_typestore

        # The bag's own definitions serve, but for the header, which has no `seq` in ROS 2.
        header = get_types_from_msg("time stamp\nstring frame_id", "std_msgs/msg/Header")
        types = get_typestore(Stores.EMPTY)
        for connection in self._connections(topics):
            types.register(get_types_from_msg(connection.msgdef.data, connection.msgtype) | header)
        for topic, logged, raw in super().messages(topics):
            try:
                converted = bytes(types.ros1_to_cdr(raw, topic.type))
            except SerdeError:
                converted = b""  # Which the collector reports as unusable.
            yield topic, logged, converted
