"""A control loop's samples on their way to the estimator: one by one in, and in batches out.

Each message is a marshalled tuple, which takes a microsecond to make: when it was given, on the
monotonic clock; its date; a vibration sensor's name or None; and its arrays' bytes.
"""

import marshal
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from twin_node.common.signals import Array, Batch, JointBlock, VibrationChunk

LONGEST_BATCH = 2.0
"""Seconds of data. A backlog is taken in parts, so that models keep coming meanwhile."""


def pack_sample(arrival: float, t: float, signals: Mapping[str, Array]) -> bytes:
    return _pack(arrival, t, None, {name: x.tobytes() for name, x in signals.items()})


def pack_chunk(arrival: float, chunk: VibrationChunk) -> bytes:
    return _pack(
        arrival, chunk.t, str(chunk.sensor), (chunk.samples.tobytes(), chunk.samples.shape)
    )


def _pack(arrival: float, t: float, sensor: str | None, data: Any) -> bytes:
    """`marshal` would take one of NumPy's floats for its bytes."""
    return marshal.dumps((float(arrival), float(t), sensor, data))


def arrival(message: bytes) -> float:
    return float(marshal.loads(message)[0])


def unpack(messages: Iterable[bytes], joints: int) -> tuple[Batch, bool]:
    """The first `LONGEST_BATCH` of them, and whether it stopped there."""
    times: list[float] = []
    rows: list[dict[str, bytes]] = []
    chunks, more = [], False
    for _, t, sensor, data in map(marshal.loads, messages):
        if sensor is not None:
            samples = np.frombuffer(data[0], np.float32).reshape(data[1])
            chunks.append(VibrationChunk(sensor, t, samples))
            continue
        times.append(t)
        rows.append(data)
        if more := abs(t - times[0]) >= LONGEST_BATCH:
            break
    block = JointBlock.of(np.array(times), joints)
    for name in {name for row in rows for name in row}:
        column, given = vars(block)[name], [i for i, row in enumerate(rows) if name in row]
        values = np.frombuffer(b"".join([rows[i][name] for i in given]))
        column[given] = values.reshape(len(given), *column.shape[1:])
    return Batch(block, tuple(chunks)), more
