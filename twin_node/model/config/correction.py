"""The `correction` section of `robot.yaml`."""

from typing import Literal

from pydantic import model_validator

from twin_node.model.config.section import Section


class CorrectionConfig(Section):
    """What the corrections aim at. Each joint's `max_correction` switches its own on."""

    mode: Literal["restore", "ideal"] = "restore"
    driver_compensates_friction: bool = False

    @model_validator(mode="after")
    def _not_twice(self) -> "CorrectionConfig":
        if self.mode == "ideal" and self.driver_compensates_friction:
            raise ValueError(
                "`mode: ideal` would cancel friction that the driver cancels already, and the "
                "joints could run away; use `mode: restore`"
            )
        return self
