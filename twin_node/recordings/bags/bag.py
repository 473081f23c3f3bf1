"""A bag as a recording."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from twin_node.config import Config
from twin_node.errors import RecordingError
from twin_node.messages.collector import MOST_WAITING, Collector
from twin_node.messages.inputs import inputs_of
from twin_node.recordings.bags.files import ZSTD, files_of
from twin_node.recordings.bags.salvage import Topic
from twin_node.recordings.bags.storage import open_storage, unpack_message
from twin_node.recordings.bags.topics import match_topics
from twin_node.signals import Batch

BATCH = 10**9
"""Nanoseconds of log time in a batch: enough rows for NumPy to pay, and little memory."""

LARGEST_BATCH = MOST_WAITING // 2
"""Bytes at which a batch ends early, so that the collector never has to drop a message."""

STRAY = 60.0
"""Seconds from its batch's median at which a first stamp is not taken for the bag's start."""

MOST_LISTED = 20
"""Names in an error message."""


class Bag:
    """The configured topics of a bag. Raises RecordingError, on opening and on reading."""

    def __init__(self, path: Path, config: Config) -> None:
        self.path, self.progress, self._config = path, 0.0, config
        self._topics = self._survey()
        held = Counter[Topic]()
        for topics in self._topics.values():
            held.update(topics)
        with self._explained(path):
            inputs = match_topics(inputs_of(config), {topic.name for topic in held})
        self._routes = {topic: inputs[topic.name] for topic in held if topic.name in inputs}
        self._total = sum(held[topic] for topic in self._routes)
        self.start = self._first_stamp(held)
        self.progress = 0.0

    def batches(self) -> Iterator[Batch]:
        return self._read(Collector(self._config))

    def _survey(self) -> dict[Path, dict[Topic, int]]:
        """The topics that have messages, file by file."""
        with self._explained(self.path):
            files = files_of(self.path)
            if not files:
                raise RecordingError("there is no .mcap, .db3 or .bag file in it")
            if len(files) > 1 and not files[-1].stat().st_size:
                files.pop()  # The recorder was stopped just as it began a new file.
        survey = {}
        for file in files:
            with self._explained(file), open_storage(file) as storage:
                survey[file] = {topic: count for topic, count in storage.topics.items() if count}
        return survey

    def _read(self, collector: Collector) -> Generator[Batch, None, None]:
        add, routes = collector.add, self._routes
        done = begin = end = 0
        self.progress = 0.0
        for file, topics in self._topics.items():
            if not (wanted := routes.keys() & topics):
                continue
            with self._explained(file), open_storage(file) as storage:
                for topic, logged, raw in storage.messages(wanted):
                    if not begin <= logged < end or collector.waiting > LARGEST_BATCH:
                        if done:
                            self.progress = min(done / self._total, 1.0)
                            yield collector.take()
                        begin, end = logged - BATCH, logged + BATCH
                    if raw.startswith(ZSTD):
                        raw = unpack_message(raw)
                    add(routes[topic], topic.type, raw, logged / 1e9)
                    done += 1
        self.progress = 1.0
        yield collector.take()

    def _first_stamp(self, held: Collection[Topic]) -> float:
        collector, causes = Collector(self._config), dict[str, None]()
        with closing(self._read(collector)) as batches:
            for batch in batches:
                stamps = np.append(batch.joints.t, [chunk.t for chunk in batch.chunks])
                if len(stamps):
                    middle = np.sort(stamps)[len(stamps) // 2]
                    return float(stamps[abs(stamps - middle) < STRAY].min())
                causes.update(dict.fromkeys(finding.message for finding in batch.findings))
        raise RecordingError(" ".join([self._nothing_configured(held, collector), *causes]))

    def _nothing_configured(self, held: Collection[Topic], collector: Collector) -> str:
        if collector.other_joints:
            return (
                f"{self.path}: it has none of the configured joints"
                f" ({_some(self._config.joint_names)}). Its joints are"
                f" {_some(collector.other_joints)}; name those under `joints` in the configuration."
            )
        if not held:
            return f"{self.path}: it holds no messages."
        topics = [f"{topic.name} ({topic.type})" for topic in sorted(held)]
        return (
            f"{self.path}: it has no joint states on {self._config.topics.joint_states}, and no"
            f" vibration on a configured topic. It holds {_some(topics)}; name the right one under"
            " `topics` in the configuration."
        )

    @staticmethod
    @contextmanager
    def _explained(path: Path) -> Iterator[None]:
        try:
            yield
        except RecordingError as error:
            raise RecordingError(f"{path}: {error}") from error
        except OSError as error:
            raise RecordingError(f"{path}: {error.strerror or error}") from error
        except Exception as error:  # rosbags lets through whatever its parsers raise on damage.
            cause = str(error) or type(error).__name__
            raise RecordingError(f"{path}: it cannot be read as a bag: {cause}") from error


def _some(names: Collection[str]) -> str:
    more = len(names) - MOST_LISTED
    return ", ".join(list(names)[:MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
