"""A table of joint positions, payloads and what a laser tracker or a dial gauge read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from twin_node.common.signals import Array, Indices
from twin_node.inputs.recordings.tables.dialect import find_decimal, find_delimiter, is_blank, split
from twin_node.inputs.recordings.tables.forms import without_units
from twin_node.inputs.recordings.tables.header import header_of
from twin_node.inputs.recordings.tables.layout import Header
from twin_node.inputs.recordings.tables.lines import HEAD_LINES, Line, blocks, is_text
from twin_node.inputs.recordings.tables.parser import TextCells
from twin_node.inputs.recordings.tables.problems import TableError, listed, naming, quoted
from twin_node.model.config.table import UNITS
from twin_node.model.joint import Joint

MOST_ROWS = 2000
"""A day's measuring is a few hundred. More is a log of the motion, not a row for each rest."""

LARGEST = 1e6
"""No angle, length or mass in such a table is this large."""

BEYOND_LIMITS = 0.2
"""rad or m by which a joint may be past the URDF's limits, before its unit is doubted."""

_LENGTH = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "µm": 1e-6, "in": 0.0254}
_ANGLE = {unit: size for unit, size in UNITS["position"].items() if unit not in _LENGTH}
_MASS = {"kg": 1.0, "g": 1e-3, "lb": 0.45359237}
_COMMENT = re.compile(r"#(?![A-Z][A-Z/0]{2,}[!?]?[,;|\t])")  # But not a spreadsheet's #N/A.
_TRACKER, _GAUGE = ("x", "y", "z"), ("dx", "dy", "dz")


@dataclass(frozen=True)
class Readings:
    """One row for each time that the robot stood still and was measured. Units are SI."""

    path: Path
    lines: Indices
    position: Array  # Of all the configured joints; zero for those that were not asked for.
    payload: Array
    tool: Array  # (rows, 3). NaN along an axis that no gauge read.
    gauge: bool  # Along the base's axes, from a zero for each pose. Else in a frame of their own.


def read_readings(path: Path, joints: Sequence[Joint], needed: Sequence[int]) -> Readings:
    """The file must have the position of each `needed` joint. Raises `RecordingError`."""
    with naming(path):
        header, rows, delimiter = _table(path)
        axes = _axes(header)
        wanted = {
            f"{joints[j].name}.position": _ANGLE if joints[j].rotary else _LENGTH for j in needed
        }
        wanted |= {"payload": _MASS} | dict.fromkeys(axes, _LENGTH)
        values = _values(header, rows, delimiter, wanted)
        lines, gauge = np.array([row.number for row in rows]), axes[0] in _GAUGE
        for name, column in values.items():
            if name not in _GAUGE and np.isnan(column).any():
                raise TableError(f"line {lines[np.isnan(column)][0]}: `{name}` is empty")
        if (negative := values["payload"] < 0).any():
            raise TableError(f"line {lines[negative][0]}: the payload is negative")
        position = np.zeros((len(rows), len(joints)))
        for j in needed:
            position[:, j] = _within_limits(values[f"{joints[j].name}.position"], joints[j], lines)
    unread = np.full(len(rows), np.nan)
    tool = np.transpose([values.get(axis, unread) for axis in (_GAUGE if gauge else _TRACKER)])
    return Readings(path, lines, position, values["payload"], tool, gauge)


def _table(path: Path) -> tuple[Header, list[Line], str]:
    """The header, the rows below it and the delimiter."""
    if not is_text(path):
        raise TableError("this is not text; save it as CSV")
    lines: list[Line] = []
    for block, _ in blocks(path, None, HEAD_LINES):
        if len(lines := lines + block) > MOST_ROWS:
            raise TableError(f"over {MOST_ROWS:,} lines; give one row for each pose and payload")
    delimiter = find_delimiter(lines[-HEAD_LINES:], one_column_will_do=False)
    lines = [line for line in lines if not is_blank(line.text, delimiter)]
    cells = [split(line.text, delimiter) for line in lines[:HEAD_LINES]]
    for i, (names, below) in enumerate(zip(cells, [*cells[1:], []], strict=False)):
        written = header_of(names, below)
        header = without_units(written)
        if any(name.casefold().endswith(".position") for name in header.names):
            rest = lines[i + 1 + bool(written.units) :]
            rows = [
                row for row in rest if not _COMMENT.match(row.text) and row.text != lines[i].text
            ]
            if not rows:
                raise TableError("there are no rows of data")
            return header, rows, delimiter
    raise TableError("no header with `<joint>.position`, `payload` and `x`, `y`, `z` was found")


def _axes(header: Header) -> list[str]:
    tracker, gauge = (
        [a for a in each if header.find(a) is not None] for each in (_TRACKER, _GAUGE)
    )
    if bool(tracker) == bool(gauge) or 0 < len(tracker) < len(_TRACKER):
        raise TableError(
            "it needs either all of a tracker's `x`, `y` and `z`, or any of a gauge's `dx`, `dy` "
            f"and `dz`; its columns are {listed(header.names)}"
        )
    return tracker or gauge


def _values(
    header: Header, rows: list[Line], delimiter: str, wanted: Mapping[str, Mapping[str, float]]
) -> dict[str, Array]:
    """Each wanted column in SI, given its possible units. An empty cell is NaN."""
    columns, scales = [], []
    for name, units in wanted.items():
        if (column := header.find(name)) is None:
            raise TableError(f"it has no column {quoted(name)}, only {listed(header.names)}")
        sizes = {unit.casefold(): size for unit, size in units.items()} | {"": 1.0}
        if (unit := header.units[column].strip()).casefold() not in sizes:
            raise TableError(f"{quoted(unit)} is not a unit of `{name}`; known: {', '.join(units)}")
        columns.append(column)
        scales.append(sizes[unit.casefold()])

    width = max(column for column, name in enumerate(header.names) if name) + 1
    cells = TextCells(rows, delimiter, width, columns)
    if cells.ragged.any():
        number, text = rows[cells.ragged.argmax()]
        raise TableError(f"line {number} has {len(split(text, delimiter))} cells, not {width}")
    texts = [[text.strip() for text in cells.texts(column)] for column in columns]
    written = [(row.number, text) for each in texts for row, text in zip(rows, each, strict=True)]
    values, is_text = cells.numbers(columns, find_decimal(written, "write it with a decimal point"))
    for row, i in np.argwhere(is_text | (abs(values) > LARGEST)):
        where = f"line {rows[row].number}: {quoted(texts[i][row])} under `{list(wanted)[i]}`"
        raise TableError(f"{where} is {'not a number' if is_text[row, i] else 'out of range'}")
    return dict(zip(wanted, (values * scales).T, strict=True))


def _within_limits(position: Array, joint: Joint, lines: Indices) -> Array:
    lower, upper = joint.declared.lower, joint.declared.upper
    if lower is not None and upper is not None:
        for i in np.flatnonzero(abs(position.clip(lower, upper) - position) > BEYOND_LIMITS):
            unit, other = ("rad", "deg") if joint.rotary else ("m", "mm")
            raise TableError(
                f"line {lines[i]}: {joint.name} is at {position[i]:g} {unit}, beyond its limits. "
                f"For another unit, name the column like `{joint.name}.position [{other}]`"
            )
    return position
