"""Each joint's gear as a curve of twist over torque: now, and as it was at baseline."""

import math
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Estimate
from twin_node.model.joint import Joint
from twin_node.model.physics.gearbox import wind_up

RATED_SD = 0.15
"""Share by which a gear's stiffness may differ from its data sheet's."""

UNKNOWN = Estimate(math.nan, math.nan)


@dataclass(frozen=True)
class Gear:
    """NaN is not known."""

    backlash: Estimate  # rad, from flank to flank.
    compliance: Array  # rad/Nm in each of the three zones.
    compliance_sd: float  # As a share.
    knees: tuple[float, float]  # Nm between the zones.

    def wind_up(self, torque: Array) -> Array:
        """rad, with the torque's sign."""
        edges = 0.0, *self.knees, math.inf
        zones = zip(edges, edges[1:], self.compliance, strict=False)
        return np.sign(torque) * sum(c * (np.clip(abs(torque), a, b) - a) for a, b, c in zones)


@dataclass(frozen=True)
class Gears:
    """One joint's."""

    now: Gear
    baseline: Gear
    output_friction: Estimate = UNKNOWN  # Nm beyond the gear.


def gear_of(
    joint: Joint, backlash: Estimate, stiffness: Estimate, load: float, extrapolated: bool = False
) -> Gear:
    """A measured `stiffness`, which is the slope around `load`, scales the data sheet's zones.

    An `extrapolated` backlash is where that slope leads at zero load, and so holds the wind-up of
    any softer zone.
    """
    rated, knees = joint.config.ratings.stiffness, joint.config.ratings.stiffness_knees
    share = stiffness.sd / stiffness.value
    if not (rated and knees):
        return Gear(backlash, np.full(3, 1 / stiffness.value), share, (0.0, 0.0))
    load = load or knees[0] / 2
    light, heavy = (wind_up(load * each, rated, knees) for each in (0.5, 1.5))
    scale = load / (heavy - light) / stiffness.value
    if math.isnan(scale):
        scale, share = 1.0, RATED_SD
    soft = 2 * scale * (light - (heavy - light) / 2) * extrapolated
    backlash = Estimate(backlash.value - soft, backlash.sd)
    return Gear(backlash, scale / np.array(rated), share, knees)
