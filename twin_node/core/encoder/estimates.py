"""Turns the network's reading of one joint into estimates, and weighs them against the others."""

import math

from twin_node.common.signals import Estimate, Unknown
from twin_node.core.encoder.runtime import Inference
from twin_node.model.latent import SCALES, SHIFTS

INFORMATIVE = 0.5
"""The largest sd, as a share of that of all the joints it was trained on, at which the network has
seen something. A wider one is its prior, which is no measurement of this joint."""

TRUSTED = 0.5
"""The least weight at which the network alone may answer."""

MOST_ODDS = 2.0
"""Its evidence on the phase comes from one invented law of ageing, so it may only tip a balance."""


def shift(reading: Inference, joint: int, name: str) -> Estimate:
    """One of the first four `SHIFTS`, as now over baseline, less one."""
    k = SHIFTS.index(name)
    ratio = math.exp(SCALES[k] * reading.mean[joint, k])
    return Estimate(ratio - 1, ratio * SCALES[k] * float(reading.sd[joint, k]))


def breakaway(reading: Inference, joint: int, dry: Estimate) -> Estimate:
    """The EKF learns only while sliding, so its `dry` friction is merely the fallback."""
    return _mixed(shift(reading, joint, "breakaway"), dry, float(reading.weight[joint]))


def damping(reading: Inference, joint: int, filtered: Estimate) -> Estimate:
    """Both saw the same samples, so the sharper counts for more but neither narrows the other."""
    learned = shift(reading, joint, "damping")
    share = filtered.sd**2 / (filtered.sd**2 + learned.sd**2)
    return _mixed(learned, filtered, share * float(reading.weight[joint]))


def stiffness(reading: Inference, joint: int, measured: Estimate | Unknown) -> Estimate | Unknown:
    informative = reading.sd[joint, SHIFTS.index("stiffness")] < INFORMATIVE
    if isinstance(measured, Unknown) and informative and reading.weight[joint] > TRUSTED:
        return shift(reading, joint, "stiffness")
    return measured


def wear_odds(reading: Inference, joint: int) -> float:
    """Never under 1: accelerated wear that has only just begun has changed nothing yet."""
    evidence = min(max(float(reading.evidence[joint]), 0.0), math.log(MOST_ODDS))
    return math.exp(evidence * float(reading.weight[joint]))


def _mixed(first: Estimate, second: Estimate, share: float) -> Estimate:
    """The mean and sd of a mixture, which widens where the two disagree."""
    apart = first.value - second.value
    variance = share * first.sd**2 + (1 - share) * (second.sd**2 + share * apart**2)
    return Estimate(second.value + share * apart, math.sqrt(variance))
