"""One receiver's ledger in the outbox, and the delivery of what waits in it."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import msgspec

from twin_node.common.errors import StateError
from twin_node.model.config import Config
from twin_node.outputs.notify.ledger import Document, Ledger, Notification
from twin_node.outputs.notify.receivers import Receiver
from twin_node.outputs.notify.transport import DeliveryError, RefusedError
from twin_node.state import outbox
from twin_node.state.reader import Reader

SUSPECT = 3
"""Failed attempts after which the fault may lie with the notification, so that another is tried."""

GIVE_UP = 86_400.0
"""Seconds for which a notification is still offered to a receiver that takes others."""

_log = logging.getLogger(__name__)


class Queue:
    """Its methods raise `TwinError`. A `live` one goes on in memory while the outbox is unusable,
    since that is when the `storage` alert has to get out. Two threads may share it."""

    def __init__(self, config: Config, folder: Path, receiver: Receiver, live: bool = False):
        self.receiver, self._folder, self._live = receiver, folder, live
        self._renames = {j.renamed_from: n for n, j in config.joints.items() if j.renamed_from}
        self._robot = config.robot
        self._mutex, self._ledger = threading.Lock(), Ledger()
        self._ever_read = False
        self.unsaved = ""  # Why the outbox is behind the memory, if it is.

    @property
    def waiting(self) -> list[Notification]:
        """As of the last look at the outbox."""
        with self._mutex:
            return list(self._ledger.waiting)

    @property
    def holding(self) -> bool:
        with self._mutex:
            return self._ledger.holding()

    def collecting(self, wait: float) -> AbstractContextManager[None]:
        """The right to `collect`. A running twin keeps it, as it knows more than is stored."""
        return outbox.lock(self._folder, f"{self.receiver.key} collecting", wait)

    def collect(self, status: Document, watched: bool = False) -> int:
        """Queue what is new in this status. Returns how many alerts were left out as history."""
        with self._editing() as ledger:
            wanted, now = self.receiver.wants, time.time()
            return ledger.update(status, wanted, self._renames, now, self._live, watched)

    def collect_stored(self) -> int:
        """`collect` the stored status, unless a running twin does better."""
        with Reader(self._folder, self._robot):  # Before any outbox is made in the folder.
            pass
        with suppress(outbox.BusyError), self.collecting(wait=0):
            with Reader(self._folder, self._robot) as reader:
                status = reader.status() | {"simulated": reader.simulated}
            return self.collect(status)
        return 0

    def preview(self, status: Document) -> int:
        """How many notifications would be waiting after `collect`."""
        self.refresh()
        ledger = msgspec.json.decode(msgspec.json.encode(self._ledger), type=Ledger)
        ledger.update(status, self.receiver.wants, self._renames, time.time())
        return len(ledger.waiting)

    def refresh(self) -> None:
        with self._editing():
            pass

    def deliver(self) -> Iterator[None]:
        """Offer all that waits, oldest first, and yield after each that arrives.

        One that is refused stays, and holds up no other.
        """
        with outbox.lock(self._folder, f"{self.receiver.key} sending"):
            self.refresh()
            for note in self.waiting:
                try:
                    arrived = int(self._offer(note))
                except DeliveryError as error:
                    arrived = self._get_past(note, error)
                yield from [None] * arrived

    def refusal(self) -> str:
        """What the receiver will not take, if anything. News of that must not keep it going."""
        news = (each for each in self.waiting if each.payload["kind"] != "notify_refused")
        if not (whys := [each.refusal for each in news if each.refusal]):
            return ""
        return f"{whys[-1]}. It refused {len(whys)} of the notifications, which are kept for it."

    def _offer(self, note: Notification) -> bool:
        """True if it arrived. False if it was refused, or no longer waits."""
        event_id = note.payload["event_id"]
        # The attempt is noted first: an outbox that cannot note it could not note the arrival.
        with self._editing() as ledger:
            if current := ledger.find(event_id):
                current.attempts, payload = current.attempts + 1, dict(current.payload)
        if current is None:
            return False
        try:
            self.receiver.send(payload)
        except RefusedError as error:
            self._set_aside(event_id, error)
            return False
        with self._editing() as ledger:
            ledger.delivered(event_id, time.time())
        return True

    def _get_past(self, note: Notification, error: DeliveryError) -> int:
        """Tell an outage, which is raised, from a failure that is this notification's alone.

        Returns how many arrived meanwhile.
        """
        firsts = {each.entry: each for each in reversed(self.waiting) if each.entry != note.entry}
        other = min(firsts.values(), key=lambda each: (each.attempts, each.entry), default=None)
        if note.refusal and note.overtaken:  # It is known to be the one.
            self._set_aside(note.payload["event_id"], error)
            return 0
        if note.attempts < SUSPECT or error.retry_after or error.unanswered:
            raise error
        if not (other and self._offer(other)):
            raise error
        try:
            return 1 + self._offer(note)  # The outage may just have ended.
        except DeliveryError as again:
            self._set_aside(note.payload["event_id"], again)
            return 1

    def _set_aside(self, event_id: str, error: DeliveryError) -> None:
        with self._editing() as ledger:
            if (note := ledger.find(event_id)) is None:
                return
            note.refusal = str(error)
            if note.overtaken and time.time() - note.overtaken > GIVE_UP:
                ledger.waiting.remove(note)
                what = f"alert {note.payload['id']} {note.payload['event']}"
                _log.error("%s. It has refused `%s` for a day, which is given up", error, what)

    @contextmanager
    def _editing(self) -> Iterator[Ledger]:
        with self._mutex:
            edited = False
            try:
                with outbox.turn(self._folder, self.receiver.key) as box:
                    self._take(stored := box.ledger())
                    edited = True
                    yield self._ledger
                    if (body := msgspec.json.encode(self._ledger)) != stored:
                        box.keep(body)
                self.unsaved = ""
            except StateError as error:
                if not self._live:
                    raise
                self.unsaved = str(error)
                if not edited:
                    yield self._ledger

    def _take(self, stored: bytes | None) -> None:
        """Go on from what is stored, unless the memory is ahead of it."""
        if stored is not None and not (self.unsaved and self._ever_read):
            with suppress(msgspec.DecodeError):  # It is then as good as deleted.
                self._ledger, since = msgspec.json.decode(stored, type=Ledger), self._ledger
                if self.unsaved:
                    self._ledger.merge(since)
        self._ever_read = True
