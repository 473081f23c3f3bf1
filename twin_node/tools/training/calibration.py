"""Turns the readout's scales into calibrated sds, and teaches it what familiar input looks like."""

import torch
from torch import Tensor, nn

from twin_node.model.latent import NINETY_PERCENT
from twin_node.tools.training.examples import Examples
from twin_node.tools.training.fitting import pooled, summarise_all
from twin_node.tools.training.network import Readout, Trunk, describe

FAMILIAR = 0.99
"""The share of simulated joints whose input is given its full weight."""


class Calibrated(nn.Module):
    """A readout, adjusted on examples that it was not fitted to.

    It returns means, standard deviations, the log likelihood ratio of accelerated wear, and the
    strangeness of the input: its squared Mahalanobis distance, over the largest familiar one.
    """

    def __init__(self, trunk: Trunk, readout: Readout, examples: Examples) -> None:
        super().__init__()
        self.readout = readout.requires_grad_(False)
        summaries, counts = pooled(*summarise_all(trunk, examples))
        mean, scale, _ = readout(summaries, counts)
        errors = (mean - torch.from_numpy(examples.truth)).abs() / scale
        self.widening = errors.quantile(0.9, 0) / NINETY_PERCENT
        self.prior_odds = torch.from_numpy(examples.accelerated).mean().logit()

        seen = describe(summaries[:, 1])
        self.centre = seen.mean(0)
        covariance = seen.T.cov() + 1e-3 * torch.eye(seen.shape[1])
        self.whitener = torch.linalg.cholesky(torch.linalg.inv(covariance))
        self.whitener /= self._distance(summaries).quantile(FAMILIAR).sqrt()

    def forward(self, summaries: Tensor, counts: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        mean, scale, odds = self.readout(summaries, counts)
        return mean, scale * self.widening, odds - self.prior_odds, self._distance(summaries)

    def _distance(self, summaries: Tensor) -> Tensor:
        return torch.square((describe(summaries[:, 1]) - self.centre) @ self.whitener).sum(1)
