"""Whether the estimator keeps up."""

import math

from twin_node.common.signals import Finding

BEHIND = 1.0
"""Seconds that a message has waited when the estimator counts as behind."""

DEBOUNCE = 3
"""Batches in a row. One late batch is only a baseline being fitted, or a slow disk."""

RECOVERY = 10.0
"""Seconds of keeping up before vibration is analysed again."""

_OVERLOAD = Finding(
    "data",
    "overload",
    "warning",
    "The twin is short of processor time, so its estimates lag and it analyses no vibration. "
    "Corrections go on. Give it a core of its own, or less data.",
)


class Overload:
    def __init__(self) -> None:
        self._late_batches, self._behind_at = 0, -math.inf
        self.lasting = False

    def shedding(self, lag: float, now: float) -> bool:
        """Whether to leave out the analysis of vibration, given the newest batch's lag."""
        self._late_batches = self._late_batches + 1 if lag > BEHIND else 0
        if self._late_batches >= DEBOUNCE:
            self._behind_at = now
        self.lasting = now - self._behind_at < RECOVERY
        return self.lasting or lag > BEHIND

    def findings(self) -> list[Finding]:
        return [_OVERLOAD] * self.lasting
