"""The torque of the joints that report a PWM: by their data sheets, and later their baselines."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, Mask, Motion
from twin_node.core.dynamics.baseline import Baseline, warming
from twin_node.core.dynamics.bins import winding_voltage
from twin_node.core.dynamics.servo_model import ServoConstants, nominal_constants
from twin_node.core.dynamics.temperature import ThermalObserver
from twin_node.model.joint import Joint

UNSCALED = (
    "its torques are known only up to a factor, since its load does not show the servo's scale, or "
    "contradicts the data sheet. Give that under `servo`, in Nm and not kg·cm, check the URDF's "
    "masses, and make a new baseline"
)


class Servos:
    """A joint is one if it has a PWM, and no torque besides unless its data sheet is given.

    Once it has a baseline, it stays what it was then.
    """

    def __init__(self, joints: Sequence[Joint], thermal: ThermalObserver) -> None:
        own, self._thermal = [joint.config for joint in joints], thermal
        self.supply = np.array([each.supply_voltage for each in own], float)
        self._nominal = nominal_constants([each.servo for each in own])
        self._listed = np.array([bool(each.servo) for each in own])
        self._rated = self._listed | [bool(each.ratings.continuous_torque) for each in own]
        self.unsupplied: Mask = np.zeros(len(own), bool)  # Of late: a PWM, but no voltage.
        self.follow([])

    def follow(self, baselines: Iterable[tuple[list[int], Baseline]]) -> None:
        """Take the constants of these baselines, each of the joints in some columns."""
        count = len(self.supply)
        self.known: Mask = np.zeros(count, bool)
        table = np.full((2 + len(ServoConstants._fields), count), np.nan)
        for columns, each in baselines:
            self.known[columns] = each.known
            table[:, columns] = each.temperature, each.observed, *each.servo
        table[:, ~self.known] = np.nan
        self._then, self.constants = table[:2], ServoConstants(*table[2:])

    def driven(self, motion: Motion) -> Motion:
        """With the servos' torque, and a PWM for them alone.

        With its torque off a joint may be moved by hand, so it then has none to learn from. Only a
        servo's baseline can tell that from coasting.
        """
        off, sent = motion.enabled == 0, np.isfinite(motion.pwm).any(axis=0)
        if not (sent.any() or off.any() or self.constants.joints.any()):
            return motion
        new = sent & ~self.known & (self._listed | np.isnan(motion.torque).all(axis=0))
        servo = self.constants.joints | new
        motion = replace(motion, pwm=np.where(servo, motion.pwm, np.nan))
        voltage = winding_voltage(motion, self.supply)
        self.unsupplied = servo & sent & np.isnan(voltage).all(axis=0)
        warmer = warming(motion.temperature, self._thermal.housing, *self._then)
        velocity = motion.velocity * ~off
        rise = self.winding_rise(self._thermal.winding, self._thermal.housing)
        identified = self.constants.motor(warmer, rise).torque(voltage, velocity)
        nominal = self._nominal.motor(0.0, 0.0).torque(voltage, velocity)
        torque = np.where(new, nominal, np.where(servo, identified, motion.torque))
        return replace(motion, torque=np.where(off & ~new, np.nan, torque))

    def doubt(self, j: int) -> str | None:
        """Why a joint's torques may not be taken for Nm."""
        return UNSCALED if self.constants.unscaled[j] else None

    def winding_rise(self, winding: Array, housing: Array) -> Array:
        """K of the winding above the housing. Without a rating, the observer's is only a trend."""
        return np.asarray((winding - housing) * self._rated)
