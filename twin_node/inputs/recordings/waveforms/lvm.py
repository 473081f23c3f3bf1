"""LabVIEW's text measurement files, through lvm_read."""

import codecs
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from twin_node.common.signals import Array
from twin_node.common.terms import EARLIEST
from twin_node.inputs.recordings.tables.lines import opened
from twin_node.inputs.recordings.tables.samples import library, reading
from twin_node.inputs.recordings.waveforms.column import (
    Column,
    Contents,
    Times,
    distinct,
    local,
    tidy,
)
from twin_node.inputs.recordings.waveforms.tdms import UNTIMED

_X = "X_Value"


def is_lvm(head: bytes) -> bool:
    return head.removeprefix(codecs.BOM_UTF8).startswith(b"LabVIEW Measurement")


def read_lvm(path: Path, zone: str | None, encoding: str | None) -> Contents:
    """Each channel's segments are joined. The whole file is held in memory. Raises `TableError`."""
    lvm_read, contents = library("lvm_read", "LVM"), Contents(zoneless=True)
    with opened(path, encoding) as (file, _):
        text = re.sub(" +\n", "\n", file.read().removeprefix("\ufeff"))
    end = text.rfind("\n") + 1  # A line without its end may stop within a number.
    if (header := text.rfind("\nChannels")) > text.rfind("\n" + _X, 0, end - 1):
        end = header + 1  # A segment that was cut off before its first row.
    segments: dict[str, list[Column]] = {}
    with reading("LVM"):
        # Not `read`, which unpickles a file beside this one even when it is told not to.
        whole = lvm_read.read_str(text[:end].rstrip("\n\t,") + "\n")
        for number in range(whole["Segments"]):
            for column in _columns(whole[number], whole.get("X_Columns") != "No", contents, zone):
                segments.setdefault(column.name, []).append(column)
        contents.columns = [_joined(parts) for parts in segments.values()]
    contents.others = list(dict.fromkeys(contents.others))
    return contents


def _columns(
    segment: dict[str, Any], has_x: bool, contents: Contents, zone: str | None
) -> list[Column]:
    """Their `times` are as the file gives them, and `start` is the segment's own date."""
    headings, data = segment["Channel names"], segment["data"]
    places = [i for i, name in enumerate(headings) if name not in (_X, "Comment")]
    columns = []
    for name, i in zip(distinct([headings[i] for i in places]), places, strict=True):
        own = {
            key: values[i - has_x]
            for key, values in segment.items()
            if isinstance(values, list) and i - has_x < len(values)
        }
        if str(own.get("X_Dimension") or "time").casefold() != "time":
            contents.others.append(name)
        elif data.ndim == 2 and i < data.shape[1] and not np.isnan(data[:, i]).all():
            size = np.flatnonzero(~np.isnan(data[:, i]))[-1] + 1  # Others may be longer.
            step, times = float(own.get("Delta_X", np.nan)), None
            x = max((j for j in range(i) if headings[j] == _X), default=None)
            # One column of times for several channels holds only for those at the first one's rate.
            if x is not None and segment.get("Delta_X", [step] * i)[x] in (step, UNTIMED):
                times = Times(data[:size, x])
            elif step > 0 and step != UNTIMED:
                times = Times(np.nan_to_num(own.get("X0", 0.0)) + step * np.arange(size))
            unit, start = tidy(own.get("Y_Unit_Label", "")), _date(own, zone)
            columns.append(Column(name, data[:size, i], unit, start=start, times=times))
    return columns


def _date(own: dict[str, Any], zone: str | None) -> float | None:
    with suppress(KeyError, ValueError):
        whole, _, fraction = own["Time"].replace(",", ".").partition(".")
        moment = datetime.strptime(f"{own['Date']} {whole}", "%Y/%m/%d %H:%M:%S")
        if (start := local(moment, zone)) >= EARLIEST:  # Relative times count from 1904.
            return start + float(f"0.{fraction}")
    return None


def _joined(parts: list[Column]) -> Column:
    """Times go on from segment to segment, or begin anew in each, which is then placed by date."""
    first, samples = parts[0], np.concatenate([part.samples[:] for part in parts])
    runs: list[Array] = []
    for part in parts:
        if part.times is None:
            return replace(first, samples=samples, times=None)
        t = part.times.values[:]
        if runs and t[0] <= (before := runs[-1])[-1]:
            next_due = before[-1] + np.ptp(before) / max(len(before) - 1, 1)
            t = t - t[0] + max(next_due, runs[0][0] + (part.start or 0) - (first.start or 0))
        runs.append(t)
    times = np.concatenate(runs)
    return Column(
        first.name, samples, first.unit, times=Times(times - times[0] + (first.start or 0))
    )
