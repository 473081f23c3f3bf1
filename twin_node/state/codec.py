"""The one encoding of all that is stored: MessagePack, with NumPy arrays as an extension.

A value becomes one or more named blobs. A large array is a blob of its own, named by its hash, so
that a baseline is not written again when the filter beside it has moved. Nothing is pickled:
opening a state runs no code from it.
"""

import hashlib
from collections.abc import Callable
from typing import Any

from msgspec import msgpack

INLINE = 1024
"""Bytes up to which an array stays in its value's blob."""

_ARRAY = 1


def encode(name: str, value: object) -> dict[str, bytes]:
    """The blob `name`, and those that it refers to, whose names begin with `name/`."""
    blobs = {}

    def extended(item: Any) -> object:
        import numpy as np

        if isinstance(item, np.generic):
            return item.item()
        if not isinstance(item, np.ndarray):
            raise TypeError(f"a state cannot hold a {type(item).__name__}")
        data, key = item.tobytes(), None
        if len(data) > INLINE:
            blobs[key := f"{name}/{hashlib.sha256(data).hexdigest()[:32]}"] = data
        return msgpack.Ext(_ARRAY, msgpack.encode([item.dtype.str, item.shape, key or data]))

    return {name: msgpack.encode(value, enc_hook=extended), **blobs}


def decode(name: str, blob: Callable[[str], bytes], kind: Any = Any) -> Any:
    """Raises `msgspec.DecodeError` unless it is of that `kind`."""

    def array(_: int, packed: memoryview) -> object:
        import numpy as np  # Late, since reading the status needs none.

        dtype, shape, data = msgpack.decode(packed)
        data = blob(data) if isinstance(data, str) else data
        return np.frombuffer(data, dtype).reshape(shape).copy()

    return msgpack.decode(blob(name), type=kind, ext_hook=array, dec_hook=lambda _, item: item)
