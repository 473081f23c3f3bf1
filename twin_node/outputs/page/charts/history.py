"""A joint's whole history in about a thousand points, finest where it is newest.

The newest rows are points as they are. Before them a point is the mean, lowest and highest of a
stretch of time, so that no peak is lost. SQLite adds those up, which leaves the interpreter to
the daemon, and they are remembered for as long as their rows stay the same.
"""

import math
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np

from twin_node.common.signals import Array
from twin_node.state.reader import Reader

HOUR, DAY = 3600, 86_400

ROWS = 360
"""The newest rows, each a point of its own: six hours of steady work."""

TIERS = ((600, 144), (HOUR, 168), (6 * HOUR, 120), (DAY, 180))
"""Seconds in a stretch, and how many with data come before the next size: enough for the views of
a day, a week, a month and half a year. Each further tier is four times as coarse as the last."""

IN_FULL, LEAST_DETAIL = 8, 0.2
"""More joints share the points of this many, but each keeps this part of its own."""

READ = 1_500_000
"""Rows that joints may read together, in a few seconds: eight years of six that never stop."""

STRIDES = (1, 7, 13, 29, 61)
"""Beyond that they read one minute in so many, and may miss a shorter peak. None divides an hour,
so that rows which are an hour apart take their turns."""

REMEMBERED = 2000
"""Tiers, of up to 50 kB each: several robots of 60 joints."""

_ROWS = "FROM history WHERE joint = :joint AND time >= :low AND time < :high"
_NEWEST = f"SELECT max(time) {_ROWS}"
_FINGERPRINT = (  # From the index, and one row.
    "SELECT rows, newest, (SELECT checksum FROM history WHERE id = newest)"
    f" FROM (SELECT count(*) AS rows, max(id) AS newest {_ROWS})"
)


@dataclass(frozen=True)
class History:
    """Points, oldest first. NaN is unknown."""

    first: Array  # The times of a point's first and last row.
    last: Array
    width: Array  # Seconds of its stretch; 0 for a row as it is.
    phases: Sequence[str]  # At its end.
    columns: dict[str, Array]  # (mean, lowest and highest; points)

    @property
    def time(self) -> Array:
        return (self.first + self.last) / 2


class _Tier(NamedTuple):
    """Points, newest first."""

    low: float  # It holds the rows from this time on.
    table: Array  # A point's first, last and width, then each column's three figures.
    phases: list[str]


_remembered: dict[object, tuple[object, object, _Tier]] = {}


def history(
    reader: Reader, joint: str, columns: Sequence[str], cuts: Sequence[float], peers: int
) -> History:
    """Of one of `peers` joints that share the cost. No stretch reaches across one of the `cuts`."""
    detail = min(max(IN_FULL / peers, LEAST_DETAIL), 1.0)
    (stored,) = _one(reader, f"SELECT count(*) {_ROWS}", joint, -math.inf, math.inf)
    stride = next((each for each in STRIDES if peers * stored <= each * READ), STRIDES[-1])
    tiers = [_newest(reader, joint, columns, math.ceil(detail * ROWS))]
    for (width, stretches), (coarser, _) in pairwise(_sizes()):
        if (high := tiers[-1].low) == -math.inf:
            break
        earlier = [cut for cut in cuts if cut < high]
        size = width, math.ceil(detail * stretches), coarser, stride
        asked = high, size, tuple(columns), earlier
        slot = reader.path, joint, width
        was, rows, tier = _remembered.get(slot, (None, None, None))
        if not tier or was != asked or rows != _one(reader, _FINGERPRINT, joint, tier.low, high):
            tier = _summed(reader, joint, *asked)
            if len(_remembered) >= REMEMBERED:
                _remembered.clear()
            _remembered[slot] = asked, _one(reader, _FINGERPRINT, joint, tier.low, high), tier
        tiers.append(tier)
    table = np.concatenate([tier.table for tier in tiers])[::-1].T
    table[~np.isfinite(table)] = np.nan
    phases = [phase for tier in tiers for phase in tier.phases][::-1]
    figures = dict(zip(columns, np.split(table[3:], len(columns)), strict=True))
    return History(table[0], table[1], table[2], phases, figures)


def _sizes() -> Iterator[tuple[int, int]]:
    yield from TIERS
    width, stretches = TIERS[-1]
    yield from ((width * 4**power, stretches) for power in count(1))


def _newest(reader: Reader, joint: str, columns: Sequence[str], rows: int) -> _Tier:
    """That many, and the others of the stretch in which they begin."""
    nth = "WHERE joint = ? ORDER BY time DESC LIMIT 1 OFFSET ?"
    found, width = next(reader.records(nth, joint, rows - 1), None), TIERS[0][0]
    low = found.time // width * width if found else -math.inf
    records = list(reader.records("WHERE joint = ? AND time >= ? ORDER BY time DESC", joint, low))
    values = [[getattr(record, name) for name in ("time", *columns)] for record in records]
    table = _table(values, 1 + len(columns)).repeat(3, axis=1)
    table[:, 2] = 0
    return _Tier(low, table, [record.phase for record in records])


def _summed(
    reader: Reader,
    joint: str,
    high: float,
    size: tuple[int, int, int, int],
    columns: Sequence[str],
    cuts: Sequence[float],
) -> _Tier:
    """Goes back from `high`, and ends where a coarser stretch does, so that those seldom change."""
    width, stretches, coarser, stride = size
    figures = ", ".join(f"avg({name}), min({name}), max({name})" for name in columns)
    phase = f"SELECT phase {_ROWS} ORDER BY time DESC LIMIT 1"
    taken = f" AND (CAST(time / 60 AS INTEGER) % {stride} = 0 OR time = ({_NEWEST}))"
    query = f"SELECT ({phase}), (SELECT min(time) {_ROWS}), max(time), {width}, {figures} {_ROWS}"
    query += taken if stride > 1 else ""
    points: list[Sequence[Any]] = []
    end = -math.inf
    while (newest := _one(reader, _NEWEST, joint, end, high)[0]) is not None:
        if not (isinstance(newest, float) and newest < high):
            raise sqlite3.DatabaseError("the index of `history` is out of order")
        low = max([newest // width * width, *(cut for cut in cuts if cut <= newest)])
        points.append(_one(reader, query, joint, min(low, newest), high))
        high = min(low, newest)
        if len(points) == stretches:
            end = high // coarser * coarser
    table = _table([point[1:] for point in points], 3 + 3 * len(columns))
    return _Tier(end, table, [point[0] for point in points])


def _one(reader: Reader, query: str, joint: str, low: float, high: float) -> tuple[Any, ...]:
    return tuple(reader.db.execute(query, {"joint": joint, "low": low, "high": high}).fetchone())


def _table(rows: Sequence[Sequence[Any]], columns: int) -> Array:
    try:
        return np.array(rows, float).reshape(-1, columns)
    except ValueError:
        raise sqlite3.DatabaseError("`history` has text in place of a number") from None
