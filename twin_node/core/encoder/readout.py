"""From a joint's summaries, at baseline and of late, to its latent. It runs on arrays and tensors.

One perceptron compares each memory with the baseline, which cancels what the joint, its sensors
and its model always had. A second one weighs the four answers: the longest memory while they
agree, and a shorter one after a step.
"""

from collections.abc import Mapping
from typing import NamedTuple

from twin_node.core.encoder.curves import CURVES
from twin_node.core.encoder.summaries import AVERAGES, FRICTION, GEAR, MEMORIES
from twin_node.core.encoder.trunk import READS, linear, relu
from twin_node.model.latent import SCALES, SHIFTS
from twin_node.model.physics.arrays import Values, library, like

MOST_WINDOWS = 32
"""The most windows that it was trained to pool. More are given no further credit."""

FEWEST_WINDOWS = 2.5
"""Behind an answer, in the longest memory: the third window gives the first."""

LEAST_COVERED = 0.02
"""The weight of the friction curves, about 1 in usual motion, under which the motion has all but
missed them: it is far faster than at baseline, or all in stance."""

BLIND = 0.3
"""The confidence under which a dimension counts as unknown."""

_SIZE, _TIMES = len(SHIFTS), len(MEMORIES)


class Reading(NamedTuple):
    """What the network makes of each joint."""

    mean: Values  # (joints, dimensions), as are the next two.
    sd: Values
    confidence: Values  # From 0, no better than knowing nothing of the joint, to 1.
    evidence: Values  # The log likelihood ratio of accelerated wear.
    weight: Values  # From 0, not to be used, to 1. It falls for input unlike the training's.

    @property
    def latent(self) -> Values:
        """Zero is unchanged, or unknown."""
        latent = self.weight[:, None] * self.mean + 0.0
        # One misread jolt makes for much backlash, and a policy may not look at the confidence.
        latent[:, -1] *= library(latent).clip(self.confidence[:, -1] / BLIND, 0, 1)
        return latent


class Comparison(NamedTuple):
    """Of each memory with the baseline, as (joints, memories, dimensions)."""

    means: Values
    scales: Values  # Of a Laplace distribution.
    trust: Values  # From 0 to 1: how well the dimension was seen at both times.
    odds: Values  # (joints, memories): the log odds of accelerated wear.


def shapes() -> dict[str, tuple[int, int]]:
    """The inputs and the outputs of each linear map."""
    return {
        "compare0": (4 * AVERAGES + 2 * len(READS) + 2, 128),
        "compare1": (128, 96),
        "compare2": (96, 2 * _SIZE + 3),
        "direct": (FRICTION.stop, 3),
        "weigh0": (_TIMES * (3 * _SIZE + 1), 64),
        "weigh1": (64, (_TIMES + 1) * _SIZE),
    }


def read(
    weights: Mapping[str, Values], summaries: Values, counts: Values
) -> tuple[Reading, Reading]:
    """From (joints, the baseline and each memory, 2, averages) and their counts of windows.

    The first reading follows a step promptly. The second is of the longest memory alone.
    """
    xp, found, prior = library(summaries), compare(weights, summaries, counts), weights["prior_sd"]
    unusual = (describe(summaries[:, -1, :, FRICTION]) - weights["centre"]) @ weights["whitener"]
    weight = (counts[:, -1] >= FEWEST_WINDOWS) / xp.clip((unusual**2).sum(1), 1, None) ** 2
    weight = weight * xp.clip(summaries[:, -1, 1, :CURVES].sum(1) / LEAST_COVERED, 0, 1)
    evidence, most = found.odds[:, -1] - weights["prior_odds"], xp.amax(found.trust, 1)

    def reading(mean: Values, scale: Values, widening: Values) -> Reading:
        """What has not been seen is as wide as the prior, whatever else the joint suggests."""
        sd = xp.maximum(scale * widening, prior * (1 - weight[:, None] * most))
        return Reading(mean, sd, xp.clip(1 - sd / prior, 0, 1), evidence, weight)

    prompt = reading(*weigh(weights, found, counts), weights["widening"][0])
    return prompt, reading(found.means[:, -1], found.scales[:, -1], weights["widening"][1])


def describe(summaries: Values) -> Values:
    """The averages in summaries, and how much lies behind each."""
    xp, weight = library(summaries), summaries[..., 1, :] + 1e-3
    return xp.concatenate([xp.arcsinh(summaries[..., 0, :] / weight), xp.log(weight) / 3 + 1], -1)


def sharpness(summaries: Values) -> Values:
    """For each memory, the precision of the change in each of the trunk's reads."""
    precision = summaries[..., 1, GEAR]
    return precision[:, :1] * precision[:, 1:] / (precision[:, :1] + precision[:, 1:] + 1e-6)


def compare(weights: Mapping[str, Values], summaries: Values, counts: Values) -> Comparison:
    xp, told = library(summaries), describe(summaries)
    then, now = told[:, :1] + 0 * told[:, 1:], told[:, 1:]
    weight = summaries[..., 1, :]
    both = like((weight[:, :1] > 0) & (weight[:, 1:] > 0), told)
    change = 2 * (now - then)[..., :AVERAGES] * both

    # The latent's own formulas, on what the trunk has read.
    reads = xp.sinh(told[..., GEAR])
    gap, ratios = xp.sinh(xp.clip(reads[..., 0], 0, 8)), reads[:, 1:] - reads[:, :1]
    added = xp.arcsinh(gap[:, 1:] - gap[:, :1]) / SCALES[4]
    own = xp.stack([added, ratios[..., 1] / SCALES[3], ratios[..., 2] / SCALES[1]], -1)
    own, sharp = xp.clip(own, -5, 5) * both[..., GEAR], xp.log(sharpness(summaries) + 0.01)

    seen = _seen(counts)[..., None]
    counted = [seen[:, 1:], seen[:, :1] + 0 * seen[:, 1:]]
    inputs = xp.concatenate([now, then[..., AVERAGES:], change, own, sharp, *counted], -1)
    hidden = relu(linear(weights, "compare1", relu(linear(weights, "compare0", inputs))))
    found = linear(weights, "compare2", hidden)
    mean, scale = found[..., :_SIZE], xp.exp(xp.clip(found[..., _SIZE : 2 * _SIZE], -4, 2))

    # The gear is the trunk's to read, and is taken to have changed only as far as that is trusted.
    friction = mean[..., :3] + linear(weights, "direct", change[..., FRICTION])
    trust = (1 + xp.tanh(sharp[..., [1, 0]] - 0.5 + found[..., -3:-1])) / 2
    gear = trust * own[..., [1, 0]] * (1 + xp.tanh(mean[..., 3:]))
    trust = xp.concatenate([1 + 0 * friction, trust], -1)
    scale = scale * (1 - 0.8 * trust)
    return Comparison(xp.concatenate([friction, gear], -1), scale, trust, found[..., -1])


def weigh(weights: Mapping[str, Values], own: Comparison, counts: Values) -> tuple[Values, Values]:
    """One latent and its scales, from those of each memory."""
    xp, means, scales = library(counts), own.means, own.scales
    apart = (means - xp.roll(means, 1, 1)) / (scales + xp.roll(scales, 1, 1))
    inputs = [means, xp.log(scales), xp.arcsinh(abs(apart)), _seen(counts)[:, 1:, None]]
    hidden = relu(linear(weights, "weigh0", xp.concatenate(inputs, -1).reshape(len(means), -1)))
    found = xp.clip(linear(weights, "weigh1", hidden), -15, 15).reshape(len(means), -1, _SIZE)
    shares = xp.exp(found[:, 1:]) / xp.exp(found[:, 1:]).sum(1)[:, None]
    return (shares * means).sum(1), (shares * scales).sum(1) * xp.exp(found[:, 0] / 4)


def _seen(counts: Values) -> Values:
    xp = library(counts)
    return xp.log1p(xp.clip(counts, 0, MOST_WINDOWS)) - 2
