"""Which of a file's columns are vibration, and how fast they were sampled."""

import re
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array
from twin_node.inputs.recordings.tables.problems import TableError, listed, quoted

FEWEST_SAMPLES = 128
"""The shortest frame that is analysed."""

FEWEST_FALLS = 0.01
"""Share of its steps in which a vibration falls, at least. A clock or counter only ever wraps."""

_TIME = re.compile(r"(?:t|time|time_?stamp|seconds)(?:[\s_]*[(\[]?\s*([mµμun]?)s(?:ec)?[)\]]?)?")
_SECONDS = {"": 1.0, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "n": 1e-9}


@dataclass(frozen=True)
class Waveform:
    """Channels in the file's own unit. They may differ in length."""

    channels: dict[str, Array]
    rate_hz: float
    skipped: tuple[str, ...]  # Constants, counters and clocks.


def waveform_of(columns: dict[str, Array], rate: float | None) -> Waveform:
    """Raises `TableError`."""
    columns = {name: _trimmed(column) for name, column in columns.items()}
    if max(map(len, columns.values()), default=0) < FEWEST_SAMPLES:
        raise TableError(f"no column has {FEWEST_SAMPLES} samples; put each sample on its own row")
    channels = {name: column for name, column in columns.items() if _vibrates(column)}
    if not channels:
        raise TableError(f"nothing vibrates: {listed(list(columns))} only count or stay constant")
    for name, channel in channels.items():
        if len(holes := np.flatnonzero(~np.isfinite(channel))):
            raise TableError(
                f"sample {holes[0] + 1} of channel {quoted(name)} is missing or not finite; "
                "cut the record to an unbroken stretch"
            )
    others = {name: column for name, column in columns.items() if name not in channels}
    return Waveform(channels, rate or _rate_of(others), tuple(others))


def _trimmed(column: Array) -> Array:
    """Without the empty cells under a column that is shorter than the rest."""
    filled = np.flatnonzero(~np.isnan(column))
    return column[: filled[-1] + 1 if len(filled) else 0]


def _vibrates(column: Array) -> bool:
    falls = int(np.count_nonzero(column[1:] < column[:-1]))
    return len(column) >= FEWEST_SAMPLES and falls > FEWEST_FALLS * len(column)


def _rate_of(columns: dict[str, Array]) -> float:
    for name, t in columns.items():
        if (match := _TIME.fullmatch(name.lower())) and len(t) > 1:
            with np.errstate(all="ignore"):  # What is not finite is not even either.
                even, period = np.linspace(t[0], t[-1], len(t), retstep=True)
                off = abs(t - even).max()
            if not off < 2 * period:
                raise TableError(
                    f"the times in {quoted(name)} are not evenly spaced; "
                    "if no sample is missing, give the sampling rate with --rate"
                )
            return float(1 / (period * _SECONDS[match[1] or ""]))
    raise TableError("it has no `time` column in seconds; give the sampling rate with --rate")
