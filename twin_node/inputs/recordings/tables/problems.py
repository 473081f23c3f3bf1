"""What goes wrong with a table, and how the user is told."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from twin_node.common.errors import RecordingError
from twin_node.common.signals import Finding


class TableError(Exception):
    """A cause and its remedy, to which `naming` adds the file."""


class NoJointsError(TableError):
    """A table whose columns are not those of the robot's joints."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn a failure to read `path` into a `RecordingError` that names it."""
    try:
        yield
    except (TableError, OSError) as error:
        raise RecordingError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    except (zlib.error, UnicodeError) as error:
        raise RecordingError(f"{path}: the data cannot be decoded ({error})") from None


@dataclass
class Dropped:
    """Counts the rows that could not be read, and keeps the first as an example."""

    count: int = 0
    first: str = ""

    def add(self, why: str) -> None:
        self.count += 1
        self.first = self.first or why

    def findings(self, path: Path) -> tuple[Finding, ...]:
        rows = "1 row" if self.count == 1 else f"{self.count} rows"
        message = f"{path.name}: dropped {rows} that could not be read ({self.first})."
        return (Finding("data", "unreadable_rows", "info", message),) if self.count else ()


def assumed(path: Path, assumptions: Sequence[str]) -> tuple[Finding, ...]:
    """One finding for all that had to be taken for granted about a table, if anything."""
    message = f"{path.name}: {'. '.join(assumptions)}."
    return (Finding("data", "table_assumption", "info", message),) if assumptions else ()


def quoted(text: str) -> str:
    """A file's text, made short and safe to print."""
    shown = "".join(c if c.isprintable() else " " for c in text.strip()[:60])
    return f"`{shown}…`" if len(text.strip()) > 60 else f"`{shown}`"


def listed(names: Sequence[str]) -> str:
    """The first few of a file's names."""
    more = f" and {len(names) - 8} more" if len(names) > 8 else ""
    return ", ".join(map(quoted, names[:8])) + more
