"""The schema of `robot.yaml`. docs/configuration.md describes every key."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_validator

from twin_node.common.signals import COLDEST_AIR, HOTTEST_AIR
from twin_node.model.config.correction import CorrectionConfig
from twin_node.model.config.influxdb import InfluxConfig
from twin_node.model.config.section import Name, Number, Positive, Section, Topic
from twin_node.model.config.sensors import SensorConfig
from twin_node.model.config.table import TableConfig

MOST_JOINTS = MOST_SENSORS = 256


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


class JointConfig(Section):
    """One joint. Every key is optional."""

    gear_ratio: Positive = 1.0
    torque_per_effort: Gain = 1.0
    torque_per_ampere: Gain | None = None
    effort_wraps_at: Positive | None = None
    gravity_compensated: bool | None = None
    max_correction: Annotated[Number, Field(ge=0, le=1e6)] = 0.0
    max_correction_rate: Annotated[Positive, Field(le=1e9)] | None = None
    type: Literal["revolute", "continuous", "prismatic"] | None = None
    coupled: bool = False
    torque_sensor: Literal["motor", "link"] = "motor"
    rest_speed: Positive | None = None
    max_backlash: Positive | None = None
    ratings: Ratings = Ratings()
    renamed_from: Name | None = None


class Limits(Section):
    """The friction shifts at which a joint needs attention, and at which its life is over."""

    friction_warning: Positive = 0.15
    friction_end_of_life: Positive = 0.5

    @model_validator(mode="after")
    def _in_order(self) -> "Limits":
        if self.friction_warning >= self.friction_end_of_life:
            raise ValueError("`friction_warning` must be below `friction_end_of_life`")
        return self


class Topics(Section):
    """Where the inputs are, live and in bags. A relative name follows the nodes' namespace."""

    joint_states: Topic = "joint_states"
    reference: Topic = "twin/reference"
    controller_state: Topic = "joint_trajectory_controller/controller_state"
    motor_currents: Topic = "motor_currents"
    joint_temperatures: Topic = "joint_temperatures"
    battery_state: Topic = "battery_state"
    output_states: Topic = "output_joint_states"
    ambient_temperature: Topic = "ambient_temperature"
    dynamic_joint_states: Topic = "dynamic_joint_states"

    def guessed(self, key: str) -> bool:
        """Whether this is a default that configurations older than it may have another use for."""
        later = "ambient_temperature", "dynamic_joint_states"
        return key in later and key not in self.model_fields_set


class Config(Section):
    """One robot."""

    robot: Name
    urdf: Path | None = None
    xacro_args: dict[str, str | bool | int | float] = {}
    gravity: tuple[Number, Number, Number] = (0.0, 0.0, -9.81)
    floating_base: bool = False
    tool_links: tuple[Name, ...] = ()
    ambient_temperature: Annotated[Number, Field(ge=COLDEST_AIR, le=HOTTEST_AIR)] = 22.0
    min_bus_voltage: Positive | None = None
    joints: Annotated[dict[Name, JointConfig], Field(min_length=1, max_length=MOST_JOINTS)]
    vibration: Annotated[dict[Name, SensorConfig], Field(max_length=MOST_SENSORS)] = {}
    limits: Limits = Limits()
    correction: CorrectionConfig = CorrectionConfig()
    topics: Topics = Topics()
    table: TableConfig | None = None
    influxdb: InfluxConfig | None = None

    @property
    def joint_names(self) -> tuple[str, ...]:
        return tuple(self.joints)

    @property
    def input_topics(self) -> dict[str, str]:
        """`topics` by key, without a guessed one whose name another input has, in any namespace."""
        named = [topic for key, topic in self.topics if not self.topics.guessed(key)]
        named += [sensor.topic for sensor in self.vibration.values()]
        taken = {topic.rpartition("/")[2] for topic in named}
        return {
            k: topic for k, topic in self.topics if not (self.topics.guessed(k) and topic in taken)
        }

    @model_validator(mode="after")
    def _consistent(self) -> "Config":
        users = {topic.lstrip("/"): f"topics.{key}" for key, topic in self.input_topics.items()}
        for name, sensor in self.vibration.items():
            key = f"vibration.{name}"
            if sensor.joint not in self.joints:
                known = ", ".join(self.joints)
                raise ValueError(f"{key}.joint: `{sensor.joint}` is not one of {known}")
            if (user := users.setdefault(sensor.topic.lstrip("/"), key)) != key:
                raise ValueError(f"{key}.topic: `{sensor.topic}` is already used by {user}")
        holders = {name: f"joints.{name}" for name in self.joints}
        for name, joint in self.joints.items():
            key = f"joints.{name}.renamed_from"
            if (old := joint.renamed_from) and (holder := holders.setdefault(old, key)) != key:
                raise ValueError(
                    f"{key}: `{old}` is already used by {holder}. To swap names, go through a "
                    "spare one, and run the twin after each step"
                )
        if self.tool_links and not self.urdf:
            raise ValueError("tool_links: these are links of a URDF, but `urdf` is not set")
        return self
