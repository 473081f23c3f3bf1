"""InfluxDB's line protocol, for any name and any text."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias
from urllib.parse import quote

from twin_node.common.words import printable

Fields: TypeAlias = Mapping[str, bool | float | str | None]

LONGEST_TEXT = 4000
"""Characters of a string field. At ten bytes each, that is within InfluxDB's 64 kB."""


class Line(NamedTuple):
    """A point. A server holds one for each series and stamp, however often it is written."""

    series: str
    fields: str
    stamp: int  # ns


def line(measurement: str, tags: Mapping[str, str | None], fields: Fields, stamp: int) -> Line:
    """What is None or not finite is left out. Numbers are floats, as a field keeps its type."""
    series = "".join(f",{key}={_escaped(name)}" for key, name in sorted(tags.items()) if name)
    values = ",".join(f"{key}={_value(value)}" for key, value in fields.items() if known(value))
    return Line(measurement + series, values, stamp)


def body(lines: list[Line]) -> bytes:
    return "".join(f"{series} {fields} {stamp}\n" for series, fields, stamp in lines).encode()


def known(value: object) -> bool:
    return math.isfinite(value) if isinstance(value, float) else value is not None


def tag(name: str) -> str:
    """A name as stored. Backslashes and control characters do not survive, so become %XX."""
    name = re.sub(r"%(?=[0-9A-Fa-f]{2})", "%25", name)
    return "".join(
        c if c.isprintable() and c != "\\" else quote(c, errors="surrogatepass") for c in name
    )


@lru_cache(maxsize=1024)
def _escaped(name: str) -> str:
    return re.sub(r"[, =]", r"\\\g<0>", tag(name))


def _value(value: bool | float | str | None) -> str:
    if not isinstance(value, str):
        return str(value)
    text = value[:LONGEST_TEXT]
    text = text if text.isprintable() else printable(text)
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
