"""How much warmer the air is than the thermal observer assumes. All chains learn it together.

Each filter has it in its state. Before one learns, it takes over the latest estimate, and then
hands on its own. That equals one filter over the whole robot, since chains share nothing else.
"""

import math
from dataclasses import dataclass

HALL_SD, MEASURED_HALL_SD = 7.0, 2.5
"""K by which the observer is off in all joints alike, without a thermometer and with one."""

OWN_HEAT_SD, OWN_WARMING_SD = 0.7, 0.15
"""And in one joint alone: in K at the baseline's temperature, and as a share of its warming."""

HALL_TIME = 7200.0
"""Seconds for which these errors last."""


@dataclass(frozen=True)
class Hall:
    """A normal distribution in K, at one time."""

    mean: float
    variance: float
    time: float

    def at(self, time: float, measured: bool) -> "Hall":
        """What is still known then (Gauss-Markov)."""
        kept = math.exp(-abs(time - self.time) / HALL_TIME)
        fresh = (1 - kept**2) * hall_sd(measured) ** 2
        return Hall(kept * self.mean, kept**2 * self.variance + fresh, time)


@dataclass(frozen=True)
class Air:
    """What a filter is told of the hall."""

    measured: bool  # The ambient temperature is being measured.
    hall: Hall | None  # As other chains have found it.


def hall_sd(measured: bool) -> float:
    return MEASURED_HALL_SD if measured else HALL_SD
