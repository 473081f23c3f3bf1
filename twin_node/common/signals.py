"""The blocks and estimates that pass between the parts of the twin.

Units are SI, temperatures °C and times Unix seconds on the data's own clock. For a prismatic
joint, read m for rad and N for Nm. Arrays are (samples, joints), in the configuration's order
of joints, unless they say otherwise. NaN is a missing value.

Any memory order is right, but column-major is several times as fast: NumPy's inner loops then run
along the samples, and not across a handful of joints.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from twin_node.common.terms import ROBOT_SIGNALS
from twin_node.common.terms import Category as Category
from twin_node.common.terms import Level as Level

Array: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.integer[Any]]

GAP = 0.5
"""Seconds without a joint sample after which the motion in between is unknown."""

COARSE = 0.008
"""Seconds between samples that are enough for totals, heat and an arm's oscillations."""

_Rows = TypeVar("_Rows", bound="Rows")


def zeroed(values: ArrayLike) -> Array:
    """With zero for what is missing. On small arrays, many times as fast as `nan_to_num`."""
    return np.where(np.isfinite(values), values, 0.0)


def is_sent(values: Array) -> bool:
    """Whether any is not missing."""
    return bool(np.isfinite(values).any())


def joined(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """End to end, in column-major order."""
    shape = sum(map(len, parts)), *parts[0].shape[1:]
    return np.concatenate(parts, out=np.empty(shape, np.result_type(*parts), order="F"))


@dataclass(frozen=True)
class Rows:
    """Arrays that share their first axis, time."""

    t: Array  # (samples,)

    def __len__(self) -> int:
        return len(self.t)

    def __getitem__(self: _Rows, rows: slice | Mask | Indices) -> _Rows:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    @classmethod
    def join(cls: type[_Rows], blocks: Sequence[_Rows]) -> _Rows:
        """One or more blocks, end to end, in column-major order."""
        return cls(**{name: joined([vars(b)[name] for b in blocks]) for name in vars(blocks[0])})


@dataclass(frozen=True)
class JointBlock(Rows):
    """Joint samples as a driver or a recording gave them."""

    position: Array
    velocity: Array
    effort: Array  # In the driver's unit.
    current: Array  # A, where it is sent apart from effort.
    temperature: Array
    reference_position: Array
    reference_velocity: Array
    command: Array  # Nm, before correction.
    output_position: Array  # From an encoder on the far side of the gear.
    pwm: Array  # A voltage-driven servo's duty cycle, from −1 to 1.
    enabled: Array  # 0 while its torque is off.
    contact: Array  # 1 while a foot is on the ground, in the column of the leg's last joint.
    imu: Array  # (samples, 6): angular velocity and specific force, in its link's frame.
    bus_voltage: Array  # (samples,)
    ambient_temperature: Array  # (samples,)

    @classmethod
    def of(cls, t: Array, joints: int, **signals: Array) -> JointBlock:
        """A block of the given signals, with all others missing."""
        widths = {"imu": (6,), **dict.fromkeys(ROBOT_SIGNALS, ())}
        missing = {
            name: np.full((len(t), *widths.get(name, (joints,))), np.nan, order="F")
            for name in cls.__annotations__.keys() - signals
        }
        return cls(t=t, **missing, **signals)


@dataclass(frozen=True)
class VibrationChunk:
    """Consecutive samples of one accelerometer."""

    sensor: str  # Its name in the configuration.
    t: float  # Of the first sample.
    samples: NDArray[np.float32]  # (samples, one to three axes), m/s².


@dataclass(frozen=True)
class Finding:
    """Something that is wrong now. It becomes one alert for as long as it keeps being found."""

    category: Category
    kind: str
    level: Level
    message: str  # What was seen, and what to do.
    joint: str | None = None
    sensor: str | None = None
    fading: bool = False  # It is under its limit again, so an alert keeps what it said before.
    supporting: bool = False  # It is under its own limit, and counts since another agrees.


@dataclass(frozen=True)
class Batch:
    """All that arrived during one stretch of time, live or from a recording."""

    joints: JointBlock
    chunks: tuple[VibrationChunk, ...] = ()
    findings: tuple[Finding, ...] = ()  # Messages that could not be used, and why.


@dataclass(frozen=True)
class Motion(Rows):
    """Clean joint samples in joint-side units. No value depends on a later sample.

    Where joints share motors, a column is the motor listed under that joint: see `Transmission`.
    """

    dt: Array  # (samples,) since the sample before; zero after a gap.
    position: Array  # Continuous across ±π.
    velocity: Array
    derived: Mask  # Where that is from position, the driver having sent none.
    acceleration: Array
    torque: Array  # All that the motor delivers.
    temperature: Array  # Measured.
    reference_position: Array
    reference_velocity: Array
    command: Array
    output_position: Array
    pwm: Array
    enabled: Array
    stance: Mask  # Where the joint carries a force from the ground.
    base: Array  # (samples, 6): a floating base's angular velocity and specific force.
    bus_voltage: Array  # (samples,)
    ambient_temperature: Array  # (samples,)

    @property
    def coarse(self) -> Motion:
        """Samples up to `COARSE` seconds apart, each standing for the time since the last."""
        stride = int(COARSE * len(self) / max(self.t[-1] - self.t[0], COARSE))
        if stride < 2 or not self.dt[0]:
            return self
        kept = self[(len(self) - 1) % stride :: stride]
        return replace(kept, dt=np.diff(kept.t, prepend=self.t[0] - self.dt[0]))

    @property
    def present(self) -> Mask:
        """The joints of which anything is known here."""
        return np.asarray(np.isfinite(np.fmax(self.position, self.velocity)).any(axis=0))


@dataclass(frozen=True)
class Residuals(Rows):
    """Motion beside what the joint's baseline model makes of it: the temporal encoder's input.

    Torques are in units of the joint's baseline friction at its usual speed, velocity in units of
    that speed, and angles in seconds at that speed, so that one network serves joints of any size.
    """

    position: Array
    velocity: Array
    friction: Array  # What the baseline predicts at this speed, load and temperature.
    load: Array  # The rigid-body torque, payload included.
    outside: Array  # That, less what accelerates the link itself.
    passed: Array  # Measured torque, less that friction: what moves the rotor and the link.
    excess: Array  # Measured torque, less all that the baseline predicts.
    position_error: Array  # Reference less measured position.
    twist: Array  # The motor's angle less the output encoder's.
    stance: Mask  # Where the load is not modelled, but inferred from the torque.
    rotor: Array  # Its inertia. Without a model of the links, the link's is counted here.
    link: Array  # Its inertia in this pose.


@dataclass(frozen=True)
class Estimate:
    """A value with its standard deviation."""

    value: float
    sd: float


@dataclass(frozen=True)
class Unknown:
    """Stands where an estimate would, and says why there is none."""

    reason: str
