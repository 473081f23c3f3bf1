"""Files of vibration alone: WAV, MAT and delimited text. docs/vibration.md describes them."""

import struct
import warnings
from pathlib import Path

import numpy as np

from twin_node.common.signals import Array
from twin_node.inputs.recordings.tables.lines import is_text
from twin_node.inputs.recordings.tables.matlab import is_mat, load_mat
from twin_node.inputs.recordings.tables.problems import TableError, naming
from twin_node.inputs.recordings.waveforms.channels import Waveform, waveform_of

__all__ = ["Waveform", "read_waveform"]


def read_waveform(path: Path, rate: float | None = None) -> Waveform:
    """Read a whole file. A `rate` in Hz overrules the file's own. Raises `RecordingError`."""
    with naming(path):
        if path.is_dir():
            raise TableError("this is a folder; name a WAV, MAT or text file")
        if is_text(path):
            from twin_node.inputs.recordings.waveforms.text import read_columns  # Loads Polars.

            return waveform_of(read_columns(path), rate)
        if is_mat(path):
            return waveform_of(load_mat(path), rate)
        columns, own_rate = _read_wav(path)
        return waveform_of(columns, rate or own_rate)


def _read_wav(path: Path) -> tuple[dict[str, Array], float]:
    """Whole numbers are scaled so that full scale is 1."""
    from scipy.io import wavfile  # Slow to import.

    try:
        with warnings.catch_warnings():  # Recorders add chunks of their own, and get cut off.
            warnings.simplefilter("ignore", wavfile.WavFileWarning)
            rate, samples = wavfile.read(path)
    except (ValueError, EOFError, ArithmeticError, UnboundLocalError, struct.error) as error:
        raise TableError(f"neither text, a `.mat` file nor a readable WAV file ({error})") from None
    scale = 1 if samples.dtype.kind == "f" else 2 ** (8 * samples.itemsize - 1)
    channels = np.atleast_2d(samples.T).astype(float) / scale
    return {str(number): channel for number, channel in enumerate(channels, 1)}, float(rate)
