"""The `vibration` section of `robot.yaml`. docs/configuration.md has every key."""

import math
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from twin_node.model.config.section import Name, Number, Positive, Section, Topic

LEAST_RATE = 100  # Hz.

Count = Annotated[int, Field(ge=1, le=1000, strict=True)]
Order = Annotated[Number, Field(gt=0, le=100)]

SAMPLE_FORMATS = {
    kind + order: width
    for kind, width in {"S16": 2, "S24": 3, "S24_32": 4, "S32": 4, "F32": 4, "F64": 8}.items()
    for order in ("LE", "BE")
}
"""Bytes of a sample, by GStreamer's names, which `audio_capture` passes on."""


def _listed(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


Channel = Annotated[int, Field(ge=1, le=255, strict=True)]
Scales = Annotated[tuple[Annotated[Number, Field(ge=1e-6, le=1e6)], ...], BeforeValidator(_listed)]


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


class AudioConfig(Section):
    """A sensor whose samples are audio: from a device, or in an AudioDataStamped."""

    device: Name | None = None  # A part of its name, for `twin listen`.
    channels: Annotated[tuple[Channel, ...], BeforeValidator(_listed)] = (1,)  # One for each axis.
    full_scale: Scales = ()  # m/s²
    mv_per_g: Scales = ()
    sample_format: Annotated[str, BeforeValidator(lambda given: str(given).upper())] | None = None
    channel_count: Channel | None = None
    info_topic: Topic | None = None

    @model_validator(mode="after")
    def _consistent(self) -> "AudioConfig":
        if self.device and (len(self.device.strip()) < 3 and not self.device.isalpha()):
            raise ValueError("`device` is a part of its name, since a device's number changes")
        if not 1 <= len(self.channels) == len(set(self.channels)) <= 3:
            raise ValueError("`channels` takes one to three different ones, one for each axis")
        if self.channel_count and max(self.channels) > self.channel_count:
            raise ValueError("`channels` are counted from 1 up to `channel_count`")
        if self.full_scale and self.mv_per_g:
            raise ValueError("give `full_scale` or `mv_per_g`, not both")
        if len(self.full_scale or self.mv_per_g) not in (0, 1, len(self.channels)):
            raise ValueError("give one `full_scale` or `mv_per_g`, or one for each of `channels`")
        if self.sample_format not in (None, *SAMPLE_FORMATS):
            raise ValueError(f"`sample_format` is one of {', '.join(SAMPLE_FORMATS)}")
        return self

    def for_each(self, values: tuple[float, ...]) -> tuple[float, ...]:
        """`full_scale` or `mv_per_g`, with a single one repeated for each channel."""
        return values * len(self.channels) if len(values) == 1 else values


class SensorConfig(Section):
    """One accelerometer."""

    joint: Name
    topic: Topic
    rate_hz: Annotated[Number, Field(ge=LEAST_RATE, le=200_000)]
    type: Literal["PointCloud2", "Float32MultiArray", "Imu", "AudioDataStamped"] = "PointCloud2"
    audio: AudioConfig | None = None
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

    @model_validator(mode="after")
    def _audio_fits_the_type(self) -> "SensorConfig":
        audio = self.audio or AudioConfig()
        if audio.device and self.type != "PointCloud2":
            raise ValueError("`twin listen` sends `audio.device` as PointCloud2; leave out `type`")
        if self.type != "AudioDataStamped":
            if audio.sample_format or audio.channel_count or audio.info_topic:
                raise ValueError("these `audio` keys are for `type: AudioDataStamped`")
        elif not audio.full_scale:
            raise ValueError(
                "an AudioDataStamped needs `audio.full_scale`: the m/s² at which it clips. If that "
                "is unknown, 1 will do; levels are then shares of full scale, not m/s²"
            )
        return self

    def clash(self, other: "SensorConfig") -> str | None:
        """What it needs in order to share a device or an audio topic with `other`, if it does."""
        if not (self.audio and other.audio):
            return None
        device = (self.audio.device or "").casefold()
        same_device = device and device == (other.audio.device or "").casefold()
        if same_device or self.topic.lstrip("/") == other.topic.lstrip("/"):
            if self.rate_hz != other.rate_hz:
                return "the same `rate_hz`"
            if set(self.audio.channels) & set(other.audio.channels):
                return "other `audio.channels`"
        return None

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
