"""The `vibration` section of `robot.yaml`."""

from typing import Annotated

from pydantic import Field

from twin_node.config.section import Name, Number, Positive, Section, Topic


class Bearing(Section):
    """Impacts per motor turn that a defect on each part would cause."""

    outer_race: Positive
    inner_race: Positive
    rolling_element: Positive


class SensorConfig(Section):
    """One accelerometer."""

    joint: Name
    topic: Topic
    rate_hz: Annotated[Number, Field(ge=100, le=200_000)]
    bearing: Bearing | None = None
