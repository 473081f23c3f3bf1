"""The friction compensator's inputs: each joint's condition and operating point."""

from dataclasses import dataclass

from twin_node.common.signals import Array, Mask
from twin_node.model.physics.friction import Friction


@dataclass(frozen=True)
class CompensatorInputs:
    """Each array is over the configured joints. Where a joint is not `known`, anything goes."""

    known: Mask  # It has a baseline, and its motor-side friction is tracked.
    now: Friction  # Today's condition at today's temperature.
    baseline: Friction
    load: Array  # Nm: recent mean |rigid-body torque| while moving, slowly filtered.
    friction: Array  # Nm at baseline, at the usual speed.
    speed: Array  # The usual speed: the median while sliding, at baseline.
    inertia: Array  # kg·m², rotor and link.
    shift: Array  # Friction now over friction at baseline, less one.
    shift_sd: Array
    backlash: Array  # rad, NaN if unknown.
    backlash_baseline: Array
    temperature: Array  # °C, NaN if unknown.
    rms_torque: Array  # Nm, over about a minute.
    accelerated: Mask  # In the last phase of wear.
    bus_voltage: float  # NaN if unknown.
