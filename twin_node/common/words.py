"""How times, durations and users' text are put to people."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from twin_node.common.errors import TwinError

PHASES = {"break_in": "break-in", "steady": "steady wear", "accelerated": "accelerated wear"}

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_LAST = 253_402_300_799.0  # The end of the year 9999, where calendars stop.
_CELL_START = re.compile(r"(?<=[\n;\t])")  # For a spreadsheet that expects another delimiter.


def when(t: float) -> str:
    """Such as "2026-03-14 09:26:53 UTC"."""
    return f"{_EPOCH + timedelta(seconds=min(max(float(t), 0.0), _LAST)):%Y-%m-%d %H:%M:%S} UTC"


def date(t: float) -> str:
    """Such as "2026-03-14"."""
    return when(t)[:10]


def duration(hours: float) -> str:
    """In the largest unit of which there are at least two, such as "13 days"."""
    for unit, size in (("years", 8766), ("months", 730.5), ("days", 24), ("hours", 1)):
        if hours >= 2 * size:
            return f"{hours / size:.0f} {unit}"
    return f"{max(hours * 60, 2):.0f} minutes"


def ago(seconds: float) -> str:
    """Such as "40 seconds ago"."""
    return (
        f"{max(seconds, 2):.0f} seconds ago" if seconds < 120 else f"{duration(seconds / 3600)} ago"
    )


def listed(names: Sequence[str], most: int = 4) -> str:
    """Such as "a, b and c", or "a, b, c and 9 more"."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def as_text(cell: str) -> str:
    """A CSV cell of which a spreadsheet will run no part as a formula, wherever it cuts it."""
    cell = re.sub(r"\r\n?", "\n", cell)  # Python 3.10's writer leaves a lone \r unquoted.
    guarded = "".join("'" * _is_formula(part) + part for part in _CELL_START.split(cell))
    return "'" * guarded.lstrip(" ").startswith(("\t", "\n")) + guarded


def _is_formula(text: str) -> bool:
    """Spreadsheets pass over quotes and what is invisible, and take full-width signs too."""
    shown = (c for c in unicodedata.normalize("NFKC", text) if c.isprintable() and c not in ' "')
    return next(shown, "") in ("=", "+", "-", "@")


def printable(text: str) -> str:
    """With the control characters escaped, which a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def parse_time(text: str, option: str) -> float:
    """Unix seconds, or an ISO 8601 time, local unless it has a zone. Raises `TwinError`."""
    with suppress(ValueError):
        if 0 <= (t := float(text)) <= _LAST:
            return t
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(text.strip().replace("Z", "+00:00")).timestamp()
    raise TwinError(f"{option}: {text!r} is not Unix seconds or a time like 2026-03-14T09:30:00Z")
