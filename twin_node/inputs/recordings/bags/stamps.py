"""Puts dates into the headers of raw messages, so that every decoder sees one clock."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from twin_node.common.errors import RecordingError
from twin_node.common.signals import Array
from twin_node.inputs.messages.cdr import PREFIX, MalformedError, byte_order
from twin_node.inputs.messages.inputs import AUDIO_INFO, MULTI_ARRAY, POINT_CLOUD, Input
from twin_node.inputs.messages.vibration import point_cloud
from twin_node.inputs.recordings.bags.contents import Stretch
from twin_node.inputs.recordings.bags.pages import Topic
from twin_node.inputs.recordings.dating import Dating, Times, is_undated
from twin_node.model.config import Config

_STAMP_END = PREFIX + 8  # A header comes first, and begins with seconds and nanoseconds.


def with_dates(
    stretch: Stretch, routes: Mapping[Topic, Input], config: Config, dating: Dating
) -> Stretch:
    """The same messages, with dates for stamps and for log times. Raises `RecordingError`."""
    received = {topic: dating.received(np.asarray(logged)) for topic, _, logged in stretch}
    undated: dict[str, Times] = {}
    keys: dict[Topic, str] = {}
    for topic, raws, _ in stretch:
        source = routes[topic]
        has_header = topic.type in source.types and topic.type not in (MULTI_ARRAY, AUDIO_INFO)
        if has_header and source.key not in undated and is_undated(stamps := _stamps(raws)).any():
            keys[topic] = source.key
            undated[source.key] = Times(stamps, received[topic])
            if source.sensor and topic.type == POINT_CLOUD:  # It is sent after its last sample.
                length = _samples(raws[0]) / config.vibration[source.sensor].rate_hz
                undated[source.key] = Times(stamps, received[topic] - length)
    offsets = dating.offsets(undated)
    return [
        (
            topic,
            list(map(_moved, raws, offsets[keys[topic]].tolist())) if topic in keys else raws,
            received[topic],
        )
        for topic, raws, _ in stretch
    ]


def _stamps(raws: list[bytes]) -> Array:
    """In seconds; 0 for what is not plain CDR, which its decoder will report."""
    heads = np.array(raws, f"S{_STAMP_END}")  # Cut to that length, or padded with zeros.
    words = heads.view("<u4").reshape(len(raws), -1)
    encoding = words[:, 0] & 0xFFFF
    big, little = encoding == 0, encoding == 0x100
    if big.any():
        words = np.where(big[:, None], words.byteswap(), words)
    stamps = np.where(big | little, words[:, 1].astype(np.int32) + words[:, 2] / 1e9, 0.0)
    for row in np.flatnonzero(is_undated(stamps)).tolist():  # What is cut short has none.
        if len(raws[row]) < _STAMP_END:
            stamps[row] = 0.0
    return stamps


def _samples(cloud: bytes) -> int:
    with suppress(MalformedError):
        return len(point_cloud(cloud)[1])
    return 0


def _moved(raw: bytes, offset: float) -> bytes:
    if not offset:
        return raw
    layout = byte_order(raw) + "iI"
    seconds, nanoseconds = struct.unpack_from(layout, raw, PREFIX)
    stamp = divmod(seconds * 10**9 + nanoseconds + round(offset * 1e6) * 1000, 10**9)
    if not -(2**31) <= stamp[0] < 2**31:
        raise RecordingError(
            "its stamps would be dated past 2038, where those of ROS end; check --start, or the "
            "recorder's clock"
        )
    return raw[:PREFIX] + struct.pack(layout, *stamp) + raw[_STAMP_END:]
