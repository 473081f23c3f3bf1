"""Uploads a state's rows to InfluxDB. A cursor moves only once the server has acknowledged."""

import json
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from twin_node.common.errors import ConfigError
from twin_node.model.config import Config
from twin_node.outputs.influxdb import points
from twin_node.outputs.influxdb.backlog import TABLES, Backlog
from twin_node.outputs.influxdb.points import MINUTES, OPEN
from twin_node.outputs.influxdb.server import Server, UnseenDatabaseError
from twin_node.state.outbox import Outbox, Refusals, turn
from twin_node.state.reader import Reader

ROWS = 2500
"""In a batch. With their roll-ups, that is at most the 5000 lines that InfluxDB advises."""


class Uploader:
    """Works whether or not the folder's owner is running. Its methods raise `TwinError`."""

    def __init__(self, config: Config, folder: Path) -> None:
        if config.influxdb is None:
            raise ConfigError("there is no `influxdb` in the robot's settings")
        with Reader(folder, config.robot) as reader:  # Before any outbox is made in the folder.
            self._robot = Backlog(reader, config).robot
        self._config, self._folder = config, folder
        self.server = Server(config.influxdb)

    def close(self) -> None:
        self.server.close()

    def waiting(self) -> int:
        """Rows that have not been acknowledged."""
        with turn(self._folder, self.server.name) as outbox, self._read() as reader:
            backlog = Backlog(reader, self._config)
            return sum(backlog.count(table, outbox.cursor(table)) for table in TABLES)

    def deliver(self, most: int = ROWS) -> Iterator[tuple[str, int]]:
        """Send batches until nothing waits, and yield the table and the rows of each."""
        snapshot_due = True
        while True:
            with turn(self._folder, self.server.name) as outbox:
                # The view ends before the network is used: it would pin the owner's log.
                with self._read() as reader:
                    backlog = Backlog(reader, self._config)
                    batches = (backlog.batch(name, outbox.cursor(name), most) for name in TABLES)
                    batch = next(filter(None, batches), None)
                if batch and batch.table == "alerts":
                    snapshot_due = True
                elif snapshot_due:
                    self._send_snapshot(outbox)
                    snapshot_due = False
                    continue
                if batch is None:
                    return
                refused = self.server.write(batch.lines)
                outbox.set_aside(((x.series, x.stamp, why) for x, why in refused), time.time())
                outbox.move(batch.table, batch.cursor)
            yield batch.table, batch.rows

    def audit(self) -> bool:
        """Go back for records that the server has lost. False if it cannot be asked."""
        with turn(self._folder, self.server.name) as outbox:
            if not (cursor := outbox.cursor("history")):
                return True
            if (held := self._held(cursor)) is None:
                return False
            with self._read() as reader:
                accounted = held + outbox.refused_by_day(MINUTES)
                first = Backlog(reader, self._config).first_missing(cursor, accounted)
            if first is not None:
                for name in (*TABLES, OPEN):
                    outbox.move(name, first - 1 if name == "history" else 0)
        return True

    def start_over(self) -> None:
        """Count everything as unsent, what was refused included."""
        with turn(self._folder, self.server.name) as outbox:
            outbox.forget()

    def refusals(self) -> Refusals | None:
        with turn(self._folder, self.server.name) as outbox:
            return outbox.refusals()

    def explain(self, refused: Refusals) -> str:
        return (
            f"InfluxDB at {self.server.name} refused {refused.points} of the points, which are set "
            f"aside ({refused.reason}). Once that is put right, run `twin sync --all`."
        )

    def _send_snapshot(self, outbox: Outbox) -> None:
        """Of the open alerts, when they change; and daily, so that no retention outlasts it.

        Its cursor is a checksum of what was sent. The ledger, which `start_over` leaves, has how
        many slots the server may hold and their last stamp, which no clock may go back behind.
        """
        slots, last = json.loads(outbox.ledger() or "[0, 0]")
        with self._read() as reader:
            backlog = Backlog(reader, self._config)
            found, today = backlog.open_alerts(), time.time() // 86_400
            checksum = 1 + zlib.crc32(json.dumps([found, found and today]).encode())
            if checksum == outbox.cursor(OPEN):
                return
            slots = max(slots, len(found), backlog.most_alerts_at_once())
        if slots:
            stamp = max(time.time_ns(), last + 1)
            snapshot = points.snapshot(self._robot, [alert for _, alert in found], slots, stamp)
            # For their new words. If one of these is refused, that was said when it was first sent.
            again = [points.alert(self._robot, *each) for each in found]
            refused = [each for each in self.server.write(snapshot + again) if each[0] in snapshot]
            outbox.set_aside(((x.series, x.stamp, why) for x, why in refused), time.time())
            outbox.keep(json.dumps([slots, stamp]).encode())
        outbox.move(OPEN, checksum)

    def _held(self, cursor: int) -> Counter[int] | None:
        """The server's records on each day, or None if it cannot be asked."""
        with self._read() as reader:
            backlog = Backlog(reader, self._config)
            days, probe = backlog.days(cursor), backlog.batch("history", cursor - 1, 1)
        with suppress(UnseenDatabaseError):
            return self.server.count_by_day(MINUTES, self._robot, days)
        # A write makes a database that is gone. One that stays unseen is hidden from the token.
        with suppress(UnseenDatabaseError):
            if probe:
                self.server.write(probe.lines)
            if self.server.count_by_day(MINUTES, self._robot, days[-1:]) is not None:
                return Counter()
        return None

    def _read(self) -> Reader:
        return Reader(self._folder, self._config.robot)
