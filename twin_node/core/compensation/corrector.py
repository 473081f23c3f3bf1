"""Evaluates a correction model for each joint state, inside the safety envelope.

The rule is that a correction needs fresh, consistent evidence, and any doubt takes it to zero.
An `Envelope` applies it to each torque and each offset.

Whatever it is fed, each output is finite and within its joint's limit, and differs from the one
before by at most the slew rate times the time between them. It never sees effort, so neither
contact forces nor its own output can feed back into it.

Motors that share joints are corrected as motors, and their torques then pass the joints' envelope.

The arithmetic is on plain floats: for an arm's few joints, that is faster than NumPy's calls.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from math import inf, isfinite, nan, pi, remainder, sin, tau
from typing import NamedTuple, TypeAlias

import numpy as np

from twin_node.common.signals import GAP, Array, Motion
from twin_node.core.compensation.envelope import FADE, Envelope
from twin_node.core.compensation.model import CorrectionModel, EffortChannel
from twin_node.core.compensation.offsetter import Offsetter
from twin_node.core.compensation.plausibility import REFERENCE_DEAD_BAND, SLACK, STALE, TravelCheck
from twin_node.core.compensation.table import Table
from twin_node.model.linkage import LARGEST, LOWEST
from twin_node.model.transmission import Transmission, coupled_groups

FRESH = 2.0
"""Seconds for which a model holds in full. The estimator sends several in that time."""

DEAD_BAND = 0.25
"""Rest speeds under which a measured velocity is taken for noise."""

SMOOTHING = 0.004
"""Seconds over which measured velocity is averaged: less noise, for little more delay."""

TURNED = 0.25
"""Rest speeds in the other direction at which a reference has reversed."""

_NOT_FOLLOWING = "its position does not follow its reference"

_State: TypeAlias = tuple[list[float], list[float], list[float], list[float]]
"""All the joints' positions, velocities, setpoints and reference velocities."""


class _Axis(Envelope):
    """One joint's or coupled motor's share of the model, and its memory of the last state."""

    def __init__(self) -> None:
        super().__init__()
        self.at_reference, self.at_measured = Table(), Table()
        self.rest_speed = self.take_up = self.brake = self.brake_limit = 0.0
        self.position = self.turning_point = nan
        self.velocity = self.heading = 0.0
        self.silence = inf
        self.measured, self.reference = TravelCheck(paired=True), TravelCheck(paired=True)
        self.following = TravelCheck(paired=False)

    def scale(self, rest_speed: float) -> None:
        self.rest_speed, self.measured.still = rest_speed, DEAD_BAND * rest_speed
        self.reference.still = self.following.still = REFERENCE_DEAD_BAND * rest_speed
        self.measured.slack = self.reference.slack = SLACK * rest_speed

    def observe(
        self,
        time: float,
        dt: float,
        position: float,
        velocity: float,
        setpoint: float,
        reference: float,
    ) -> None:
        """Set `wanted`, the correction before the envelope, and any `doubt` about its evidence.

        `reference` is the velocity at `setpoint`.
        """
        self.silence = silence = self.silence + dt
        if not LOWEST < position < LARGEST:
            if silence >= STALE:
                self.doubt = "its position is missing"
            return
        if not LOWEST < velocity < LARGEST and silence > 0:
            velocity = remainder(position - self.position, tau) / silence
        if LOWEST < velocity < LARGEST:
            self.velocity = velocity + (self.velocity - velocity) / (1.0 + silence / SMOOTHING)
        self.position, self.silence, self.doubt = position, 0.0, None

        guided = LOWEST < reference < LARGEST
        if self.slew:  # Or it has never had a limit, and only its offset needs the checks below.
            self._want(time, setpoint, reference if guided else None)
        placed = guided and LOWEST < setpoint < LARGEST
        if placed and not self.reference.update(time, setpoint, reference):
            self.doubt = "its reference's position does not bear out the reference's velocity"
        if not self.measured.update(time, position, self.velocity):
            self.doubt = "its position does not bear out its velocity"

    def _want(self, time: float, setpoint: float, reference: float | None) -> None:
        if reference is None:
            velocity, table, still = self.velocity, self.at_measured, self.measured.still
            braking = self.heading = 0.0
        else:
            if not self.following.update(time, self.position, reference):
                self.doubt = _NOT_FOLLOWING
            velocity, table, still = reference, self.at_reference, self.reference.still
            braking = self._braking(setpoint, reference) if self.take_up else 0.0
        # A velocity that is too slow to be checked is no evidence.
        self.wanted = table.at(velocity) - braking if abs(velocity) > still else 0.0

    def _braking(self, setpoint: float, reference: float) -> float:
        """After a reversal, the torque that holds the motor back across the backlash."""
        if reference * self.heading <= 0 and abs(reference) > TURNED * self.rest_speed:
            self.turning_point = setpoint if self.heading else nan
            self.heading = 1.0 if reference > 0 else -1.0
        travel = abs(setpoint - self.turning_point)
        if not travel < self.take_up:
            self.turning_point = nan
            return 0.0
        size = min(self.brake * reference * reference, self.brake_limit)
        return self.heading * size * sin(pi * travel / self.take_up) ** 2


class _Coupling:
    """Motors that drive some joints together. It sets what those joints want, and their doubt."""

    def __init__(self, places: list[int], coupling: Array, joints: list[_Axis]) -> None:
        self.places, self.motors = places, [_Axis() for _ in places]
        self._joints = [joints[j] for j in places]
        own = coupling[np.ix_(places, places)]
        self._rows, self._columns = _terms(own), _terms(own.T)
        self._positions, self._setpoints = [0.0] * len(places), [0.0] * len(places)

    def drive(self, time: float, dt: float, ceiling: float, state: _State) -> None:
        """After the joints have observed the same state."""
        positions, velocities, setpoints, references = ([x[j] for j in self.places] for x in state)
        positions = _unwrapped(positions, self._positions)
        signals = positions, velocities, _unwrapped(setpoints, self._setpoints), references
        for motor, row in zip(self.motors, self._rows, strict=True):
            motor.observe(time, dt, *[sum([k * x[j] for j, k in row]) for x in signals])

        # The fault of one joint may not show in a motor, nor that of one motor in a joint.
        if any(axis.doubt for axis in (*self._joints, *self.motors)):
            for axis in (*self._joints, *self.motors):
                axis.doubt = axis.doubt or "a joint or a motor that it is coupled to is in doubt"
        torques = [motor.respond(dt, ceiling) for motor in self.motors]
        wanted = [sum([k * torques[m] for m, k in column]) for column in self._columns]
        # Clipping one joint alone would move torque from a worn motor to a healthy one.
        pairs = list(zip(self._joints, wanted, strict=True))
        share = min([joint.limit / abs(x) for joint, x in pairs if abs(x) > joint.limit] or [1.0])
        for joint, torque in pairs:
            joint.wanted = share * torque


def _terms(matrix: Array) -> list[list[tuple[int, float]]]:
    """Each row's entries with their places, but for zeros, which would pass a NaN on."""
    return [[(i, entry) for i, entry in enumerate(row) if entry] for row in matrix.tolist()]


def _unwrapped(angles: list[float], last: list[float]) -> list[float]:
    """Each within half a turn of the `last`, which it replaces. A joint's turn is not a motor's."""
    for i, angle in enumerate(angles):
        if LOWEST < angle < LARGEST:
            angles[i] = last[i] = angle + tau * round((last[i] - angle) / tau)
    return angles


def _load(axes: Iterable[tuple[int, _Axis]], effort: EffortChannel) -> None:
    limits = effort.limit, effort.slew, effort.take_up, effort.brake, effort.brake_limit
    rows = np.array([*limits, effort.rest_speed]).T.tolist()
    for i, axis in axes:
        knots = effort.velocity[:, i]
        axis.at_reference.load(knots, effort.at_reference[:, i])
        axis.at_measured.load(knots, effort.at_measured[:, i])
        axis.limit, slew, axis.take_up, axis.brake, axis.brake_limit, rest_speed = rows[i]
        axis.slew = slew or axis.slew
        axis.scale(rest_speed)


class Correction(NamedTuple):
    """A controller adds one or the other, never both."""

    torque: Array  # Nm
    offset: Array  # rad


class Corrector:
    """Gives zeros until it has a model. `now` is the caller's monotonic clock, in seconds."""

    def __init__(self, joints: int) -> None:
        self.enabled = True
        self._joints = [_Axis() for _ in range(joints)]
        self._coupling: Array = np.eye(joints)
        self._couplings: list[_Coupling] = []
        self._offsetter: Offsetter | None = None
        self._missing, self._zeros = [nan] * joints, [0.0] * joints
        self._loaded = self._stamp = self._advanced = -inf
        self._now, self._live = nan, True
        self._time = 0.0  # The sum of the steps: a clock that neither jumps nor goes back.

    def load(self, model: CorrectionModel, now: float) -> None:
        """Raises `ValueError`, and keeps the last model, if this one is for another robot."""
        if model.joints != len(self._joints):
            raise ValueError(f"correction model: {model.joints} joints, not {len(self._joints)}")
        _load(enumerate(self._joints), model.effort)
        coupling = model.motors.coupling if model.motors else np.eye(model.joints)
        if (coupling != self._coupling).any():
            groups, self._coupling = coupled_groups(coupling), coupling
            self._couplings = [_Coupling(group, coupling, self._joints) for group in groups]
        if model.motors:
            motors = (zip(each.places, each.motors, strict=True) for each in self._couplings)
            _load(chain(*motors), model.motors.effort)
        if model.offset or self._offsetter:
            self._offsetter = self._offsetter or Offsetter(model.joints)
            self._offsetter.load(model)
        self._loaded = now

    def receive(self, message: bytes, now: float) -> None:
        """The same for a model's bytes, which may also be malformed."""
        self.load(CorrectionModel.from_bytes(message), now)

    def doubts(self) -> list[str | None]:
        """For each joint that has a limit, what in its own signals withholds its torque."""
        return [joint.doubt if joint.limit else None for joint in self._joints]

    def offset_doubts(self) -> list[str | None]:
        """The same for its offset."""
        if not self._offsetter:
            return [None] * len(self._joints)
        return [joint.doubt if joint.limit else None for joint in self._offsetter.joints]

    def step(
        self,
        now: float,
        stamp: float,
        position: Array,
        velocity: Array,
        reference_position: Array | None = None,
        reference_velocity: Array | None = None,
    ) -> Correction:
        """What to add to each joint's command. NaN, or None, is a value that is missing."""
        setpoints = self._missing if reference_position is None else reference_position.tolist()
        references = self._missing if reference_velocity is None else reference_velocity.tolist()
        torques, offsets = self._step(
            now, stamp, position.tolist(), velocity.tolist(), setpoints, references
        )
        return Correction(np.array(torques), np.array(offsets))

    def run(self, motion: Motion) -> Correction:
        """The joints' corrections for a block of the motors' motion, on the data's own clock."""
        state = motion.position, motion.velocity
        signals = *state, motion.reference_position, motion.reference_velocity
        columns = motion.t, motion.t, *map(Transmission(self._coupling).joint_motion, signals)
        rows = [self._step(*row) for row in zip(*(c.tolist() for c in columns), strict=True)]
        return Correction(*np.array(rows).reshape(len(motion), 2, len(self._joints)).swapaxes(0, 1))

    def _step(
        self,
        now: float,
        stamp: float,
        positions: list[float],
        velocities: list[float],
        setpoints: list[float],
        references: list[float],
    ) -> tuple[list[float], list[float]]:
        if self._loaded == -inf:  # Without a rest speed, noise would pass for motion.
            return self._zeros, self._zeros
        dt, live = self._tick(now, stamp)
        ceiling = 1 + (FRESH - (now - self._loaded)) / FADE
        ceiling = min(ceiling, 1.0) if ceiling > 0 and live and self.enabled else 0.0
        self._time = time = self._time + dt
        state = positions, velocities, setpoints, references
        for joint, position, velocity, setpoint, speed in zip(self._joints, *state, strict=True):
            joint.observe(time, dt, position, velocity, setpoint, speed)
        offsets = self._zeros
        if self._offsetter:
            faults = [None if j.doubt is _NOT_FOLLOWING else j.doubt for j in self._joints]
            guide = positions, setpoints, references
            offsets = self._offsetter.step(time, dt, ceiling, faults, guide)
        for coupling in self._couplings:
            coupling.drive(time, dt, float(ceiling > 0), state)
        return [j.respond(dt, ceiling) if j.slew else 0.0 for j in self._joints], offsets

    def _tick(self, now: float, stamp: float) -> tuple[float, bool]:
        """The seconds since the last state, and whether the stamps are still advancing.

        Stamps measure the step, since messages arrive in bursts. Where they jump or stand still,
        the caller's clock does.
        """
        waited, step = now - self._now, stamp - self._stamp
        waited = min(waited, GAP) if waited > 0 else 0.0
        self._now = now
        if isfinite(stamp) and not -GAP <= step <= 0:
            # The time for which they stood still has been counted already.
            dt = step if 0 < step <= GAP and self._live else waited
            self._stamp, self._advanced, self._live = stamp, now, True
            return dt, True
        self._live = live = now - self._advanced < STALE
        return (0.0 if live else waited), live
