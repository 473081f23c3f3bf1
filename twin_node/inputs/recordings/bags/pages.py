"""What one file of a bag offers, whatever its format: CDR messages, a page at a time."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple, Protocol

PAGE_BYTES = 2**20
"""Bytes from which a page is full: the size of a recorder's own chunks."""


class Topic(NamedTuple):
    name: str
    type: str


Message = tuple[int, int, bytes]
"""The log time in ns, the channel's number, and the contents."""

Page = list[Message]


class Storage(Protocol):
    """An open file."""

    channels: dict[int, Topic]  # Those that have messages.
    counts: dict[int, int]  # Of each channel's messages.
    damage: str | None  # What had to be left out, as far as it has been read.

    def pages(self, channels: Collection[int]) -> Iterator[Page]:
        """The messages of one or more of these channels, by log time."""


def paged(messages: Iterable[Message]) -> Iterator[Page]:
    page: Page = []
    size = 0
    for message in messages:
        page.append(message)
        size += len(message[2])
        if size >= PAGE_BYTES or len(page) >= PAGE_BYTES // 64:
            yield page
            page, size = [], 0
    yield page
