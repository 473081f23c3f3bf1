"""The wear phase as it is reported: it changes only on good evidence."""

import math
from dataclasses import dataclass

SURE = 0.8
"""The probability that a phase must reach to take over. At one half, the name would flicker."""

FIRST_STEADY, FEWEST_STEADY = 0.5, 16
"""The same for a first verdict of steady wear, which is the usual case, and the cells of history
that it needs. In fewer, a break-in would not have shown yet."""


@dataclass(frozen=True)
class Phase:
    name: str = "unknown"
    run_in: bool = False  # Break-in has been seen to end, and a gear has only one.

    def probabilities(self, break_in: float, accelerated: float) -> dict[str, float]:
        """Acceleration overrules break-in, and steady wear is what is left."""
        break_in = 0.0 if self.run_in else break_in
        return {
            "break_in": (1 - accelerated) * break_in,
            "steady": (1 - accelerated) * (1 - break_in),
            "accelerated": accelerated,
        }

    def after(self, probabilities: dict[str, float], cells: int) -> "Phase":
        likeliest, needed = max(probabilities, key=probabilities.__getitem__), SURE
        if (self.name, likeliest) == ("unknown", "steady"):
            needed = FIRST_STEADY if cells >= FEWEST_STEADY else math.inf
        if likeliest == self.name or probabilities[likeliest] < needed:
            return self
        return Phase(likeliest, self.run_in or self.name == "break_in")
