"""The identified model of a healthy chain, with all that it does not know."""

from dataclasses import dataclass, replace

import numpy as np

from twin_node.common.signals import Array, Indices, Mask, zeroed
from twin_node.core.dynamics.bins import BIN, Bins
from twin_node.core.dynamics.joint_model import COUNT, FRICTION_SIZES, Operation, Parameters
from twin_node.core.dynamics.servo_model import ServoConstants

CORRELATION = 0.5 / BIN
"""Bins that count as one independent sample. What a model misses in a real joint (ripple, cable
forces, ringing) lasts for some tenths of a second, so a white-noise fit would claim too much."""


@dataclass(frozen=True)
class Baseline:
    """Arrays end in an axis of joints, except those of π and `covariance`."""

    inertial: Array  # The body's parameters π, physically consistent.
    own: Array  # Stacked `Parameters`.
    covariance: Array  # Of π followed by `own`, flattened.
    low: Array  # Bounds on `own`.
    high: Array
    known: Mask  # Which joints the baseline covered.
    noise: Array  # Nm: the size of the model's residual in a bin.
    speed: Array  # rad/s: the median while sliding.
    friction: Array  # Nm: the mean over the baseline's motion, at its mean temperature.
    lubricant_share: Array  # Of that friction.
    line: Array  # (2, joints): the Coulomb and viscous friction nearest to the whole law.
    temperature: Array  # °C, the sensor's mean; NaN without one.
    observed: Array  # °C, the thermal observer's mean.
    carried_sd: Array  # Of the friction shift that was taken out of it, by `rewound`.
    load: Array  # Nm: the rigid body's RMS torque.
    parts_sd: Array  # The share of `friction` that may be the torque of carried parts.
    inertial_sd: Array  # The prior of π, as wide as the torques called for.
    law: Array  # The rung of `friction.LADDER` that was chosen; NaN if none was.
    servo: Array  # Stacked `ServoConstants`.

    @property
    def parameters(self) -> Parameters:
        return Parameters(*self.own)

    @property
    def constants(self) -> ServoConstants:
        return ServoConstants(*np.where(self.known, self.servo, np.nan))

    def calibrated(self, bins: Bins) -> Bins:
        """With the servos' torque by this baseline's constants."""
        warmer = warming(bins.temperature, bins.observed, self.temperature, self.observed)
        return self.constants.calibrated(bins, warmer)

    def slots(self, joint: int) -> Indices:
        """Where a joint's own parameters are in `covariance`."""
        return len(self.inertial) + joint + len(self.known) * np.arange(COUNT)

    def rewound(self, shift: Array, sd: Array) -> "Baseline":
        """The healthy model, if this one was identified when friction had shifted by so much."""
        scale = np.ones_like(self.own)
        scale[FRICTION_SIZES] = 1 / (1 + shift)
        whole = np.append(np.ones(len(self.inertial)), scale)
        return replace(
            self,
            own=self.own * scale,
            covariance=self.covariance * np.outer(whole, whole),
            friction=self.friction / (1 + shift),
            line=self.line / (1 + shift),
            carried_sd=sd,
        )

    def adopting(self, other: "Baseline", joints: Mask) -> "Baseline":
        """This baseline, with the own parameters of some joints taken from another."""
        covariance = self.covariance.copy()
        for joint in np.flatnonzero(joints):
            ours, theirs = self.slots(int(joint)), other.slots(int(joint))
            covariance[ours] = covariance[:, ours] = 0
            covariance[np.ix_(ours, ours)] = other.covariance[np.ix_(theirs, theirs)]
        merged = {
            name: np.where(joints, getattr(other, name), ours)
            for name, ours in vars(self).items()
            if name not in ("inertial", "inertial_sd", "covariance")
        }
        return replace(self, covariance=covariance, **merged)


def warming(measured: Array, observed: Array, measured_then: Array, then: Array) -> Array:
    """K above the baseline: the sensor's where it read at both times, else the observer's."""
    sensed = measured - measured_then
    return np.where(np.isnan(sensed), observed - then, sensed)


def operation(
    bins: Bins, temperature: Array, observed: Array, new: Mask | bool = False
) -> Operation:
    """The bins as the joint model takes them, given the baseline's two temperatures."""
    return Operation(
        velocity=zeroed(bins.velocity),
        acceleration=zeroed(bins.acceleration),
        direction=bins.direction,
        warming=warming(bins.temperature, bins.observed, temperature, observed),
        unsensed=np.isnan(bins.temperature - temperature),
        position=zeroed(bins.position),
        torque_rate=zeroed(bins.torque_rate),
        new=new,
    )
