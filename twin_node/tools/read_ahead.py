"""Reads a long recording in another process, while the twin works on what came before."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from twin_node.common.signals import Batch, JointBlock
from twin_node.inputs.recordings import Recording, open_recording
from twin_node.model.config import Config
from twin_node.tools.second_core import SecondCore

WORTH_IT = 30
"""Batches still to come, for which a process pays for its start."""


def read_ahead(
    recording: Recording, config: Config, start: float | None, core: SecondCore
) -> Iterator[tuple[Batch, float]]:
    """Its batches, each with the progress. They are read here until the `core` can take over."""
    for done, batch in enumerate(recording.batches(), 1):
        yield batch, (progress := recording.progress)
        if done * (1 - progress) > WORTH_IT * progress > 0 and core.ready():
            break
    else:
        return
    for signals, *rest, progress in core.stream(_packed, recording.path, config, start, done):
        yield Batch(JointBlock.of(joints=len(config.joints), **signals), *rest), progress


def _packed(path: Path, config: Config, start: float | None, done: int) -> Iterator[Any]:
    """The batches that are not `done`, without the signals that are missing, as most are."""
    recording = open_recording(path, config, start)
    for batch in islice(recording.batches(), done, None):
        sent = {name: x for name, x in vars(batch.joints).items() if not np.isnan(x).all()}
        yield sent | {"t": batch.joints.t}, batch.chunks, batch.findings, recording.progress
