"""What the common drivers put in `effort`, and the settings that follow."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Driver:
    remark: str  # What it sends, and what to do about that.
    gets: str  # What the twin can do with it.
    joint: dict[str, Any] = field(default_factory=dict)
    compensates_friction: bool = False
    sends_effort: bool = True  # As a torque or a current.
    servo: bool = False  # Whether it drives its motors by voltage.


def _link_side(who: str, more: str = "", compensates_friction: bool = True) -> Driver:
    return Driver(
        f"{who} measures torque beyond the gear, which hides its friction. {more}",
        "This robot gets usage and vibration only.",
        {"torque_sensor": "link"},
        compensates_friction,
    )


def _without_effort(who: str) -> Driver:
    return Driver(
        f"{who} sends position and velocity, and no `effort`.",
        "This robot gets operating hours, vibration and, from `topics.controller_state`, following "
        "error; no friction and no corrections.",
        sends_effort=False,
    )


DRIVERS = {
    "generic": Driver(
        "`effort` is taken as the motor's torque, in Nm at the joint.",
        "With that torque, a robot gets monitoring; under torque control, corrections too.",
    ),
    "ur": Driver(
        "Older UR drivers send amperes as `effort`, and the newest Nm. For amperes, set each "
        "`torque_per_effort`; `twin doctor` tells which it is.",
        "This robot gets monitoring, and corrections only in torque mode.",
        compensates_friction=True,
    ),
    "franka": _link_side(
        "A Franka", "Prefer its `franka/joint_states` to the slow `joint_states`."
    ),
    "kuka-fri": _link_side("KUKA's FRI"),
    "dynamixel": Driver(
        "Most Dynamixels send raw counts as `effort`, and a few Nm: set each `torque_per_effort`. "
        "Or add the state interfaces `Present PWM`, `Present Input Voltage` and `Torque Enable` to "
        "each servo's gpio, name that as the joint's `device`, and set `servo`. `rest_speed` is "
        "two steps of their velocity.",
        "This robot gets monitoring, and corrections in current control.",
        {"rest_speed": 0.05},
        servo=True,
    ),
    "feetech": Driver(
        "sts_hardware_interface sends a Feetech's load as `effort`, which is its PWM from -1 to 1 "
        "and no torque. feetech_ros2_driver sends none: publish it on `motor_pwm`. `rest_speed` is "
        "two steps of their velocity.",
        "This robot gets monitoring, of friction only if its driver sends the load.",
        {"pwm_per_effort": 1, "rest_speed": 0.15},
        sends_effort=False,
        servo=True,
    ),
    "kinova": _link_side(
        "A Kinova Gen3",
        "Its sign may be reversed (unverified); `twin doctor` tells. A Gen3 lite has no torque "
        "sensors: remove `torque_sensor` for it.",
        compensates_friction=False,
    ),
    "xarm": Driver(
        "An xArm has no torque sensors, and `effort` is its controller's estimate. Whether that "
        "follows the joint's real friction is unverified. Launch the driver with "
        "`report_type:=dev`, for 100 Hz instead of 5, and prefer its `xarm/joint_states` or "
        "`ufactory/joint_states` to the copy on `joint_states`.",
        "This robot gets usage and vibration; friction only with `report_type:=dev`, and only if "
        "its estimate of torque follows friction (unverified); no corrections.",
    ),
    "yaskawa": Driver(
        "MotoROS2 sends servo torque in Nm. Whether that is on the motor's side of the gear, and "
        "whether it has a sign, is unverified. If `twin doctor` finds it too small, set each "
        "`torque_per_effort` to the gear ratio. MotoROS2's `joint_names` must be the URDF's.",
        "This robot gets monitoring, of friction only if its torque has a sign (unverified); no "
        "corrections.",
    ),
    "abb": _without_effort("ABB's EGM driver"),
    "fanuc": _without_effort("FANUC's driver"),
}
