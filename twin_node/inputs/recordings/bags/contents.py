"""The messages of a whole bag, across its files, before any configuration is applied."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Generator, Iterator
from pathlib import Path

import numpy as np

from twin_node.common.errors import RecordingError
from twin_node.common.signals import Array
from twin_node.inputs.messages.collector import LARGEST_MESSAGE
from twin_node.inputs.recordings.bags.compression import unpack
from twin_node.inputs.recordings.bags.files import ZSTD, files_of
from twin_node.inputs.recordings.bags.pages import Page, Topic
from twin_node.inputs.recordings.bags.storage import as_recording_error, open_storage

MOST_MESSAGES = 4096
"""In one stretch: a whole page of an arm's, and 8 MB a signal with 256 joints."""

Stretch = list[tuple[Topic, list[bytes], Array]]
"""For some stretch of log time, each topic's messages and when they were logged."""


class Contents:
    """Raises RecordingError, on opening and on reading."""

    def __init__(self, path: Path) -> None:
        with as_recording_error(path):
            files = files_of(path)
            if not files:
                raise RecordingError("there is no .mcap, .db3 or .bag file in it")
            if len(files) > 1 and not files[-1].stat().st_size:
                files.pop()  # The recorder was stopped just as it began a new file.
        self.counts = Counter[Topic]()
        self.damage: dict[Path, str] = {}  # Of the files that have been read.
        self._topics: dict[Path, set[Topic]] = {}
        for file in files:
            with open_storage(file) as storage:
                self._topics[file] = set(storage.channels.values())
                for channel, topic in storage.channels.items():
                    self.counts[topic] += storage.counts[channel]

    def stretches(
        self, topics: Collection[Topic], seconds: float
    ) -> Generator[Stretch, None, None]:
        """These topics' messages in order, at most `seconds` of log time at once."""
        for file, held in self._topics.items():
            if held.isdisjoint(topics):
                continue
            with open_storage(file) as storage:
                channels = {n: topic for n, topic in storage.channels.items() if topic in topics}
                for page in storage.pages(channels):
                    if page:
                        yield from _cut(page, channels, seconds)
                if storage.damage:
                    self.damage[file] = storage.damage


def _cut(page: Page, channels: dict[int, Topic], seconds: float) -> Iterator[Stretch]:
    logged = page.t / 1e9
    topics = list(dict.fromkeys(channels.values()))  # ROS 1 has a channel for each publisher.
    which = np.zeros(len(page), int)
    for channel, topic in channels.items():
        which[page.channel == channel] = topics.index(topic)
    reached, first = np.maximum.accumulate(logged), 0
    while first < len(page):
        last = int(np.searchsorted(reached, reached[first] + seconds, side="right"))
        rows = slice(first, first := min(last, first + MOST_MESSAGES))
        yield [
            (topic, _unpacked(page.raw[rows][own].tolist()), logged[rows][own])
            for place, topic in enumerate(topics)
            if (own := which[rows] == place).any()
        ]


def _unpacked(raws: list[bytes]) -> list[bytes]:
    """A recorder compresses either all single messages or none."""
    if not raws[0].startswith(ZSTD):
        return raws
    return [unpack(raw, LARGEST_MESSAGE + 1) for raw in raws]
