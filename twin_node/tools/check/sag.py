"""Where in a duty each tool is furthest from its place."""

from dataclasses import dataclass, replace

import numpy as np

from twin_node.common.signals import Unknown
from twin_node.core.sag import Sag
from twin_node.core.twin import TwinCore
from twin_node.tools.check.duty import Duty

TICK = 0.01
"""Seconds between the samples that are looked at. Acceleration is smoothed over several."""


@dataclass(frozen=True)
class WorstSag:
    sag: Sag
    time: float  # Seconds into the trajectory.
    pose: dict[str, float]  # Of the joints before the tool.


def worst_sag(twin: TwinCore, duty: Duty, payload: float = 0.0) -> dict[str, WorstSag | Unknown]:
    """By tool, with `payload` kg more on each. The worst counts the uncertainty in."""
    if not (structure := twin.robot.structure):
        return {}
    start, names = duty.t[0], twin.config.joint_names
    duty = duty[np.diff(np.round((duty.t - start) / TICK), prepend=-1) != 0]
    motors = np.stack([duty.position, duty.velocity, duty.acceleration], axis=1)
    motions = twin.robot.transmission.joint_motion(motors)
    found: dict[str, WorstSag | Unknown] = {}
    for tool, (i, sag) in replace(twin.sag(), payload=payload).largest(motions).items():
        pose = {names[j]: float(motions[i, 0, j]) for j in structure.joints(tool)}
        found[tool] = (
            sag if isinstance(sag, Unknown) else WorstSag(sag, float(duty.t[i] - start), pose)
        )
    return found
