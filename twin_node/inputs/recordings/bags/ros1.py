"""ROS 1 bags, whose messages are converted to CDR so that one decoder serves all."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path

from rosbags import rosbag1
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from twin_node.common.errors import RecordingError
from twin_node.inputs.recordings.bags.pages import Message, Page, Topic, paged


class Ros1:
    """A `Storage`."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        try:
            self._reader = stack.enter_context(rosbag1.Reader(path))
        except rosbag1.ReaderError as error:
            raise RecordingError(
                f"{error} If its recorder was killed, `rosbag reindex` mends a ROS 1 bag."
            ) from None
        used = [each for each in self._reader.connections if each.msgcount]
        self.channels = {each.id: Topic(each.topic, each.msgtype) for each in used}
        self.counts = {each.id: each.msgcount for each in used}
        self.damage: str | None = None

    def pages(self, channels: Collection[int]) -> Iterator[Page]:
        return paged(self._messages(channels))

    def _messages(self, channels: Collection[int]) -> Iterator[Message]:
        wanted = [each for each in self._reader.connections if each.id in channels]
        # The bag's own definitions serve, but for the header, which has no `seq` in ROS 2.
        header = get_types_from_msg("time stamp\nstring frame_id", "std_msgs/msg/Header")
        types = get_typestore(Stores.EMPTY)
        for connection in wanted:
            types.register(get_types_from_msg(connection.msgdef.data, connection.msgtype) | header)
        for connection, logged, raw in self._reader.messages(wanted):
            try:
                converted = bytes(types.ros1_to_cdr(raw, connection.msgtype))
            except SerdeError:
                converted = b""  # Which the collector reports as unusable.
            yield logged, connection.id, converted
