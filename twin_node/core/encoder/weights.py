"""Loads the weights. They are a NumPy archive without pickle, and so can run no code."""

import hashlib
import zipfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from twin_node.common.errors import TwinError
from twin_node.common.signals import Array
from twin_node.core.encoder import readout, trunk

NETWORK = "encoder.npz"
"""The file in `models/`."""


def read_network(folder: Path) -> dict[str, Array]:
    """The trunk's and the readout's weights, and the calibration. Raises `TwinError`."""
    path = folder / NETWORK
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            weights = dict(archive)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise TwinError(f"{path}: cannot load the encoder's weights: {error}") from None
    for name, shape in (trunk.shapes() | readout.shapes()).items():
        if np.shape(weights.get(name, ())) != shape:
            raise TwinError(f"{path}: these weights are of another network; `{name}` does not fit")
    return weights


def digest(arrays: Iterable[Array]) -> str:
    """Six hex digits that tell one set of weights from another."""
    return hashlib.sha256(b"".join(each.tobytes() for each in arrays)).hexdigest()[:6]
