"""Runs every detector on each step's evidence, and says which symptoms have lasted."""

import math
from copy import deepcopy
from itertools import compress

import numpy as np

from twin_node.common.lifecycle import Reset, stored
from twin_node.common.signals import Array, Finding, Mask, Motion, Unknown
from twin_node.core.dynamics.bins import BIN
from twin_node.core.dynamics.estimator import Estimator, Evidence
from twin_node.core.health.alerts import MENDED_BY_GREASE
from twin_node.core.health.debouncer import Debouncer
from twin_node.core.health.friction import HYSTERESIS, RELEASE, SURE
from twin_node.core.symptoms.angle_map import AngleMap, ResidualProfile
from twin_node.core.symptoms.binding import Binding
from twin_node.core.symptoms.drag import Drag
from twin_node.core.symptoms.kinds import KINDS, Symptom, finding
from twin_node.core.symptoms.model_free import FollowingError, UnsignedEffort
from twin_node.core.symptoms.motor_ripple import MotorRipple
from twin_node.model.config import Config
from twin_node.model.robot import RobotDescription
from twin_node.state.schema import JointSymptomsState, SymptomsState

EVERY, HOLD = 5.0, 30.0
"""Seconds of a joint's sliding between two readings, and for which a symptom must last."""

NEAR = 0.8
"""Of a limit, from which a reading may pass it within a long step, and so is watched closely."""

NOISES = 3.0
"""Times the model's noise, which stands in for friction in a drive that has next to none."""

DROP = {True: 0.07, False: 0.3}
"""The fall that is alerted in an effort without sign, where little else shows, and in friction."""

GRADUAL, AFTER_GREASING = 8 * 3600.0, 300.0
"""Seconds of sliding over which a fall is break-in or summer, and in which it is new grease."""

ALIKE = 0.4
"""Of the strongest outside force: one on a second joint that makes both a payload's."""


class SymptomWatch:
    """All joints' symptoms."""

    def __init__(self, config: Config, robot: RobotDescription, estimator: Estimator) -> None:
        self._config, self._estimator = config, estimator
        self._joints, count = robot.joints, len(robot.joints)
        rest_speed = np.array([joint.rest_speed for joint in self._joints])
        self._map = AngleMap(rest_speed)
        self._ripple = MotorRipple(rest_speed, robot.transmission.ratios)
        self._binding, self._drag = Binding(count), Drag(count)
        self._following, self._effort = FollowingError(count), UnsignedEffort(count)
        self._raised = [Debouncer(len(KINDS), HOLD, RELEASE) for _ in self._joints]
        self._readings: list[dict[str, Symptom]] = [{} for _ in self._joints]
        self._unread, self._lowered, self._greased = np.zeros((3, count))
        self._blank = self._state(0)
        self._referenced: Mask = np.zeros(count, bool)  # A position reference has been seen.
        self._restless: Mask = np.zeros(count, bool)  # As of each joint's last reading.
        limits = config.limits
        self.spent = limits.friction_end_of_life / limits.friction_warning  # As a severity.

    @property
    def calm(self) -> bool:
        """Whether no symptom is near its limit, and no alert is on its way in or out."""
        return not self._restless.any()

    def update(self, motion: Motion, residual: Array, evidence: Evidence, withheld: Mask) -> None:
        """`residual` is what the model leaves of each torque. `withheld` joints are not read."""
        estimator, bins, seen = self._estimator, evidence.bins, evidence.unexplained
        if not bins.direction.any() or not estimator.trusted:
            return
        fit, strides, steps = estimator.fit, estimator.strides, evidence.steps
        slid = steps.sums(bins.direction != 0)  # Bins, by half second and joint.

        if np.isfinite(seen.torque).any():
            left, sd = self._map.update(bins, seen), np.hypot(seen.sd, fit.noise)
            self._binding.update(bins, steps, left, sd, self._friction)
            self._drag.update(bins, steps, seen, fit, strides)
        throughout = (slid > 0) & (steps.sums(bins.direction == 0) == 0)
        self._ripple.update(motion, residual, fit.known & throughout)
        if (referenced := np.isfinite(bins.following_error).any(axis=0)).any():
            self._referenced |= referenced
            self._following.update(bins, steps, evidence.visit, estimator.declared)
        if estimator.polarity.unsigned:
            at_rest = estimator.polarity.at_rest
            self._effort.update(bins, steps, evidence.visit, at_rest, estimator.declared)

        seconds = BIN * slid * strides * ~withheld
        self._unread += seconds.sum(axis=0)
        for j in (self._unread >= EVERY).nonzero()[0].tolist():
            self._read(j, vouched=EVERY + seconds[-1, j])

    def readings(self, j: int, misled: Unknown | None = None) -> dict[str, Symptom | Unknown]:
        """While its effort is `misled`, what was last read from that is no longer of now."""
        read, estimator = self._readings[j], self._estimator
        effort = estimator.polarity.unsigned, estimator.obstacle(j)
        own = {kind: read.get(kind) or self._obstacle(j, kind, *effort) for kind in KINDS}
        return own | {kind: misled for kind in KINDS if misled and kind != "following_error"}

    def residual(self, j: int) -> ResidualProfile | None:
        """None while the symptoms of the angle map are unknown."""
        if "tight_spot" not in self._readings[j]:
            return None
        return self._map.profile(j, float(self._friction[j]))

    def gauges(self, j: int) -> dict[str, Symptom]:
        """The symptoms whose size says how far wear has gone."""
        return {kind: own for kind, own in self._readings[j].items() if self._gauges_life(j, kind)}

    def wear(self, j: int) -> tuple[str, Symptom] | None:
        """The symptom of wear that is nearest to its limit, or farthest beyond it."""
        own = self.gauges(j).items()
        return max(own, key=lambda pair: (pair[1].value - pair[1].sd) / pair[1].limit, default=None)

    def regreased(self, j: int) -> bool:
        """Whether an effort without sign has been measured too briefly since new grease."""
        return self._estimator.polarity.unsigned and bool(self._greased[j] > 0)

    def raised(self, j: int) -> list[str]:
        return list(compress(KINDS, self._raised[j].set.tolist()))

    def findings(self) -> list[Finding]:
        return [
            finding(
                kind, symptom, joint, symptom.severity >= self.spent and self._gauges_life(j, kind)
            )
            for j, joint in enumerate(self._joints)
            for kind in self.raised(j)
            if (symptom := self._readings[j].get(kind))
        ]

    def reset(self, reset: Reset) -> None:
        for j in reset.indices("regrease"):
            self._greased[j] = AFTER_GREASING
            for i, kind in enumerate(KINDS):
                if kind in MENDED_BY_GREASE or kind == "effort_drop":
                    self._raised[j].reset(i)
        for j in reset.indices("transmission"):
            self._forget_angles(j)
        for j in reset.indices("replace", "baseline"):
            self._load(j, self._blank)

    def state(self) -> SymptomsState:
        return SymptomsState({joint.name: self._state(j) for j, joint in enumerate(self._joints)})

    def load(self, state: SymptomsState) -> None:
        """After the estimator's own."""
        for j, own in stored(self._config.joint_names, state.joints):
            self._load(j, own)
            self._referenced[j] = own.following_error.sums.any()
            joint = self._joints[j]
            if own.scales != (joint.rest_speed, joint.config.gear_ratio):
                self._forget_angles(j)

    def _gauges_life(self, j: int, kind: str) -> bool:
        """Whether a symptom's size says how far wear has gone.

        Following error does so only for want of friction. Under a controller that compensates
        friction its baseline is next to none, and slight wear multiplies it.
        """
        second_best = kind == "following_error" and not self._estimator.obstacle(j)
        return KINDS[kind].category == "wear" and not second_best

    def _forget_angles(self, j: int) -> None:
        self._map.cells[:, j] = self._ripple.bands[j] = 0

    @property
    def _friction(self) -> Array:
        fit = self._estimator.fit
        return np.asarray(np.maximum(fit.friction, NOISES * fit.noise))

    def _read(self, j: int, vouched: float) -> None:
        """However long the step was, one reading stands for at most `vouched` seconds."""
        seconds, self._unread[j] = self._unread[j], 0
        tracked = not self._estimator.obstacle(j)
        found = (self._of_torque(j) if tracked else {}) | self._of_levels(j, seconds, tracked)
        self._readings[j] = {kind: Symptom(*map(float, each)) for kind, each in found.items()}
        unknown = Symptom(math.nan, math.nan, math.nan)
        value, sd, limit, _ = np.array([found.get(kind, unknown) for kind in KINDS]).T
        on, off = (value >= limit) & (value >= SURE * sd), value < HYSTERESIS * limit
        force = list(KINDS).index("outside_force")
        payload = self._is_payload(j)
        if payload and on[force]:
            self._estimator.accept_payload()
            self._map.accept_payload()
        on[force], off[force] = on[force] and not payload, off[force] or payload
        raised, near = self._raised[j], value >= NEAR * np.maximum(limit, SURE * sd)
        raised.update(on, off, seconds, min(vouched / seconds, 1.0))
        self._restless[j] = not raised.calm or (near & ~raised.set).any()
        self._estimator.suspect[j] = (raised.set | on).any()

    def _of_torque(self, j: int) -> dict[str, Symptom]:
        friction = float(self._friction[j])
        found = self._map.symptoms(j, friction) | self._ripple.symptoms(j, friction)
        if "motor_ripple" in self.raised(j) and "joint_ripple" in found:
            del found["joint_ripple"]  # The map sees it too, aliased.
        drag = self._drag.symptoms(j, self._estimator.fit, friction, self._estimator.strides[j])
        return found | self._binding.symptoms(j) | drag

    def _of_levels(self, j: int, seconds: float, tracked: bool) -> dict[str, Symptom]:
        estimator, limits, found = self._estimator, self._config.limits, {}
        unsigned = estimator.polarity.unsigned
        if self._referenced[j]:
            level, sd = np.array(self._following.level.shifts(estimator.hall_known))[:, j]
            # Where effort shows friction, this is for what else makes a servo lag.
            limit = limits.friction_end_of_life if unsigned or tracked else limits.friction_warning
            found["following_error"] = Symptom(level, sd, limit)
        level, sd = estimator.shift[:, j] if tracked else (math.nan, math.nan)
        if unsigned:
            level, sd = np.array(self._effort.shifts(estimator.hall_known))[:, j]
            found["effort_rise"] = Symptom(level, sd, limits.friction_warning)
        if math.isfinite(level) and "effort_drop" not in self.raised(j):
            share = 1.0 if self._greased[j] > 0 else seconds / GRADUAL
            self._lowered[j] += share * (min(level, 0) - self._lowered[j])
            self._greased[j] = max(self._greased[j] - seconds, 0)
        found["effort_drop"] = Symptom(self._lowered[j] - level, sd, DROP[unsigned])
        return {kind: each for kind, each in found.items() if math.isfinite(each.value)}

    def _is_payload(self, j: int) -> bool:
        """Without a URDF to explain it, a payload is an outside force on several joints."""
        if self._config.urdf:
            return False
        forces = [own.get("outside_force") for own in self._readings]
        others = [each.severity for i, each in enumerate(forces) if each and i != j]
        return (own := forces[j]) is not None and max(others, default=0) > ALIKE * own.severity

    def _obstacle(self, j: int, kind: str, unsigned: bool, untracked: Unknown | None) -> Unknown:
        joint = self._joints[j]
        if kind == "following_error":
            if not self._referenced[j]:
                return Unknown("no position reference has come")
        elif not (unsigned and kind.startswith("effort")):
            if untracked:
                return untracked
            if kind == "effort_rise":
                return Unknown("its effort has a sign, so a rise shows as friction")
            if kind == "motor_ripple" and joint.config.gear_ratio == 1:
                return Unknown("the motor turns too little; set `gear_ratio`, if it has a gear")
            if kind == "motor_ripple" and self._estimator.strides[j] > 1:
                return Unknown("a swing is too short to show it")
            if kind == "joint_ripple" and "motor_ripple" in self.raised(j):
                return Unknown("the motor's ripple hides it")
        return Unknown("it has not repeated its motion often enough yet")

    def _state(self, j: int) -> JointSymptomsState:
        joint = self._joints[j]
        return JointSymptomsState(
            scales=(joint.rest_speed, joint.config.gear_ratio),
            angle_map=self._map.cells[:, j].copy(),
            motor_ripple=self._ripple.bands[j].copy(),
            binding=self._binding.sums[:, j].copy(),
            drag=self._drag.sums[j].copy(),
            following_error=deepcopy(self._following.state(j)),
            effort=deepcopy(self._effort.state(j)),
            readings={kind: tuple(each) for kind, each in self._readings[j].items()},
            raised={kind: self._raised[j].state(i) for i, kind in enumerate(KINDS)},
            unread=self._unread[j],
            lowered=self._lowered[j],
            greased=self._greased[j],
        )

    def _load(self, j: int, state: JointSymptomsState) -> None:
        self._map.cells[:, j], self._ripple.bands[j] = state.angle_map, state.motor_ripple
        self._binding.sums[:, j], self._drag.sums[j] = state.binding, state.drag
        self._following.load(j, state.following_error)
        self._effort.load(j, state.effort)
        self._readings[j] = {kind: Symptom(*each) for kind, each in state.readings.items()}
        for i, kind in enumerate(KINDS):
            self._raised[j].load(i, state.raised[kind])
        self._unread[j], self._lowered[j], self._greased[j] = (
            state.unread,
            state.lowered,
            state.greased,
        )
        self._estimator.suspect[j] = bool(self.raised(j))
        self._restless[j] = False
