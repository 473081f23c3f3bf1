"""The `vibration` section of `robot.yaml`. docs/vibration.md describes every key."""

import math
from typing import Annotated, Literal

from pydantic import Field, model_validator

from twin_node.model.config.section import Name, Number, Positive, Section, Topic

Count = Annotated[int, Field(ge=1, le=1000, strict=True)]
Order = Annotated[Number, Field(gt=0, le=100)]


class Bearing(Section):
    """Impacts per motor turn that a defect on each part would cause.

    A damaged rolling element strikes both races, so its order is twice its rate of spin.
    """

    outer_race: Order
    inner_race: Order
    rolling_element: Order
    cage: Order | None = None


class BearingGeometry(Section):
    """A bearing whose inner race turns. The two diameters share any one unit."""

    elements: Annotated[Count, Field(ge=3, le=100)]
    element_diameter: Positive
    pitch_diameter: Positive
    contact_angle_deg: Annotated[Number, Field(ge=0, le=90)] = 0.0
    shaft_turns: Annotated[Number, Field(gt=0, le=1)] = 1.0  # Per motor turn.

    @model_validator(mode="after")
    def _fits(self) -> "BearingGeometry":
        if not 1 < self.pitch_diameter / self.element_diameter <= 100:
            raise ValueError("`pitch_diameter` must be 1 to 100 times `element_diameter`")
        return self

    @property
    def orders(self) -> Bearing:
        """With r = (d/D)·cos φ: cage (1−r)/2, races n·(1∓r)/2, element (D/d)·(1−r²)."""
        ratio = self.element_diameter / self.pitch_diameter
        r = ratio * math.cos(math.radians(self.contact_angle_deg))
        return Bearing(
            outer_race=self.shaft_turns * self.elements * (1 - r) / 2,
            inner_race=self.shaft_turns * self.elements * (1 + r) / 2,
            rolling_element=self.shaft_turns * (1 - r**2) / ratio,
            cage=self.shaft_turns * (1 - r) / 2,
        )


class GearStage(Section):
    """One stage of the gearbox. A planetary stage has a driven sun and a fixed ring."""

    type: Literal["spur", "planetary", "strain_wave"]
    pinion_teeth: Count | None = None
    wheel_teeth: Count | None = None
    sun_teeth: Count | None = None
    ring_teeth: Count | None = None
    planets: Count | None = None

    @model_validator(mode="after")
    def _complete(self) -> "GearStage":
        needed = {
            "spur": ["pinion_teeth", "wheel_teeth"],
            "planetary": ["sun_teeth", "ring_teeth", "planets"],
            "strain_wave": [],
        }[self.type]
        if [key for key, value in self if key != "type" and value] != needed:
            keys = ", ".join(f"`{key}`" for key in ["type", *needed])
            raise ValueError(f"a {self.type} stage takes exactly {keys}")
        if self.sun_teeth and self.ring_teeth and self.ring_teeth <= self.sun_teeth:
            raise ValueError("`ring_teeth` must be more than `sun_teeth`")
        return self


class SensorConfig(Section):
    """One accelerometer."""

    joint: Name
    topic: Topic
    rate_hz: Annotated[Number, Field(ge=100, le=200_000)]
    type: Literal["PointCloud2", "Float32MultiArray", "Imu"] = "PointCloud2"
    range: Positive | None = None  # m/s², at which it clips.
    delay: Annotated[Number, Field(ge=-1, le=1)] = 0.0  # s by which its stamps trail the joint's.
    bearing: Bearing | None = None
    bearing_geometry: BearingGeometry | None = None
    gears: tuple[GearStage, ...] = ()  # From the motor outwards.

    @model_validator(mode="after")
    def _consistent(self) -> "SensorConfig":
        if self.bearing and self.bearing_geometry:
            raise ValueError("give `bearing` or `bearing_geometry`, not both")
        if any(stage.type == "strain_wave" for stage in self.gears[:-1]):
            raise ValueError("`gears` runs from the motor outwards and ends at a strain_wave stage")
        return self

    @property
    def motor_bearing(self) -> bool:
        """Whether its bearing's orders are those of one on the motor's shaft.

        There the races' orders add up to the number of elements, and the cage's is about 0.4.
        """
        if not (orders := self.bearing_orders):
            return False
        elements = orders.outer_race + orders.inner_race
        whole = elements > 5 and abs(elements - round(elements)) < 0.02
        return orders.cage > 1 / 3 if orders.cage else whole

    @property
    def bearing_orders(self) -> Bearing | None:
        return self.bearing_geometry.orders if self.bearing_geometry else self.bearing
