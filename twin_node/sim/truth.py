"""How a simulated life truly goes, for any robot: what the twin is to find."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array
from twin_node.sim.ageing import PHASES
from twin_node.sim.spec import Spec

SOUND_AGES = (0.25, 0.5)
"""The range in which the other joints' ages end: run in, and far from pitting."""


@dataclass(frozen=True)
class Truth:
    """Arrays are (days, joints)."""

    t: Array  # (days,) at which each recording starts.
    payload: Array  # (days,) kg.
    age: Array
    friction_shift: Array  # Against the mean of the baseline days, at equal temperature.
    backlash: Array  # rad
    pitting: Array  # 0 until the fault begins, 1 at the end of life.
    phase: tuple[tuple[str, ...], ...]

    @classmethod
    def of(cls, units: Spec, t: Array, payload: Array, age: Array, shift: Array) -> "Truth":
        """With what follows from the ages of these units."""
        backlash, ageing = units.aged(age).transmission.backlash, units.ageing
        phase = tuple(tuple(PHASES[i] for i in day) for day in ageing.phase(age))
        return cls(t, payload, age, shift, backlash, ageing.pitting(age), phase)


def age_for_final_shift(units: Spec, shift: float, shift_at: Callable[[float], float]) -> float:
    """The age at which a life must end for this friction `shift`, given what each age leaves."""
    ages = np.linspace(units.ageing.pitting_age, 1.2, 200)
    return float(np.interp(shift, [shift_at(age) for age in ages], ages))
