"""SQLite bags, whole or not."""

from __future__ import annotations

import shutil
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from twin_node.inputs.recordings.bags.pages import Message, Page, Topic, paged


class Sqlite:
    """A `Storage`. The file is never written to, and its folder may be read-only."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        address = f"{path.absolute().as_uri()}?immutable=1"
        if (log := path.with_name(path.name + "-wal")).exists() and log.stat().st_size:
            # A killed recorder's last messages are in this log. SQLite folds it into the
            # database, so it is given copies.
            folder = Path(stack.enter_context(TemporaryDirectory()))
            shutil.copyfile(log, folder / "bag-wal")
            address = shutil.copyfile(path, folder / "bag").as_uri()
        self._ask = stack.enter_context(closing(sqlite3.connect(address, uri=True))).execute
        self._ask("PRAGMA writable_schema = ON")  # Tolerates a file that is too short.
        topics = {n: Topic(*rest) for n, *rest in self._ask("SELECT id, name, type FROM topics")}
        self.damage: str | None = None
        try:
            self.counts: dict[int, int] = dict(
                self._ask("SELECT topic_id, count(*) FROM messages GROUP BY topic_id")
            )
        except sqlite3.DatabaseError:
            self.damage = "it is cut short"
            self.counts = Counter(channel for _, channel, _ in self._messages(topics))
        self.channels = {n: topic for n, topic in topics.items() if self.counts.get(n)}

    def pages(self, channels: Collection[int]) -> Iterator[Page]:
        return paged(self._messages(channels))

    def _messages(self, channels: Collection[int]) -> Iterator[Message]:
        """Of a damaged file, whose index is no use, those written before the first lost page."""
        query = (
            "SELECT timestamp, topic_id, CAST(data AS BLOB) FROM messages"
            f" WHERE topic_id IN ({','.join('?' * len(channels))}) AND data NOT NULL"
            f" ORDER BY {'id' if self.damage else 'timestamp'}"
        )
        try:
            # Not `yield from`, which would close the cursor, perhaps after its database.
            for message in self._ask(query, tuple(channels)):  # noqa: UP028
                yield message
        except sqlite3.DatabaseError:
            self.damage = "it is cut short"
