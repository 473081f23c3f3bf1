"""What a chart shows. charts.js draws it, in the colour that charts.css has for each `style`.

All text here is plain: charts.js escapes it for Plotly. Times are Unix seconds.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

DIGITS = 4
"""Significant digits of a usual value: finer than any estimate here, and short in the file."""


@dataclass(frozen=True)
class Axis:
    name: str
    unit: str


TIME = Axis("time", "UTC")


@dataclass(frozen=True)
class Series:
    """A line. `low`, `high` and `over` may end early, and then hold for its first points only."""

    name: str
    style: str
    x: Sequence[float]
    y: Sequence[float]
    sd: Sequence[float] = ()
    low: Sequence[float] = ()
    high: Sequence[float] = ()
    over: Sequence[float] = ()  # Seconds of which a point is the mean, around its time.
    gaps: Sequence[int] = ()  # The points that no line leads to.
    pauses: Sequence[int] = ()  # Those that follow a usual pause: joined, except in a close view.


@dataclass(frozen=True)
class Mark:
    """A labelled line across the chart."""

    at: float
    style: str
    label: str
    note: str = ""  # Shown under the pointer.


@dataclass(frozen=True)
class Span:
    """A shaded stretch of the x axis."""

    start: float
    end: float
    style: str
    name: str


@dataclass(frozen=True)
class Chart:
    subject: str  # The joint or channel. With `kind`, it tells a chart from all others of a page.
    kind: str
    title: str
    x: Axis
    unit: str  # Of the y axis.
    series: Sequence[Series]
    view: tuple[float, float]  # The x range at first.
    include: Sequence[float] = ()  # Heights that are in view at first, besides the data.
    least: float = 0.0  # Height of the y axis, so that noise does not look like a trend.
    levels: Sequence[Mark] = ()  # Horizontal.
    marks: Sequence[Mark] = ()  # Vertical.
    spans: Sequence[Span] = ()
    now: float | None = None
    steps: Sequence[tuple[float, float]] = ()  # Until when points stand for so many seconds.
    key: Sequence[tuple[str, str]] = ()  # Styles and names; no style for mere text.

    @property
    def id(self) -> str:
        """The same in each render, and safe in a selector whatever the names are."""
        return "chart-" + hashlib.sha256(ascii((self.subject, self.kind)).encode()).hexdigest()[:12]

    @property
    def json(self) -> Markup:
        """For a script element, which no text in it can end."""
        return Markup(msgspec.json.encode(self).decode().replace("<", r"\u003c"))


def short(values: ArrayLike) -> list[float]:
    """Rounded to the decimals that give their median size `DIGITS` digits."""
    array = np.asarray(values, float)
    sizes = np.sort(abs(array[np.isfinite(array) & (array != 0)]))
    magnitude = int(np.floor(np.log10(sizes[len(sizes) // 2]))) if len(sizes) else 0
    rounded: list[float] = array.round(min(max(DIGITS - 1 - magnitude, 0), 9)).tolist()
    return rounded
