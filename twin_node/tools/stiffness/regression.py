"""Non-negative least squares, with what the data can and cannot tell of each coefficient."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq, nnls

from twin_node.common.signals import Array, Mask

SIGNIFICANT = 4.0
"""The rise in χ² that the data object to: two standard deviations, or 95%."""

MODEL_ERROR = 0.005
"""Of the data's size: what no number of rows averages out. Second-order deflection, shear and the
links' masses each make about this much, and move two coefficients that are nearly alike far."""

FINEST = 1e-7
"""Metres. No instrument reads finer, and a column that is smaller than this is none."""

INFLATED = 3.0
"""Times by which the other coefficients must widen a range, for one of them to be blamed."""


@dataclass(frozen=True)
class Range:
    """The values of a coefficient that fit, whatever the others are: its profile likelihood."""

    low: float
    high: float
    rival: int | None  # The coefficient that can take its place, if that is why this is wide.


class Regression:
    """Of y ≈ A·c with c ≥ 0, for rows that hold `freedom` independent values."""

    def __init__(self, design: Array, y: Array, freedom: int, faintest: Array) -> None:
        """A column whose norm is under its `faintest` counts as none."""
        sizes = np.linalg.norm(design, axis=0)
        self.excited: Mask = sizes > np.maximum(faintest, FINEST)
        self._sizes = np.where(self.excited, sizes, np.inf)
        # The triangular factor has the same sums of squares in far fewer rows.
        reduced = np.asarray(np.linalg.qr(np.c_[design / self._sizes, y], mode="r"))
        self._design, self._y = reduced[:, :-1], reduced[:, -1]
        self._best, self._least = self._solve(self.excited, self._y)
        self._variance = max(self._least / max(freedom - int((self._best > 0).sum()), 1), FINEST**2)

    def sparse(self) -> Array:
        """Zero for each that the data can do without, tried from the last to the first."""
        kept, (best, least) = self.excited.copy(), (self._best, self._least)
        for i in np.flatnonzero(kept)[::-1]:
            kept[i] = False
            without, squares = self._solve(kept, self._y)
            if squares - least < SIGNIFICANT * self._variance:
                best, least = without, squares
            else:
                kept[i] = True
        return np.asarray(best / self._sizes)

    def range(self, i: int) -> Range:
        if not self.excited[i]:
            return Range(0.0, np.inf, None)
        # How far it could move if the others could not.
        alone = np.sqrt(SIGNIFICANT * self._variance + MODEL_ERROR**2 * self._y @ self._y)
        best = self._best[i]
        others = self.excited & (np.arange(len(self.excited)) != i)

        def holding(value: float) -> tuple[Array, float]:
            return self._solve(others, self._y - value * self._design[:, i])

        def objection(value: float) -> float:
            return float((holding(value)[1] - self._least) / alone**2 - 1)

        beyond = next((x for x in best + alone * 2.0 ** np.arange(40) if objection(x) > 0), None)
        low = brentq(objection, 0, best, xtol=alone / 100) if objection(0) > 0 else 0.0
        high = brentq(objection, best, beyond, xtol=alone / 100) if beyond else np.inf
        traded = holding(low)[0] - holding(min(high, best + 1e3 * alone))[0]
        rival = int(abs(traded).argmax()) if high - low > 2 * INFLATED * alone else None
        return Range(low / self._sizes[i], high / self._sizes[i], rival)

    def _solve(self, free: Mask, y: Array) -> tuple[Array, float]:
        found = np.zeros(len(free))
        if free.any():
            found[free] = nnls(self._design[:, free], y, maxiter=100 * len(free))[0]
        return found, float(((self._design @ found - y) ** 2).sum())
