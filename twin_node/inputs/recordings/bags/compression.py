"""Unpacks what a recorder has compressed: whole files, chunks or single messages."""

from __future__ import annotations

import sys
from contextlib import suppress
from pathlib import Path

import lz4.frame  # type: ignore[import-untyped]

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_BLOCK = 2**17  # Bytes: the format's own largest block.


def unpack(packed: bytes, most: int, method: str = "zstd") -> bytes:
    """Up to `most` bytes: what there is if the data is cut short, and nothing if it is damaged."""
    try:
        unpacker = lz4.frame.LZ4FrameDecompressor() if method == "lz4" else zstd.ZstdDecompressor()
        return bytes(unpacker.decompress(packed, most))
    except (zstd.ZstdError, RuntimeError):
        return b""


def unpack_file(path: Path, folder: Path) -> Path:
    """A file that is cut short unpacks to one that is."""
    unpacked = folder / path.stem
    with zstd.open(path) as source, unpacked.open("wb") as target, suppress(EOFError):
        while block := source.read1(_BLOCK):
            target.write(block)
    return unpacked
