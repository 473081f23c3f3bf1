"""TDMS, as LabVIEW and NI-DAQmx write it, through npTDMS."""

import logging
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from twin_node.common.terms import EARLIEST
from twin_node.inputs.recordings.tables.samples import Stored, library, reading
from twin_node.inputs.recordings.waveforms.column import Column, Contents, distinct, tidy
from twin_node.model.config.table import UNITS

UNTIMED = 1.0
"""The step that LabVIEW writes for numbers that came with no timing."""


def is_tdms(head: bytes) -> bool:
    return head.startswith(b"TDSm")


def read_tdms(path: Path, held: ExitStack) -> Contents:
    """Channels are read as they are sliced, scaled, until `held` closes. Raises `TableError`."""
    nptdms, contents = library("nptdms", "TDMS"), Contents()
    nptdms.log.log_manager.set_level(logging.ERROR)  # It would print what the note below says.
    stream = held.enter_context(path.open("rb"))  # Given a name, it trusts an index beside it.
    with reading("TDMS"):
        file = nptdms.TdmsFile.open(stream)
        channels = [channel for group in file.groups() for channel in group.channels()]
        short = [channel.name for channel in channels]
        names = distinct(short, [f"{each.group_name}/{each.name}" for each in channels])
        for name, channel in zip(names, channels, strict=True):
            if column := _column(name, channel):
                contents.columns.append(column)
            else:
                contents.others.append(name)
        if file.file_status.incomplete_final_segment:
            contents.notes.append("It was cut off; all the samples before that were read")
    return contents


def _column(name: str, channel: Any) -> Column | None:
    """None for text, and for a spectrum."""
    own = channel.properties
    tick = UNITS["time"].get(own.get("wf_xunit_string", ""), 1.0)
    abscissa = f"{own.get('wf_xname')} {own.get('wf_xunit_string')}".casefold()
    if channel.dtype.kind not in "fiuM" or "hz" in abscissa or "frequency" in abscissa:
        return None
    samples = Stored(len(channel), partial(_read, channel), "TDMS")
    unit = tidy(str(own.get("unit_string") or own.get("NI_UnitDescription") or ""))
    step = float(own.get("wf_increment", UNTIMED)) * tick
    rate = 1 / step if 0 < step < np.inf and step != UNTIMED else None
    start = float(_seconds(np.datetime64(own.get("wf_start_time", "NaT"), "us")))
    start += float(own.get("wf_start_offset", 0.0)) * tick
    dated = start if start >= EARLIEST else None  # Relative times count from 1904.
    return Column(name, samples, unit, rate, dated, is_time=channel.dtype.kind == "M")


def _read(channel: Any, first: int, end: int) -> Any:
    values = channel.read_data(first, end - first)
    return _seconds(values) if values.dtype.kind == "M" else values


def _seconds(dates: Any) -> Any:
    return (dates - np.datetime64(0, "s")) / np.timedelta64(1, "s")
