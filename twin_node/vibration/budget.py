"""How much of a sensor's signal is analysed."""

from twin_node.vibration.memory import Remembering

VALUES_PER_SECOND = 40_000.0  # Samples times axes. Wear takes days; this costs under 1% of a core.
SAVINGS = 15.0  # s of that allowance that can be saved up, so that short recordings lose nothing.
RUN = 5.0  # s of it saved before starting again, since only unbroken runs resolve the lines.


class Budget(Remembering):
    """A token bucket on the data's clock, so that a replay analyses what the live twin did."""

    KEPT = ("_saved", "_t", "_resting")

    def __init__(self) -> None:
        self._saved, self._resting = SAVINGS, False
        self._t: float | None = None

    def allows(self, t: float, values: int) -> bool:
        """Whether a frame of so many values at `t` may be analysed. If so, it is paid for."""
        elapsed = 0.0 if self._t is None else abs(t - self._t)
        self._saved, self._t = min(self._saved + elapsed, SAVINGS), t
        self._resting = self._saved < (RUN if self._resting else 0.0)
        if not self._resting:
            self._saved -= values / VALUES_PER_SECOND
        return not self._resting
