"""A recording in delimited text."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from twin_node.common.signals import Batch, JointBlock
from twin_node.inputs.recordings.tables.layout import BATCH_ROWS
from twin_node.inputs.recordings.tables.lines import blocks
from twin_node.inputs.recordings.tables.problems import Dropped, assumed, naming
from twin_node.inputs.recordings.tables.survey import HEAD_LINES, survey
from twin_node.model.config import Config


class DelimitedTable:
    """CSV and its relatives, as a `Recording`."""

    def __init__(self, path: Path, config: Config, start: float | None) -> None:
        self.path, self.progress = path, 0.0
        self._joints = len(config.joints)
        self._encoding = config.table.encoding if config.table else None
        head, _ = next(blocks(path, self._encoding, HEAD_LINES))
        self._survey = survey(head, config, start)
        self.start = self._survey.clock.start

    def batches(self) -> Iterator[Batch]:
        """The rows in file order, and then an empty batch with the findings if there are any."""
        parser, clock = self._survey.parser, self._survey.clock
        dropped, rows_before = Dropped(), 0
        with naming(self.path):
            for block, progress in blocks(self.path, self._encoding, BATCH_ROWS):
                self.progress = progress
                lines = [line for line in block if line.number >= self._survey.first_line]
                cells, read = parser.parse(lines, dropped)
                if parser.layout.time is None:  # A broken row still took its turn.
                    stamps, cells = np.flatnonzero(read) + float(rows_before), cells[read]
                else:
                    stamps, cells = cells[read, 0], cells[read, 1:]
                rows_before += len(lines)
                if len(stamps):
                    yield Batch(parser.layout.block(clock.unix(stamps), cells, self._joints))
        if findings := assumed(self.path, self._survey.assumptions) + dropped.findings(self.path):
            yield Batch(JointBlock.of(np.empty(0), self._joints), findings=findings)
