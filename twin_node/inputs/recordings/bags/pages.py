"""What one file of a bag offers, whatever its format: CDR messages, a page at a time."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from twin_node.common.signals import Indices, Rows

PAGE_BYTES = 2**20
"""Bytes from which a page is full: the size of a recorder's own chunks."""


class Topic(NamedTuple):
    name: str
    type: str


Message = tuple[int, int, bytes]
"""The log time in ns, the channel's number, and the contents."""


@dataclass(frozen=True)
class Page(Rows):
    """Messages, as three columns. `t` is the log time in whole ns."""

    channel: Indices
    raw: NDArray[np.object_]  # Of `bytes`.


class Storage(Protocol):
    """An open file."""

    channels: dict[int, Topic]  # Those that have messages.
    counts: dict[int, int]  # Of each channel's messages.
    damage: str | None  # What had to be left out, as far as it has been read.

    def pages(self, channels: Collection[int]) -> Iterator[Page]:
        """The messages of one or more of these channels, by log time."""


def paged(messages: Iterable[Message]) -> Iterator[Page]:
    page: list[Message] = []
    size = 0
    for message in messages:
        page.append(message)
        size += len(message[2])
        if size >= PAGE_BYTES or len(page) >= PAGE_BYTES // 64:
            yield _columns(page)
            page, size = [], 0
    if page:
        yield _columns(page)


def _columns(messages: Sequence[Message]) -> Page:
    logged, channels, raws = zip(*messages, strict=True)
    return Page(np.array(logged), np.array(channels), np.array(raws, object))
