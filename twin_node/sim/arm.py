"""The simulated arm as built: its links, its actuators, and the `robot.yaml` that describes it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio

from twin_node.common.errors import TwinError
from twin_node.model.urdf import Urdf, joint_of
from twin_node.sim.accelerometer import BEARING, RATE
from twin_node.sim.population import Population
from twin_node.sim.presets import STRAIN_WAVE
from twin_node.sim.spec import Spec

URDF = Path(__file__).with_name("arm.urdf")
JOINTS = ("base", "shoulder", "elbow", "wrist_1", "wrist_2", "wrist_3")
SENSED = ("shoulder", "elbow")
"""The joints that carry an accelerometer, unless the caller chooses others."""

CYCLE = 0.004
"""Seconds per control cycle."""

SIZES = (1.5, 2.0, 1.0, 0.3, 0.3, 0.3)
"""Each joint's strength beside the strain-wave preset's."""

MASS_ERRORS = (0.04, -0.03, 0.06, 0.05, -0.04, 0.08)
"""How much heavier each link is than the URDF says. No real arm matches its URDF."""

CORRECTION_LIMIT = 10.0
"""Nm at size 1: what the end of life adds to friction at about 1.3 rad/s."""


def joint_index(name: str) -> int:
    """A joint's column. Raises `TwinError` for an unknown name."""
    if name not in JOINTS:
        raise TwinError(f"the simulated arm has no joint `{name}`; it has {', '.join(JOINTS)}")
    return JOINTS.index(name)


def sensor_name(joint: str) -> str:
    return f"{joint}_accel"


def robot_document(sensed: Sequence[str] = SENSED) -> dict[str, Any]:
    """The arm's `robot.yaml` as plain values, with an accelerometer on each `sensed` joint."""
    ratio = STRAIN_WAVE.gear_ratio
    return {
        "robot": "simulated_arm",
        "urdf": str(URDF),
        "tool_links": ["tool"],
        "joints": {
            joint: {"gear_ratio": ratio, "max_correction": CORRECTION_LIMIT * size}
            for joint, size in zip(JOINTS, SIZES, strict=True)
        },
        "vibration": {
            sensor_name(joint): {
                "joint": joint,
                "topic": f"vibration/{joint}",
                "rate_hz": RATE,
                "bearing": dict(BEARING),
            }
            for joint in sorted(sensed, key=joint_index)
        },
    }


def rigid_body(payload: float) -> Any:
    """The Pinocchio model of the true links, with `payload` kg at the tool."""
    model = Urdf.read(URDF).model
    for joint, error in enumerate(MASS_ERRORS, start=1):
        parameters = model.inertias[joint].toDynamicParameters() * (1 + error)
        model.inertias[joint] = pinocchio.Inertia.FromDynamicParameters(parameters)
    tool = model.frames[model.getFrameId("tool")]
    ball = pinocchio.Inertia.FromSphere(payload, 0.05)
    model.appendBodyToJoint(joint_of(tool), ball, tool.placement)
    return model


def actuators(rng: np.random.Generator) -> Spec:
    """Six new units, each a little unlike the preset."""
    kind = STRAIN_WAVE.scaled(np.array(SIZES))
    return Population(spread=0.1, wear_spread=0.1).draw(kind, (len(JOINTS),), rng)[0]
