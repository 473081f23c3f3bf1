"""Joins each joint's usage and measured condition into a forecast and findings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from twin_node.common.lifecycle import Reset, stored
from twin_node.common.signals import Array, Estimate, Finding, Mask, Motion, Unknown
from twin_node.core.backlash.by_hand import ByHand
from twin_node.core.dynamics.chain import USES
from twin_node.core.dynamics.estimator import Estimator
from twin_node.core.health import wording
from twin_node.core.health.corroboration import Corroboration
from twin_node.core.health.debouncer import Debouncer
from twin_node.core.health.friction import FrictionWatch
from twin_node.core.health.prognosis import Prognosis
from twin_node.core.health.stress import StressWatch
from twin_node.core.health.surroundings import Surroundings
from twin_node.core.health.symmetry import Symmetry
from twin_node.core.health.usage import Usage
from twin_node.core.symptoms import SymptomWatch
from twin_node.core.vibration.monitors import VibrationMonitors
from twin_node.inputs.stream.steps import step_edges
from twin_node.model.config import Config
from twin_node.state.schema import HealthState, JointHealthState

LOOSE = 0.8
"""Of `max_backlash`, from which backlash raises a warning."""

FEWEST_SECONDS = 3.0
"""Of sliding, without which a minute adds nothing to the trend of friction."""


@dataclass(frozen=True)
class JointEstimates:
    """How one joint is now. Shifts are now over baseline, minus one."""

    friction: Estimate | Unknown
    damping: Estimate | Unknown
    breakaway: Estimate | Unknown
    stiffness: Estimate | Unknown
    backlash: Estimate | Unknown  # rad
    vibration: float | None  # The worst health index among its sensors.
    wear_odds: float = 1.0  # The factor that the encoder puts on the odds of accelerated wear.


class Health:
    """Follows conditions step by step, and forecasts from them minute by minute."""

    def __init__(
        self,
        config: Config,
        estimator: Estimator,
        symptoms: SymptomWatch,
        vibration: VibrationMonitors,
        usage: Usage,
    ) -> None:
        self._symptoms, self.limits = symptoms, config.limits
        self._config, self._estimator, self._names = config, estimator, config.joint_names
        self._usage, self.stress = usage, StressWatch(estimator.joints)
        self.symmetry = Symmetry(self._names, estimator.legs)
        self._friction = FrictionWatch(config, self.symmetry)
        self.corroboration = Corroboration(config, estimator.joints, symptoms, vibration)
        self._loose = Debouncer(len(self._names), 30, 120)
        self._surroundings = Surroundings(config)
        self._max_backlash = np.array([own.max_backlash for own in config.joints.values()], float)
        self.prognoses = [self._new_prognosis(j) for j in range(len(self._names))]
        self._sliding = np.zeros(len(self._names))  # Seconds learned from since the last forecast.
        self._first_sensed = np.full(len(self._names), np.nan)  # Backlash, since the baseline.
        self._forecast_at = -math.inf
        self.clock_offset = 0.0  # The forecasts' less the data's.

    @property
    def trusted(self) -> bool:
        """False while the friction shifts may be a change of units rather than of the joints."""
        return not (self._surroundings.misfit or self._friction.suspect)

    @property
    def calm(self) -> bool:
        """Whether the shifts are trusted, and no alert is on its way in or out."""
        parts = self.stress, self._surroundings, self._friction, self.corroboration, self._loose
        return self.trusted and all(part.calm for part in parts)

    @property
    def bus_voltage(self) -> float:
        return self._surroundings.voltage

    @property
    def first_backlash(self) -> Array:
        """As first measured, by hand or not. NaN if never."""
        first = self._first_sensed.copy()
        for j, prognosis in enumerate(self.prognoses):
            for t, _, value, _ in prognosis.inspections.rows[:1]:
                if t < prognosis.first_sensed or np.isnan(first[j]):
                    first[j] = value
        return first

    def regreased(self, j: int) -> bool:
        """Whether its friction has yet to be measured for long enough since new grease."""
        return self._friction.settling(j)

    def update(self, motion: Motion, conditions: Sequence[JointEstimates], withheld: Mask) -> None:
        """`withheld` are the joints whose samples came, but are missing from `motion`."""
        estimator, edges = self._estimator, step_edges(motion.t)
        share = 1 / (len(edges) - 1)  # The conditions are those of the last half second.
        sliding = estimator.latest[USES.index("learned")] * estimator.strides
        self._sliding += sliding
        self.stress.update(motion, edges, estimator.temperature)
        self._surroundings.expect_effort(estimator.fit.known)
        self._surroundings.update(motion, edges, estimator.stepwise, estimator.payloads(), withheld)
        shift, sd = _columns([each.friction for each in conditions])
        self._friction.update(shift, sd, sliding, share)
        if self.trusted:
            self.corroboration.update(motion, shift, sd, self.regreased, share)
        backlash, sd = _columns([each.backlash for each in conditions]) / self._max_backlash
        loose, tight = backlash - 2 * sd > LOOSE, ~(backlash > 0.8 * LOOSE)
        self._loose.update(loose, tight, float(motion.dt.sum()), share)

    def forecast(
        self, j: int, now: float, condition: JointEstimates, vibration_alert: bool
    ) -> None:
        """Add a joint's condition to its trend."""
        self.clock_offset = max(self.clock_offset, self._forecast_at - now)
        self._forecast_at = now + self.clock_offset
        measured = self.trusted and self._sliding[j] >= FEWEST_SECONDS
        kind, worst = self._symptoms.wear(j) or (None, None)
        spent = worst.limit * self._symptoms.spent if worst else math.nan
        backlash = condition.backlash
        sensed = backlash if type(backlash) is Estimate else None  # One by hand counts only once.
        self.prognoses[j].add(
            self._forecast_at,
            self._usage.totals(j).exposure,
            condition.friction if measured and isinstance(condition.friction, Estimate) else None,
            sensed,
            condition.vibration,
            vibration_alert,
            Estimate(worst.value / spent, worst.sd / spent) if worst and self.trusted else None,
            kind in self._symptoms.raised(j),
        )
        self._sliding[j] = 0
        if sensed and np.isnan(self._first_sensed[j]):
            self._first_sensed[j] = sensed.value

    def measured(self, j: int, backlash: ByHand) -> None:
        """Add a reading by hand to the trend, at its own date."""
        prognosis, t = self.prognoses[j], backlash.time + self.clock_offset
        exposure = prognosis.exposure_at(t, self._usage.totals(j).exposure)
        prognosis.inspections = prognosis.inspections.plus(t, exposure, backlash)

    def replaced(self, j: int, time: float) -> None:
        """What was measured by hand until then is of another gear."""
        prognosis = self.prognoses[j]
        prognosis.inspections = prognosis.inspections.after(time + self.clock_offset)

    def findings(self, conditions: Sequence[JointEstimates]) -> list[Finding]:
        found = [
            *self._friction.findings(),
            *self.stress.findings(),
            *self._surroundings.findings(),
        ]
        for j in self._friction.warning.set.nonzero()[0].tolist():
            if isinstance(shift := conditions[j].friction, Estimate):
                spent = bool(self._friction.spent.set[j])
                asymmetry = self.symmetry.of(j, [each.friction for each in conditions])
                finding = wording.friction_finding(self._names[j], shift, spent, asymmetry)
                passed = self.limits.friction_end_of_life if spent else self.limits.friction_warning
                found.append(replace(finding, fading=shift.value < passed))
        return found + self.backlash_findings(conditions)

    def backlash_findings(self, conditions: Sequence[JointEstimates]) -> list[Finding]:
        """A reading by hand is not debounced: no second one may come for months."""
        found = []
        for j, limit in enumerate(self._max_backlash.tolist()):
            if isinstance(backlash := conditions[j].backlash, Estimate):
                over = backlash.value >= LOOSE * limit
                if over if isinstance(backlash, ByHand) else self._loose.set[j]:
                    name, rotary = self._names[j], self._estimator.joints[j].rotary
                    seen = wording.backlash_finding(name, backlash, limit, rotary)
                    found.append(replace(seen, fading=not over))
        return found

    def reset(self, reset: Reset) -> None:
        self.corroboration.reset(reset)
        if reset.indices("effort_scale"):
            self._friction.rescaled()
        self._first_sensed[reset.indices("transmission")] = np.nan
        for j in reset.indices("regrease"):
            self._friction.reset(j, regreased=True)
            self.prognoses[j].regreased()
        for j in reset.indices("bearing"):
            self.prognoses[j].forget_vibration()
        for j in reset.indices("replace", "baseline"):  # The trend was of shifts from the old one.
            self._friction.reset(j)
            self._loose.reset(j)
            self._first_sensed[j], inspections = np.nan, self.prognoses[j].inspections
            self.prognoses[j] = self._new_prognosis(j)
            self.prognoses[j].inspections = inspections
        for j in reset.indices("replace"):
            self.replaced(j, reset.time)

    def state(self) -> HealthState:
        joints = {
            name: JointHealthState(
                self.prognoses[j].state(),
                self._first_sensed[j],
                self.stress.state(j),
                self._friction.state(j),
                self._loose.state(j),
                self.corroboration.state(j),
            )
            for j, name in enumerate(self._names)
        }
        return HealthState(joints, self._surroundings.state(), self._forecast_at, self.clock_offset)

    def load(self, state: HealthState) -> None:
        self._forecast_at, self.clock_offset = state.forecast_time, state.clock_offset
        self._surroundings.load(state.surroundings)
        for j, own in stored(self._names, state.joints):
            self.prognoses[j].load(own.prognosis)
            self._first_sensed[j] = own.first_backlash
            self.stress.load(j, own.stress)
            self._friction.load(j, own.friction)
            self.corroboration.load(j, own.elevated)
            if np.isfinite(self._max_backlash[j]):
                self._loose.load(j, own.loose)

    def _new_prognosis(self, j: int) -> Prognosis:
        max_backlash = self._config.joints[self._names[j]].max_backlash
        return Prognosis(self._config.limits.friction_end_of_life, max_backlash)


def _columns(estimates: Sequence[Estimate | Unknown]) -> np.ndarray:
    """Values and standard deviations, with NaN for what is unknown."""
    rows = [(e.value, e.sd) if isinstance(e, Estimate) else (np.nan, np.nan) for e in estimates]
    return np.array(rows).T
