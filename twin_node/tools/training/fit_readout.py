"""Fits the readout to long records, and calibrates it on others."""

import torch
from torch import Tensor, nn

from twin_node.core.encoder import readout
from twin_node.core.encoder.summaries import FRICTION
from twin_node.core.encoder.trunk import READS
from twin_node.model.latent import NINETY_PERCENT
from twin_node.tools.training.fitting import Weights, laplace, minimise, new_maps
from twin_node.tools.training.histories import Histories, drawn, settled

BATCH, LEARNING_RATE = 256, 3e-3

DECAY = 0.3
"""Of the weights. There are few enough joints here to learn by heart."""

SELDOM = 2.0
"""How much more often the few joints that show their stiffness are drawn."""

FAMILIAR = 0.99
"""The share of simulated joints whose input is given its full weight."""


def fit_readout(histories: Histories, updates: int) -> Weights:
    """Each memory's answer is fitted where it is of one joint, and their blend everywhere."""
    weights = new_maps(readout.shapes())
    stiffness = readout.sharpness(settled(histories).summaries)[:, -1, READS.index("stiffness")]
    chances = 1.0 + SELDOM * (stiffness > 2)

    def misfit() -> Tensor:
        states = drawn(histories, torch.multinomial(chances, BATCH, True))
        means, scales, _, odds = found = readout.compare(weights, states.summaries, states.counts)
        mean, scale = readout.weigh(weights, found, states.counts)
        pure = states.fresh > 0.95
        each = laplace(means - states.truth[:, None], scales).sum(2) * pure
        phase = nn.functional.binary_cross_entropy_with_logits(
            odds[:, -1], states.accelerated, weight=pure[:, -1].float()
        )
        return laplace(mean - states.truth, scale).sum(1).mean() + 2 * each.mean() + phase / 4

    minimise(misfit, weights.values(), updates, LEARNING_RATE, DECAY)
    return {name: values.detach() for name, values in weights.items()}


def calibrate(weights: Weights, histories: Histories) -> Weights:
    """What turns scales into sds whose 90% intervals hold, and what familiar input looks like.

    Strangeness is the Mahalanobis distance of the friction's averages, over the largest familiar.
    """
    states = drawn(histories, torch.arange(len(histories)).repeat(8))
    answered = states.counts[:, -1] >= readout.FEWEST_WINDOWS
    summaries, counts, truth, accelerated, fresh = (each[answered] for each in states)
    means, scales, *_ = found = readout.compare(weights, summaries, counts)
    mean, scale = readout.weigh(weights, found, counts)
    errors = (mean - truth) / scale, ((means[:, -1] - truth) / scales[:, -1])[fresh[:, -1] > 0.95]

    seen = readout.describe(summaries[:, -1, :, FRICTION])
    covariance = seen.T.cov() + 1e-2 * torch.eye(seen.shape[1])
    whitener = torch.linalg.cholesky(torch.linalg.inv(covariance))
    whitener /= ((seen - seen.mean(0)) @ whitener).norm(dim=1).quantile(FAMILIAR)
    return weights | {
        "widening": torch.stack([each.abs().quantile(0.9, 0) for each in errors]) / NINETY_PERCENT,
        "prior_sd": truth.abs().quantile(0.9, 0) / NINETY_PERCENT,
        "prior_odds": accelerated.mean().logit(),
        "centre": seen.mean(0),
        "whitener": whitener,
    }
