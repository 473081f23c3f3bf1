"""Reads all sources at once, and judges each. One that fails is a reading that says why."""

import queue
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import msgspec

from twin_node.common.errors import TwinError
from twin_node.common.words import printable
from twin_node.outputs.fleet.rows import Row, rows, unreadable
from twin_node.outputs.fleet.sources import Page, Source
from twin_node.outputs.verdict import Verdict, judge
from twin_node.state.database import FILE
from twin_node.state.reader import any_status

AT_ONCE = 256
"""Sources. A database takes three files, of the 1,024 that a process may usually open."""

HEAD_START = 0.02
"""Seconds that a database has to itself. A local one needs less, but not among 200 threads."""

LINGER = 3
"""Timeouts for which a page is waited for while others still answer."""


@dataclass(frozen=True)
class Reading:
    source: Source
    rows: tuple[Row, ...]
    verdict: Verdict | None = None  # None if the source cannot be read, and then `problem`.
    problem: str | None = None
    status: dict[str, Any] = field(default_factory=dict)
    ahead: float = 0.0  # Seconds by which its clock is ahead of ours.

    @property
    def place(self) -> str:
        """The source as people may see it."""
        if isinstance(self.source, Page):
            return printable(self.source.address)
        path = self.source.path
        return printable(str(path.parent if path.name == FILE else path))


class _Estimate(msgspec.Struct):
    value: float | None = None
    sd: float | None = None


class _Joint(msgspec.Struct):
    rotary: bool
    operating_hours: Annotated[float, msgspec.Meta(ge=0, le=1e9)]
    archard_exposure: float
    friction_shift: _Estimate
    wear_rate: _Estimate
    backlash: _Estimate
    baseline: dict[str, float | None] | None


class _Alert(msgspec.Struct):
    id: int
    kind: str
    joint: str | None


class _Status(msgspec.Struct):
    """What the fleet itself takes from a status, which any server may have sent."""

    robot: str
    time: float | None
    joints: Annotated[dict[str, _Joint], msgspec.Meta(min_length=1)]
    alerts: list[_Alert]
    model: str | None = None
    simulated: bool = False


def read_all(sources: Sequence[Source], timeout: float) -> list[Reading]:
    """In their order."""
    batches = (sources[first : first + AT_ONCE] for first in range(0, len(sources), AT_ONCE))
    return [reading for batch in batches for reading in _together(batch, timeout)]


def _together(sources: Sequence[Source], timeout: float) -> list[Reading]:
    """Gives up once none has finished for that long, so that a busy computer blames no source.

    The threads are daemons, unlike an executor's: a hung share must not keep the command alive.
    """
    finished: queue.SimpleQueue[Reading] = queue.SimpleQueue()
    for source in sorted(sources, key=lambda each: not isinstance(each, Page)):
        thread = threading.Thread(
            target=lambda own: finished.put(_read(own, timeout)), args=[source], daemon=True
        )
        thread.start()
        thread.join(0 if isinstance(source, Page) else HEAD_START)
    found: dict[Source, Reading] = {}
    with suppress(queue.Empty):
        for _ in sources:
            reading = finished.get(timeout=timeout)
            found[reading.source] = reading
    unanswered = f"unreachable: no answer within {timeout:g} s"
    return [found.get(each) or _failed(each, unanswered) for each in sources]


def _read(source: Source, timeout: float) -> Reading:
    try:
        if isinstance(source, Page):
            from twin_node.outputs.fleet.fetching import fetch  # Folders need no HTTP client.

            status, ahead = fetch(source.url, LINGER * timeout)
        else:
            status, ahead = _stored(source.path), 0.0
        msgspec.convert(status, _Status)
        verdict = judge(status, time.time() + ahead)  # Now, or waiting for others would age it.
        return Reading(source, tuple(rows(verdict)), verdict, None, status, ahead)
    except TwinError as error:
        return _failed(source, str(error))
    except Exception as error:  # Whatever one source holds, the others are still ranked.
        why = f"{type(error).__name__}: {error}"[:120]
        return _failed(source, f"it is no twin's status, or a later release's ({why})")


def _stored(path: Path) -> dict[str, Any]:
    """Errors do not repeat the path, which is beside them."""
    try:
        if not (path.parent if path.name == FILE else path).exists():
            hint = "; a page's URL begins with http://" * (":" in path.name)
            raise TwinError(f"no such folder or file{hint}")
        return any_status(path)
    except OSError as error:
        raise TwinError(f"cannot use it: {error.strerror}") from None
    except TwinError as error:
        why = str(error).removeprefix(f"{path}: ").removeprefix(f"{path.parent}: ")
        if "not a database" in why and path.suffix != ".sqlite3":
            why = "it is no state or backup; a list of sources goes after --list"
        raise TwinError(why) from None


def _failed(source: Source, problem: str) -> Reading:
    return Reading(source, (unreadable(problem),), problem=printable(problem))
