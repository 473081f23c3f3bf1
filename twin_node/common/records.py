"""What the history holds. Needs nothing but the standard library, so reading it starts fast."""

from typing import Literal, NamedTuple

Action = Literal["regrease", "bearing", "replace", "baseline"]

IDLE_REPORT = 60.0
"""Seconds between the signs of life that a twin stores while no data comes."""

Quantity = Literal["backlash", "stiffness"]
"""What can be measured by hand."""


class Record(NamedTuple):
    """One joint as it was known at the end of a minute's data. None is unknown."""

    time: float  # Of the last sample.
    joint: str
    friction_shift: float | None
    friction_shift_sd: float | None
    phase: str
    remaining_hours_low: float | None
    remaining_hours_median: float | None
    remaining_hours_high: float | None
    backlash: float | None  # rad
    vibration_index: float | None
    temperature: float | None  # °C, measured or observed.
    rms_torque: float | None  # Nm, over about a minute.
    correction: float | None  # Nm at most, whether or not it is applied.
    payload_kg: float | None
    operating_hours: float
    archard_exposure: float
    sensitivity: float | None = None
    tight_spot: float | None = None  # The symptoms, in the units of docs/alerts.md.
    joint_ripple: float | None = None
    motor_ripple: float | None = None
    binding: float | None = None
    drag: float | None = None
    effort_rise: float | None = None
    following_error: float | None = None
    effort_drop: float | None = None
    outside_force: float | None = None


class Maintenance(NamedTuple):
    """Something that was done to a joint."""

    time: float
    joint: str
    action: Action | Literal["measure"]
    note: str = ""
