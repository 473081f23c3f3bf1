"""Notifies beside a running twin, from its status in memory, which no failing disk can hide.

Each receiver has two threads. One queues, so that every change is stored while the other hangs.
"""

import threading
import time
from collections import deque
from contextlib import ExitStack
from pathlib import Path

from twin_node.common.errors import StateError
from twin_node.model.config import Config
from twin_node.outputs.background import Sender
from twin_node.outputs.notify.ledger import Document, stage
from twin_node.outputs.notify.queue import Queue
from twin_node.outputs.notify.receivers import receivers
from twin_node.state.outbox import TIMEOUT

INTERVAL = 0.25
"""Seconds between looks at the memory. The outbox is opened only when there is something to do."""

AGAIN = 10.0
"""Seconds between looks at a flapping problem, and between attempts at an outbox that fails."""

REFUSED_AGAIN = 600.0
"""Seconds up to which the wait doubles before a refused notification is offered again."""


class Notifier:
    """Its `senders` are for `running`."""

    def __init__(self, config: Config, folder: Path) -> None:
        queues = [Queue(config, folder, each, live=True) for each in receivers(config)]
        self._collectors = [_Collector(queue) for queue in queues]
        self.senders: list[Sender] = [
            *self._collectors,
            *map(_NotificationSender, self._collectors),
        ]
        self._stages: object = None

    def update(self, status: Document) -> None:
        """Call with each new status. Waits for nothing."""
        if (stages := list(map(stage, status["alerts"]))) != self._stages:
            self._stages = stages
            for collector in self._collectors:
                collector.statuses.append(status)


class _Collector(Sender):
    kind, failing = "notify", "Notifications are sent, but a restart would lose or repeat some"

    def __init__(self, queue: Queue) -> None:
        super().__init__(INTERVAL)
        self.queue, self.statuses = queue, deque[Document]()
        self._mutex, self._claim = threading.Lock(), ExitStack()
        self._claimed, self._again = False, 0.0
        self._last: Document | None = None

    def run(self) -> None:
        with self._claim:
            super().run()

    def deliver(self) -> None:
        self.collect()
        alerts = self._last["alerts"] if self._last and self.queue.unsaved else []
        known = any(each["kind"] == "storage" and each["cleared"] is None for each in alerts)
        if (why := self.queue.unsaved) and not known:
            raise StateError(why)

    def collect(self) -> None:
        with self._mutex:
            if not self._claimed:
                self._claim.enter_context(self.queue.collecting(TIMEOUT))
                self._claimed = True
            due = time.monotonic() >= self._again or self.stopping.is_set()
            if self._last and due and (self.queue.unsaved or self.queue.holding):
                self.statuses.appendleft(self._last)
            while self.statuses:
                self.queue.collect(self.statuses[0], watched=self._last is not None)
                self._last, self._again = self.statuses.popleft(), time.monotonic() + AGAIN


class _NotificationSender(Sender):
    kind, failing = "notify", "Notifications are kept here until they can be sent"

    def __init__(self, collector: _Collector) -> None:
        super().__init__(INTERVAL)
        self._collector, self._queue, self._checked = collector, collector.queue, False
        self._pause = self._again = 0.0

    def deliver(self) -> None:
        if not self._checked:  # A wrong setting should show before there is an alert to lose.
            self._queue.receiver.check()
            self._queue.refresh()  # What an earlier run left waiting.
            self._checked = True
        self._collector.collect()  # So that the last delivery has the last status.
        waiting = self._queue.waiting
        if all(each.refusal for each in waiting) and time.monotonic() < self._again:
            return
        try:
            for _ in self._queue.deliver() if waiting else ():
                self.got_through()
        finally:
            self.refusal = self._queue.refusal()
        refused = any(each.refusal for each in self._queue.waiting)
        self._pause = min(max(2 * self._pause, 1.0), REFUSED_AGAIN) if refused else 0.0
        self._again = time.monotonic() + self._pause
