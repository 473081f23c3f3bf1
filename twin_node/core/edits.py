"""What outlasts an edit of the configuration, and what would be lost to it."""

from collections.abc import Sequence
from itertools import compress, product
from typing import Any

import numpy as np
from msgspec.structs import replace

from twin_node.common.signals import Mask
from twin_node.model.config import Config
from twin_node.model.joint import Joint
from twin_node.state.schema import AlertState, RobotState, TwinState

_ANEW = "A new baseline loses the warning, and this joint's friction shift and trend"


def with_absent(now: Any, before: Any) -> Any:
    """A part's state, with the joints and sensors that have left kept for their return."""
    for field in ("joints", "sensors"):
        if hasattr(now, field):
            return replace(now, **{field: getattr(before, field) | getattr(now, field)})
    return now


def makeups(joints: Sequence[Joint]) -> tuple[tuple[float, ...], ...]:
    return tuple(joint.motor.makeup if joint.motor else () for joint in joints)


def recoupled(state: RobotState, joints: Sequence[Joint]) -> Mask:
    """The joints whose motor is coupled in another way than when this was stored."""
    then = dict(zip(state.joints, state.motors, strict=False))
    pairs = zip(joints, makeups(joints), strict=True)
    return np.array([then.get(joint.name, ()) != now for joint, now in pairs])


def losses(state: TwinState, config: Config, untrusted: Mask) -> dict[str, str]:
    """By joint: why it cannot go on until somebody has said that it may start anew.

    `untrusted` joints have lost their model at a time when their friction shift was in doubt.
    """
    found, used = {}, state.usage.joints
    gone = [name for name in state.robot.joints if name not in config.joints and used[name].seconds]
    for name in config.joints if gone else ():
        if name not in used:
            found[name] = (
                f"it is new, while {', '.join(gone)} left the configuration. If it is one of "
                "those, give it `renamed_from`; otherwise it starts without baseline or hours"
            )
    for name in compress(config.joints, untrusted):
        found[name] = (
            "its model was edited while its torques did not fit the baseline, so its friction "
            "shift cannot be carried over. A new baseline loses it, its trend and its alerts"
        )
    rebased = state.robot.floating_base != config.floating_base
    for name, own in state.dynamics.joints.items() if rebased else ():
        if own.friction and name in config.joints:
            found[name] = (
                "`floating_base` has changed, and on a fixed base the ground's forces pass for "
                "friction. A new baseline loses its friction shift, its trend and its alerts"
            )
    warned = {a.sensor for a in state.alerts.alerts if a.sensor and _warns_of_wear(a)}
    sensors = state.vibration.sensors
    for old, (name, sensor) in product(warned & sensors.keys(), config.vibration.items()):
        was_on = sensors[old].joint
        if name == old and was_on != sensor.joint:
            found[sensor.joint] = (
                f"sensor {name} has moved to it from {was_on}, where it was warning of wear. "
                f"Under a new name it would leave that warning open. {_ANEW}"
            )
        elif name not in sensors and old not in config.vibration and was_on == sensor.joint:
            found[sensor.joint] = (
                f"sensor {name} would take as healthy the vibration of which {old} was warning. "
                f"Under the name {old} it would go on from there. {_ANEW}"
            )
    return found


def _warns_of_wear(alert: AlertState) -> bool:
    return alert.category == "wear" and alert.level != "info" and alert.cleared is None
