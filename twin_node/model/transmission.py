"""The map from joint space, where the robot is measured, to motor space, where it wears."""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array


@dataclass(frozen=True, eq=False)
class Transmission:
    """θ = N·q, for the motors' angles θ and the joints' positions q, in the configuration's order.

    N is diagonal, and holds the gear ratios, where each motor drives one joint.
    """

    matrix: Array  # N, (motors, joints).

    def to_motor(self, motion: Array) -> Array:
        """Positions or velocities, from (..., joints) to (..., motors).

        A value that is not finite is missing, and gives NaN only for the motors that depend on it.
        """
        missing = ~np.isfinite(motion)
        motors = np.where(missing, 0.0, motion) @ self.matrix.T
        return np.where(missing @ (self.matrix.T != 0), np.nan, motors)
