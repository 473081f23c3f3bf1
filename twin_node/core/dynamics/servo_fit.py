"""The part of a baseline's identification that finds its servos' constants.

A servo's torque is Kv·(U − ke·v), so its two constants are fitted with the friction: ln Kv and ke
are two more rows of each joint's parameters. The error is one of voltage, in units of its noise.
An error of torque would be least with Kv at zero.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, Mask, zeroed
from twin_node.core.dynamics.baseline import CORRELATION
from twin_node.core.dynamics.bins import Bins
from twin_node.core.dynamics.priors import PINNED, Prior
from twin_node.core.dynamics.servo_model import ServoConstants, nominal_constants
from twin_node.model.config.joint import ServoSheet

SHOWS = 4.0
"""Standard deviations by which a voltage must follow the load, for that to give the scale."""

COASTING = 0.8
"""The share of its motion with the torque off in which a joint must lose energy to friction. A
hand that guides it does work as often as not."""


class ServoFit:
    """Of the joints of one chain. Those that report a torque pass through it unchanged."""

    def __init__(
        self, bins: Bins, used: Mask, load: Array, sheets: Sequence[ServoSheet | None]
    ) -> None:
        """`load` is the rigid body's torque as far as it is known beforehand."""
        driven = used & np.isfinite(bins.voltage)
        self.joints: Mask = 2 * driven.sum(axis=0) > used.sum(axis=0)
        self._off = driven & self.joints & bins.unpowered
        self.powered: Mask = used & (driven == self.joints) & ~self._off
        self._rise = zeroed(bins.winding_rise * used).sum(axis=0) / np.maximum(used.sum(axis=0), 1)
        self._nominal = nominal = nominal_constants(sheets or [None] * len(self.joints))

        per_torque, per_torque_sd, slope, slope_sd = _first_fit(bins, self.powered, load)
        self._weighed = self.joints & (per_torque > SHOWS * per_torque_sd)
        weighed = 1 / np.where(self._weighed, per_torque, np.nan)
        # A joint that carries nothing is likeliest to have the servo that its neighbours have.
        alike = np.nanmedian(weighed) if self._weighed.any() else nominal.torque_per_volt
        gain = np.where(self._weighed, weighed, alike)
        listed, slope = nominal.back_emf > 0, np.fmax(slope, np.fmax(slope_sd, 1e-3))
        gain = np.where(listed, nominal.torque_per_volt, gain)
        back_emf = np.where(listed, nominal.back_emf, slope)
        self.damping: Array = np.where(self.joints, gain * back_emf, np.nan)  # Nm·s/rad
        # Data sheets err alike, so that all of them together weigh as one against gravity.
        scale_sd = nominal.scale_sd * np.where(listed, np.sqrt((listed & self._weighed).sum()), 1)
        sd = (
            np.where(self._weighed, scale_sd, PINNED),
            np.where(listed, nominal.back_emf_sd, slope),
        )
        free, rows = np.full_like(gain, np.inf), slice(2 * self.joints.any())
        table = (np.log(gain), back_emf), sd, (-free, 0 * gain), (free, free)
        self.prior = Prior(*np.array(table)[:, rows])

    def constants(self, rows: Array, sd: Array | None = None) -> ServoConstants:
        """At this value of its rows, with their standard deviations. NaN for other joints."""
        if not len(rows):
            return ServoConstants.none(len(self.joints))
        scale_sd, back_emf_sd = self.prior.sd if sd is None else sd
        scale_sd = np.where(self._weighed, scale_sd, self._nominal.scale_sd)
        found = np.exp(rows[0]), rows[1], scale_sd, back_emf_sd, self._rise
        return ServoConstants(*np.where(self.joints, found, np.nan))

    def slopes(self, rows: Array, bins: Bins, warming: Array, needed: Array) -> Array:
        """Of the prediction less the measurement in its rows, as (bins, joints, rows)."""
        if not len(rows):
            return np.empty((*needed.shape, 0))
        unit = self.constants(rows)._replace(back_emf=np.ones(len(self.joints)))
        braking = unit.calibrated(replace(bins, voltage=0 * bins.voltage), warming).torque
        return zeroed(-np.dstack([needed, braking]) * self.joints[:, None])

    def coasting(self, direction: Array, inertia_and_load: Array) -> Mask:
        """The bins with the torque off, of the joints that nothing else has moved meanwhile."""
        slowed = self._off & (inertia_and_load * direction < 0)
        return np.asarray(self._off & (slowed.sum(axis=0) >= COASTING * self._off.sum(axis=0)))


def _first_fit(bins: Bins, used: Mask, load: Array) -> Array:
    """Each joint's volts per Nm of load and per rad/s, each followed by its sd; else NaN."""
    found = np.full((4, used.shape[1]), np.nan)
    for j in np.flatnonzero((used & np.isfinite(bins.voltage)).any(axis=0)):
        signals = load, bins.velocity, bins.direction, bins.acceleration, bins.voltage
        carried, velocity, direction, acceleration, voltage = (x[used[:, j], j] for x in signals)
        terms = np.c_[carried, velocity, direction, direction * abs(carried), acceleration]
        if len(voltage) > 2 * terms.shape[1]:
            inverse = np.linalg.inv(terms.T @ terms + 1e-9 * np.eye(terms.shape[1]))
            best = inverse @ (voltage @ terms)
            sd = np.sqrt(CORRELATION * np.mean((voltage - terms @ best) ** 2) * np.diag(inverse))
            found[:, j] = best[0], sd[0], best[1], sd[1]
    return found
