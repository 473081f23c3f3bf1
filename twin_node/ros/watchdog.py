"""The daemon's watchdog: whether it keeps up, and whether the fast loop lives."""

import math
import time

from twin_node.common.signals import Finding
from twin_node.ros.mailbox import Mailbox

BEHIND = 1.0
"""Seconds that a message has waited when the estimator counts as behind."""

DEBOUNCE = 3
"""Batches in a row. One late batch is only a baseline being fitted, or a slow disk."""

RECOVERY = 10.0
"""Seconds of keeping up before vibration is analysed again."""

SILENT = 5.0
"""Seconds without a heartbeat after which the fast loop is taken for dead. A restart takes less."""

_OVERLOAD = Finding(
    "data",
    "overload",
    "warning",
    "The twin is short of processor time, so it counts vibration but does not analyse it. "
    "Corrections go on. Give it a core of its own, or fewer sensors.",
)
_NO_FAST_LOOP = Finding(
    "data",
    "fast_loop",
    "warning",
    "The fast loop is not running, so no corrections are sent. See the output of `twin run`.",
)


class Watchdog:
    def __init__(self, heartbeats: Mailbox) -> None:
        self._heartbeats, self._began = heartbeats, time.monotonic()
        self._late_batches, self._behind_at = 0, -math.inf
        self.overloaded = False

    @property
    def fast_loop_alive(self) -> bool:
        return time.monotonic() - max(self._heartbeats.posted, self._began) < SILENT

    def shedding(self, lag: float, now: float) -> bool:
        """Whether to leave out the analysis of vibration, given the newest batch's lag."""
        self._late_batches = self._late_batches + 1 if lag > BEHIND else 0
        if self._late_batches >= DEBOUNCE:
            self._behind_at = now
        self.overloaded = now - self._behind_at < RECOVERY
        return self.overloaded or lag > BEHIND

    def findings(self) -> list[Finding]:
        return [_OVERLOAD] * self.overloaded + [_NO_FAST_LOOP] * (not self.fast_loop_alive)
