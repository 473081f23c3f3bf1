"""Columns of numbers that stay in their file until they are sliced."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from twin_node.common.errors import TwinError, needs_extra
from twin_node.common.signals import Array
from twin_node.common.words import printable
from twin_node.inputs.recordings.tables.problems import TableError

PIECE = 2**17
"""Samples read at once: a megabyte, and enough to spread any library's overhead."""


@dataclass(frozen=True)
class Stored:
    """Slices like a vector of floats. `read(first, end)` is called only for samples that exist."""

    size: int
    read: Callable[[int, int], Any]
    form: str  # Of the file, for messages.

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, rows: slice) -> Array:
        """Raises `TableError`."""
        first, end, _ = rows.indices(self.size)
        with reading(self.form):
            values = np.asarray(self.read(first, end) if first < end else (), float)
        if len(values) < end - first:
            raise TableError(f"it stops after sample {first + len(values)} of {self.size}")
        return values


Samples = Stored | Array


def pieces(samples: Samples, overlap: int = 0) -> Iterator[Array]:
    """All the samples in bounded memory. Each piece ends with the next one's first `overlap`."""
    for first in range(0, len(samples) - overlap, PIECE):
        yield samples[first : first + PIECE + overlap]


@contextmanager
def reading(form: str) -> Iterator[None]:
    """For calls of a library, which reports damage through whichever step happens to break."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (TableError, TwinError):
        raise
    except Exception as error:
        cause = printable(str(error)[:200]) or type(error).__name__
        raise TableError(f"not a readable {form} file ({cause})") from None


def library(name: str, form: str) -> Any:
    """A module of the `vibration` extra. Raises `TableError` if it is not installed."""
    try:
        return import_module(name)
    except ImportError:
        raise TableError(needs_extra(f"a {form} file", "vibration")) from None
