"""How times, durations and users' text are put to people."""

from contextlib import suppress
from datetime import datetime, timedelta, timezone

from twin_node.common.errors import TwinError

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_LAST = 253_402_300_799.0  # The end of the year 9999, where calendars stop.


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


def as_text(cell: str) -> str:
    """A CSV cell that a spreadsheet will not run as a formula."""
    return f"'{cell}" if cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else cell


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
