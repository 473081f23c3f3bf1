"""A bag as a recording."""

from __future__ import annotations

from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from twin_node.common.errors import RecordingError
from twin_node.common.signals import Batch, Finding, JointBlock
from twin_node.inputs.messages.collector import Collector
from twin_node.inputs.messages.inputs import inputs_of
from twin_node.inputs.recordings.bags.contents import Contents
from twin_node.inputs.recordings.bags.pages import Topic
from twin_node.inputs.recordings.bags.stamps import with_dates
from twin_node.inputs.recordings.bags.storage import as_recording_error
from twin_node.inputs.recordings.bags.topics import match_topics
from twin_node.inputs.recordings.dating import Dating, first_time, shift_to
from twin_node.model.config import Config

BATCH = {True: 1.0, False: 30.0}
"""Seconds of log time in a batch, with and without vibration, which must stay near its motion."""

MOST_LISTED = 20
"""Names in an error message."""


class Bag:
    """The configured topics of a bag. Raises RecordingError, on opening and on reading."""

    def __init__(self, path: Path, config: Config, start: float | None = None) -> None:
        self.path, self.progress, self._config = path, 0.0, config
        self._contents = Contents(path)
        held = self._contents.counts
        with as_recording_error(path):
            inputs = match_topics(inputs_of(config), {topic.name for topic in held})
        self._routes = {topic: inputs[topic.name] for topic in held if topic.name in inputs}
        self._total = sum(held[topic] for topic in self._routes)
        first = self._first_stamp(held, dating := Dating())
        with as_recording_error(path):
            self._shift = shift_to(start, first)
        self.start, self.shift = first + self._shift, dating.offset + self._shift
        self.progress = 0.0

    def batches(self) -> Iterator[Batch]:
        """The messages by log time, and then an empty batch with the findings if there are any."""
        dating = Dating(self._shift)
        yield from self._read(Collector(self._config), dating)
        findings = dating.findings(self.path)
        for file, damage in self._contents.damage.items():
            message = f"{file.name}: {damage}. What could be read of it was used."
            findings += (Finding("data", "damaged_bag", "info", message),)
        if findings:
            yield Batch(JointBlock.of(np.empty(0), len(self._config.joints)), findings=findings)

    def _read(self, collector: Collector, dating: Dating) -> Generator[Batch, None, None]:
        sources = {topic: inputs[-1] for topic, inputs in self._routes.items()}  # Sensors are last.
        seconds, done = BATCH[any(source.sensor for source in sources.values())], 0
        with closing(self._contents.stretches(self._routes, seconds)) as stretches:
            for stretch in stretches:
                with as_recording_error(self.path):
                    dated = with_dates(stretch, sources, self._config, dating)
                for topic, raws, logged in dated:
                    for source in self._routes[topic]:
                        collector.extend(source, topic.type, raws, logged.tolist())
                    done += len(raws)
                self.progress = min(done / self._total, 1.0)
                yield collector.take()
        self.progress = 1.0

    def _first_stamp(self, held: Collection[Topic], dating: Dating) -> float:
        collector, causes = Collector(self._config), dict[str, None]()
        with closing(self._read(collector, dating)) as batches:
            for batch in batches:
                stamps = np.append(batch.joints.t, [chunk.t for chunk in batch.chunks])
                if len(stamps):
                    return first_time(stamps)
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


def _some(names: Collection[str]) -> str:
    more = len(names) - MOST_LISTED
    return ", ".join(list(names)[:MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
