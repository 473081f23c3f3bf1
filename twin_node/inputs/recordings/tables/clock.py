"""Turns a table's times, however they are spelt, into Unix seconds."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import TypeAdapter

from twin_node.common.signals import Array
from twin_node.common.terms import EARLIEST
from twin_node.inputs.cleaning.clock import LONG_PAUSE
from twin_node.inputs.recordings.tables.problems import TableError

LATEST = 4_102_444_800.0
"""Unix seconds of the year 2100. Under 1000 times `EARLIEST`, so size tells the unit."""

DATE = re.compile(r"\s*\d{4}[-/]\d\d[-/]\d\d[Tt ]\d\d:\d\d")
ZONE = re.compile(r"(Z|UTC|[+-]\d\d:?\d\d)\s*$", re.IGNORECASE)

_EPOCH_TICKS = (1.0, 1e-3, 1e-6, 1e-9)
_ENOUGH = 20  # Rows from which the typical step of time can be judged.
_SLOWEST_RELATIVE = 1.0  # s a row. Milliseconds mistaken for seconds step by at least this.
_SLOWEST_ABSOLUTE = 100.0  # s a row. So do microseconds since boot, at up to 10 kHz.


@dataclass(frozen=True)
class TimeBase:
    """Unix time = tick·(stamp − origin) + zero."""

    tick: float
    origin: float
    zero: float
    start: float  # Unix time of the first sample.

    @property
    def shift(self) -> float:
        """Unix time at which the table's own clock read zero."""
        return self.zero - self.origin * self.tick

    def unix(self, stamps: Array) -> Array:
        with np.errstate(over="ignore"):  # Garbage may overflow; the intake drops it.
            return (stamps - self.origin) * self.tick + self.zero


def find_clock(stamps: Array, tick: float | None, start: float | None, where: str) -> TimeBase:
    """The clock of a table, from its first finite stamps, of which a few may be strays.

    `tick` is the seconds per unit if the table or the mapping states it, and `where` names the
    first stamp in messages. Raises `TableError` if the unit or the date cannot be told.
    """
    typical = float(np.sort(stamps)[len(stamps) // 2])
    ticks = [tick] if tick else _EPOCH_TICKS
    since_epoch = next((t for t in ticks if EARLIEST <= typical * t < LATEST), None)
    seconds = since_epoch or tick or 1.0
    if len(stamps) >= _ENOUGH:
        steps = np.diff(np.unique(stamps))
        if not len(steps):
            raise TableError(f"{where} is the same on every row; export it with all its digits")
        slowest = _SLOWEST_ABSOLUTE if since_epoch else _SLOWEST_RELATIVE
        if not tick and np.median(steps) * seconds >= slowest:
            raise TableError(
                f"{where} rises by {np.median(steps):g} a row, so its unit is unclear; name the "
                "column like `time [ms]`, or set `table.time.unit` in robot.yaml"
            )
    if since_epoch:
        dated = stamps[(stamps >= EARLIEST / seconds) & (stamps < typical + LONG_PAUSE / seconds)]
        return TimeBase(seconds, 0.0, 0.0, float(dated[0] * seconds))
    if abs(typical) * seconds >= EARLIEST:
        raise TableError(f"{where} is no date from 2000 to 2099; check the column and its unit")
    if start is None:
        raise TableError(
            f"{where} is relative, not a date; give the Unix time of the first sample with --start"
        )
    if not math.isfinite(start):
        raise TableError(f"--start must be a Unix time in seconds, not {start}")
    return TimeBase(seconds, float(stamps[abs(stamps) < EARLIEST / seconds][0]), start, start)


def read_dates(cells: Sequence[str], zone_name: str | None) -> Array:
    """ISO 8601 as Unix seconds, and NaN for other text.

    A time that names no zone is taken in `zone_name` or else UTC, never in this machine's zone.
    """
    zone = ZoneInfo(zone_name) if zone_name else timezone.utc
    parse = TypeAdapter(datetime).validate_python  # Python 3.10's own parser knows no `Z`.
    stamps = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells):
        if DATE.match(cell):
            with suppress(ValueError):
                moment = parse(cell.strip().replace("/", "-").replace(" UTC", "Z"))
                stamps[row] = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
    return stamps
