"""Work that may be done elsewhere: in a thread while live, or in another process."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any, TypeAlias, TypeVar

_Result = TypeVar("_Result")

Offload: TypeAlias = Callable[..., Callable[[], Any]]
"""Takes a pure function and its arguments, and gives what returns the result. `partial` is one."""


def child_environment() -> dict[str, str]:
    """For a Python process of ours. Its matrices are small, so more threads only take cores."""
    threads = {f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")}
    # It must load the package that we did, perhaps by a notebook's path, not one that lies about.
    paths = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "PYTHONSAFEPATH": "1"}
    return {**threads, **os.environ, **paths}


class Worker:
    """For work that takes seconds. Its function must share nothing that changes."""

    def __init__(self) -> None:
        self.executor: Executor | None = None

    def submit(self, function: Callable[..., _Result], *arguments: Any) -> Future[_Result]:
        if self.executor:
            return self.executor.submit(function, *arguments)
        done = Future[_Result]()
        done.set_result(function(*arguments))
        return done
