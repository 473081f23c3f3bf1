"""A gentle trajectory that shows a baseline all it needs: both directions, at many speeds."""

from collections.abc import Sequence

import numpy as np

from twin_node.common.errors import TwinError
from twin_node.common.signals import Array
from twin_node.model.config import Config
from twin_node.model.joint import TOP_SPEED, Joint
from twin_node.model.robot import describe_robot

RATE = 100
"""Samples a second."""

REACH = {True: 0.6, False: 0.12}
"""rad or m to either side, at most: enough for gravity to vary."""

MARGIN = 0.9
"""Of the room between the centre and the nearer limit."""

SPEED_SHARE = 0.35
"""Of a joint's top speed, or of the usual one if that is lower."""

FASTEST_SWING = 2.0
"""rad/s of phase, so that a joint with little room is not shaken."""

RAMP = 5.0
"""Seconds from rest, and back to it."""


def excitation(
    config: Config, seconds: float, around: Sequence[float] | None
) -> tuple[Array, Array, Array]:
    """Times, positions and velocities, from rest at `around` and back. Raises `TwinError`."""
    if config.urdf is None:
        raise TwinError("a trajectory needs the joints' limits: set `urdf` in the configuration")
    joints = describe_robot(config).joints
    if mimics := [joint.name for joint in joints if joint.declared.mimics]:
        raise TwinError(f"{mimics[0]} mimics another joint; remove it from `joints`")
    low, high = np.array([joint.declared.position_limits for joint in joints]).T
    centre = np.array(around) if around else np.nan_to_num(low) / 2 + np.nan_to_num(high) / 2
    if len(centre) != len(joints):
        raise TwinError(f"--around needs a position for each of {', '.join(config.joints)}")
    room = np.minimum(centre - low, high - centre)
    if not (room > 0).all():
        j = int(np.argmin(room > 0))
        raise TwinError(
            f"{joints[j].name} has no room at {centre[j]:g}, in {low[j]:g} to {high[j]:g}"
        )

    reach = np.minimum(MARGIN * room, [REACH[joint.rotary] for joint in joints])
    top = np.array([_top_speed(joint) for joint in joints])
    # Unrelated paces, so that no joint's motion can pass for another's.
    own = 1 - 0.3 * (np.arange(len(joints)) * 0.618 % 1)
    pace = own * np.minimum(SPEED_SHARE * top / reach, FASTEST_SWING)

    t = np.arange(round(seconds * RATE) + 1) / RATE
    briskness = 0.2 + 0.8 * np.sin(2 * np.pi * t / t[-1]) ** 2  # Slow, brisk, slow, twice.
    phase = np.cumsum(briskness)[:, None] / RATE * pace
    x = np.clip(np.minimum(t, t[-1] - t) / RAMP, 0, 1)[:, None]
    position = centre + reach * x**3 * (10 - 15 * x + 6 * x**2) * np.sin(phase)
    return t, position, np.gradient(position, t, axis=0)


def _top_speed(joint: Joint) -> float:
    """A coupled joint's `speed_limit` is its motor's, which may be above the joint's own."""
    own = joint.declared.velocity_limit if joint.motor else None
    return min(joint.speed_limit or np.inf, own or np.inf, TOP_SPEED[joint.rotary])
