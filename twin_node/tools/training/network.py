"""The network, shared by all joints, in two parts.

`Trunk`, a causal temporal convolution, turns one window into a summary. Summaries are weighted
sums, so the mean of many is a summary of them all. `Readout` compares the mean summary of late
with the one at baseline, which cancels what the joint, its sensors and its model always had.
"""

import torch
from torch import Tensor, nn

from twin_node.core.encoder.windows import CHANNELS, MOST_WINDOWS, STEPS
from twin_node.model.latent import SHIFTS
from twin_node.tools.training.features import FIXED, features, squash

WIDTH = 24
DILATIONS = (1, 2, 4, 8)
"""On pairs of steps, the last layer then sees 320 ms back: a reversal and its ringing."""

LEARNED = 12
"""Averages beyond the fixed ones, for which the trunk chooses both what to average and when."""

AVERAGES = FIXED + LEARNED
OUTPUTS = len(SHIFTS) + 1
"""The latent, then the total backlash."""

LARGEST_INPUT = 100.0
"""Inputs are cut off here, beyond anything physical, so that one wild sample is soon forgotten."""


class CausalLayer(nn.Module):
    """A dilated residual convolution over (steps, batch, channels). No step sees a later one.

    It is written as a matrix product, which at this size trains twice as fast as `Conv1d`.
    """

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.taps, self.dilation = nn.Linear(2 * WIDTH, WIDTH), dilation

    def forward(self, steps: Tensor) -> Tensor:
        earlier = nn.functional.pad(steps[: -self.dilation], (0, 0, 0, 0, self.dilation, 0))
        return steps + torch.relu(self.taps(torch.cat([steps, earlier], 2)))


class Trunk(nn.Module):
    """From windows (batch, channels, steps) to summaries (batch, sums and then weights)."""

    def __init__(self) -> None:
        super().__init__()
        inputs = features(torch.zeros(1, len(CHANNELS), STEPS))[0].shape[1]
        self.layers = nn.Sequential(
            nn.Linear(2 * inputs, WIDTH),
            nn.ReLU(),
            *map(CausalLayer, DILATIONS),
            nn.Linear(WIDTH, 2 * LEARNED),
        )

    def forward(self, windows: Tensor) -> Tensor:
        windows = windows.clamp(-LARGEST_INPUT, LARGEST_INPUT).where(~windows.isnan(), torch.nan)
        inputs, sums, weights = features(windows)
        pairs = torch.unflatten(inputs, 2, (-1, 2)).permute(2, 0, 1, 3).flatten(2)
        value, gate = self.layers(pairs).split(LEARNED, 2)
        weight = torch.sigmoid(2 * gate - 2)
        return torch.cat([sums, (weight * value).mean(0), weights, weight.mean(0)], 1)


def describe(summary: Tensor) -> Tensor:
    """The averages in a summary, and how much lies behind each."""
    sums, weights = torch.split(summary, AVERAGES, -1)
    return torch.cat([squash(sums / (weights + 1e-3)), (weights + 1e-3).log() / 3 + 1], -1)


class Readout(nn.Module):
    """From (batch, baseline and now, summary) and their counts of windows, to the estimates.

    It returns the outputs' means and Laplace scales, and the log odds of accelerated wear.
    """

    def __init__(self) -> None:
        super().__init__()
        inputs, outputs = 4 * AVERAGES + 2, 2 * OUTPUTS + 1
        self.direct = nn.Linear(inputs, outputs)
        self.deep = nn.Sequential(
            nn.Linear(inputs, 96),
            nn.SiLU(),
            nn.Linear(96, 64),
            nn.SiLU(),
            nn.Linear(64, outputs),
        )
        nn.init.zeros_(self.direct.weight)

    def forward(self, summaries: Tensor, counts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        then, now = describe(summaries).unbind(1)
        difference = 2 * (now - then) * (counts[:, :1] > 0)
        seen = (1 + counts.clamp(max=MOST_WINDOWS)).log() - 2
        inputs = torch.cat([now, difference, seen], 1)
        outputs = self.direct(inputs) + self.deep(inputs)
        mean, log_scale, odds = outputs.split(OUTPUTS, 1)
        return mean, log_scale.clamp(-5, 2).exp(), odds[:, 0]
