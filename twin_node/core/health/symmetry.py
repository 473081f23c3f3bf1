"""Left against right. A gait, the ground and the weather come to both; wear need not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Estimate, Unknown
from twin_node.model.legs import Leg

CORRELATION = 0.5
"""Of the errors in the shifts of two joints that mirror each other. In a straight trot it is
higher, but a robot also turns and steps sideways."""


@dataclass(frozen=True)
class Asymmetry:
    """A joint's friction shift less that of its mirror image."""

    mirror: str
    difference: Estimate | Unknown


class Symmetry:
    def __init__(self, names: Sequence[str], legs: Sequence[Leg]) -> None:
        pairs = (zip(leg.own, leg.mirror, strict=True) for leg in legs if leg.mirror)
        self._names, self._mirrors = names, {j: other for leg in pairs for j, other in leg}

    def scores(self, shift: Array, sd: Array) -> Array:
        """Each shift in standard deviations: by itself, or given its mirror's if that is more."""
        own = shift / sd
        other = np.full_like(own, np.nan)
        other[list(self._mirrors)] = np.maximum(own, 0)[list(self._mirrors.values())]
        return np.asarray(np.fmax(own, (own - CORRELATION * other) / np.sqrt(1 - CORRELATION**2)))

    def of(self, j: int, shifts: Sequence[Estimate | Unknown]) -> Asymmetry | None:
        if j not in self._mirrors:
            return None
        name, own, other = self._names[self._mirrors[j]], shifts[j], shifts[self._mirrors[j]]
        if isinstance(own, Unknown) or isinstance(other, Unknown):
            return Asymmetry(name, Unknown("the friction shift of one of the two is unknown"))
        variance = own.sd**2 + other.sd**2 - 2 * CORRELATION * own.sd * other.sd
        return Asymmetry(name, Estimate(own.value - other.value, variance**0.5))
