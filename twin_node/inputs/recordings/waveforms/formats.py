"""Tells a vibration file's format, by its first bytes where it can, and hands it to its reader."""

from contextlib import ExitStack
from pathlib import Path

from twin_node.inputs.recordings.tables.lines import is_text
from twin_node.inputs.recordings.tables.problems import TableError
from twin_node.inputs.recordings.tables.variables import is_mat, open_variables
from twin_node.inputs.recordings.waveforms.column import Column, Contents
from twin_node.inputs.recordings.waveforms.lvm import is_lvm, read_lvm
from twin_node.inputs.recordings.waveforms.tdms import is_tdms, read_tdms
from twin_node.inputs.recordings.waveforms.uff import is_uff, read_uff
from twin_node.inputs.recordings.waveforms.wav import is_wav, read_wav
from twin_node.model.config.table import TableConfig
from twin_node.model.ringing import NEEDED_RATE

FORMATS = "WAV, TDMS, LVM, UFF or MAT"

_NO_ARRAYS = (
    "it holds no numeric arrays. If it is from MATLAB Mobile, it is too slow to show damage: "
    f"record at least {NEEDED_RATE:,.0f} samples a second. Write any other table or object as CSV"
)


def is_waveform(path: Path) -> bool:
    """Whether it is in a format that holds no joint log. Text, LVM and MAT files may be either."""
    head = _head(path) if path.is_file() else b""
    return is_wav(head) or is_tdms(head) or is_uff(path, head)


def open_contents(path: Path, options: TableConfig, held: ExitStack) -> Contents:
    """The columns can be sliced until `held` closes. Raises `TableError` or `OSError`."""
    if path.is_dir():
        raise TableError(f"this is a folder; name a text file, or one in {FORMATS}")
    textual, head = is_text(path), _head(path)
    if is_wav(head):
        return read_wav(path)
    if is_tdms(head):
        return read_tdms(path, held)
    if is_uff(path, head):
        return read_uff(path, options.time_zone)
    if is_lvm(head):
        return read_lvm(path, options.time_zone, options.encoding)
    if textual:
        from twin_node.inputs.recordings.waveforms.text import read_text  # Loads Polars.

        return read_text(path, options, held)
    if is_mat(path):
        if not (variables := open_variables(path, held)):
            raise TableError(_NO_ARRAYS)
        return Contents([Column(*each) for each in variables.items()])
    raise TableError(
        f"neither text nor a readable {FORMATS} file; save a spreadsheet as CSV, and unpack any "
        "archive but gzip"
    )


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)
