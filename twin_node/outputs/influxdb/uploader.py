"""Uploads a state's rows to InfluxDB. A cursor moves only once the server has acknowledged."""

import time
from collections.abc import Iterator
from pathlib import Path

from twin_node.common.errors import ConfigError
from twin_node.model.config import Config
from twin_node.outputs.influxdb.backlog import TABLES, Backlog
from twin_node.outputs.influxdb.points import MINUTES
from twin_node.outputs.influxdb.server import Server
from twin_node.state.outbox import Refusals, turn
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
        while True:
            with turn(self._folder, self.server.name) as outbox:
                # The view ends before the network is used: it would pin the owner's log.
                with self._read() as reader:
                    backlog = Backlog(reader, self._config)
                    batches = (backlog.batch(name, outbox.cursor(name), most) for name in TABLES)
                    if (batch := next(filter(None, batches), None)) is None:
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
            if (held := self.server.count_by_day(MINUTES, self._robot)) is None:
                return False
            with self._read() as reader:
                accounted = held + outbox.refused_by_day(MINUTES)
                first = Backlog(reader, self._config).first_missing(cursor, accounted)
            if first is not None:
                for table in TABLES:
                    outbox.move(table, first - 1 if table == "history" else 0)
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

    def _read(self) -> Reader:
        return Reader(self._folder, self._config.robot)
