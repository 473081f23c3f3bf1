"""The position loop inside a servo. Any gain may be an array that broadcasts to the batch."""

import math
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import numpy as np

from twin_node.common.errors import TwinError
from twin_node.model.physics.arrays import Values, library
from twin_node.model.physics.motor import Motor, Servo

FIRMWARE = {
    "xl330": (4096 / math.tau / (256 * 885), 400, 1.0),
    "xl320": (0.0505, 32, 1.0),
    "mx64": (0.158, 32, 0.9625),
    "mx106": (0.158, 32, 0.9625),
    "sts3215": (0.166, 32, 0.97),
}
"""Duty cycle per rad and per unit of the P-gain register, that register's usual value, and the
highest duty cycle. Rhoban measured them for BAM."""


@dataclass(frozen=True)
class VoltageLoop:
    """A bus servo's P controller, on an output encoder: duty = clip(gain·(goal − q), ±max_duty).

    There is no current loop, so back EMF is its damping, and it is as stiff as its supply allows.
    """

    gain: Values  # Duty cycle per rad
    max_duty: Values = 1.0

    output_encoder: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if isinstance(self.max_duty, int | float) and self.max_duty > 1:
            raise TwinError(f"a duty cycle is at most 1, not {self.max_duty}")

    @classmethod
    def of(cls, servo: str, p_gain: Values = None) -> "VoltageLoop":
        """The loop of a known `servo` whose register holds `p_gain`. Raises `TwinError`."""
        if servo not in FIRMWARE:
            raise TwinError(f"the firmware of `{servo}` is not known; try {', '.join(FIRMWARE)}")
        per_unit, usual, max_duty = FIRMWARE[servo]
        register = np.array(p_gain) if isinstance(p_gain, list | tuple) else p_gain
        return cls(per_unit * (usual if register is None else register), max_duty)

    def demand(
        self, error: Values, velocity: Values, motor: Motor, cold_constant: Values, voltage: Values
    ) -> tuple[Values, Values]:
        """The current that it asks for, and the A·s/rad by which that falls with speed."""
        duty = library(error).clip(self.gain * error, -self.max_duty, self.max_duty)
        kt = motor.torque_constant
        torque = Servo(kt / motor.resistance, kt).torque(duty * voltage, velocity)
        return torque / kt, kt / motor.resistance


@dataclass(frozen=True)
class CurrentLoop:
    """A PD controller over a current loop, on the motor's encoder: τ = kp·(goal − q) − kd·ω."""

    kp: Values  # Nm/rad
    kd: Values  # Nm·s/rad

    output_encoder: ClassVar[bool] = False

    def demand(
        self, error: Values, velocity: Values, motor: Motor, cold_constant: Values, voltage: Values
    ) -> tuple[Values, Values]:
        """The current that it asks for, and the A·s/rad by which that falls with speed."""
        return (self.kp * error - self.kd * velocity) / cold_constant, self.kd / cold_constant


Loop: TypeAlias = VoltageLoop | CurrentLoop
