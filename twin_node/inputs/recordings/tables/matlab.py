"""A recording in a MAT file, whose numeric variables are the columns."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from twin_node.common.signals import Array, Batch, JointBlock
from twin_node.inputs.recordings.tables.clock import find_clock
from twin_node.inputs.recordings.tables.layout import BATCH_ROWS, Header
from twin_node.inputs.recordings.tables.mapping import choose_layout
from twin_node.inputs.recordings.tables.problems import Dropped, TableError, assumed, naming, quoted
from twin_node.model.config import Config


def is_mat(path: Path) -> bool:
    return path.suffix.casefold() == ".mat"


class MatTable:
    """A MAT file as a `Recording`. SciPy reads it whole, on opening and again for a replay."""

    def __init__(self, path: Path, config: Config, start: float | None) -> None:
        self.path, self.progress = path, 0.0
        self._joints = len(config.joints)
        variables = load_mat(path)
        names = list(variables)
        self._layout, _ = choose_layout([Header(names)], len(names), config)
        self._names = [names[column] for column in self._layout.columns]
        stamps, _ = self._columns(variables)
        if not len(stamps := stamps[np.isfinite(stamps)]):
            raise TableError(f"there are no times in {quoted(self._names[0])}")
        has_time = self._layout.time is not None
        where = f"the time {stamps[0]:g}" if has_time else "time from `table.rate_hz`"
        self._clock = find_clock(stamps[:BATCH_ROWS], self._layout.tick, start, where)
        self.start = self._clock.start

    def batches(self) -> Iterator[Batch]:
        """The rows in file order, and then an empty batch with the findings if there are any."""
        with naming(self.path):
            stamps, columns = self._columns(load_mat(self.path))
        for first in range(0, len(stamps), BATCH_ROWS):
            rows = first + np.flatnonzero(np.isfinite(stamps[first : first + BATCH_ROWS]))
            cells = np.column_stack([column[rows] for column in columns])
            self.progress = min((first + BATCH_ROWS) / len(stamps), 1.0)
            yield Batch(self._layout.block(self._clock.unix(stamps[rows]), cells, self._joints))
        dropped = Dropped(int(np.sum(~np.isfinite(stamps))), "no time")
        if findings := assumed(self.path, self._layout.assumptions) + dropped.findings(self.path):
            yield Batch(JointBlock.of(np.empty(0), self._joints), findings=findings)

    def _columns(self, variables: dict[str, Array]) -> tuple[Array, list[Array]]:
        """The stamps, and one array for each of the layout's sources."""
        rows = len(variables[self._names[0]])
        for name in self._names:
            if len(variables[name]) != rows:
                raise TableError(
                    f"{quoted(name)} has {len(variables[name])} samples, but "
                    f"{quoted(self._names[0])} has {rows}; resample them to one time"
                )
        columns = [variables[name] for name in self._names]
        if self._layout.time is None:
            return np.arange(rows, dtype=float), columns
        return columns[0], columns[1:]


def load_mat(path: Path) -> dict[str, Array]:
    from scipy.io import loadmat  # Slow to import, and few recordings need it.

    try:
        with path.open("rb") as file:
            return dict(_flatten("", loadmat(file, simplify_cells=True)))
    except NotImplementedError:
        raise TableError("MAT version 7.3 is not read; in MATLAB, save it with `-v7`") from None
    except Exception as error:  # SciPy reports damage through whichever step it happens to break.
        raise TableError(f"not a readable MAT file ({error})") from None


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    """A vector is `q`, a matrix `q(1)`, `q(2)`, ... along its short side, and a field `log.q`."""
    if isinstance(value, dict):
        for field, inner in value.items():
            if not field.startswith("__"):
                yield from _flatten(f"{name}.{field}" if name else field, inner)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "fiu" and value.size:
        if value.ndim == 1:
            yield name, value.astype(float, copy=False)
        elif value.ndim == 2:
            for index, column in enumerate(value.T if len(value) >= len(value.T) else value, 1):
                yield f"{name}({index})", column.astype(float, copy=False)
