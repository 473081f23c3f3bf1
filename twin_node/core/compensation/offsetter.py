"""Evaluates a correction model's position offsets, for a `Corrector`.

An offset is a function of the reference alone, so it closes no loop. The measured state only casts
doubt: a joint that does not follow its reference loses the part that is for friction, and one that
is far from it, where its load is another, loses all.
"""

from collections.abc import Sequence
from math import hypot, inf, remainder, tau

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.compensation.envelope import FADE, Envelope
from twin_node.core.compensation.lost_motion import LostMotion
from twin_node.core.compensation.model import CorrectionModel, OffsetChannel
from twin_node.core.compensation.plausibility import REFERENCE_DEAD_BAND, STALE, TravelCheck
from twin_node.core.compensation.setpoint import SetpointFilter
from twin_node.core.compensation.table import Table
from twin_node.model.linkage import LARGEST, LOWEST, NONE

ASTRAY = 10.0
"""Seconds at the rest speed: how far a joint may be from its setpoint (0.2 rad by default), beyond
what it covers in `LAG`."""

LAG = 0.2
"""Seconds by which a soft servo may be behind."""


class _Offset(Envelope):
    """One joint's share of the model, and its memory of the reference."""

    def __init__(self) -> None:
        super().__init__()
        self.friction = Table()
        self.lower, self.upper, self.reach = -inf, inf, 0.0
        self.reference, self.following = SetpointFilter(), TravelCheck(paired=False)
        self.setpoint = self.place = np.nan  # The latter is where its links are taken to be.
        self.washout = self.absorbed = 0.0  # The latter is what the integrator has taken over.
        self.silence = inf  # Seconds without a setpoint.
        self._distant: str | None = None
        self.trust = 0.0  # The gain on the part that is for friction.

    def observe(
        self, time: float, dt: float, position: float, setpoint: float, speed: float
    ) -> str | None:
        """Returns any doubt about the reference."""
        located, reference = LOWEST < position < LARGEST, self.reference
        self.silence = silence = self.silence + dt
        if not LOWEST < setpoint < LARGEST:
            if silence < STALE:
                return self._distant
            reference.restart()
            self.place, self.trust = position if located else self.place, 0.0
            return "its reference's position is missing"
        self.setpoint = self.place = setpoint
        self.silence, self._distant = 0.0, None
        reference.update(silence if silence < STALE else dt, setpoint, speed)
        if not located:
            return None
        follows = self.following.update(time, position, reference.velocity)
        trust = self.trust + dt / FADE if follows else 0.0
        self.trust = trust if trust < 1.0 else 1.0
        apart, reach = setpoint - position, self.reach + LAG * abs(reference.velocity)
        if not abs(apart) < reach and not abs(remainder(apart, tau)) < reach:
            self._distant = "it is far from its reference"
        return self._distant

    def dragged(self, velocity: float, dt: float) -> float:
        """How far friction holds its motor back at that motor's velocity."""
        behind = self.friction.at(velocity) if abs(velocity) > self.following.still else 0.0
        left = (behind - self.absorbed) / (1.0 + self.washout * dt) if self.washout else behind
        self.absorbed = behind - left
        return self.trust * left

    def within_limits(self, offset: float) -> float:
        """Also where the setpoint will be before a reply is stale. This overrides the slew rate."""
        ahead = STALE * self.reference.velocity
        if offset > 0.0:
            room = self.upper - self.setpoint - (ahead if ahead > 0.0 else 0.0)
            offset = offset if offset < room else room if room > 0.0 else 0.0
        elif offset < 0.0:
            room = self.lower - self.setpoint - (ahead if ahead < 0.0 else 0.0)
            offset = offset if offset > room else room if room < 0.0 else 0.0
        self.output = offset
        return offset


class Offsetter:
    """Once it has had an offset channel, it takes a model without one for a limit of zero."""

    def __init__(self, joints: int) -> None:
        self.joints, self._lost = [_Offset() for _ in range(joints)], LostMotion()

    def load(self, model: CorrectionModel) -> None:
        offset = model.offset or OffsetChannel.none(model.effort.velocity.shape)
        self._lost.load(model, offset)
        linkage = model.linkage
        self._linked = linkage.joint[linkage.joint != NONE].tolist() if linkage else []
        tables = model.effort.velocity.T, offset.friction.T
        limits = offset.limit, offset.slew, offset.lower, offset.upper
        rows = np.array([*limits, offset.washout, model.effort.rest_speed]).T.tolist()
        for joint, knots, friction, row in zip(self.joints, *tables, rows, strict=True):
            joint.limit, slew, joint.lower, joint.upper, joint.washout, rest = row
            joint.friction.load(knots, friction)
            joint.slew = slew or joint.slew
            joint.reach, joint.following.still = ASTRAY * rest, REFERENCE_DEAD_BAND * rest

    def step(
        self,
        time: float,
        dt: float,
        ceiling: float,
        faults: Sequence[str | None],
        state: tuple[list[float], list[float], list[float]],
    ) -> list[float]:
        """`state` has the positions, setpoints and reference velocities; `faults` any in them."""
        joints, gears = self.joints, self._lost.gears
        flat: list[float] = []
        for joint, fault, position, setpoint, speed in zip(joints, faults, *state, strict=True):
            doubt = joint.observe(time, dt, position, setpoint, speed)
            joint.doubt = fault or doubt
            flat += joint.place, joint.reference.velocity, joint.reference.acceleration
        motion = np.array(flat).reshape(-1, 3).T
        if not hypot(*flat) < LARGEST:
            self._do_without(motion)
        for group in gears.groups:
            self._share_doubt([joints[j] for j in group])

        self._want(motion, dt)
        return [joint.within_limits(joint.respond(dt, ceiling)) for joint in joints]

    def planned(self, motion: Array, dt: float) -> list[float]:
        """The offsets before any limit, for a position, velocity and acceleration beyond doubt."""
        for joint, velocity in zip(self.joints, motion[1].tolist(), strict=True):
            joint.reference.velocity, joint.trust = velocity, 1.0
        self._want(motion, dt)
        return [joint.wanted for joint in self.joints]

    def _want(self, motion: Array, dt: float) -> None:
        joints, gears, wanted = self.joints, self._lost.gears, self._lost.at(motion)
        if not gears.groups:
            for joint, lost, speed in zip(joints, wanted, motion[1].tolist(), strict=True):
                joint.wanted = lost + joint.dragged(speed, dt)
        else:
            motors = zip(joints, (gears.coupling @ motion[1]).tolist(), strict=True)
            dragged = gears.inverse @ np.array([motor.dragged(v, dt) for motor, v in motors])
            for joint, lost, behind in zip(joints, wanted, dragged.tolist(), strict=True):
                joint.wanted = lost + behind

    def _do_without(self, motion: Array) -> None:
        """A link that is nowhere, or moves as none can, leaves every load unknown."""
        lacking = np.asarray(~(abs(motion) < LARGEST).all(axis=0))
        motion[:, lacking] = 0.0
        for j in self._linked if lacking[self._linked].any() else ():
            self.joints[j].doubt = self.joints[j].doubt or "another joint's position is missing"

    @staticmethod
    def _share_doubt(group: list[_Offset]) -> None:
        doubted, trust = any(each.doubt for each in group), min(each.trust for each in group)
        for each in group:
            each.trust = trust
            if doubted:
                each.doubt = each.doubt or "a joint that it is coupled to is in doubt"
