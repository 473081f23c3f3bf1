"""Turns single readings of one quantity into an estimate of now, and of the change since new."""

import math
from dataclasses import astuple, dataclass
from statistics import median

import numpy as np

from twin_node.common.signals import Estimate, Unknown
from twin_node.state.schema import MeasurementsState

RECENT = 9
"""Readings behind an estimate: their median survives four bad ones."""

BASELINE = 60
"""The most readings that the baseline keeps: enough to cover a few programs."""

SHELF_LIFE = 7 * 86_400.0
"""Seconds for which a reading describes the joint, and after which the baseline closes."""

SAME_DAY = 43_200.0
"""Seconds within which readings are of one condition."""

LIKE_LOAD = 1.25
"""Loads within this factor wind a gear up into much the same zones of stiffness."""

MAD_TO_SD = 1.4826


@dataclass(frozen=True)
class Measurement:
    """One measurement."""

    t: float
    value: float
    sd: float  # The error that repeating the measurement would not average away.
    load: float = 0.0  # RMS Nm under which it was taken, where that matters.


class Measurements:
    """The first and the latest readings of one method on one joint."""

    def __init__(self, reason: str, least: int = 1) -> None:
        """There is no estimate from fewer than `least` readings, and `reason` says why."""
        self.reason, self._least = reason, least
        self._baseline: list[Measurement] = []
        self._recent: list[Measurement] = []

    def add(self, reading: Measurement | Unknown) -> None:
        """Take a reading, or the reason why an attempt gave none."""
        if isinstance(reading, Unknown):
            self.reason = reading.reason
            return
        self._recent = [*self._recent[1 - RECENT :], reading]
        first = self._baseline[0] if self._baseline else reading
        if len(self._baseline) < BASELINE and reading.t - first.t < SHELF_LIFE:
            self._baseline.append(reading)

    def estimate(self, now: float) -> Estimate | Unknown:
        fresh = self._fresh(now)
        return _pool(fresh) if len(fresh) >= self._least else Unknown(self.reason)

    def shift(self, now: float) -> Estimate | Unknown:
        """Now over baseline, minus 1, between readings taken under like loads."""
        if len(fresh := self._fresh(now)) < self._least:
            return Unknown(self.reason)
        ratios = []
        for new in fresh:
            if old := self.first(new.load):
                ratio, share = (
                    new.value / old.value,
                    math.hypot(new.sd / new.value, old.sd / old.value),
                )
                ratios.append(Measurement(new.t, ratio - 1, ratio * share))
        if not ratios:
            return Unknown("the baseline has no reading under a load like the present one")
        return _pool(ratios)

    def first(self, load: float = 0.0) -> Estimate | None:
        """From the earliest readings under a like load. Those of a later day may be of wear."""
        like = [one for one in self._baseline if load / LIKE_LOAD <= one.load <= load * LIKE_LOAD]
        return _pool([x for x in like[:RECENT] if x.t - like[0].t < SAME_DAY]) if like else None

    @property
    def since(self) -> float:
        """When the first reading was taken."""
        return self._baseline[0].t if self._baseline else math.inf

    def load_of(self, now: float) -> float:
        """The RMS Nm that the `estimate` is for; 0 if there is none."""
        return median([one.load for one in self._fresh(now)] or [0.0])

    def forget(self) -> None:
        self._baseline, self._recent = [], []

    def state(self) -> MeasurementsState:
        rows = (np.array(list(map(astuple, kept))) for kept in (self._baseline, self._recent))
        return MeasurementsState(next(rows), next(rows), self.reason)

    def load(self, state: MeasurementsState) -> None:
        self.reason = state.reason
        self._baseline, self._recent = (
            [Measurement(*row) for row in rows.tolist()] for rows in (state.baseline, state.recent)
        )

    def _fresh(self, now: float) -> list[Measurement]:
        return [one for one in self._recent if now - one.t < SHELF_LIFE]


def _pool(readings: list[Measurement]) -> Estimate:
    value = median(one.value for one in readings)
    scatter = MAD_TO_SD * median(abs(one.value - value) for one in readings)
    own = median(one.sd for one in readings)
    return Estimate(value, math.hypot(own, scatter / math.sqrt(len(readings))))
