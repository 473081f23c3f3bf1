"""The three messages that can carry an accelerometer's samples."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from twin_node.inputs.messages.cdr import Cursor, MalformedError

Samples = NDArray[np.float32]

AXES = "xyz"
FIELD_TYPES = {7: "f4", 8: "f8"}  # PointField's FLOAT32 and FLOAT64.

MOST_FIELDS = 256
"""Fields of a point, or dimensions of an array. Real ones have a handful."""

LOST_SAMPLE = 1.5
"""Periods between two Imu stamps from which a sample is more likely lost than late."""


def point_cloud(raw: bytes) -> tuple[float, Samples]:
    """The stamp, and those of the fields x, y and z that are there, in that order."""
    cursor = Cursor(raw)
    stamp, _ = cursor.header()
    height, width = cursor.integer(), cursor.integer()
    fields = {}
    for _ in range(_few(cursor.integer(), "fields")):
        name, offset, kind = cursor.text(), cursor.integer(), cursor.integer("B")
        cursor.integer()  # Of a field with several elements, the first is the sample.
        fields[name.lower()] = offset, kind
    order = ">" if cursor.integer("B") else "<"
    point_step, row_step, size = cursor.integer(), cursor.integer(), cursor.integer()
    data = cursor.skip(size)

    axes = [fields[axis] for axis in AXES if axis in fields]
    if not axes or any(kind not in FIELD_TYPES for _, kind in axes):
        raise MalformedError("needs one to three float32 fields named x, y and z")
    columns = [(offset, np.dtype(order + FIELD_TYPES[kind])) for offset, kind in axes]
    if not height * width:
        return stamp, np.empty((0, len(axes)), np.float32)
    row_step = max(row_step, width * point_step)  # Drivers of one-row clouds often leave it 0.
    if any(offset + dtype.itemsize > point_step for offset, dtype in columns):
        raise MalformedError("has a field that does not fit in `point_step`")
    if (height - 1) * row_step + width * point_step > size:
        raise MalformedError("has less `data` than its `width` and `height` say")
    packed = [(4 * axis, np.dtype(np.float32)) for axis in range(len(axes))]
    if columns == packed and point_step == 4 * len(axes) and height == 1:  # The usual case.
        values = np.frombuffer(raw, np.float32, width * len(axes), data)
        return stamp, _finite(values.reshape(width, len(axes)).copy())
    samples = np.empty((height, width, len(axes)), np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        for axis, (offset, dtype) in enumerate(columns):
            strides = row_step, point_step
            samples[..., axis] = np.ndarray((height, width), dtype, raw, data + offset, strides)
    return stamp, _finite(samples.reshape(-1, len(axes)))


def multi_array(raw: bytes) -> tuple[float, Samples]:
    """No stamp, and one axis unless the layout is (samples, axes) or (axes, samples)."""
    cursor, sizes = Cursor(raw), []
    for _ in range(_few(cursor.integer(), "dimensions")):
        _, size, _ = cursor.text(), cursor.integer(), cursor.integer()
        sizes.append(size)
    padding, count = cursor.integer(), cursor.integer()
    data = np.frombuffer(raw, cursor.order + "f4", count, cursor.skip(count, 4))[padding:]
    if len(sizes) <= 1 or not len(data):
        samples = data[:, None]
    elif len(sizes) == 2 and sizes[0] * sizes[1] == len(data) and min(sizes) <= len(AXES):
        samples = data.reshape(sizes) if sizes[1] <= len(AXES) else data.reshape(sizes).T
    else:
        raise MalformedError("has a layout that is not its samples by one to three axes")
    return 0.0, _finite(np.array(samples, dtype=np.float32, order="C"))


def imu(raw: bytes) -> tuple[float, Samples]:
    """The stamp, and the linear acceleration as one sample."""
    cursor = Cursor(raw)
    stamp, _ = cursor.header()
    cursor.skip(4 + 9 + 3 + 9, 8)  # Orientation and angular velocity, with their covariances.
    acceleration = np.frombuffer(raw, cursor.order + "f8", 3, cursor.skip(3, 8))
    with np.errstate(over="ignore", invalid="ignore"):
        return stamp, _finite(acceleration.astype(np.float32)[None])


def gather(singles: list[tuple[float, Samples]], rate: float) -> Iterator[tuple[float, Samples]]:
    """Join timed single samples into chunks, starting a new one wherever a sample is lost."""
    t = np.array([t for t, _ in singles])
    breaks = np.flatnonzero(abs(np.diff(t)) * rate > LOST_SAMPLE) + 1
    chunks = np.split(np.concatenate([sample for _, sample in singles]), breaks)
    return zip(t[[0, *breaks]].tolist(), chunks, strict=True)


def _few(count: int, what: str) -> int:
    if count > MOST_FIELDS:
        raise MalformedError(f"has more than {MOST_FIELDS} {what}")
    return count


def _finite(samples: Samples) -> Samples:
    if not np.isfinite(samples).all():
        raise MalformedError("has samples that are not finite")
    return samples
