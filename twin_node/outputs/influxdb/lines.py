"""Line protocol by influxdb-client's `Point`, with values that any server keeps as they are."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias
from urllib.parse import quote

from influxdb_client import Point

from twin_node.common.words import printable

Fields: TypeAlias = Mapping[str, bool | float | str | None]

LONGEST_TEXT = 4000
"""Characters of a string field. At ten bytes each, that is within InfluxDB's 64 kB."""


class EncodedPoint(NamedTuple):
    """A point. A server holds one for each series and stamp, however often it is written."""

    text: str
    stamp: int  # ns

    @property
    def series(self) -> str:
        """The measurement and the tags."""
        return re.split(r"(?<!\\) ", self.text, maxsplit=1)[0]


def line(measurement: str, tags: Mapping[str, str], fields: Fields, stamp: int) -> EncodedPoint:
    """A field that is None or not finite is left out."""
    point = Point(measurement).time(stamp)
    for key, name in tags.items():
        point.tag(key, tag(name))
    for key, value in fields.items():
        if isinstance(value, str):
            value = printable(value[:LONGEST_TEXT])
        # A field keeps its first type for good, so a whole number must not go as an integer.
        point.field(key, float(value) if type(value) is int else value)
    return EncodedPoint(point.to_line_protocol(), stamp)


def body(lines: list[EncodedPoint]) -> bytes:
    return "".join(f"{each.text}\n" for each in lines).encode()


def known(value: object) -> bool:
    return math.isfinite(value) if isinstance(value, float) else value is not None


@lru_cache(maxsize=1024)
def tag(name: str) -> str:
    """A name as stored. `Point` would alter backslashes and control characters: they become %XX."""
    name = re.sub(r"%(?=[0-9A-Fa-f]{2})", "%25", name)
    return "".join(
        c if c.isprintable() and c != "\\" else quote(c, errors="surrogatepass") for c in name
    )
