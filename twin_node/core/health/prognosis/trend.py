"""What the history of one quantity says, whether it wears by exposure or by the calendar.

Where recordings only sample the work, or the grease dries at rest, the calendar is the better
measure of use. Both are fitted, and weighed by their evidence.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twin_node.common.signals import Array, Estimate
from twin_node.core.health.prognosis.curve import Curve, fit_curve
from twin_node.core.health.prognosis.history import LONGEST_WAIT, Cells
from twin_node.core.health.prognosis.noise import covariance
from twin_node.core.health.prognosis.paths import DRAWS, Paths, deviates, shares
from twin_node.core.health.prognosis.regression import normalised
from twin_node.core.health.prognosis.usage import UsageRate

FEWEST_CELLS = 8
"""A curve has this many parameters, so with fewer readings any fits."""

EXPOSURE_PRIOR = 0.8
"""Prior probability that exposure, rather than the calendar, drives the wear."""

ALIKE = 0.01
"""Share of the record within which the two measures of use must agree for one fit to serve both."""

SURE_RISE = 3.0
"""Standard deviations by which recent wear must differ from none for an end to be foreseen."""

PACE_SD = 0.3
"""Log-sd of the pace at which a curve is followed from here on: none keeps to its formula."""


@dataclass(frozen=True)
class Axis:
    """A measure of use, and the curve against it."""

    by_exposure: bool
    newest: float  # The exposure or time of the newest cell.
    span: float  # From the oldest cell to the newest.
    curve: Curve
    longest_wait: float  # Seconds after the newest cell that count as use.

    @cached_property
    def paths(self) -> Paths:
        return self.curve.paths.with_onsets_to_come()

    @cached_property
    def use_left(self) -> Array:
        return self.paths.use_left()

    def pace(self, usage: UsageRate) -> Array:
        """Spans per second from now on, by draw."""
        if not self.by_exposure:
            rate, sd = 1.0, PACE_SD
        else:
            rate, sd = usage.rate, np.hypot(PACE_SD, usage.sd)
        pace: Array = np.exp(sd * deviates(6)[:, 0]) * max(rate / self.span, 1e-30)
        return pace

    def used_since(self, usage: UsageRate) -> float:
        """Spans used since the newest cell. Time without a reading is taken to be rest."""
        if self.by_exposure:
            return max(usage.exposure - self.newest, 0) / self.span
        return min(max(usage.t - self.newest, 0), self.longest_wait) / self.span


class Trend:
    """The posterior of one quantity, in its own unit. Needs `FEWEST_CELLS` cells."""

    def __init__(
        self, cells: Cells, limit: float, break_in_sign: float, by_hand: bool = False
    ) -> None:
        """Between readings `by_hand`, time without a reading is no sign of rest."""
        wait = np.inf if by_hand else LONGEST_WAIT
        self._limit = limit
        y, t = cells["value"] / limit, cells["t"]
        whitener = np.linalg.inv(np.linalg.cholesky(covariance(cells) / limit**2))
        seconds = t[-1] - t[0]
        self._axes: list[Axis] = []
        log_weights, fitted = [], None
        for name, prior in (("exposure", EXPOSURE_PRIOR), ("t", 1 - EXPOSURE_PRIOR)):
            use = np.maximum.accumulate(cells[name])
            if (span := use[-1] - use[0]) > 0:
                x = (use - use[0]) / span
                if fitted is None or abs(x - fitted).max() > ALIKE:
                    curve = fit_curve(x, y, whitener, cells["greasing"], break_in_sign, seconds)
                    fitted = x
                self._axes.append(Axis(name != "t", use[-1], span, curve, wait))
                log_weights.append(curve.log_evidence + np.log(prior))
        weights = normalised(np.array(log_weights))
        self._axis_of_draw = (shares(7) > weights[0]).astype(int)
        self.break_in = float(weights @ [axis.curve.break_in for axis in self._axes])
        self.accelerated = float(weights @ [axis.curve.accelerated for axis in self._axes])

    @property
    def level(self) -> Estimate:
        return _estimate(self._limit * self._mixed([a.curve.paths.level for a in self._axes]))

    @property
    def wear_rate(self) -> Estimate | None:
        """The steady change per unit of exposure."""
        axis = self._axes[0]
        return _estimate(self._limit * axis.curve.slope / axis.span) if axis.by_exposure else None

    @property
    def foresees_end(self) -> bool:
        rise = _estimate(self._mixed([axis.curve.rise for axis in self._axes]))
        wearing = rise.value > SURE_RISE * rise.sd and self.break_in < 0.5
        return wearing or self.accelerated > 0.5 or self.level.value >= self._limit

    def seconds_left(self, usage: UsageRate) -> Array:
        """From `usage.t` to the limit, by draw."""
        return self._mixed(
            [np.maximum(a.use_left - a.used_since(usage), 0) / a.pace(usage) for a in self._axes]
        )

    def after(self, seconds: Array, usage: UsageRate) -> Array:
        """The quantity at `seconds` after `usage.t`, one row a draw."""
        return self._limit * self._mixed(
            [
                axis.paths.after(axis.used_since(usage) + axis.pace(usage)[:, None] * seconds)
                for axis in self._axes
            ]
        )

    def _mixed(self, by_axis: list[Array]) -> Array:
        axis = np.minimum(self._axis_of_draw, len(by_axis) - 1)
        mixed: Array = np.array(by_axis)[axis, np.arange(DRAWS)]
        return mixed


def _estimate(draws: Array) -> Estimate:
    return Estimate(float(draws.mean()), float(draws.std()))
