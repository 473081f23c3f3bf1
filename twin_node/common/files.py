"""Writing a user's output file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from twin_node.common.errors import TwinError


@contextmanager
def written(path: Path) -> Iterator[TextIO]:
    """A file that takes the place of `path` only once it is complete. Raises `TwinError`."""
    direct = path.exists() and not path.is_file()  # Such as a pipe.
    direct |= path.absolute().is_relative_to("/dev")
    real = Path(os.path.realpath(path))  # So that a link is written through.
    draft = path if direct else real.with_name(f".{real.name}.{os.getpid()}.new")
    try:
        with draft.open("w", encoding="utf-8", newline="") as out:
            yield out
        if not direct:
            draft.replace(real)
    except OSError as error:
        raise TwinError(f"{path}: cannot write it: {error.strerror}") from None
    finally:
        if not direct and draft.is_file():
            draft.unlink()
