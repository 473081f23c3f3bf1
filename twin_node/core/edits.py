"""What outlasts an edit of the configuration, and what would be lost to it."""

from itertools import compress
from typing import Any

from msgspec.structs import replace

from twin_node.common.signals import Mask
from twin_node.model.config import Config
from twin_node.state.schema import TwinState


def with_absent(now: Any, before: Any) -> Any:
    """A part's state, with the joints and sensors that have left kept for their return."""
    for field in ("joints", "sensors"):
        if hasattr(now, field):
            return replace(now, **{field: getattr(before, field) | getattr(now, field)})
    return now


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
    for name, then in state.vibration.sensors.items():
        moved = name in config.vibration and config.vibration[name].joint != then.joint
        if moved and then.assessor.warning.level in ("warning", "critical"):
            found[config.vibration[name].joint] = (
                f"sensor {name} has moved to it from {then.joint}, where it was warning of wear. "
                "Unless the sensor gets a new name, that warning and its baseline are lost"
            )
    return found
