"""Child processes that are started again if they die or hang, and that leave with their parent."""

import logging
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from twin_node.common.errors import TwinError
from twin_node.common.workers import child_environment
from twin_node.live.memory import Mailbox, SharedMemory
from twin_node.model.config import Config

LOOK_EVERY = 0.2
"""Seconds between a supervisor's looks at its children."""

HUNG = 120.0
"""Seconds without a heartbeat after which a child is killed. A large baseline takes a few."""

LONGEST_PAUSE = 30.0
"""Seconds before a restart, at most. The pause doubles while a child keeps dying."""

GRACE = 12.0
"""Seconds after its last heartbeat that a child has to store everything and leave."""

_log = logging.getLogger(__name__)


class Owned(NamedTuple):
    """What the estimator has locked."""

    folder: Path
    newest: float  # The time of the newest sample in it; -inf without one.


@dataclass(frozen=True)
class Context:
    """Made once, so that a restarted child has the same joints even if `robot.yaml` was edited."""

    config: Config
    folder: Path
    _: KW_ONLY
    supervisor: int = field(default_factory=os.getpid)
    models: Mailbox = field(default_factory=Mailbox)  # The estimator's correction model.
    ownership: Mailbox = field(default_factory=Mailbox)
    status: Mailbox = field(default_factory=Mailbox)  # Each second's, even if none can be stored.

    @property
    def owned(self) -> Owned | None:
        """None until the estimator has started."""
        return pickle.loads(message) if (message := self.ownership.read()) else None

    def live_status(self) -> dict[str, Any] | None:
        """None until the estimator has started, and in the instant in which it posts the next."""
        message = self.status.read()
        return pickle.loads(message) if message else None

    @property
    def over(self) -> bool:
        """Whether a child should stop. It starts with signals blocked, so none is ever missed."""
        return signal.SIGTERM in signal.sigpending() or os.getppid() != self.supervisor


def block_stops() -> set[signal.Signals]:
    """Block the signals that would stop this thread, and so its children. Returns them."""
    stops = {signal.SIGINT, signal.SIGTERM}
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        stops.add(signal.SIGHUP)
    signal.pthread_sigmask(signal.SIG_BLOCK, stops)
    return stops


class Child:
    """Calls `run(context)` of a module in a new interpreter, which never sees the caller's script.

    It shows that it lives by posting to `heartbeat`. Call `block_stops` first.
    """

    def __init__(self, module: str, context: Context, heartbeat: Mailbox) -> None:
        self._package, _, self._module = module.rpartition(".")
        self.name = self._module.replace("_", " ")
        self._context, self._heartbeat, self._errors = context, heartbeat, Mailbox()
        self._pause, self._restart_at = 0.25, 0.0
        self.start()

    @property
    def ended(self) -> bool:
        return self.process.poll() is not None

    @property
    def came_up(self) -> bool:
        return self._heartbeat.posted > self._started

    @property
    def error(self) -> TwinError | None:
        """What it raised for the user to put right, if that is why it ended."""
        letter = self._errors.after(self._started)
        return pickle.loads(letter.message) if letter else None

    def start(self) -> None:
        self._started, self._restart_at = time.monotonic(), 0.0
        shared = self._errors, *vars(self._context).values()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "twin_node.live", self._package, self._module],
            stdin=subprocess.PIPE,
            pass_fds=[each.descriptor for each in shared if isinstance(each, SharedMemory)],
            env=child_environment(),
        )
        assert self.process.stdin
        with suppress(BrokenPipeError), self.process.stdin as pipe:
            pickle.dump((self._context, self._errors), pipe)

    def keep_alive(self) -> None:
        now = time.monotonic()
        if not self.ended:
            if self._silence(self._started) > HUNG:
                self.process.kill()
        elif not self._restart_at:
            steady = now - self._started > LONGEST_PAUSE
            self._pause = 0.5 if steady else min(2 * self._pause, LONGEST_PAUSE)
            self._restart_at = now + self._pause
            _log.error("%s; restarting it", self.ending)
        elif now >= self._restart_at:
            try:
                self.start()
            except OSError as error:  # Out of memory or of processes, which may pass.
                _log.error("the %s could not be started: %s", self.name, error)

    @property
    def ending(self) -> str:
        why = f": {error}" if (error := self.error) else f" with code {self.process.returncode}"
        return f"the {self.name} ended{why}"

    def wait(self, asked: float, grace: float) -> None:
        """Until it has left, as it was `asked` to then, or has been killed for not doing so."""
        while not self.ended:
            if self._silence(asked) > grace:
                _log.error("the %s did not stop, and was killed", self.name)
                self.process.kill()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(LOOK_EVERY)

    def _silence(self, since: float) -> float:
        return time.monotonic() - max(self._heartbeat.posted, since)


def stop(children: Sequence[Child], grace: float = GRACE) -> None:
    asked = time.monotonic()
    for child in children:
        child.process.terminate()
        child.process.send_signal(signal.SIGCONT)  # One that was suspended has data to store too.
    for child in children:
        child.wait(asked, grace)
