"""Processes that work beside a long replay, on a core that would otherwise be idle.

Threads will not do: the work is in NumPy calls so short that the GIL would be passed to and fro.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import wait
from typing import Any, TypeVar

from twin_node.common.errors import TwinError
from twin_node.common.workers import child_environment

PIPE_SIZE = 2**20
"""Bytes: about one job or a few batches, and the most that Linux allows by default."""

_Result = TypeVar("_Result")


class SecondCore:
    """One process, for functions of this `module`. Take a job's results before giving the next."""

    def __init__(self, module: str) -> None:
        self._module, self._ready = module, False
        self._process: Any = None

    def ready(self) -> bool:
        """The first call starts the process, unless there is only one core. None waits for it."""
        if not self._process and os.cpu_count() != 1:
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, self._module],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pipesize=PIPE_SIZE,
                env=child_environment(),
                start_new_session=True,  # Ctrl-C is for the replay, whose end closes the pipes.
            )
        if self._process and not self._ready and wait([self._process.stdout], timeout=0):
            self._ready = bool(self._process.stdout.read(1))
        return self._ready

    def __call__(self, function: Callable[..., _Result], *arguments: Any) -> Callable[[], _Result]:
        """As an `Offload`. Until the process is ready, the caller does the work."""
        if not self.ready():
            return partial(function, *arguments)
        self._send(function, arguments)
        return self._receive

    def stream(self, function: Callable[..., Iterator[_Result]], *given: Any) -> Iterator[_Result]:
        """What a generator yields, once `ready`. It runs as far ahead as the pipe allows."""
        self._send(function, given)
        return iter(self._receive, None)

    def close(self) -> None:
        if self._process:
            self._process.kill()
            with suppress(BrokenPipeError), self._process:
                self._process, self._ready = None, False

    def _send(self, *job: Any) -> None:
        with suppress(BrokenPipeError):  # `_receive` will say so.
            pickle.dump(job, self._process.stdin, pickle.HIGHEST_PROTOCOL)
            self._process.stdin.flush()

    def _receive(self) -> Any:
        try:
            result = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise TwinError("a process of the replay has ended, so nothing is stored") from None
        if isinstance(result, TwinError):
            raise result
        return result


def _results(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Iterator[Any]:
    try:
        if isinstance(result := function(*arguments), Iterator):
            yield from result
            result = None
    except TwinError as error:
        result = error
    yield result


def _serve(module: str) -> None:
    import_module(module)
    jobs, out = sys.stdin.buffer, sys.stdout.buffer
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):
        out.write(b"!")
        out.flush()
        while True:
            for result in _results(*pickle.load(jobs)):
                pickle.dump(result, out, pickle.HIGHEST_PROTOCOL)
                out.flush()
    os._exit(0)  # Without flushing to a replay that has gone.


if __name__ == "__main__":
    _serve(sys.argv[1])
