"""A joint's charts against time. Each is None where there is nothing to draw."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from twin_node.common.words import PHASES
from twin_node.outputs.page.charts.chart import Chart, Mark, Series, Span, short
from twin_node.outputs.page.charts.timeline import Timeline, seconds


def friction(
    timeline: Timeline, fan: Sequence[Sequence[float]], limits: Mapping[str, float]
) -> Chart | None:
    """The friction shift on its phases, against the sensitivity, with the forecast as a fan."""
    if not (measured := timeline.line("friction_shift", "friction", 100)):
        return None
    spans = [
        Span(start, end, phase, PHASES[phase])
        for phase, start, end in timeline.phases()
        if phase in PHASES
    ]
    series, key = [measured], [*dict.fromkeys((span.style, span.name) for span in spans)]
    key.append(("measured", "measured, ± 1 sd"))
    if least := timeline.line("sensitivity", "sensitivity", 100):
        series.append(replace(least, style="sensitivity"))
        key.append(("sensitivity", "sensitivity (least rise alerted)"))
    if fan:
        times, *shifts = np.array(fan).T
        low, median, high = (short(100 * shift) for shift in shifts)
        series.append(Series("forecast", "forecast", seconds(times), median, low=low, high=high))
        key.append(("fan", "forecast, 80% interval"))
    warning, end = (100 * limits[f"friction_{limit}"] for limit in ("warning", "end_of_life"))
    return replace(
        timeline.chart("friction", "Friction above baseline, %", "%", series),
        include=(-2, end if fan or max(measured.y) > warning else warning),
        least=2,
        levels=(Mark(warning, "warning", "warning"), Mark(end, "critical", "end of life")),
        spans=spans,
        key=key,
    )


def trend(
    timeline: Timeline, column: str, name: str, unit: str, least: float, aside: str = ""
) -> Chart | None:
    """One column of the history, on an axis at least `least` high."""
    if not (line := timeline.line(column, name.lower())):
        return None
    return replace(timeline.chart(column, f"{name}, {unit}{aside}", unit, [line]), least=least)


def symptom(timeline: Timeline, kind: str, now: Mapping[str, Any], torque: str) -> Chart | None:
    """With today's limit."""
    name, shift = kind.replace("_", " "), kind.startswith(("effort", "following"))
    gain, unit = (100, "%") if shift else (1, "a minute" if kind == "binding" else torque)
    if not (line := timeline.line(kind, name, gain)):
        return None
    aside = " above baseline" if shift and kind != "effort_drop" else ""
    chart = timeline.chart(kind, f"{name.capitalize()}{aside}, {unit}", unit, [line])
    limit = gain * now["limit"]
    return replace(chart, include=(0, limit), levels=[Mark(limit, "warning", "limit")])


def inspected(
    timeline: Timeline,
    quantity: str,
    by_hand: Sequence[Sequence[float]],
    unit: str,
    least: float,
    gain: float,
) -> Chart | None:
    """Readings by hand, as rows of time, value and sd, over any history of the same quantity."""
    times, values, sd = np.array(by_hand, float).reshape(-1, 3).T
    series, key = [], []
    # The history repeats each reading until the next.
    if quantity in timeline.history.columns and (
        sensed := timeline.line(quantity, quantity, gain, without=values.tolist())
    ):
        series.append(sensed)
    if by_hand:
        heights, bars = short(gain * values), short(gain * sd)
        series.append(Series(f"{quantity} by hand", "by_hand", seconds(times), heights, bars))
        key.append(("by_hand", "by hand, ± 1 sd"))
    if not series:
        return None
    chart = timeline.chart(quantity, f"{quantity.capitalize()}, {unit}", unit, series)
    return replace(chart, include=[0] if by_hand else [], least=least, key=key)
