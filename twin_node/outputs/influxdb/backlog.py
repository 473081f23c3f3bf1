"""Turns the rows after a table's cursor into line protocol."""

import json
from collections import Counter
from itertools import accumulate
from typing import Any, NamedTuple

from twin_node.common.actions import worded
from twin_node.common.records import Maintenance, Record
from twin_node.model.config import Config
from twin_node.outputs.influxdb import points
from twin_node.outputs.influxdb.lines import EncodedPoint
from twin_node.state import tables
from twin_node.state.reader import Reader

TABLES = ("alerts", "maintenance", "history")
"""In the order of sending: a long history must not hold back an alert."""

_CLEARED = "json_extract(body, '$.cleared')"


class UploadBatch(NamedTuple):
    table: str
    rows: int
    cursor: int  # Of the last row.
    lines: list[EncodedPoint]


class Backlog:
    """One consistent view of what there is to send."""

    def __init__(self, reader: Reader, config: Config) -> None:
        self._reader, self._db, self._limits = reader, reader.db, config.limits
        # A simulation is often run with the real robot's settings, and must not pass for it.
        self.robot = f"{config.robot}.simulated" if reader.simulated else config.robot

    def count(self, table: str, cursor: int) -> int:
        query = f"SELECT count(*) FROM {table} WHERE rowid > ?"
        return int(self._db.execute(query, (cursor,)).fetchone()[0])

    def batch(self, table: str, cursor: int, most: int) -> UploadBatch | None:
        to_lines = {
            "alerts": self._alerts,
            "maintenance": self._maintenance,
            "history": self._history,
        }[table]
        after = "WHERE rowid > ? ORDER BY rowid LIMIT ?"
        rows = list(tables.rows(self._db, table, after, (cursor, most)))
        return UploadBatch(table, len(rows), rows[-1][0], to_lines(rows)) if rows else None

    def open_alerts(self) -> list[tuple[float, dict[str, Any]]]:
        """When each began, and its words of now: its date follows the forecast."""
        rows = list(tables.rows(self._db, "alerts", f"WHERE {_CLEARED} IS NULL ORDER BY id"))
        status = self._reader.get("status") if rows else None
        return [(began, worded(json.loads(body), status)) for _, _, began, body in rows]

    def most_alerts_at_once(self) -> int:
        changes = self._db.execute(
            f"SELECT began, 1 FROM alerts UNION ALL SELECT max(began, {_CLEARED}), -1 FROM alerts "
            f"WHERE {_CLEARED} IS NOT NULL ORDER BY 1, 2 DESC"
        )
        return max(accumulate(int(change) for _, change in changes), default=0)

    def days(self, cursor: int) -> list[int]:
        """Those since 1970 that have records up to `cursor`."""
        query = (
            "SELECT DISTINCT CAST(time / 86400 AS INTEGER) FROM history WHERE id <= ? ORDER BY 1"
        )
        return [day for (day,) in self._db.execute(query, (cursor,))]

    def first_missing(self, cursor: int, accounted: Counter[int]) -> int | None:
        """The first row of the days that have more records up to `cursor` than are `accounted`."""
        query = """
            SELECT minute / 1440, count(*), min(first) FROM (
                SELECT CAST(time / 60 AS INTEGER) AS minute, min(id) AS first
                FROM history WHERE id <= ? GROUP BY joint, minute
            ) GROUP BY 1"""
        days = self._db.execute(query, (cursor,))
        return min((first for day, count, first in days if count > accounted[day]), default=None)

    def _alerts(self, rows: list[Any]) -> list[EncodedPoint]:
        return [points.alert(self.robot, began, json.loads(body)) for _, _, began, body in rows]

    def _maintenance(self, rows: list[Any]) -> list[EncodedPoint]:
        return [points.maintenance(self.robot, n, Maintenance._make(rest)) for n, *rest, _ in rows]

    def _history(self, rows: list[Any]) -> list[EncodedPoint]:
        """The records, and anew the roll-up of each hour that one of them falls in."""
        records = [Record._make(row[1:]) for row in rows]
        lines = [points.minute(self.robot, record) for record in records]
        query = "WHERE joint = ? AND time >= ? AND time < ? ORDER BY time"
        for joint, start in dict.fromkeys((r.joint, r.time // 3600 * 3600) for r in records):
            if hour := list(self._reader.records(query, joint, start, start + 3600)):
                lines.append(points.hour(self.robot, hour, self._limits))
        return lines
