"""The thread that looks after a `LiveTwin`'s processes, so that its control loop never has to."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from twin_node.common.errors import TwinError
from twin_node.live.context import LoopContext
from twin_node.live.memory import Mailbox
from twin_node.live.processes import HUNG, LOOK_EVERY, Child, block_stops, stop

_log = logging.getLogger(__name__)


class Supervisor:
    """Returns once the estimator has posted a model, and any page is up. Raises `TwinError`.

    It calls `watch` from its thread at each look, and once more before it stops its children.
    """

    def __init__(self, context: LoopContext, watch: Callable[[], None]) -> None:
        self._context, self._watch = context, watch
        self._children: list[Child] = []
        self._closing, self._started, self._ended = (
            threading.Event(),
            Future[None](),
            Future[None](),
        )
        self._thread = threading.Thread(target=self._run, name="twin supervisor", daemon=True)
        self._thread.start()
        try:
            self._started.result()
        except BaseException:
            self._closing.set()
            self._thread.join()
            raise

    def close(self) -> None:
        """Returns once all is stored. Raises `TwinError` if it could not be."""
        self._closing.set()
        if self._thread is not threading.current_thread():  # As it may be in a finalizer.
            self._thread.join()
        if self._ended.done():  # In a fork of the caller it never is.
            self._ended.result()

    def _run(self) -> None:
        block_stops()  # So Ctrl-C reaches the caller alone, which then closes in order.
        try:
            try:
                estimator = self._start("twin_node.live.estimator", self._context.models)
                if self._context.page:
                    self._start("twin_node.live.page", self._context.address)
                self._started.set_result(None)
                self._supervise()
                gone = estimator.ended
            finally:
                stop(self._children, HUNG)  # Storing matters more than leaving quickly.
            unstorable = estimator.came_up and estimator.error  # Another try would hide that.
            if gone or (estimator.process.returncode and not unstorable):
                _log.error("%s; starting it for the samples that still wait", estimator.ending)
                estimator.start()
                stop([estimator], HUNG)
            if estimator.process.returncode:
                raise estimator.error or TwinError(f"{estimator.ending}, and did not store all")
            self._ended.set_result(None)
        except BaseException as error:
            (self._ended if self._started.done() else self._started).set_exception(error)

    def _start(self, module: str, heartbeat: Mailbox) -> Child:
        """What stops a child from starting at all, a restart will not mend."""
        self._children.append(child := Child(module, self._context, heartbeat))
        deadline = time.monotonic() + HUNG
        while not child.came_up:
            if child.ended:
                raise child.error or TwinError(f"{child.ending} as it started; see its output")
            if self._closing.wait(LOOK_EVERY / 10) or time.monotonic() > deadline:
                raise TwinError(f"the {child.name} did not start")
        return child

    def _supervise(self) -> None:
        while not self._closing.wait(LOOK_EVERY):
            for child in self._children:
                child.keep_alive()
            self._watch()
        self._watch()
