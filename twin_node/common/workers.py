"""Where work is done that takes seconds: at once in a replay, and in a thread while live."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any, TypeVar

_Result = TypeVar("_Result")


class Worker:
    """The function that it is given must share nothing that changes."""

    def __init__(self) -> None:
        self.executor: Executor | None = None

    def submit(self, function: Callable[..., _Result], *arguments: Any) -> Future[_Result]:
        if self.executor:
            return self.executor.submit(function, *arguments)
        done = Future[_Result]()
        done.set_result(function(*arguments))
        return done
