"""The correction model: the message from the estimator to the fast loop, and all that it knows.

docs/corrections.md specifies the bytes. A new kind of correction is a new named channel.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from twin_node.common.signals import Array
from twin_node.model.linkage import LARGEST, Linkage

MAGIC = b"TWINCORR"

VERSION = 1
"""Rises when the layout of the frame, or of an existing channel, changes. Not for a new channel."""

_HEADER = struct.Struct("<8sII")  # Magic, version, joints.
_CHANNEL = struct.Struct("<16sQ")  # Name, and the number of doubles that follow.
_DOUBLE = np.dtype("<f8")
_TABLES = 3  # The effort channel's first fields; the others have one value a joint.


@dataclass(frozen=True, eq=False)
class EffortChannel:
    """Feedforward torque over velocity, and its limits.

    Raises `ValueError` unless it is safe to evaluate. The arrays are copied and read-only.
    """

    velocity: Array  # (knots, joints), rising. Beyond the ends the last torque holds.
    at_reference: Array  # (knots, joints) Nm at a reference velocity.
    at_measured: Array  # (knots, joints) Nm at a measured velocity, which is late and noisy.
    limit: Array  # Nm; zero for a joint that gets no correction.
    slew: Array  # Nm/s.
    rest_speed: Array
    take_up: Array  # rad of travel after a reversal over which the motor is braked.
    brake: Array  # Nm per (rad/s)², at the middle of that travel.
    brake_limit: Array  # Nm

    def __post_init__(self) -> None:
        shape = np.shape(self.velocity)
        if len(shape) != 2 or shape[0] < 2 or shape[1] < 1:
            raise ValueError(f"correction model: tables of shape {shape}")
        for index, field in enumerate(fields(self)):
            values = np.array(getattr(self, field.name), dtype=_DOUBLE)
            if values.shape != (shape if index < _TABLES else shape[1:]):
                raise ValueError(f"correction model: `{field.name}` has shape {values.shape}")
            lowest = -LARGEST if index < _TABLES else 0.0
            if not ((values >= lowest) & (values <= LARGEST)).all():
                raise ValueError(f"correction model: `{field.name}` is out of range")
            values.flags.writeable = False
            object.__setattr__(self, field.name, values)
        if not (np.diff(self.velocity, axis=0) > 1 / LARGEST).all():
            raise ValueError("correction model: `velocity` must rise")
        if ((self.limit > 0) & (self.slew == 0)).any():
            raise ValueError("correction model: a joint with a limit needs a slew rate")

    def to_records(self) -> Array:
        """A row for each joint, with the fields in order."""
        return np.vstack([getattr(self, field.name) for field in fields(self)]).T

    @classmethod
    def from_records(cls, records: Array) -> EffortChannel:
        knots, over = divmod(records.shape[1] - (len(fields(cls)) - _TABLES), _TABLES)
        if over or knots < 2:
            raise ValueError(f"correction model: `effort` has {records.shape[1]} values a joint")
        tables, limits = np.split(records.T, [_TABLES * knots])
        return cls(*np.split(tables, _TABLES), *limits)


@dataclass(frozen=True, eq=False)
class MotorChannel:
    """Feedforward torque for motors that share joints. Raises `ValueError` like `EffortChannel`.

    Those joints have only their limits in the effort channel, so that a reader which skips this
    one gives them no correction, rather than a wrong one.
    """

    coupling: Array  # D, (motors, joints): the motors move by D·q, and the joints get Dᵀ·τ.
    effort: EffortChannel  # Of the motors. It is not read for one that has a joint to itself.

    def __post_init__(self) -> None:
        coupling = np.array(self.coupling, dtype=_DOUBLE)
        if coupling.shape != self.effort.limit.shape * 2:
            raise ValueError(f"correction model: `coupling` has shape {coupling.shape}")
        if not ((abs(coupling) <= LARGEST).all() and (coupling.diagonal() == 1).all()):
            raise ValueError("correction model: `coupling` is out of range")
        coupling.flags.writeable = False
        object.__setattr__(self, "coupling", coupling)

    def to_records(self) -> Array:
        return np.hstack([self.coupling, self.effort.to_records()])

    @classmethod
    def from_records(cls, records: Array) -> MotorChannel:
        coupling, effort = np.hsplit(records, [len(records)])
        return cls(coupling, EffortChannel.from_records(effort))


@dataclass(frozen=True, eq=False)
class OffsetChannel:
    """Position offsets. Raises `ValueError` like `EffortChannel`.

    The four limits are each joint's, and the rest its motor's. Backlash and compliance are what is
    to be cancelled of them, so they are negative where a gear has become tighter.
    """

    friction: Array  # (knots, joints) rad, at the effort channel's velocities.
    limit: Array  # rad; zero for a joint that gets no offset.
    slew: Array  # rad/s
    lower: Array  # The joint's position limits.
    upper: Array
    backlash: Array  # rad, from flank to flank.
    flank_width: Array  # Nm of load over which the gear changes flank.
    output_friction: Array  # Nm beyond the gear, which add to that load.
    first_knee: Array  # Nm between the zones of stiffness.
    second_knee: Array
    lower_zone: Array  # rad/Nm in each zone.
    middle_zone: Array
    upper_zone: Array
    washout: Array  # 1/s at which the servo's integrator takes over the part for friction.

    def __post_init__(self) -> None:
        shape = np.shape(self.friction)
        for index, field in enumerate(fields(self)):
            values = np.array(getattr(self, field.name), dtype=_DOUBLE)
            if len(shape) != 2 or values.shape != (shape[1:] if index else shape):
                raise ValueError(f"correction model: `{field.name}` has shape {values.shape}")
            if not (abs(values) <= LARGEST).all():
                raise ValueError(f"correction model: `{field.name}` is out of range")
            values.flags.writeable = False
            object.__setattr__(self, field.name, values)
        rules = (
            np.array([self.limit, self.slew, self.output_friction, self.first_knee]) >= 0,
            self.washout >= 0,
            (self.slew > 0) | (self.limit == 0),
            self.flank_width >= 1 / LARGEST,
            (self.lower <= self.upper) & (self.first_knee <= self.second_knee),
        )
        if not all(rule.all() for rule in rules):
            raise ValueError("correction model: the limits of `offset` are out of range or order")

    @classmethod
    def none(cls, shape: tuple[int, ...]) -> OffsetChannel:
        """No offsets, for tables of (knots, joints)."""
        zero, far = np.zeros(shape[1]), np.full(shape[1], LARGEST)
        return cls(np.zeros(shape), zero, zero, -far, far, zero, zero + 1, *[zero] * 7)

    def to_records(self) -> Array:
        return np.vstack([getattr(self, field.name) for field in fields(self)]).T

    @classmethod
    def from_records(cls, records: Array) -> OffsetChannel:
        if (knots := records.shape[1] - (len(fields(cls)) - 1)) < 2:
            raise ValueError(f"correction model: `offset` has {records.shape[1]} values a joint")
        return cls(records.T[:knots], *records.T[knots:])


@dataclass(frozen=True, eq=False)
class CorrectionModel:
    """Each field is a channel, and is sent under its name."""

    effort: EffortChannel
    motors: MotorChannel | None = None
    offset: OffsetChannel | None = None
    linkage: Linkage | None = None  # What gives the offsets their loads.

    def __post_init__(self) -> None:
        if self.motors and len(self.motors.coupling) != self.joints:
            raise ValueError(f"correction model: `motors` does not hold {self.joints} joints")
        if self.offset and self.offset.friction.shape != self.effort.velocity.shape:
            raise ValueError("correction model: `offset` does not have the knots of `effort`")
        if self.offset and self.motors and np.linalg.cond(self.motors.coupling) > LARGEST:
            raise ValueError("correction model: `coupling` has no inverse")
        if self.linkage and self.linkage.joint.max() >= self.joints:
            raise ValueError(f"correction model: `linkage` has more than {self.joints} joints")

    @property
    def joints(self) -> int:
        return len(self.effort.limit)

    def to_bytes(self) -> bytes:
        parts = [_HEADER.pack(MAGIC, VERSION, self.joints)]
        for field in fields(self):
            if channel := getattr(self, field.name):
                records = channel.to_values() if field.name == "linkage" else channel.to_records()
                parts += _CHANNEL.pack(field.name.encode(), records.size), records.tobytes()
        return b"".join(parts)

    @classmethod
    def from_bytes(cls, data: bytes) -> CorrectionModel:
        """The inverse of `to_bytes`, skipping unknown channels. Raises `ValueError` otherwise."""
        if len(data) < _HEADER.size or not data.startswith(MAGIC):
            raise ValueError("correction model: unknown format")
        _, version, joints = _HEADER.unpack_from(data)
        if version != VERSION:
            raise ValueError(f"correction model: version {version}, where {VERSION} is understood")
        channels = dict(_channels(data))
        if b"effort" not in channels:
            raise ValueError("correction model: no `effort` channel")

        def records(name: str) -> Array:
            values = channels[name.encode()]
            if not joints or values.size % joints:
                raise ValueError(f"correction model: `{name}` does not hold {joints} joints")
            return values.reshape(joints, -1)

        effort = EffortChannel.from_records(records("effort"))
        motors = MotorChannel.from_records(records("motors")) if b"motors" in channels else None
        offset = OffsetChannel.from_records(records("offset")) if b"offset" in channels else None
        linkage = Linkage.from_values(channels[b"linkage"]) if b"linkage" in channels else None
        return cls(effort, motors, offset, linkage)


def _channels(data: bytes) -> Iterator[tuple[bytes, Array]]:
    offset = _HEADER.size
    while offset + _CHANNEL.size <= len(data):
        name, count = _CHANNEL.unpack_from(data, offset)
        start = offset + _CHANNEL.size
        offset = start + count * _DOUBLE.itemsize
        if offset <= len(data):
            yield name.rstrip(b"\0"), np.frombuffer(data, _DOUBLE, count, start)
    if offset != len(data):
        raise ValueError("correction model: it ends in the middle of a channel")
