"""Tables of joint samples: delimited text and MAT files."""

from pathlib import Path

from twin_node.inputs.recordings.recording import Recording
from twin_node.inputs.recordings.tables.lines import is_text
from twin_node.inputs.recordings.tables.matlab import MatTable, is_mat
from twin_node.inputs.recordings.tables.problems import naming
from twin_node.model.config import Config

__all__ = ["is_table", "open_table"]


def is_table(path: Path) -> bool:
    """Whether this is text or a MAT file. Raises `RecordingError` if it is missing or empty."""
    with naming(path):
        return not path.is_dir() and (is_text(path) or is_mat(path))


def open_table(path: Path, config: Config, start: float | None) -> Recording:
    """Open what `is_table` accepts. Raises `RecordingError`."""
    from twin_node.inputs.recordings.tables.delimited import DelimitedTable  # Loads Polars.

    with naming(path):
        return (MatTable if is_mat(path) else DelimitedTable)(path, config, start)
