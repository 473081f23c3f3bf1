"""A process that works beside a long replay, on a core that would otherwise be idle.

A thread will not do: the work is in NumPy calls so short that the GIL would be passed to and fro.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import wait
from typing import Any, TypeVar

from twin_node.common.errors import TwinError
from twin_node.common.workers import child_environment

PIPE_SIZE = 2**20
"""Bytes: about one job, and the most that Linux allows by default."""

_Result = TypeVar("_Result")


class SecondCore:
    """An `Offload` for functions of this `module`. Ask for each result before the next job.

    The process starts with the first job. Until it is ready, or with one core, the caller works.
    """

    def __init__(self, module: str) -> None:
        self._module, self._ready = module, False
        self._process: Any = None

    def __call__(self, function: Callable[..., _Result], *arguments: Any) -> Callable[[], _Result]:
        if not (self._ready or self._has_started()):
            return partial(function, *arguments)
        with suppress(BrokenPipeError):  # `_result` will say so.
            pickle.dump((function, arguments), self._process.stdin, pickle.HIGHEST_PROTOCOL)
            self._process.stdin.flush()
        return self._result

    def close(self) -> None:
        if self._process:
            self._process.kill()
            with suppress(BrokenPipeError), self._process:
                self._process, self._ready = None, False

    def _has_started(self) -> bool:
        if not self._process and os.cpu_count() != 1:
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, self._module],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pipesize=PIPE_SIZE,
                env=child_environment(),
                start_new_session=True,  # Ctrl-C is for the replay, whose end closes the pipe.
            )
        if self._process and wait([self._process.stdout], timeout=0):
            self._ready = bool(self._process.stdout.read(1))
        return self._ready

    def _result(self) -> Any:
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise TwinError("the replay's second process has ended, so nothing is stored") from None


def _serve(module: str) -> None:
    import_module(module)
    jobs, results = sys.stdin.buffer, sys.stdout.buffer
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):
        results.write(b"!")
        while True:
            results.flush()
            function, arguments = pickle.load(jobs)
            pickle.dump(function(*arguments), results)
    os._exit(0)  # Without flushing to a replay that has gone.


if __name__ == "__main__":
    _serve(sys.argv[1])
