"""Fits each joint's learned residual to the prediction error on its recordings."""

import numpy as np
import torch
from torch import Tensor, nn

from twin_node.common.signals import Array
from twin_node.core.encoder.perceptron import Perceptron
from twin_node.tools.training.fitting import minimise

WIDTH, BATCH, LEARNING_RATE = 24, 256, 5e-3

EPOCHS, MOST_UPDATES = 20, 2000
"""More passes than this begin to learn the recordings by heart."""

MOST_WORK = 40_000
"""Updates × joints: about a minute of one core."""

JITTER = 0.05
"""Noise on the inputs, which are of order one. It keeps the fit smooth between the programs."""


def fit_own(inputs: list[Array], missed: list[Array]) -> list[Perceptron]:
    """One network for each joint's (samples, inputs) and (samples,), all fitted side by side."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    counts = torch.tensor([len(each) for each in missed])[:, None]
    firsts = counts.cumsum(0) - counts
    x, y = (torch.from_numpy(np.concatenate(each, dtype=np.float32)) for each in (inputs, missed))
    network = _new_perceptron(x.shape[1], WIDTH, 1, len(counts))

    def misfit() -> Tensor:
        rows = firsts + torch.randint(2**31, (len(counts), BATCH)) % counts
        shaken = x[rows] + JITTER * torch.randn(BATCH, x.shape[1])
        return nn.functional.smooth_l1_loss(network(shaken)[..., 0], y[rows], beta=0.3)

    updates = min(EPOCHS * int(counts.max()) // BATCH, MOST_UPDATES, MOST_WORK // len(counts))
    minimise(misfit, network, updates, LEARNING_RATE)
    arrays = network.map(lambda weights: weights.detach().numpy())
    return [Perceptron(*(weights[k].copy() for weights in arrays)) for k in range(len(counts))]


def _new_perceptron(inputs: int, width: int, outputs: int, *copies: int) -> Perceptron:
    """Random hidden layers, and an output of zero."""

    def layer(rows: int, columns: int, scale: float) -> nn.Parameter:
        return nn.Parameter(scale * torch.randn(*copies, rows, columns) / rows**0.5)

    hidden = layer(inputs, width, 1), layer(1, width, 0.3), layer(width, width, 1)
    return Perceptron(
        *hidden, layer(1, width, 0), layer(width, outputs, 0), layer(inputs, outputs, 0)
    )
