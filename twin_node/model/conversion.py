"""Turns xacro and MJCF into URDF, in a process of its own.

Both are programs of a kind: they include, repeat and recurse. Apart, one that never ends or that
crashes its parser becomes an error message, and MuJoCo stays out of the daemon's memory.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from twin_node.common.errors import ConfigError
from twin_node.common.workers import child_environment

TIME_LIMIT = 30.0
"""Seconds. A real description takes a few at most, on a small and busy computer."""

_Result = TypeVar("_Result")


def converted(convert: Callable[..., _Result], path: Path, *more: Any) -> _Result:
    """The result of `convert(path, *more)`, or its `ConfigError`."""
    try:
        done = subprocess.run(
            [sys.executable, "-m", __name__],
            input=pickle.dumps((convert, path, more)),
            capture_output=True,
            timeout=TIME_LIMIT,
            env=child_environment(),
        )
    except subprocess.TimeoutExpired:
        raise ConfigError(
            f"{path}: still being expanded after {TIME_LIMIT:g} s; does it repeat without end?"
        ) from None
    if done.returncode:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = last or "does it include itself, or nest very deeply?"
        raise ConfigError(f"{path}: its parser crashed (status {done.returncode}): {cause}")
    if isinstance(result := pickle.loads(done.stdout), ConfigError):
        raise result
    return cast(_Result, result)


def _serve() -> None:
    with os.fdopen(os.dup(1), "wb") as out:
        os.dup2(2, 1)  # What a parser prints must not mix with the answer.
        convert, path, more = pickle.load(sys.stdin.buffer)
        try:
            pickle.dump(convert(path, *more), out)
        except ConfigError as error:
            pickle.dump(error, out)


if __name__ == "__main__":
    _serve()
