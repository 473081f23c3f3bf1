"""A chart as inline SVG. Its look is in page.css, by the `style` of each mark."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from twin_node.outputs.page.scales import Scale

Point = tuple[float, float]

LEFT, RIGHT, TOP, BOTTOM = 44, 14, 20, 24
"""Pixels around the plot."""

DOTTED = 40
"""Up to this many points, each is drawn, so that a lone one shows."""


class Chart:
    """Marks are drawn in the order given, and cut off at the axes. All text is escaped."""

    def __init__(self, title: str, x: Scale, y: Scale, width: int = 340, height: int = 170) -> None:
        self.title, self.x, self.y = title, x, y
        self.key: dict[str, str] = {}  # Each named style's label.
        self._width, self._height = width, height
        self._marks: list[Markup] = []
        self._labels: list[Markup] = []

    def line(self, points: Sequence[Point], style: str, name: str = "") -> None:
        self._add('<polyline class="line {}" points="{}"/>', style, self._path(points))
        for x, y in points if len(points) <= DOTTED and style == "measured" else ():
            self._add('<circle class="{}" cx="{}" cy="{}" r="2"/>', style, self._x(x), self._y(y))
        if name:
            self.key[style] = name

    def band(self, rows: Sequence[tuple[float, float, float]], style: str, name: str = "") -> None:
        """Rows of x, low and high."""
        edge = [(x, low) for x, low, _ in rows] + [(x, high) for x, _, high in reversed(rows)]
        self._add('<polygon class="{}" points="{}"/>', style, self._path(edge))
        if name:
            self.key[style] = name

    def shade(self, start: float, end: float, style: str, name: str) -> None:
        self.band([(x, self.y.low, self.y.high) for x in (start, end)], style, name)

    def level(self, y: float, style: str, label: str) -> None:
        if 0 <= self.y.share(y) <= 1:
            self.line([(self.x.low, y), (self.x.high, y)], style)
            self._text(LEFT + 6, self._y(y) - 4, label, style)

    def moment(self, x: float, style: str, label: str = "", hint: str = "") -> None:
        if 0 <= self.x.share(x) <= 1:
            ends = self._path([(x, self.y.low), (x, self.y.high)])
            self._add('<polyline class="line {}" points="{}"/>', style, ends)
            edge = self._x(x) > self._width - 3 * len(label) - 4
            self._text(self._x(x), TOP - 6, label, f"{style} {'end' if edge else 'middle'}", hint)

    def __html__(self) -> str:
        right, bottom, axes = self._width - RIGHT, self._height - BOTTOM, []
        rule = Markup('<path class="grid" d="M{} {}H{}"/><text class="end" x="{}" y="{}">{}</text>')
        for value, label in self.y.ticks(self._height // 36):
            y = self._y(value)
            axes.append(rule.format(LEFT, y, right, LEFT - 6, y + 4, label))
        tick = Markup('<path class="grid" d="M{0} {1}v4"/><text class="middle" x="{0}" y="{2}">{3}')
        for value, label in self.x.ticks(self._width // 70):
            axes.append(tick.format(self._x(value), bottom, bottom + 17, label) + Markup("</text>"))
        area = LEFT, TOP - 3, right - LEFT + 3, bottom - TOP + 6
        frame = Markup(
            '<svg xmlns="http://www.w3.org/2000/svg" class="chart" viewBox="0 0 {0} {1}" role="img"'
            ' aria-label="{2}">{3}<svg x="{6}" y="{7}" width="{8}" height="{9}"'
            ' viewBox="{6} {7} {8} {9}">{4}</svg>{5}</svg>'
        )
        layers = (Markup().join(layer) for layer in (axes, self._marks, self._labels))
        return frame.format(self._width, self._height, self.title, *layers, *area)

    def _add(self, template: str, *values: object) -> None:
        self._marks.append(Markup(template).format(*values))

    def _text(self, x: float, y: float, label: str, style: str, hint: str = "") -> None:
        tip = Markup("<title>{}</title>").format(hint) if hint else ""
        text = Markup('<text class="{}" x="{}" y="{}">{}{}</text>')
        self._labels.append(text.format(style, x, y, tip, label))

    def _path(self, points: Iterable[Point]) -> str:
        return " ".join(f"{self._x(x)},{self._y(y)}" for x, y in points)

    def _x(self, value: float) -> float:
        return round(LEFT + self.x.share(value) * (self._width - LEFT - RIGHT), 1)

    def _y(self, value: float) -> float:
        return round(TOP + (1 - self.y.share(value)) * (self._height - TOP - BOTTOM), 1)
