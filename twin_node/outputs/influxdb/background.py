"""Delivers a running twin's records from a thread, which shares nothing with it but the folder."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from twin_node.common.errors import TwinError
from twin_node.common.signals import Finding
from twin_node.model.config import Config
from twin_node.state.database import FILE

GRACE = 60.0
"""Seconds that a server may be away without an alert: enough for it to restart."""

LONGEST_WAIT = 60.0
"""Seconds up to which the wait between failed attempts doubles, unless the server asks for more."""

REFUSAL_SHOWN = 86_400.0
"""Seconds for which a refused point keeps its alert open, so that every shift sees it."""

SHARE = 0.05
"""Of one core, that a backlog may take. The thread holds the interpreter's lock while it works."""

ROWS = 200
"""In a batch: a few milliseconds of work, and half an hour of a six-joint arm."""

SHUTDOWN_TIMEOUT = 2.0
"""Seconds that the last delivery may add to a shutdown. What is left goes out next time."""

_log = logging.getLogger(__name__)


class Sender:
    """The thread's work, and what the twin may ask of it."""

    def __init__(self, config: Config, folder: Path) -> None:
        self._config, self._folder = config, folder
        self.stopping = threading.Event()
        self._failing_since: float | None = None
        # The thread replaces these whole, so reading them needs no lock.
        self._outage = self._refusal = ""

    def findings(self) -> list[Finding]:
        """What is wrong with the delivery now. Waits for nothing."""
        found = {"influxdb": self._outage, "influxdb_refused": self._refusal}
        return [Finding("data", kind, "warning", text) for kind, text in found.items() if text]

    def run(self, interval: float) -> None:
        wait = interval
        while True:
            last, asked = self.stopping.is_set(), 0.0
            try:
                self._deliver()
                self._failing_since, self._outage, wait = None, "", interval
            except Exception as error:  # Whatever it is, the thread must live to report it.
                self._fail(error)
                wait = max(interval, min(2 * wait, LONGEST_WAIT))
                asked = getattr(error, "retry_after", 0.0)
            if last:
                return
            if self.stopping.wait(min(max(wait, asked), threading.TIMEOUT_MAX)) and asked:
                return

    def _deliver(self) -> None:
        # The client library is slow to load, and a twin without `influxdb` never needs it.
        from twin_node.outputs.influxdb.uploader import Uploader

        if not (self._folder / FILE).exists():
            return
        with closing(Uploader(self._config, self._folder)) as uploader:
            began = time.thread_time()
            for _ in uploader.deliver(ROWS):
                self._failing_since, self._outage = None, ""
                self.stopping.wait((time.thread_time() - began) * (1 / SHARE - 1))
                began = time.thread_time()
            refused = uploader.refusals()
        recent = refused and time.time() - refused.noticed < REFUSAL_SHOWN
        self._refusal = uploader.explain(refused) if refused and recent else ""

    def _fail(self, error: Exception) -> None:
        cause = str(error) if isinstance(error, TwinError) else f"sending failed: {error!r}"
        if self._failing_since is None:
            self._failing_since = time.monotonic()
            _log.warning("%s", cause)
        if time.monotonic() - self._failing_since >= GRACE:
            self._outage = f"Records are kept here until they can be sent: {cause}."


@contextmanager
def syncing(config: Config, folder: Path) -> Iterator[Sender]:
    """Send what is stored in `folder` while the block lasts, and once more as it ends.

    Does nothing without `influxdb` in the configuration. Never raises for the server's sake.
    """
    sender = Sender(config, folder)
    if config.influxdb is None:
        yield sender
        return
    interval = config.influxdb.interval
    thread = threading.Thread(target=sender.run, args=[interval], name="influxdb", daemon=True)
    thread.start()
    try:
        yield sender
    finally:
        sender.stopping.set()
        thread.join(SHUTDOWN_TIMEOUT)
