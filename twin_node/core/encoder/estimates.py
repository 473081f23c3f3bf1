"""Turns the network's reading of one joint into estimates, and weighs them against the others."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, Estimate, Mask, Unknown, zeroed
from twin_node.core.dynamics.estimator import Estimator
from twin_node.core.dynamics.joint_model import friction_law
from twin_node.core.encoder.readout import Reading
from twin_node.core.encoder.runtime import TemporalEncoder
from twin_node.model.latent import CROSSING_TIME, SCALES, SHIFTS, friction_changes
from twin_node.model.physics.friction import Friction

Measured = Estimate | Unknown | None

INFORMATIVE = 0.5
"""The largest sd, as a share of that of all the joints it was trained on, at which the network has
seen something. A wider one is its prior, which is no measurement of this joint."""

TRUSTED = 0.5
"""The least weight at which the network alone may answer."""

CHANGED = 3.0
"""Standard deviations of a direct measurement's change. Less shows nothing, since a gear's first
reading often comes only once it has worn enough to be measured."""

MOST_ODDS = 2.0
"""Its evidence on the phase comes from one invented law of ageing, so it may only tip a balance."""


def shift(reading: Reading, joint: int, name: str) -> Estimate:
    """One of the first four `SHIFTS`, as now over baseline, less one."""
    k = SHIFTS.index(name)
    ratio = math.exp(SCALES[k] * reading.mean[joint, k])
    return Estimate(ratio - 1, ratio * SCALES[k] * float(reading.sd[joint, k]))


def breakaway(reading: Reading, joint: int, dry: Estimate) -> Estimate:
    """The EKF learns only while sliding, so its `dry` friction is merely the fallback."""
    return _mixed(shift(reading, joint, "breakaway"), dry, float(reading.weight[joint]))


def with_breakaway(law: Friction, more: Array, speed: Array) -> Friction:
    """`law` with so many Nm `more` at rest, which the EKF has not seen.

    They go into its Stribeck term, unless that reaches the usual `speed`, where the EKF is right.
    """
    narrow = 1 / (1 + (2 * law.stribeck_speed / speed) ** 4)
    return replace(law, stribeck=np.maximum(law.stribeck + zeroed(narrow * more), 0))


def damping(reading: Reading, joint: int, filtered: Estimate) -> Estimate:
    """Both saw the same samples, so the sharper counts for more but neither narrows the other."""
    learned = shift(reading, joint, "damping")
    share = filtered.sd**2 / (filtered.sd**2 + learned.sd**2)
    return _mixed(learned, filtered, share * float(reading.weight[joint]))


def stiffness(reading: Reading, joint: int, measured: Estimate | Unknown) -> Estimate | Unknown:
    informative = reading.sd[joint, SHIFTS.index("stiffness")] < INFORMATIVE
    if isinstance(measured, Unknown) and informative and reading.weight[joint] > TRUSTED:
        return shift(reading, joint, "stiffness")
    return measured


def published(
    encoder: TemporalEncoder,
    dynamics: Estimator,
    stale: Mask,
    stiffness: Sequence[Measured],
    added: Sequence[Measured],
) -> Array:
    """(the latent, its confidence and its sd, joints, dimensions).

    A `stale` joint keeps its last values, with no confidence.

    A gear's `stiffness` shift and `added` backlash that were measured directly take the place of
    the network's where they are sharper. Friction that the EKF puts down to a cold which no
    sensor has shown is left out of the latent, but may be wear, and so widens its sd.
    """
    reading, fit = encoder.prompt, dynamics.fit
    sd = reading.sd.copy()
    sd[:, :3] = np.hypot(sd[:, :3], _inferred_cold(dynamics))
    sd[:, 0] = np.fmax(sd[:, 0], fit.shift_sd / (1 + abs(fit.shift)) / SCALES[0])  # Same samples.
    sd[stale] = np.maximum(sd[stale], encoder.prior_sd)
    table = np.stack([reading.latent, np.clip(1 - sd / encoder.prior_sd, 0, 1), sd])
    for j, (softer, looser) in enumerate(zip(stiffness, added, strict=True)):
        direct = {}
        if isinstance(softer, Estimate):
            direct["stiffness"] = math.log1p(softer.value), softer.sd / (1 + softer.value)
        if isinstance(looser, Estimate) and (unit := fit.speed[j] * CROSSING_TIME) > 0:
            slope = 1 / math.hypot(unit, looser.value)
            direct["backlash"] = math.asinh(looser.value / unit), slope * looser.sd
        for name, own in direct.items():
            k = SHIFTS.index(name)
            value, spread = np.array(own) / SCALES[k]
            if abs(value) > CHANGED * spread and spread < table[2, j, k]:
                table[:, j, k] = value, max(1 - spread / encoder.prior_sd[k], 0), spread
    return table


def wear_odds(reading: Reading, joint: int) -> float:
    """Never under 1: accelerated wear that has only just begun has changed nothing yet."""
    evidence = min(max(float(reading.evidence[joint]), 0.0), math.log(MOST_ODDS))
    return math.exp(evidence * float(reading.weight[joint]))


def _inferred_cold(dynamics: Estimator) -> Array:
    """(joints, 3): what it has added to friction, breakaway and damping, in the latent's units."""
    fit, load = dynamics.fit, dynamics.typical_load
    unsensed, none = np.isnan(dynamics.measured - fit.temperature), 0 * load
    cold = fit.then._replace(temperature_bias=fit.now.temperature_bias, hall=fit.now.hall)
    then, now = (friction_law(each, none, unsensed) for each in (fit.then, cold))
    with np.errstate(invalid="ignore"):
        return zeroed(np.stack(friction_changes(then, now, fit.speed, load), -1) / SCALES[:3])


def _mixed(first: Estimate, second: Estimate, share: float) -> Estimate:
    """The mean and sd of a mixture, which widens where the two disagree."""
    apart = first.value - second.value
    variance = share * first.sd**2 + (1 - share) * (second.sd**2 + share * apart**2)
    return Estimate(second.value + share * apart, math.sqrt(variance))
