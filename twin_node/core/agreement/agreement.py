"""Turns a step's samples into motion that can be believed: repaired where it can be, else missing.

What is missing teaches nothing and counts as no usage, so no later part needs to know of faults.
"""

import operator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from twin_node.common.lifecycle import Reset, stored
from twin_node.common.signals import (
    Array,
    Finding,
    Indices,
    JointBlock,
    Level,
    Mask,
    Motion,
    Unknown,
)
from twin_node.common.snapshot import Snapshot
from twin_node.core.agreement.description import DescriptionCheck
from twin_node.core.agreement.effort import EffortCheck, bridged, dropouts, supplied
from twin_node.core.agreement.faults import (
    FAULTS,
    RESCALED,
    VELOCITY,
    Episodes,
    Fault,
    Outcome,
    Signal,
)
from twin_node.core.agreement.position import PositionCheck
from twin_node.core.agreement.velocity import VelocityCheck
from twin_node.core.dynamics.chain import USES
from twin_node.core.dynamics.estimator import LONGEST_STRIDE, OUTDATED, Estimator
from twin_node.core.dynamics.motion import Differentiator
from twin_node.core.gait import Gait
from twin_node.inputs.stream.steps import STEP, step_edges
from twin_node.model.config import Config
from twin_node.state.schema import AgreementState, JointAgreementState

FRESH = 5.0
"""Seconds of motion without a usable torque that end a joint's correction."""

STANDING = 0.1
"""What a second of stance counts for there, since a robot that stands still sways."""

_COST: dict[Signal, str] = {
    "position": "Nothing is learned, counted or corrected there.",
    "velocity": "It is derived from position instead, and corrections are off there.",
    "effort": "It is left out, so friction is not followed or corrected there.",
}

_NO_GRAVITY = (
    "The effort of {} lacks gravity, as when the driver compensates it. The URDF's is added back. "
    "Set `gravity_compensated` to confirm or to deny that."
)

_NEGATIVE = Unknown("its friction reads as negative: its effort is not what it was at baseline")


@dataclass(frozen=True)
class InputCondition:
    """What is known of one joint's inputs."""

    fault: str | None  # For which nothing is learned of it.
    velocity_agrees: bool | None  # With position; None while that could not be told.
    gain: float | Unknown  # Its effort over what its load calls for.


class Agreement:
    def __init__(self, config: Config, estimator: Estimator, gait: Gait) -> None:
        self._estimator, self._names, joints = estimator, config.joint_names, estimator.joints
        self._differentiator, self._gait = Differentiator(config, estimator.transmission), gait
        self._shared = estimator.transmission.shared
        self._position, self._velocity = PositionCheck(joints), VelocityCheck(joints)
        self._effort, self._description = EffortCheck(joints), DescriptionCheck(estimator)
        self._episodes = {fault: Episodes(len(joints)) for fault in FAULTS}
        self._rest_speed = np.array([joint.rest_speed for joint in joints])
        self._loads = self._shared(np.eye(len(joints), dtype=bool))  # Whose motion loads whom.
        for each in estimator.chains:
            self._loads[np.ix_(each.chain.inputs, each.chain.columns)] = True
        self._unfollowed = np.zeros(len(joints))  # Seconds since there was a torque in motion.
        self._stood: Mask = np.zeros(len(joints), bool)  # With a torque, all through the last step.
        self._sent: Mask = np.zeros(
            (3, len(joints)), bool
        )  # Position, velocity and torque, lately.
        self._same = False  # Whether the last block had just those in each of its steps.
        self._sum_up()

    def update(self, block: JointBlock) -> Motion:
        misled, motion = self._misled, self._check(block)
        if (newly := self._misled & ~misled).any():
            self._estimator.discard(newly)
        return motion

    def update_if_calm(self, block: JointBlock) -> Motion | None:
        """Of a long step. If anything in it fails a check, it is as if it had not been seen."""
        checks = self._velocity, self._effort, *self._description.parts, *self._episodes.values()
        before = Snapshot(self, self._differentiator, self._estimator.servos, *checks)
        weightless, motion = self._description.weightless, self._check(block)
        if self.calm and np.array_equal(weightless, self._description.weightless):
            return motion
        before.restore()
        return None

    @property
    def calm(self) -> bool:
        """Whether no signal came or went in the last step, and no fault is waiting to end."""
        return self._same and not any(episodes.going_on for episodes in self._episodes.values())

    def doubt(self, j: int) -> str | None:
        """Why a joint's inputs are not as fresh and consistent as a correction needs them."""
        if not self._in_doubt[j]:
            return None
        lasting = self._fault_of(j, "position", "effort", "velocity")
        if not lasting and self._stood[j] and self._unfollowed[j] >= FRESH:
            return self._gait.obstacle(j)
        return lasting or "its latest samples disagree, or lack effort"

    @property
    def unfollowed(self) -> Mask:
        """The joints that have been moving for a while without a torque that can be believed."""
        return np.asarray((self._unfollowed >= FRESH) | self._misled)

    @property
    def rescaled(self) -> bool:
        """Whether the efforts have left the scale of the baseline."""
        return bool(self._episodes[RESCALED].raised.any())

    def obstacle(self, j: int) -> Unknown | None:
        """Why a joint's friction is unknown, as far as its inputs go."""
        joint, known = self._estimator.joints[j], self._estimator.fit.known[j]
        if joint.unmodelled or joint.config.torque_sensor == "link":
            return None
        if known and self._unfollowed[j] < OUTDATED and not self._misled[j]:
            fit = self._estimator.fit
            return _NEGATIVE if fit.shift[j] + 2 * fit.shift_sd[j] < -1 else None
        if why := self.fault(j):
            return Unknown(why)
        stance, swing = self._estimator.uses[[USES.index("stance"), USES.index("baseline")], j]
        if not known and stance > 2 * LONGEST_STRIDE * max(swing, 1.0):
            return Unknown(self._gait.obstacle(j))
        outdated = known and self._unfollowed[j] >= OUTDATED
        why = (
            self._gait.obstacle(j)
            if self._stood[j]
            else "its samples have long lacked a usable effort"
        )
        return Unknown(why) if outdated else None

    def fault(self, j: int) -> str | None:
        """For which nothing is learned of a joint."""
        return self._fault_of(j, "position", "effort")

    def conditions(self) -> list[InputCondition]:
        return [
            InputCondition(
                self.fault(j),
                not self._derived[j] if self._episodes[VELOCITY].judged[j] else None,
                gain,
            )
            for j, gain in enumerate(self._description.gains())
        ]

    def findings(self) -> list[Finding]:
        """One for each fault, however many joints have it."""
        found, named = [], {signal: np.zeros_like(self.withheld) for signal in _COST}
        for fault, episodes in self._episodes.items():
            if not episodes.going_on:
                continue
            if (joints := episodes.raised & ~named["position"] & ~named[fault.signal]).any():
                named[fault.signal] |= joints
                found.append(self._finding(fault, np.flatnonzero(joints).tolist()))
        if weightless := [self._names[j] for j in np.flatnonzero(self._description.weightless)]:
            message = _NO_GRAVITY.format(", ".join(weightless))
            found.append(Finding("data", "gravity_compensated", "info", message))
        return found

    def reset(self, reset: Reset) -> None:
        """What was measured against the old baseline, or in the old scale, no longer counts."""
        if joints := reset.indices("replace", "baseline", "effort_scale"):
            self._description.forget(reset.joints)
            self._end_late_faults(joints)
            self._unfollowed[joints] = 0
        if len(reset.indices("baseline")) == len(self._names):
            self._description.weightless[:] = False
        self._sum_up()

    def state(self) -> AgreementState:
        joints = {}
        for j, name in enumerate(self._names):
            episodes = {f.kind: own for f, e in self._episodes.items() if (own := e.state(j))}
            rest = self._effort.wraps_near[j], self._description.state(j), self._unfollowed[j]
            joints[name] = JointAgreementState(episodes, self._velocity.moments[j].copy(), *rest)
        return AgreementState(joints)

    def load(self, state: AgreementState) -> None:
        for j, own in stored(self._names, state.joints):
            for fault, episodes in self._episodes.items():
                if fault.kind in own.episodes:
                    episodes.load(j, own.episodes[fault.kind])
            self._velocity.moments[j], self._effort.wraps_near[j] = own.velocity, own.wraps_near
            self._unfollowed[j] = own.unfollowed
            if not (own.balance and self._description.load(j, own.balance)):
                self._end_late_faults([j])
        self._sum_up()

    def _check(self, block: JointBlock) -> Motion:
        edges = step_edges(block.t)
        spans = block.t[edges[1:] - 1] - block.t[edges[:-1]]
        spans[spans == 0] = STEP
        seconds = float(spans.sum())

        def record(outcomes: list[Outcome]) -> None:
            for outcome in outcomes:
                self._episodes[outcome.fault].update(outcome, seconds)

        record(self._position.judge(block, edges))
        record([self._velocity.judge(block, edges, ~self._misplaced)])
        lost = self._lost
        position = _without(block.position, lost)
        velocity = _without(block.velocity, lost | self._derived)
        motion = self._differentiator.derive(replace(block, position=position, velocity=velocity))
        motion = self._estimator.servos.driven(motion)
        record([supplied(motion, self._estimator.servos.unsupplied)])

        sliding, no_pwm = abs(motion.velocity) > self._rest_speed, np.isnan(motion.pwm)
        reported = self._differentiator.reported(block, motion)
        np.copyto(reported, motion.torque, where=~no_pwm | (motion.enabled == 0))
        dropped = dropouts(reported, sliding & no_pwm)
        record(self._effort.judge(reported, edges, dropped, self._estimator.usual_torque))
        torque = bridged(motion.t, _without(motion.torque, self._shared(dropped)))
        motion = self._gait.update(block, replace(motion, torque=torque))
        motion = replace(motion, torque=self._description.with_gravity(motion))
        suspect = reduce(operator.or_, (e.doubted for f, e in self._episodes.items() if f.late))
        record(self._description.judge(motion, suspect))

        doubted = self._shared(self._doubted("effort")) | lost @ self._loads
        motion = replace(motion, torque=_without(motion.torque, doubted))
        self._count_unfollowed(motion, edges[:-1], spans, sliding, lost)
        signals = block.position, block.velocity, motion.torque
        sent = np.stack([np.logical_or.reduceat(np.isfinite(x), edges[:-1]) for x in signals], 1)
        self._same, self._sent = bool((sent == self._sent).all()), sent[-1]
        self._sum_up()
        return motion

    def _count_unfollowed(
        self, motion: Motion, firsts: Indices, spans: Array, sliding: Mask, lost: Mask
    ) -> None:
        """`firsts` are the rows at which steps begin, and `spans` their seconds."""
        sent = np.isfinite(motion.torque)
        usable = sent & ~motion.stance
        self._stood = np.asarray(motion.stance.all(axis=0) & sent.any(axis=0))
        followed, slid, had_torque = (
            np.logical_or.reduceat(each, firsts) for each in (sliding & usable, sliding, usable)
        )
        since = ~np.logical_or.accumulate(followed[::-1])[::-1]
        missed = spans @ (since & (lost | slid) & ~had_torque)
        missed = missed * np.where(self._gait.standing, STANDING, 1.0)
        self._unfollowed = self._unfollowed * since[0] + missed

    @property
    def _derived(self) -> Mask:
        return self._episodes[VELOCITY].raised

    @property
    def _lost(self) -> Mask:
        """Where motion is unknown. Until a velocity's fault lasts, position may be to blame."""
        return self._misplaced | (self._doubted("velocity") & ~self._derived)

    @property
    def _misplaced(self) -> Mask:
        """Where position is in doubt. What two joints of an arm have, its driver has."""
        doubted = self._doubted("position")
        return np.asarray(doubted | (self._loads[doubted].sum(axis=0) > 1))

    def _sum_up(self) -> None:
        self.withheld: Mask = self._shared(self._doubted("effort")) | self._lost @ self._loads
        self._in_doubt = self.withheld | self._shared(self._derived) | (self._unfollowed >= FRESH)
        late = [episodes.raised for fault, episodes in self._episodes.items() if fault.late]
        self._misled: Mask = self._shared(np.asarray(np.any(late, axis=0)))

    def _doubted(self, signal: Signal) -> Mask:
        own = [episodes.doubted for f, episodes in self._episodes.items() if f.signal == signal]
        return reduce(operator.or_, own)

    def _end_late_faults(self, joints: list[int]) -> None:
        for fault in (fault for fault in FAULTS if fault.late):
            self._episodes[fault].end(joints)

    def _fault_of(self, j: int, *signals: Signal) -> str | None:
        """The first that the joint has, or that leaves its load unknown."""
        for fault, episodes in self._episodes.items():
            if episodes.going_on and fault.signal in signals:
                if (raised := episodes.raised)[j]:
                    return f"its {fault.signal} {fault.seen}"
                alone = np.arange(len(raised)) == j
                related = self._loads[:, j] if fault.signal == "position" else self._shared(alone)
                if (others := raised & related).any():
                    return f"the {fault.signal} of {self._names[others.argmax()]} {fault.seen}"
        return None

    def _finding(self, fault: Fault, joints: list[int]) -> Finding:
        details, by_detail = self._episodes[fault].details, dict[str, list[str]]()
        for j in joints:
            by_detail.setdefault(details[j], []).append(self._names[j])
        who = ", ".join(
            ", ".join(names) + f" ({detail})" * bool(detail) for detail, names in by_detail.items()
        )
        own = (self._estimator.joints[j].config for j in joints)
        corrected = any(each.max_correction or each.max_offset for each in own)
        level: Level = "info" if fault is VELOCITY and not corrected else "warning"
        message = f"The {fault.signal} of {who} {fault.seen}. {_COST[fault.signal]} {fault.cure}"
        return Finding("data", fault.kind, level, message)


def _without(values: Array, doubted: Mask) -> Array:
    return np.where(doubted, np.nan, values) if doubted.any() else values
