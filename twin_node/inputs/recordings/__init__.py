"""Recordings of every kind, as streams of batches. docs/recordings.md describes the forms."""

from pathlib import Path

from twin_node.common.errors import RecordingError
from twin_node.inputs.recordings.bags import is_bag, open_bag
from twin_node.inputs.recordings.recording import Recording
from twin_node.inputs.recordings.tables import is_table, open_table
from twin_node.model.config import Config

__all__ = ["Recording", "open_recording"]


def open_recording(path: Path, config: Config, start: float | None = None) -> Recording:
    """Open a table or a bag, reading only as much as it takes to check it and find its start.

    `start` is the Unix time of the first sample of a recording that holds no date; one with dates
    of its own keeps them. Raises `RecordingError`, naming the file and the cause.
    """
    if is_bag(path):
        return open_bag(path, config, start)
    if is_table(path):
        return open_table(path, config, start)
    if path.is_dir():
        raise RecordingError(f"{path}: this folder is not a bag; name the recordings inside it")
    raise RecordingError(
        f"{path}: binary data that is not a bag, Parquet or a MAT file; "
        "save a spreadsheet as CSV, and unpack any archive but gzip"
    )
