"""A text file, compressed or not, as numbered lines."""

import codecs
import gzip
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO

import webencodings

from twin_node.inputs.recordings.tables.problems import TableError

HEAD_LINES = 200
"""Lines sniffed: room for any logger's preamble, and then enough rows to outvote broken ones."""

LONGEST_LINE = 2**20
"""Characters. Five times the header of 256 joints with every signal and 80-character names."""

_BLOCK = 2**21  # Characters held at once, so that memory is bounded however wide the rows are.
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")  # One random byte in 12 is among these.


class Line(NamedTuple):
    """A line that is not blank. Its text ends in a newline unless the file stops first."""

    number: int
    text: str


@contextmanager
def opened(
    path: Path, encoding: str | None, verbatim: bool = False
) -> Iterator[tuple[TextIO, BinaryIO]]:
    """The text, and the file under it. `verbatim` text encodes to the same bytes again."""
    errors, newline = ("surrogateescape", "") if verbatim else ("replace", None)
    with path.open("rb") as file:
        data = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        try:
            beginning = data.peek(3)[:3]
        except EOFError:
            raise TableError("the compressed data stops before its first line") from None
        # A byte-order mark decides, and otherwise `encoding` does.
        stated = webencodings.Encoding(encoding or "utf-8", codecs.lookup(encoding or "utf-8"))
        _, found = webencodings.decode(beginning, stated)
        with io.TextIOWrapper(data, found.name, errors, newline) as text:
            yield text, file


def is_text(path: Path) -> bool:
    """Whether a file begins like text. Raises `TableError` if it is empty or not a plain file."""
    size = path.stat().st_size
    if not path.is_file():
        raise TableError("a pipe or device cannot be replayed; save its output to a file")
    if size == 0:
        raise TableError("the file is empty")
    beginning = ""
    with opened(path, None) as (text, _), suppress(EOFError):
        beginning = text.read(1024)
    # A power cut can leave zeros after the last line.
    return not _CONTROL.search(beginning.rstrip("\0") or beginning)


def blocks(path: Path, encoding: str | None, rows: int) -> Iterator[tuple[list[Line], float]]:
    """Up to `rows` lines at a time, each block with the share of the file read so far.

    Raises `TableError` for a line over `LONGEST_LINE`, without reading the rest of it.
    """
    size, number, held = path.stat().st_size, 0, 0
    block: list[Line] = []
    with opened(path, encoding) as (text, file):
        try:
            while line := text.readline(LONGEST_LINE + 1):
                number += 1
                if len(line) > LONGEST_LINE:
                    limit = f"the limit of {LONGEST_LINE:,} characters"
                    raise TableError(f"line {number} is over {limit}; a line holds one sample")
                line = line.removeprefix("\ufeff")  # Joined files have a mark each.
                if line and not line.isspace():
                    block.append(Line(number, line))
                    held += len(line)
                if len(block) == rows or held > _BLOCK:
                    yield block, min(file.tell() / size, 1.0)
                    block, held = [], 0
        except EOFError:  # The recorder died while compressing. This line counts what was lost.
            block.append(Line(number + 1, "(cut off)"))
    yield block, 1.0
