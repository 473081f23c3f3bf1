"""What the common drivers put in `effort`, and the settings that follow."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Driver:
    remark: str
    joint: dict[str, Any] = field(default_factory=dict)
    compensates_friction: bool = False


_LINK_SIDE = "measures torque beyond the gear, which hides its friction: usage and vibration only."

DRIVERS = {
    "generic": Driver("`effort` is taken as the motor's torque, in Nm at the joint."),
    "ur": Driver(
        "Older UR drivers send amperes as `effort`, and the newest Nm. For amperes, set each "
        "`torque_per_effort`; `twin doctor` tells which it is.",
        compensates_friction=True,
    ),
    "franka": Driver(
        f"A Franka {_LINK_SIDE} Prefer its `franka/joint_states` to the slow `joint_states`.",
        {"torque_sensor": "link"},
        compensates_friction=True,
    ),
    "kuka-fri": Driver(
        f"KUKA's FRI {_LINK_SIDE}", {"torque_sensor": "link"}, compensates_friction=True
    ),
    "dynamixel": Driver(
        "Most Dynamixels send raw counts as `effort`, and a few Nm: set each `torque_per_effort`. "
        "`rest_speed` is two steps of their velocity.",
        {"rest_speed": 0.05},
    ),
}
