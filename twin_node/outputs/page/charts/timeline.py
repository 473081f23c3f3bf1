"""The time axis that a joint's trends share, and where their lines have gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from twin_node.common.records import Maintenance
from twin_node.common.signals import Array
from twin_node.common.words import when
from twin_node.outputs.page.charts.chart import TIME, Chart, Mark, Series, short
from twin_node.outputs.page.charts.history import DAY, History

SILENCE = 300.0
"""Seconds between rows, which come once a minute, from which a robot was silent."""

USUAL, LONGER = 1 / 3, 1.5
"""A pause is usual if this share of the days have one as long, give or take this factor."""

LEAST_DATA = 0.5
"""Of the time from the first data to today: with less, today is left out of the first view."""

_ABSOLUTE = ("temperature", "rms_torque")  # The columns that owe nothing to the baseline.
_DONE = {
    "regrease": "regreased",
    "bearing": "new bearing",
    "replace": "replaced",
    "baseline": "new baseline",
    "measure": "measured by hand",
}


class Timeline:
    def __init__(
        self, joint: str, history: History, events: Sequence[Maintenance], now: float
    ) -> None:
        self.joint, self.history, self._events, self._now = joint, history, events, now
        pause = history.first - np.append(history.first[:1], history.last[:-1])
        unseen = np.maximum(np.append(history.width[:1], history.width[:-1]), SILENCE)
        self._paused = pause > unseen
        self._silent = self._paused & (pause > LONGER * _usual(history, pause))
        renewals = sorted(e.time for e in events if e.action in ("replace", "baseline"))
        self._baseline = np.searchsorted(renewals, history.time, "right")

    def line(
        self, column: str, name: str, gain: float = 1.0, without: Sequence[float] = ()
    ) -> Series | None:
        """A column times `gain`, `without` certain values. None if it was never known."""
        history, (mean, low, high) = self.history, self.history.columns[column]
        known = np.flatnonzero(
            np.isfinite(mean) & ~(np.isin(low, without) | np.isin(high, without))
        )
        if not len(known):
            return None
        gaps = self._silent[known] | (np.diff(known, prepend=known[0]) > 1)
        if column not in _ABSOLUTE:
            gaps[1:] |= np.diff(self._baseline[known]) > 0
        summed = known[history.width[known] > 0]
        sd = history.columns.get(f"{column}_sd")
        heights = short(gain * np.concatenate([mean[known], low[summed], high[summed]]))
        return Series(
            name,
            "measured",
            seconds(history.time[known]),
            heights[: len(known)],
            sd=() if sd is None else short(gain * np.nan_to_num(sd[0, known])),
            low=heights[len(known) : len(known) + len(summed)],
            high=heights[len(known) + len(summed) :],
            over=seconds((history.last - history.first)[summed]),
            gaps=np.flatnonzero(gaps).tolist(),
            pauses=np.flatnonzero(self._paused[known] & ~gaps).tolist(),
        )

    def chart(self, kind: str, title: str, unit: str, series: Sequence[Series]) -> Chart:
        """With the maintenance and today. A forecast is in view for as long as the past is."""
        past = [each.x[end] for each in series if each.style != "forecast" for end in (0, -1)]
        past += seconds(np.append(self.history.first[:1], self.history.last[-1:]))
        first, last = min(past), max(past)
        reach = first + max(last - first, SILENCE) / LEAST_DATA
        later = [self._now, *(event.time for event in self._events)]
        foreseen = [min(each.x[-1], reach) for each in series if each.style == "forecast"]
        last = max([last, *foreseen, *(time for time in later if time <= reach)])
        view = min(first, last - SILENCE), last
        marks = [_mark(event) for event in self._events]
        chart = Chart(self.joint, kind, title, TIME, unit, series, view, marks=marks)
        ends = dict(zip(self.history.width.tolist(), self.history.last.tolist(), strict=True))
        return replace(chart, now=self._now, steps=[(end, width) for width, end in ends.items()])

    def phases(self) -> Iterator[tuple[str, float, float]]:
        """Each phase with its start and end. A silence has none."""
        history, start = self.history, 0
        for (phase, _), run in groupby(zip(history.phases, self._silent.cumsum(), strict=True)):
            end = start + len(list(run))
            follows = start and not self._silent[start]
            began = history.last[start - 1] if follows else history.first[start]
            yield phase, float(began), float(history.last[end - 1])
            start = end


def seconds(times: Array | Sequence[float]) -> list[float]:
    """Whole ones, within the calendar."""
    whole: list[float] = np.clip(times, 0, 2.5e11).round().astype(np.int64).tolist()
    return whole


def _usual(history: History, pause: Array) -> float:
    """The pause that belongs to this robot's routine, such as the night; 0 if it has none."""
    fine = history.width < DAY
    nth = max(int(USUAL * len(np.unique(history.first[fine] // DAY))), 3)
    return float(np.sort(pause[fine])[-nth]) if fine.sum() >= nth else 0.0


def _mark(event: Maintenance) -> Mark:
    done = _DONE.get(event.action, event.action)
    return Mark(event.time, "event", done, f"{when(event.time)}\n{done}\n{event.note}".strip())
