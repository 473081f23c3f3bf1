"""The `table` section of `robot.yaml`: how to read a table that is not in the plain CSV form."""

import io
import math
import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import Field, PlainValidator, field_validator, model_validator

from twin_node.common.terms import ROBOT_SIGNALS
from twin_node.model.config.section import Name, Number, Positive, Section

_DEGREE, _TURN = math.pi / 180, 2 * math.pi
_POSITION = {"rad": 1, "mrad": 1e-3, "deg": _DEGREE, "°": _DEGREE, "rev": _TURN, "m": 1, "mm": 1e-3}
_VELOCITY = {f"{unit}/s": size for unit, size in _POSITION.items()} | {"rpm": _TURN / 60}
_TORQUE = {"Nm": 1, "mNm": 1e-3, "N": 1.0}
_CURRENT = {"A": 1, "mA": 1e-3}
_TEMPERATURE = {"C": 1, "°C": 1, "degC": 1, "K": 1, "F": 5 / 9, "°F": 5 / 9}
_ACCELERATION = {"m/s²": 1, "m/s^2": 1, "m/s2": 1, "m/s/s": 1, "g": 9.80665, "mg": 9.80665e-3}

UNITS: dict[str, dict[str, float]] = {
    "time": {"s": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9, "min": 60},
    "position": _POSITION,
    "velocity": _VELOCITY,
    "effort": _TORQUE | _CURRENT,
    "current": _CURRENT,
    "temperature": _TEMPERATURE,
    "reference_position": _POSITION,
    "reference_velocity": _VELOCITY,
    "command": _TORQUE,
    "output_position": _POSITION,
    "pwm": {"1": 1, "%": 0.01},
    "enabled": {"1": 1},
    "contact": {"1": 1},
    "gyroscope": {"rad/s": 1, "deg/s": _DEGREE, "°/s": _DEGREE, "dps": _DEGREE},
    "accelerometer": _ACCELERATION,
    "bus_voltage": {"V": 1, "mV": 1e-3},
    "ambient_temperature": _TEMPERATURE,
}
"""The size of each unit in SI, for each signal."""

_ZERO = {"K": -273.15, "F": -160 / 9, "°F": -160 / 9}  # °C

IMU_AXES = {"gyroscope": range(3), "accelerometer": range(3, 6)}
"""The columns of `JointBlock.imu` that each of its sensors fills."""

FLAGS = ("enabled", "contact")
"""The signals that are 0 or 1, which a table may spell as false and true."""

JOINT_SIGNALS = tuple(s for s in UNITS if s not in ("time", "contact", *IMU_AXES, *ROBOT_SIGNALS))

TELLING_SIGNALS = tuple(signal for signal in JOINT_SIGNALS if signal not in ("pwm", "enabled"))
"""Those that show a column to be a joint's. A fan has a PWM too."""


def conversion(signal: str, unit: str) -> tuple[float, float]:
    """(a, b) such that SI value = a·cell + b. Raises `ValueError` for a unit that does not fit."""
    for known, size in UNITS[signal].items():
        if known.casefold() == re.sub(r"[\s·*.]", "", unit).casefold():
            return size, _ZERO.get(known, 0.0)
    raise ValueError(f"`{unit}` is not a unit of {signal}; known: {', '.join(UNITS[signal])}")


def _name_or_number(given: Any) -> int | str:
    if isinstance(given, str) and given.isdecimal():
        given = int(given)
    if (type(given) is int and given >= 1) or (isinstance(given, str) and given.strip()):
        return given
    raise ValueError("should be a column's name, or its number counted from 1")


Place = Annotated[int | str, PlainValidator(_name_or_number)]


class Scaling(Section):
    """How cells become SI values: value = scale·cell, taken in `unit`, plus `offset`."""

    unit: Name | None = None
    counts_per_turn: Positive | None = None
    scale: Number = 1.0
    offset: Number = 0.0
    signed_bits: Annotated[int, Field(ge=2, le=32)] | None = None  # Of a register read unsigned.
    sign_bit: Annotated[int, Field(ge=1, le=31)] | None = None  # Of one that holds a magnitude.

    def to_si(self, signal: str) -> tuple[float, float]:
        """(a, b) such that SI value = a·cell + b. Raises `ValueError` if the keys do not fit."""
        size, zero = conversion(signal, self.unit) if self.unit else (1.0, 0.0)
        if self.counts_per_turn:
            if self.unit or UNITS[signal] not in (_POSITION, _VELOCITY):
                raise ValueError("`counts_per_turn` replaces the `unit` of a position or velocity")
            size = _TURN / self.counts_per_turn
        if self.signed_bits and self.sign_bit:
            raise ValueError("give `signed_bits`, for a two's complement, or `sign_bit`")
        if self.scale == 0:
            raise ValueError("`scale` must not be zero")
        return self.scale * size, zero + self.offset


class Column(Scaling):
    """One column. A bare name or number stands for `{column: ...}`."""

    column: Place

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, given: Any) -> Any:
        return {"column": given} if isinstance(given, int | str) else given


class ContactColumn(Column):
    """A foot's flag, or with `above` its force: the foot is down while the value exceeds that."""

    above: Number | None = None


class Columns(Scaling):
    """Columns with one scaling. A bare list or range stands for `{columns: ...}`."""

    columns: tuple[Place | None, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, given: Any) -> Any:
        return {"columns": given} if isinstance(given, int | str | list) else given

    @field_validator("columns", mode="before")
    @classmethod
    def _range(cls, given: Any) -> Any:
        if isinstance(given, str) and (ends := re.fullmatch(r"(\d{1,5}) *[-–] *(\d{1,5})", given)):
            first, last = map(int, ends.groups())
            if not 1 <= first <= last:
                raise ValueError("a range runs upwards and counts from 1")
            return tuple(range(first, last + 1))
        return given if isinstance(given, list | tuple) else (given,)


class AxisColumns(Columns):
    """The x, y and z of one sensor."""

    @property
    def axes(self) -> list[Column]:
        shared = self.model_dump(include=set(Scaling.model_fields))
        return [Column(column=place, **shared) for place in self.columns if place]

    @model_validator(mode="after")
    def _three(self) -> "AxisColumns":
        if len(self.columns) != 3 or None in self.columns:
            raise ValueError("give three columns: x, y and z")
        return self


class JointColumns(Columns):
    """One signal's columns, in the order of the joints or by joint name."""

    joints: dict[Name, Column] = {}

    @model_validator(mode="after")
    def _one_way(self) -> "JointColumns":
        if bool(self.columns) == bool(self.joints):
            raise ValueError("give either `columns`, in the order of the joints, or `joints`")
        return self

    def by_joint(self, joints: Sequence[str]) -> dict[str, Column]:
        """Each mapped joint's column. Raises `ValueError` if these are not the robot's joints."""
        if self.columns and len(self.columns) != len(joints):
            counts = f"{len(self.columns)} columns for {len(joints)} joints"
            raise ValueError(f"{counts}; write `null` for a joint that has none")
        if unknown := [name for name in self.joints if name not in joints]:
            raise ValueError(f"`{unknown[0]}` is not one of {', '.join(joints)}")
        listed = zip(joints, self.columns, strict=False)
        own = self.joints or {name: Column(column=place) for name, place in listed if place}
        shared = self.model_dump(include=set(Scaling.model_fields))
        return {  # A joint with any scaling of its own takes none of the shared one.
            name: column.model_copy(update=shared if len(column.model_fields_set) == 1 else {})
            for name, column in own.items()
        }


class TableConfig(Section):
    """Which column holds which signal, and in which unit."""

    time: Column | None = None
    rate_hz: Positive | None = None
    position: JointColumns | None = None
    velocity: JointColumns | None = None
    effort: JointColumns | None = None
    current: JointColumns | None = None
    temperature: JointColumns | None = None
    reference_position: JointColumns | None = None
    reference_velocity: JointColumns | None = None
    command: JointColumns | None = None
    output_position: JointColumns | None = None
    pwm: JointColumns | None = None
    enabled: JointColumns | None = None
    contact: dict[Name, ContactColumn] = {}  # By foot.
    gyroscope: AxisColumns | None = None
    accelerometer: AxisColumns | None = None
    bus_voltage: Column | None = None
    ambient_temperature: Column | None = None

    # These three hold for every table, mapped or not.
    time_zone: Name | None = None
    decimal: Literal[".", ","] | None = None
    encoding: Name | None = None

    angle_unit: Literal["rad", "deg"] | None = None  # Of a LeRobot dataset, which stores none.

    @property
    def joint_signals(self) -> dict[str, JointColumns]:
        """The joint signals that are mapped."""
        return {name: getattr(self, name) for name in JOINT_SIGNALS if getattr(self, name)}

    @property
    def robot_signals(self) -> dict[str, Column]:
        """The signals of the whole robot that are mapped."""
        return {name: getattr(self, name) for name in ROBOT_SIGNALS if getattr(self, name)}

    @field_validator(*UNITS)
    @classmethod
    def _unit_fits(cls, given: Any, field: Any) -> Any:
        named = given if isinstance(given, dict) else getattr(given, "joints", {})
        for scaling in (given, *named.values()):
            if isinstance(scaling, Scaling):
                scaling.to_si(field.field_name)
        return given

    @model_validator(mode="after")
    def _complete(self) -> "TableConfig":
        if self.joint_signals and bool(self.time) == bool(self.rate_hz):
            raise ValueError("give either `time`, a column, or `rate_hz` if the table has none")
        if not self.joint_signals and (self.rate_hz or any(getattr(self, s) for s in UNITS)):
            raise ValueError(f"map at least one of {', '.join(JOINT_SIGNALS)}")
        if self.time and (self.time.offset or self.time.scale < 0):
            raise ValueError("`time` takes no `offset` or negative `scale`; use `--start`")
        try:
            ZoneInfo(self.time_zone) if self.time_zone else None
        except (LookupError, ValueError, OSError):
            raise ValueError(f"`{self.time_zone}` is no time zone like Europe/Berlin") from None
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"`{self.encoding}` is no encoding like cp1252") from None
        return self
