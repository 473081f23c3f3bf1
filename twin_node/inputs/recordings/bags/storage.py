"""Opens one file of a bag with the reader for its format."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from twin_node.common.errors import RecordingError
from twin_node.inputs.recordings.bags.compression import unpack_file
from twin_node.inputs.recordings.bags.files import format_of
from twin_node.inputs.recordings.bags.mcap import Mcap
from twin_node.inputs.recordings.bags.pages import Storage
from twin_node.inputs.recordings.bags.sqlite import Sqlite


@contextmanager
def open_storage(path: Path) -> Iterator[Storage]:
    """Raises RecordingError, which names the file, on opening and on reading."""
    with as_recording_error(path), ExitStack() as stack:
        if format_of(path) == "zstd":
            path = unpack_file(path, Path(stack.enter_context(TemporaryDirectory())))
        kind = format_of(path)
        if kind == "mcap":
            yield Mcap(stack.enter_context(path.open("rb")))
        elif kind == "sqlite":
            yield Sqlite(path, stack)
        elif kind == "ros1":
            from twin_node.inputs.recordings.bags.ros1 import Ros1  # rosbags is slow to import.

            yield Ros1(path, stack)
        elif path.stat().st_size:
            raise RecordingError("it does not begin like an MCAP, SQLite or ROS 1 bag")
        else:
            raise RecordingError("it is empty")


@contextmanager
def as_recording_error(path: Path) -> Iterator[None]:
    """Turn any failure into a RecordingError that names `path`."""
    try:
        yield
    except RecordingError as error:
        raise RecordingError(f"{path}: {error}") from error
    except OSError as error:
        raise RecordingError(f"{path}: {error.strerror or error}") from error
    except Exception as error:  # Damage surfaces in whichever parser it happens to break.
        cause = str(error) or type(error).__name__
        raise RecordingError(f"{path}: it cannot be read as a bag: {cause}") from error
