"""The constants that turn a voltage-driven servo's PWM into torque, and how well they are known."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.core.dynamics.bins import Bins
from twin_node.core.dynamics.priors import VISCOUS_SHARE
from twin_node.model.config.joint import ServoSheet
from twin_node.model.physics.motor import Servo

SHEET_SD = 0.2
"""The share by which a small servo departs from its data sheet."""

UNLISTED, UNLISTED_SD = 0.05, 1.0
"""Nm/V that stand in without a data sheet, as for the smallest servos, and the sd of their log."""

SCALED = 0.25
"""The relative sd of a servo's torque up to which it is taken to be in Nm."""

DISPUTED = 2.0
"""A factor that neither a data sheet nor a URDF is off by, but for a mistake."""

EMF_ERROR = 0.015
"""Of the back-EMF, which reads as friction: the voltage is reported in steps of 0.1 V, and the
magnets may be 10 K from where the sensor is."""

WINDING_ERROR = 0.03
"""Of any torque: the 8 K of a winding's error that no load shows."""

WINDING_SD, WINDING_TIME = 30.0, 300.0
"""K by which a loaded servo's winding may be off, since no sensor is in it, and for how many s."""

CLEAR = 3.5
"""Standard deviations from zero at which a shift is alerted."""


class ServoConstants(NamedTuple):
    """Each field has one value a joint, at the baseline's temperature; NaN if it is no servo."""

    torque_per_volt: Array  # Kv = kt/R
    back_emf: Array  # ke, V·s/rad
    scale_sd: Array  # Of ln Kv, and so of all its torques as a share.
    back_emf_sd: Array
    winding_rise: Array  # K above the housing, as a mean over the baseline.

    @classmethod
    def none(cls, joints: int) -> "ServoConstants":
        return cls(*np.full((len(cls._fields), joints), np.nan))

    @property
    def joints(self) -> Mask:
        return np.isfinite(self.torque_per_volt)

    @property
    def unscaled(self) -> Mask:
        """The servos of which only ratios of torques are known."""
        return self.scale_sd > SCALED

    def motor(self, warming: Array | float, winding_rise: Array | float) -> Servo:
        """With the housing so many K above the baseline's, and the winding so many above that."""
        usual = Servo(self.torque_per_volt, self.back_emf)
        return usual.warmed(warming + winding_rise - self.winding_rise, warming)

    def calibrated(self, bins: Bins, warming: Array) -> Bins:
        """With the servos' torque from their voltage. One that was missing stays so."""
        if not self.joints.any():
            return bins
        motor = self.motor(warming, bins.winding_rise)
        torque = motor.torque(bins.voltage, bins.powered_velocity) + 0 * bins.torque
        rate = motor.torque(bins.voltage_rate, 0.0)  # A delay is the voltage's alone.
        return replace(
            bins,
            torque=np.where(self.joints, torque, bins.torque),
            torque_rate=np.where(self.joints, rate, bins.torque_rate),
        )

    def checked(self, sheets: Sequence[ServoSheet | None], load_ratio: float) -> "ServoConstants":
        """Unscaled, if the fit had to leave the data sheets or the URDF's load far behind.

        One of the two is then wrong, as a stall torque in kg·cm is, and the fit is a compromise.
        """
        if not any(sheets):
            return self
        listed = np.array([bool(sheet) for sheet in sheets]) & self.joints
        ratios = (self.torque_per_volt / nominal_constants(sheets).torque_per_volt)[listed]
        disputed = any(not 1 / DISPUTED < each < DISPUTED for each in (load_ratio, *ratios))
        return self._replace(scale_sd=np.maximum(self.scale_sd, UNLISTED_SD * disputed))

    def winding_sd(self, load: Array, friction: Array) -> Array:
        """K of a winding's error to be tracked. It is load that heats it, and that shows it."""
        return np.asarray(self.joints * WINDING_SD * load**2 / (load**2 + friction**2))

    def widened(self, shift: Array, sd: Array, speed: Array, friction: Array) -> Array:
        """The sd of a friction shift, given that it is measured through a voltage.

        Back-EMF that passed for viscous friction at baseline dilutes a shift, but cannot make one.
        So it widens only the part of a shift that is `CLEAR` of zero, and leaves it so.
        """
        if not self.joints.any():
            return sd
        per_back_emf = self.torque_per_volt * speed / friction
        drift = np.hypot(EMF_ERROR * self.back_emf * per_back_emf, WINDING_ERROR)
        wider, dilution = (
            np.hypot(sd, drift),
            np.minimum(self.back_emf_sd * per_back_emf, 1 / CLEAR),
        )
        wider = np.hypot(wider, dilution * np.maximum(abs(shift) - CLEAR * wider, 0))
        return np.where(self.joints, wider, sd)


def nominal_constants(sheets: Sequence[ServoSheet | None]) -> ServoConstants:
    """What is assumed before a baseline. Without a data sheet, that is no back-EMF."""

    def of(sheet: ServoSheet | None) -> tuple[float, ...]:
        if not sheet:
            return UNLISTED, 0.0, UNLISTED_SD, 0.0, 0.0
        back_emf = sheet.voltage / sheet.no_load_speed / (1 + VISCOUS_SHARE)
        return sheet.stall_torque / sheet.voltage, back_emf, SHEET_SD, SHEET_SD * back_emf, 0.0

    return ServoConstants(*np.array([*map(of, sheets)]).T)
