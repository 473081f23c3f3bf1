"""Threads that deliver beside a running twin, and that it never waits for."""

import logging
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from twin_node.common.errors import TwinError
from twin_node.common.signals import Finding

GRACE = 60.0
"""Seconds that a server may be away without an alert: enough for it to restart."""

LONGEST_WAIT = 60.0
"""Seconds up to which the wait between failed attempts doubles, unless the server asks for more."""

SHUTDOWN_TIMEOUT = 2.0
"""Seconds that the last deliveries may add to a shutdown. What is left goes out next time."""

_log = logging.getLogger(__name__)


class Sender:
    """One thread's work: `deliver` every `interval` seconds, and less often while that fails."""

    kind: str  # Of the alert that a lasting failure raises, and the thread's name.
    failing: str  # What that alert says, ahead of the cause.

    def __init__(self, interval: float) -> None:
        self._interval, self.stopping = interval, threading.Event()
        self._failing_since: float | None = None
        # The thread replaces these whole, so reading them needs no lock.
        self.outage = self.refusal = ""
        self.proven = False  # Whether a delivery has come to its end yet.

    def deliver(self) -> None:
        """Send all that waits. An error may have a `retry_after`, in seconds."""
        raise NotImplementedError

    def got_through(self) -> None:
        self._failing_since, self.outage = None, ""

    def run(self) -> None:
        wait = self._interval
        while True:
            last, asked = self.stopping.is_set(), 0.0
            try:
                self.deliver()
                self.got_through()
                self.proven, wait = True, self._interval
            except Exception as error:  # Whatever it is, the thread must live to report it.
                self._fail(error)
                wait = max(self._interval, min(2 * wait, LONGEST_WAIT))
                asked = getattr(error, "retry_after", 0.0)
            if last:
                return
            if self.stopping.wait(min(max(wait, asked), threading.TIMEOUT_MAX)) and asked:
                return

    def _fail(self, error: Exception) -> None:
        cause = str(error) if isinstance(error, TwinError) else f"sending failed: {error!r}"
        if self._failing_since is None:
            self._failing_since = time.monotonic()
            _log.warning("%s", cause)
        if time.monotonic() - self._failing_since >= GRACE:
            self.outage = f"{self.failing}: {cause}."


class Senders:
    """What the twin may ask of them."""

    def __init__(self, senders: Sequence[Sender], earlier: Mapping[str, str]) -> None:
        self._senders, self._earlier = senders, earlier

    def findings(self) -> list[Finding]:
        """What is wrong with the deliveries now, with one finding of a kind. Waits for nothing."""
        found: dict[str, list[str]] = {}
        for each in self._senders:
            for kind, text in ((each.kind, each.outage), (f"{each.kind}_refused", each.refusal)):
                if text:
                    found.setdefault(kind, []).append(text)
        for each in self._senders:  # A restart mends nothing.
            for kind in self._earlier.keys() & {each.kind, f"{each.kind}_refused"}:
                if not each.proven:
                    found.setdefault(kind, [self._earlier[kind]])
        return [Finding("data", kind, "warning", " ".join(found[kind])) for kind in found]


@contextmanager
def running(
    senders: Sequence[Sender], earlier: Mapping[str, str] | None = None
) -> Iterator[Senders]:
    """Each delivers while the block lasts, and once more as it ends. None raises.

    `earlier` has the messages of the alerts that are open, by kind.
    """
    threads = [threading.Thread(target=each.run, name=each.kind, daemon=True) for each in senders]
    for thread in threads:
        thread.start()
    try:
        yield Senders(senders, earlier or {})
    finally:
        for each in senders:
            each.stopping.set()
        deadline = time.monotonic() + SHUTDOWN_TIMEOUT
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))
