"""The schema of `robot.yaml`. docs/configuration.md describes every key."""

import math
from itertools import combinations
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, Field, field_validator, model_validator

from twin_node.common.terms import COLDEST_AIR, HOTTEST_AIR
from twin_node.model.config.correction import CorrectionConfig
from twin_node.model.config.imu import ImuConfig
from twin_node.model.config.influxdb import InfluxConfig
from twin_node.model.config.joint import JointConfig
from twin_node.model.config.link import LinkConfig
from twin_node.model.config.notify import Receivers
from twin_node.model.config.section import Name, Number, Positive, Section
from twin_node.model.config.sensors import SensorConfig
from twin_node.model.config.table import TableConfig
from twin_node.model.config.topics import Topics
from twin_node.model.config.transmission import TransmissionConfig

MOST_JOINTS = MOST_SENSORS = 256

SAME_RATIO = 1e-4
"""The share by which two gear ratios may differ, and be one that was rounded differently."""


class Limits(Section):
    """The friction shifts at which a joint needs attention, and at which its life is over."""

    friction_warning: Positive = 0.15
    friction_end_of_life: Positive = 0.5

    @model_validator(mode="after")
    def _in_order(self) -> "Limits":
        if self.friction_warning >= self.friction_end_of_life:
            raise ValueError("`friction_warning` must be below `friction_end_of_life`")
        return self


class Config(Section):
    """One robot."""

    model_config = ConfigDict(hide_input_in_errors=True)  # `notify` holds secrets.

    robot: Name
    model: Name | None = None  # Its make and type, by which a fleet finds its peers.
    urdf: Path | None = None
    xacro_args: dict[str, str | bool | int | float] = {}
    gravity: tuple[Number, Number, Number] = (0.0, 0.0, -9.81)
    floating_base: bool = False
    imu: ImuConfig | None = None
    feet: tuple[Name, ...] = ()
    tool_links: tuple[Name, ...] = ()
    ambient_temperature: Annotated[Number, Field(ge=COLDEST_AIR, le=HOTTEST_AIR)] = 22.0
    min_bus_voltage: Positive | None = None
    joints: Annotated[dict[Name, JointConfig], Field(min_length=1, max_length=MOST_JOINTS)]
    links: Annotated[dict[Name, LinkConfig], Field(max_length=MOST_JOINTS)] = {}
    transmissions: tuple[TransmissionConfig, ...] = ()
    vibration: Annotated[dict[Name, SensorConfig], Field(max_length=MOST_SENSORS)] = {}
    limits: Limits = Limits()
    correction: CorrectionConfig = CorrectionConfig()
    topics: Topics = Topics()
    table: TableConfig | None = None
    influxdb: InfluxConfig | None = None
    notify: Receivers = ()

    @field_validator("notify", mode="before")
    @classmethod
    def _a_list(cls, given: object) -> object:
        if not isinstance(given, list | tuple | None):
            raise ValueError("should be a list, with a `- webhook:` or `- apprise:` line for each")
        return given or ()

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
            user = users.setdefault(sensor.topic.lstrip("/"), key)
            first = self.vibration.get(user.removeprefix("vibration."))
            if user != key and not (first and first.type == sensor.type == "AudioDataStamped"):
                raise ValueError(f"{key}.topic: `{sensor.topic}` is already used by {user}")
        for (name, sensor), (later, other) in combinations(self.vibration.items(), 2):
            if needed := other.clash(sensor):
                raise ValueError(f"vibration.{later}: shares {name}'s audio, so needs {needed}")
        holders = {name: f"joints.{name}" for name in self.joints}
        for name, joint in self.joints.items():
            key = f"joints.{name}.renamed_from"
            if (old := joint.renamed_from) and (holder := holders.setdefault(old, key)) != key:
                raise ValueError(
                    f"{key}: `{old}` is already used by {holder}. To swap names, go through a "
                    "spare one, and run the twin after each step"
                )
        for key in ("tool_links", "links", "feet", "imu"):
            if getattr(self, key) and not self.urdf:
                raise ValueError(f"{key}: this names links of a URDF, but `urdf` is not set")
            if getattr(self, key) and key in ("feet", "imu") and not self.floating_base:
                raise ValueError(f"{key}: this is for a robot with `floating_base: true`")
        if self.links and self.floating_base:
            raise ValueError("links: tool sag is for a robot on a fixed base")
        return self

    @model_validator(mode="after")
    def _one_matrix_a_joint(self) -> "Config":
        holders: dict[str, str] = {}
        for i, entry in enumerate(self.transmissions):
            key = f"transmissions.{i}"
            for column, (name, row) in enumerate(entry.rows.items()):
                if name not in self.joints:
                    known = ", ".join(self.joints)
                    raise ValueError(f"{key}.joints: `{name}` is not one of {known}")
                if (holder := holders.setdefault(name, key)) != key:
                    raise ValueError(
                        f"{key}.joints: `{name}` is in {holder} too; make one matrix of the two"
                    )
                own, ratio = self.joints[name], abs(entry.matrix[row][column])
                if "gear_ratio" in own.model_fields_set and not math.isclose(
                    own.gear_ratio, ratio, rel_tol=SAME_RATIO
                ):
                    raise ValueError(
                        f"joints.{name}.gear_ratio: it is {own.gear_ratio:g}, but {ratio:g} in "
                        f"{key}.matrix, which holds the whole ratio; remove `gear_ratio`"
                    )
        return self
