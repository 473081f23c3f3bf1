"""Snapshots as JSON, with large arrays kept apart under their hash.

Most large arrays, such as a reference's covariance, do not change between two saves, and so are
not written again. Nothing is pickled: opening a state folder runs no code from it.
"""

import base64
import hashlib
import json
from collections.abc import Callable
from typing import Any

import numpy as np

from twin_node.common.signals import Snapshot

INLINE = 1024
"""Bytes up to which an array stays in the document."""


def encode(snapshot: Snapshot) -> tuple[str, dict[str, bytes]]:
    """The document, and the arrays that it refers to."""
    arrays: dict[str, bytes] = {}

    def plain(value: object) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"a snapshot cannot hold a {type(value).__name__}")
        data = value.tobytes()
        if len(data) <= INLINE:
            return {"$array": [value.dtype.str, value.shape, base64.b64encode(data).decode()]}
        arrays[key := _hash(data)] = data
        return {"$stored": [value.dtype.str, value.shape, key]}

    return json.dumps(snapshot, default=plain, separators=(",", ":")), arrays


def decode(text: str, fetch: Callable[[str], bytes]) -> Snapshot:
    """Raises `ValueError` if the document or an array is not as it was written."""

    def revive(node: dict[str, Any]) -> Any:
        if isinstance(node.get("$array"), list):
            kind, shape, encoded = node["$array"]
            data = base64.b64decode(encoded)
        elif isinstance(node.get("$stored"), list):
            kind, shape, key = node["$stored"]
            if _hash(data := fetch(key)) != key:
                raise ValueError("an array does not match its checksum")
        else:
            return node
        return np.frombuffer(data, kind).reshape(shape).copy()

    snapshot: Snapshot = json.loads(text, object_hook=revive)
    return snapshot


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
