"""The quadruped as built: its dimensions, actuators, and the `robot.yaml` that describes it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from twin_node.common.errors import TwinError
from twin_node.common.signals import Array
from twin_node.sim.population import Population
from twin_node.sim.presets import PLANETARY
from twin_node.sim.spec import Spec

URDF = Path(__file__).with_name("quadruped.urdf")
LEGS = ("lf", "rf", "lh", "rh")  # Left or right, fore or hind.
JOINTS = tuple(f"{leg}_{joint}" for leg in LEGS for joint in ("hip", "thigh", "knee"))
FEET = tuple(f"{leg}_foot" for leg in LEGS)
TRUNK, IMU = "trunk", "imu_link"

LEFT = np.array([1.0, -1.0, 1.0, -1.0])
"""Each leg's side."""

OFFSET, THIGH, SHANK, FOOT_RADIUS, MASS = 0.1, 0.27, 0.29, 0.03, 23.0
"""m from the hip's axis out to the leg's plane, the lengths that follow, and kg: as in the URDF."""

SIZES = np.tile([1.6, 2.0, 2.4], len(LEGS))
"""Each joint's strength beside the planetary preset's."""

MASS_ERROR = 0.04
"""Standard deviation of each link's mass about the URDF's. No real robot matches its URDF."""

CORRECTION_LIMIT = 0.5
"""Nm at size 1: about what the end of life adds to friction under the robot's weight."""


def joint_index(name: str) -> int:
    """A joint's column. Raises `TwinError` for an unknown name."""
    if name not in JOINTS:
        raise TwinError(
            f"the simulated quadruped has no joint `{name}`; it has {', '.join(JOINTS)}"
        )
    return JOINTS.index(name)


def per_joint(values: Mapping[str, float], usual: float) -> Array:
    """`values` by column, and `usual` for the rest. Raises `TwinError` for an unknown joint."""
    row = np.full(len(JOINTS), usual)
    for name, value in values.items():
        row[joint_index(name)] = value
    return row


def robot_document() -> dict[str, Any]:
    """The quadruped's `robot.yaml` as plain values."""
    ratio = PLANETARY.gear_ratio
    return {
        "robot": "simulated_quadruped",
        "urdf": str(URDF),
        "floating_base": True,
        "imu": {"link": IMU},
        "feet": list(FEET),
        "joints": {
            joint: {"gear_ratio": ratio, "max_correction": CORRECTION_LIMIT * size}
            for joint, size in zip(JOINTS, SIZES.tolist(), strict=True)
        },
    }


def actuators() -> Spec:
    """Twelve new units, each a little unlike the preset, and the same on every call."""
    population, rng = Population(spread=0.1, wear_spread=0.1), np.random.default_rng(0)
    return population.draw(PLANETARY.scaled(SIZES), (len(JOINTS),), rng)[0]
