"""What physics says about a geared joint before any data.

A coefficient that the baseline never excites stays near these values instead of running wild.
"""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.dynamics.joint_model import Parameters

THINNING = 0.02
"""1/K. Greases lose 2 to 5% of their viscosity a kelvin; drag follows a root of that."""

PINNED = 1e-9
"""The standard deviation of what is not to be fitted."""

VISCOUS_SHARE, VISCOUS_SHARE_SD = 0.1, 0.08
"""A servo's viscous friction over the damping of its back-EMF. Both go with the square of the gear
ratio, and BAM's fits of five Dynamixel and Feetech servos lie between 0 and 0.12."""


@dataclass(frozen=True)
class Prior:
    """Independent, bounded normal distributions, as (parameters, joints) arrays."""

    mean: Array
    sd: Array
    low: Array
    high: Array

    @property
    def table(self) -> Array:
        return np.array([self.mean, self.sd, self.low, self.high])


def joint_prior(
    torque: Array, speed: Array, acceleration: Array, emf_damping: Array | float = np.nan
) -> Prior:
    """The prior for joints with these typical friction torques, speeds and accelerations.

    `emf_damping` is in Nm·s/rad for a voltage-driven servo, and NaN for any other joint.
    """
    any_size, fixed = np.inf, (0.0, PINNED, -1.0, 1.0)
    rows: dict[str, tuple[Array | float, ...]] = {  # Mean, sd, low, high.
        "coulomb": (torque / 2, torque, 0, any_size),
        # Breakaway is mostly under twice the running friction, and over within a small part of
        # the working speed.
        "stribeck": (0, 0.3 * torque, 0, any_size),
        "stribeck_speed": (0.15 * speed, 0.1 * speed, 0.02 * speed, speed),
        # 0.05 to 0.15 in strain-wave gears, near zero in direct drives.
        "load_factor": (0.04, 0.05, 0, 0.5),
        "viscous": (0, torque / speed, 0, any_size),
        "shear": (0, torque / np.sqrt(speed), 0, any_size),
        "rotor_inertia": (0, 10 * torque / acceleration, 0, any_size),
        # Tight, so that a joint that turns only one way has friction and not an offset.
        "offset": (0, 0.2 * torque, -any_size, any_size),
        "thinning": (THINNING, 0.015, 0, 0.08),
        "hot_drag": (0, 0.003, -0.01, 0.01),
        "torque_constant_drift": (0.5, 0.5, 0, 2),
        "shear_thinning": (0, 0.015, -0.08, 0.04),
        # A sample or two of a bus, or a driver's filter on either signal.
        "lag": (0, 0.005, -0.05, 0.05),
        # Gears lose more of the power that comes from the slow side, and worms all of it.
        "load_bias": (0, 0.5, -1, 1),
        "shift": fixed,
        "pull": fixed,
        "pull_sin": fixed,
        "pull_cos": fixed,
        "overnight": fixed,
        "damping": fixed,
        "winding_bias": fixed,
        "temperature_bias": fixed,
        "hall": fixed,
        "misfit": fixed,
    }
    viscous_sd = VISCOUS_SHARE_SD * emf_damping
    of_servos = rows | {
        # Four or five stages of small spur gears, which lose a tenth to a half of their load.
        "load_factor": (0.2, 0.2, 0, 0.9),
        "viscous": (VISCOUS_SHARE * emf_damping, viscous_sd, 0, any_size),
        "shear": (0, viscous_sd * np.sqrt(speed), 0, any_size),
        # Its torque allows for heat already. This is for a winding that warms more, or less.
        "torque_constant_drift": (0, 2, -5, 10),
    }
    tables = [
        [[np.broadcast_to(x, torque.shape) for x in each[name]] for name in Parameters._fields]
        for each in (rows, of_servos)
    ]
    return Prior(*np.where(np.isnan(emf_damping), *np.array(tables, float)).swapaxes(0, 1))
