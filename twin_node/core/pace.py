"""When a replay may take long steps.

Most of what a step costs is NumPy's price for each call. So, like a variable-step solver, a replay
takes twenty steps at once while nothing happens. Every sample is still checked and learned from,
half a second at a time; it is the model behind the predictions, the estimates and the alerts that
are brought up to date less often. A long step whose inputs fail a check is taken again in short
ones.
"""

from twin_node.common.signals import Array
from twin_node.common.workers import Offload
from twin_node.inputs.stream.steps import LONG_STEP, STEP

SETTLING = 10.0
"""Seconds of short steps after a pause, in which the estimates move most."""

CALM = 3.0
"""And after the last step in which anything happened."""

PAUSE = 60.0
"""Seconds without samples in which a robot may have cooled, or been worked on."""


class Pace:
    """Of one recording."""

    def __init__(self, offload: Offload) -> None:
        self.offload = offload
        self._owed, self._end = SETTLING, 0.0  # Seconds of short steps; the last time.

    def resumes(self, t: Array) -> bool:
        """Whether a step with these times comes after a pause."""
        return not 0 < t[0] - self._end < PAUSE

    def update(self, t: Array, calm: bool) -> float:
        """Take a step's times, and return the length of the next."""
        owed = SETTLING if self.resumes(t) else self._owed - (t[-1] - t[0])
        self._owed, self._end = max(owed, 0.0 if calm else CALM), t[-1]
        return STEP if self._owed else LONG_STEP
