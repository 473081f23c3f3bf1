"""Writing a user's output file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from twin_node.errors import TwinError


@contextmanager
def written(path: Path) -> Iterator[TextIO]:
    """A file that takes the place of `path` only once it is complete. Raises `TwinError`."""
    direct = path.exists() and not path.is_file()  # Such as /dev/stdout or a pipe.
    draft = path if direct else path.with_name(f".{path.name}.{os.getpid()}.new")
    try:
        with draft.open("w", encoding="utf-8", newline="") as out:
            yield out
        if not direct:
            draft.replace(path)
    except OSError as error:
        raise TwinError(f"{path}: cannot write it: {error.strerror}") from None
    finally:
        if not direct and draft.is_file():
            draft.unlink()
