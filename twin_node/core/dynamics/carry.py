"""A joint's wear, carried from a model that an edit has voided to the next one.

The friction law belongs to the joint and not to the links. So the old baseline's law, evaluated on
the motion from which the new model is identified, measures how far friction has shifted by then.
"""

import math

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.dynamics.baseline import Baseline, operation
from twin_node.core.dynamics.bins import Bins
from twin_node.core.dynamics.edits import Scales, scale_ratio
from twin_node.core.dynamics.joint_model import Parameters, friction
from twin_node.core.dynamics.process import SHIFT_AFTER_PAUSE
from twin_node.state.schema import CarriedState

TRANSFER = 0.025
"""The sd of one model's friction over another's, where both fit the joint equally well."""

MISFIT = 0.2
"""The share of the worse model's excess residual that may have gone into its friction law."""

STEP = 3.0
"""Standard deviations between the measured and the last shift, from which friction has stepped."""

RESCALED = 2.0
"""A factor in friction, after a new scale of effort, that says the driver's unit changed too."""

ROUGH = SHIFT_AFTER_PAUSE
"""The sd of a carried shift above which the measurement has done no better than assuming it."""


def shift_now(
    last: CarriedState, found: Baseline, j: int, bins: Bins, load: Array, scales: Scales
) -> tuple[float, float]:
    """Joint `j`'s friction shift and its sd, over the bins from which `found` was identified."""
    unmeasured = last.shift, math.hypot(last.sd, SHIFT_AFTER_PAUSE)
    if (old := last.law) is None or found.constants.joints[j]:  # A servo's scale is each fit's own.
        return unmeasured

    def level(own: Array, temperature: float, observed: float, load: Array) -> float:
        doing = operation(bins, np.array(temperature), np.array(observed))
        size = friction(Parameters(*own), doing, load) * bins.direction
        return max(float(size[bins.direction[:, j] != 0, j].mean()), 1e-9)

    scale = abs(scale_ratio(old.effort_scales, scales))
    healthy = scale * level(old.own, old.temperature, old.observed, load / scale)
    factor = level(found.own[:, j], found.temperature[j], found.observed[j], load) / healthy
    if scale != 1 and not 1 / RESCALED < factor / (1 + last.shift) < RESCALED:
        return unmeasured

    # One Kalman update. The old law's own doubt is in both terms, so it is set aside meanwhile.
    # No later update would work off a pull towards the last shift, so the better witness, or one
    # that has seen a step, is taken whole.
    excess = abs((scale * old.noise) ** 2 - found.noise[j] ** 2) ** 0.5 / healthy
    noise = max(factor, 1) ** 2 * (TRANSFER**2 + (MISFIT * excess) ** 2)
    prior, innovation = last.sd**2 - old.sd**2 + SHIFT_AFTER_PAUSE**2, factor - 1 - last.shift
    decisive = noise < prior or innovation**2 > STEP**2 * (prior + noise)
    gain = 1.0 if decisive else prior / (prior + noise)
    return last.shift + gain * innovation, math.sqrt(gain * noise + old.sd**2)
