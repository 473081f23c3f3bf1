"""The charts of one joint. Each is None where there is nothing to draw."""

from collections.abc import Mapping, Sequence
from itertools import chain, groupby
from typing import Any

from twin_node.common.records import Maintenance, Record
from twin_node.common.words import when
from twin_node.outputs.page.chart import LEFT, RIGHT, Chart
from twin_node.outputs.page.scales import Scale

PHASES = {"break_in": "break-in", "steady": "steady wear", "accelerated": "accelerated wear"}

FORESIGHT = 1.0
"""How far the forecast is drawn at most, in lengths of the history."""

LETTER = 7.5
"""Pixels that a capital of a chart's label takes."""

Mark = tuple[float, str, str]  # Place, style and label.


def condition(
    history: Sequence[Record],
    fan: Sequence[Sequence[float]],
    events: Sequence[Maintenance],
    limits: Mapping[str, float],
) -> Chart | None:
    """Friction against time, on its phases, with the forecast as a fan."""
    known = [
        (r.time, 100 * r.friction_shift, 100 * (r.friction_shift_sd or 0))
        for r in history
        if r.friction_shift is not None
    ]
    if not known:
        return None
    first, now = history[0].time, max([history[-1].time, *(event.time for event in events)])
    ahead = [(t, *(100 * shift for shift in shifts)) for t, *shifts in fan]
    last = min(ahead[-1][0], now + FORESIGHT * (now - first)) if ahead else now
    warning, end = (100 * limits[f"friction_{key}"] for key in ("warning", "end_of_life"))
    heights = [shift + side * sd for _, shift, sd in known for side in (-1, 1)]
    top = 1.08 * (end if ahead or max(heights) > warning else warning)
    y = Scale.around([*heights, -2.0, top])
    chart = Chart("Friction above baseline, %", Scale.times(first, max(last, now)), y, 1060, 250)

    began = first
    for phase, run in groupby(history, lambda record: record.phase):
        ended = list(run)[-1].time
        if phase in PHASES:
            chart.shade(began, ended, phase, PHASES[phase])
        began = ended
    chart.level(warning, "warning", "warning")
    chart.level(end, "critical", "end of life")
    chart.band([(t, shift - sd, shift + sd) for t, shift, sd in known], "sd")
    chart.line([(t, shift) for t, shift, _ in known], "measured", "measured, ± 1 sd")
    if ahead:
        chart.band([(t, low, high) for t, low, _, high in ahead], "fan", "forecast, 80% interval")
        chart.line([(t, median) for t, _, median, _ in ahead], "forecast")
    for event in events:
        chart.moment(event.time, "event", event.action, f"{when(event.time)} {event.note}")
    return chart


def trend(
    history: Sequence[Record], field: str, title: str, least: float, gain: float = 1.0
) -> Chart | None:
    """One column of the history, on an axis at least `least` high."""
    points = [(r.time, gain * v) for r in history if (v := getattr(r, field)) is not None]
    if not points:
        return None
    y = Scale.around((value for _, value in points), least)
    if y.low < 0 <= min(value for _, value in points):
        y = Scale(0, y.high - y.low)
    chart = Chart(title, Scale.times(history[0].time, history[-1].time), y)
    chart.line(points, "measured")
    return chart


def inspected(
    history: Sequence[Record],
    by_hand: Sequence[Sequence[float]],
    title: str,
    least: float,
    gain: float,
) -> Chart | None:
    """Readings by hand, as rows of time, value and sd, over any history of backlash."""
    if not by_hand:
        return trend(history, "backlash", title, least, gain)
    values = {value for _, value, _ in by_hand}  # The history repeats each until the next.
    line = [
        (r.time, gain * x) for r in history if (x := r.backlash) is not None and x not in values
    ]
    bars = [[(t, gain * (value + side * sd)) for side in (-1, 1)] for t, value, sd in by_hand]
    times, heights = zip(*line, *chain(*bars), strict=True)
    chart = Chart(title, Scale.times(min(times), max(times)), Scale.around([0, *heights], least))
    if line:
        chart.line(line, "thin")
    for bar in bars:
        chart.line(bar, "thin")
    chart.line([(t, gain * value) for t, value, _ in by_hand], "measured", "by hand, ± 1 sd")
    return chart


def friction_curve(curve: Mapping[str, list[float]] | None, rotary: bool) -> Chart | None:
    if not curve or not curve["speed"][-1]:
        return None
    title = "Friction, Nm, against speed, rad/s" if rotary else "Friction, N, against speed, m/s"
    y = Scale.around([0, *curve["now"], *curve["baseline"]])
    chart = Chart(title, Scale(0, curve["speed"][-1]), y)
    for style in ("baseline", "now"):
        chart.line(list(zip(curve["speed"], curve[style], strict=True)), style, style)
    return chart


def spectrum(found: Mapping[str, Any] | None, title: str, **size: int) -> Chart | None:
    """An envelope order spectrum, with each part's fault order and the damaged part's harmonics."""
    if not found or len(found["orders"]) < 2:
        return None
    orders, heights, parts = found["orders"], found["prominence"], found["lines"]
    reach = min(orders[-1], 3.3 * max(parts.values(), default=orders[-1]))
    points = [point for point in zip(orders, heights, strict=True) if point[0] <= reach]
    chart = Chart(title, Scale(0, reach), Scale.around([0, 5, *(y for _, y in points)]), **size)
    marks = []
    for part, order in parts.items():
        damaged = part == found["fault"]
        style, name = "critical" if damaged else "event", part.replace("_", " ")
        initials = "".join(word[0] for word in name.upper().split())
        marks.append((order, style, initials))
        marks += [(multiple * order, style, f"×{multiple}") for multiple in (2, 3) if damaged]
        chart.key[f"text {part.replace(' ', '_')}"] = f"{initials} {name} {order:.3g}"
    letter = LETTER * reach / (size.get("width", 340) - LEFT - RIGHT)
    for group in _crowds(sorted(mark for mark in marks if mark[0] <= reach), letter):
        for mark in group:
            middle = mark is group[len(group) // 2]
            chart.moment(*mark[:2], "·".join(label for *_, label in group) if middle else "")
    chart.line(points, "thin")
    return chart


def _crowds(marks: list[Mark], letter: float) -> list[list[Mark]]:
    """Neighbours whose labels, of letters so wide, would touch. They share their middle one's."""
    groups: list[list[Mark]] = []
    for mark in marks:
        groups.append([mark])
        while len(groups) > 1:
            left, right = (group[len(group) // 2][0] for group in groups[-2:])
            letters = sum(len(label) + 0.5 for group in groups[-2:] for *_, label in group)
            if right - left >= letter * letters / 2:
                break
            groups[-2:] = [groups[-2] + groups[-1]]
    return groups
