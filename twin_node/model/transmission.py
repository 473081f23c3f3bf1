"""The map between joint space, where the robot is measured, and motor space, where it wears.

The motors' shafts turn by θ = N·q. Each motor is listed under one joint that it drives, and the
core refers it to that joint's side of the gear, by dividing its row of N by that joint's entry:

    q_m = D·q,    τ_m = D⁻ᵀ·τ,    D = diag(N)⁻¹·N

So torque times speed is the same power in both spaces, and D is the identity where each motor
drives one joint. In `Motion` and all that comes of it, column j is the motor listed under joint j.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Mask

ROUNDING = 1e-12
"""An entry of an inverse under which it is a zero of the mechanism's."""


@dataclass(frozen=True)
class Motor:
    """One that shares joints with another. Units are as behind its gear."""

    name: str
    drives: tuple[str, ...]  # The joints that it turns with.
    # The least that it must give for any one joint to reach what the URDF declares.
    effort_limit: float | None
    velocity_limit: float | None
    makeup: tuple[float, ...]  # Numbers that change whenever the meaning of its signals does.

    @property
    def label(self) -> str:
        return f"{self.name}, the motor that drives {' and '.join(self.drives)}"


class Transmission:
    """Arrays are (..., joints) or (..., motors), in the configuration's order.

    A value that is not finite is missing, and makes NaN only of what depends on it.
    """

    def __init__(self, matrix: Array, motor_efforts: Iterable[int] = ()) -> None:
        """`matrix` is N. The driver reports the motor's own torque in the `motor_efforts`."""
        self.ratios: Array = abs(matrix.diagonal())
        self.coupling: Array = matrix / matrix.diagonal()[:, None]  # D
        inverse = np.linalg.inv(self.coupling)
        self.inverse: Array = np.where(abs(inverse) > ROUNDING, inverse, 0.0)
        self.groups = coupled_groups(self.coupling)
        self.of_efforts, own = self.inverse.T.copy(), list(motor_efforts)
        self.of_efforts[own] = np.eye(len(matrix))[own]

    def motor_motion(self, motion: Array) -> Array:
        """D·q, of positions or their derivatives."""
        return self._mapped(self.coupling, motion)

    def joint_motion(self, motion: Array) -> Array:
        """D⁻¹·q_m."""
        return self._mapped(self.inverse, motion)

    def motor_torque(self, torque: Array) -> Array:
        """D⁻ᵀ·τ."""
        return self._mapped(self.inverse.T, torque)

    def joint_torque(self, torque: Array) -> Array:
        """Dᵀ·τ_m."""
        return self._mapped(self.coupling.T, torque)

    def from_effort(self, torque: Array) -> Array:
        """The motors' torques, from those that the driver reports."""
        return self._mapped(self.of_efforts, torque)

    def shaft_motion(self, motion: Array) -> Array:
        """The shafts' own angles or speeds, from the motors' as the core has them."""
        return np.asarray(motion * self.ratios)

    def shared(self, flags: Mask) -> Mask:
        """Also set for all that are coupled to one for which it is."""
        flags = np.copy(flags)
        for group in self.groups:
            flags[..., group] = flags[..., group].any(axis=-1, keepdims=True)
        return flags

    def _mapped(self, matrix: Array, values: Array) -> Array:
        out = np.copy(values) if self.groups else values
        for group in self.groups:
            out[..., group] = mapped(matrix[np.ix_(group, group)], values[..., group])
        return out


def mapped(matrix: Array, values: Array) -> Array:
    """The matrix times each row of values. One that is missing spoils only what depends on it."""
    missing = ~np.isfinite(values)
    return np.where(missing @ (matrix.T != 0), np.nan, np.where(missing, 0.0, values) @ matrix.T)


def coupled_groups(coupling: Array) -> list[list[int]]:
    """The sets of two or more joints that shared motors link, directly or through others."""
    groups: list[set[int]] = []
    for row in coupling:
        if len(linked := set(np.flatnonzero(row).tolist())) > 1:
            apart = [group for group in groups if not group & linked]
            groups = [*apart, linked.union(*(group for group in groups if group & linked))]
    return sorted(map(sorted, groups))
