"""One entry of `joints` in `robot.yaml`."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from twin_node.model.config.section import Name, Number, Positive, Section, Stiffness


def _not_zero(value: float) -> float:
    if value == 0:
        raise ValueError("must not be zero")
    return value


Gain = Annotated[Number, AfterValidator(_not_zero)]


class Ratings(Section):
    """From the data sheet, on the joint's side of the gear."""

    continuous_torque: Positive | None = None  # Nm, RMS
    peak_torque: Positive | None = None  # Nm
    max_speed: Positive | None = None  # rad/s
    rated_torque: Positive | None = None  # Nm at which the gear reaches its rated life
    rated_speed: Positive | None = None  # rad/s, likewise
    rated_life_hours: Positive | None = None  # L10
    derating_temperature: Number | None = None  # °C, as the joint's sensor reads it
    stiffness: tuple[Positive, Positive, Positive] | None = None  # Nm/rad, in its three zones
    stiffness_knees: tuple[Positive, Positive] | None = None  # Nm at which they meet
    tilt_stiffness: Stiffness | None = None  # Nm/rad, the output bearing's moment stiffness

    @model_validator(mode="before")
    @classmethod
    def _linear_gear(cls, given: Any) -> Any:
        """One stiffness stands for three equal zones, whose knees then make no difference."""
        stiffness = given.get("stiffness") if isinstance(given, dict) else None
        if not isinstance(stiffness, str | int | float):
            return given
        return {"stiffness_knees": (1.0, 2.0), **given, "stiffness": (stiffness,) * 3}

    @model_validator(mode="after")
    def _consistent(self) -> "Ratings":
        if self.rated_life_hours and not (self.rated_torque and self.rated_speed):
            raise ValueError("`rated_life_hours` needs `rated_torque` and `rated_speed` too")
        knees = self.stiffness_knees
        if bool(self.stiffness) != bool(knees) or (knees and knees[0] >= knees[1]):
            raise ValueError("`stiffness` and two rising `stiffness_knees` go together")
        if (self.continuous_torque or 0) > (self.peak_torque or float("inf")):
            raise ValueError("`continuous_torque` must not exceed `peak_torque`")
        return self


class ServoSheet(Section):
    """One line of a voltage-driven servo's data sheet, at its output."""

    voltage: Positive  # V at which the other two hold
    stall_torque: Positive  # Nm
    no_load_speed: Positive  # rad/s


class JointConfig(Section):
    """One joint. Every key is optional."""

    gear_ratio: Positive = 1.0
    torque_per_effort: Gain = 1.0
    torque_per_ampere: Gain | None = None
    effort_wraps_at: Positive | None = None
    pwm_per_effort: Gain | None = None  # For a driver whose `effort` is the servo's PWM or load.
    supply_voltage: Positive | None = None  # V, where a regulator feeds the servo and not the bus.
    servo: ServoSheet | None = None
    device: Name | None = None  # Its servo's name in ros2_control, where that is not the joint's.
    gravity_compensated: bool | None = None
    max_correction: Annotated[Number, Field(ge=0, le=1e6)] = 0.0
    max_correction_rate: Annotated[Positive, Field(le=1e9)] | None = None
    max_offset: Annotated[Number, Field(ge=0, le=1)] = 0.0
    max_offset_rate: Annotated[Positive, Field(le=1e3)] | None = None
    type: Literal["revolute", "continuous", "prismatic"] | None = None
    coupled: bool = False
    torque_sensor: Literal["motor", "link"] = "motor"
    rest_speed: Positive | None = None
    max_backlash: Positive | None = None
    ratings: Ratings = Ratings()
    renamed_from: Name | None = None
