"""Delivers a running twin's records from a thread, which shares nothing with it but the folder."""

import time
from contextlib import closing
from pathlib import Path

from twin_node.model.config import Config
from twin_node.outputs.background import Sender
from twin_node.state.database import FILE

REFUSAL_SHOWN = 86_400.0
"""Seconds for which a refused point keeps its alert open, so that every shift sees it."""

SHARE = 0.05
"""Of one core, that a backlog may take. The thread holds the interpreter's lock while it works."""

ROWS = 200
"""In a batch: a few milliseconds of work, and half an hour of a six-joint arm."""


class _RecordSender(Sender):
    kind, failing = "influxdb", "Records are kept here until they can be sent"

    def __init__(self, config: Config, folder: Path, interval: float) -> None:
        super().__init__(interval)
        self._config, self._folder = config, folder

    def deliver(self) -> None:
        # The client library is slow to load, and a twin without `influxdb` never needs it.
        from twin_node.outputs.influxdb.uploader import Uploader

        if not (self._folder / FILE).exists():
            return
        with closing(Uploader(self._config, self._folder)) as uploader:
            began = time.thread_time()
            for _ in uploader.deliver(ROWS):
                self.got_through()
                self.stopping.wait((time.thread_time() - began) * (1 / SHARE - 1))
                began = time.thread_time()
            refused = uploader.refusals()
        recent = refused and time.time() - refused.noticed < REFUSAL_SHOWN
        self.refusal = uploader.explain(refused) if refused and recent else ""


def record_senders(config: Config, folder: Path) -> list[Sender]:
    """One, or none without `influxdb` in the configuration."""
    return [_RecordSender(config, folder, config.influxdb.interval)] if config.influxdb else []
