"""Raw vibration from around each alert, as NumPy files for an analyst."""

import re
from pathlib import Path

import numpy as np

from twin_node.core.vibration import Capture

FOLDER = "captures"

MOST_BYTES = 64 * 2**20
"""For all captures together: some thirty of three axes at 50 kHz. The oldest go first."""


def keep(folder: Path, capture: Capture) -> None:
    """Raises `OSError`."""
    (folder := folder / FOLDER).mkdir(exist_ok=True)
    label = re.sub(r"[^\w-]", "_", f"{capture.sensor[:100]}-{capture.kind}", flags=re.ASCII)
    path = folder / f"{capture.raised:011.0f}-{label}.npz"
    with path.with_suffix(".new").open("wb") as draft:
        np.savez(draft, **vars(capture))
    path.with_suffix(".new").replace(path)
    total = 0
    for each in sorted(folder.glob("*.npz"), reverse=True):
        total += each.stat().st_size
        if total > MOST_BYTES and each != path:
            each.unlink()
