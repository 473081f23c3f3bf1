"""Loads weights. Neither format can run code: ONNX graphs, and NumPy archives without pickle."""

import hashlib
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from twin_node.common.errors import TwinError
from twin_node.common.signals import Array

TRUNK, READOUT, RESIDUAL = "trunk.onnx", "readout.onnx", "residual.npz"
"""The files in `models/`."""


def read_graph(path: Path) -> Any:
    """An ONNX Runtime session that keeps to the calling thread."""
    import onnxruntime  # Slow to load, and commands that only read the state never need it.

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise TwinError(f"{path}: cannot load the encoder's weights: {error}") from None


def read_arrays(path: Path) -> dict[str, Array]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            return dict(archive)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise TwinError(f"{path}: cannot load the encoder's weights: {error}") from None


def digest(*contents: Path | bytes) -> str:
    """Six hex digits that tell one set of weights from another."""
    try:
        whole = b"".join(each.read_bytes() if isinstance(each, Path) else each for each in contents)
    except OSError as error:
        raise TwinError(f"{error.filename}: cannot load the encoder's weights: {error}") from None
    return hashlib.sha256(whole).hexdigest()[:6]
