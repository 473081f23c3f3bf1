"""All that the fast loop knows: for each joint, tables of torque over velocity, and limits."""

from __future__ import annotations

import struct
from dataclasses import dataclass, fields

import numpy as np

from twin_node.common.signals import Array

_HEADER = struct.Struct("<8sHH")  # Format, joints, knots.
_FORMAT = b"twincor1"
_TABLES = 3  # The model's first fields; the others have one value a joint.

LARGEST = 1e12
"""No torque, speed or rate is this large. Refusing more keeps the fast loop's sums finite."""


@dataclass(frozen=True, eq=False)
class CorrectionModel:
    """Raises `ValueError` unless it is safe to evaluate. The arrays are copied and read-only."""

    speeds: Array  # (knots, joints), rising. Beyond the ends the last torque holds.
    guided: Array  # (knots, joints) Nm at a reference velocity.
    sensed: Array  # (knots, joints) Nm at a measured velocity, which is late and noisy.
    limit: Array  # Nm; zero for a joint that gets no correction.
    slew: Array  # Nm/s.
    rest_speed: Array
    take_up: Array  # rad of travel after a reversal over which the motor is braked.
    brake: Array  # Nm per (rad/s)², at the middle of that travel.
    brake_limit: Array  # Nm

    def __post_init__(self) -> None:
        shape = np.shape(self.speeds)
        if len(shape) != 2 or shape[0] < 2 or shape[1] < 1:
            raise ValueError(f"correction model: tables of shape {shape}")
        for index, field in enumerate(fields(self)):
            values = np.array(getattr(self, field.name), dtype="<f8")
            if values.shape != (shape if index < _TABLES else shape[1:]):
                raise ValueError(f"correction model: `{field.name}` has shape {values.shape}")
            lowest = -LARGEST if index < _TABLES else 0.0
            if not ((values >= lowest) & (values <= LARGEST)).all():
                raise ValueError(f"correction model: `{field.name}` is out of range")
            values.flags.writeable = False
            object.__setattr__(self, field.name, values)
        if not (np.diff(self.speeds, axis=0) > 1 / LARGEST).all():
            raise ValueError("correction model: `speeds` must rise")
        if ((self.limit > 0) & (self.slew == 0)).any():
            raise ValueError("correction model: a joint with a limit needs a slew rate")

    @property
    def joints(self) -> int:
        return len(self.limit)

    def to_bytes(self) -> bytes:
        rows = np.vstack([getattr(self, field.name) for field in fields(self)])
        return _HEADER.pack(_FORMAT, self.joints, len(self.speeds)) + rows.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> CorrectionModel:
        """The inverse of `to_bytes`. Raises `ValueError` for anything else."""
        if len(data) < _HEADER.size or data[: len(_FORMAT)] != _FORMAT:
            raise ValueError("correction model: unknown format")
        _, joints, knots = _HEADER.unpack_from(data)
        count = _TABLES * knots + len(fields(cls)) - _TABLES
        if len(data) != _HEADER.size + 8 * count * joints:
            raise ValueError(f"correction model: {len(data)} bytes do not hold {joints} joints")
        rows = np.frombuffer(data, "<f8", offset=_HEADER.size).reshape(count, joints)
        tables = rows[: _TABLES * knots].reshape(_TABLES, knots, joints)
        return cls(*tables, *rows[_TABLES * knots :])
