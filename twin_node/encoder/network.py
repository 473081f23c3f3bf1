"""The network: a causal temporal convolution, shared by all joints."""

import torch
from torch import Tensor, nn

from twin_node.encoder.latent import SHIFTS
from twin_node.encoder.windows import CHANNELS

WIDTH = 24
DILATIONS = (1, 3, 9)
"""With kernels of three, a step sees 27 steps back: enough for a reversal and its ringing."""

POSITION_ERROR_UNIT = 1e-3
"""rad: a typical tracking error."""

LARGEST_INPUT = 1e3
"""Inputs are cut off here, far beyond anything physical, so that no product of them overflows."""

MOST_PRECISION = 1000.0
"""In prior units. It allows a friction shift good to 0.8%, better than healthy friction repeats."""


def squash(values: Tensor) -> Tensor:
    """Linear near zero and logarithmic beyond one, so that outliers do not swamp the rest."""
    return values.sign() * values.abs().log1p()


def features(window: Tensor) -> Tensor:
    """Signals of order one, zero where they are missing, and flags that say which are."""
    known = ~window.isnan()
    filled = torch.where(known, window, 0.0).clamp(-LARGEST_INPUT, LARGEST_INPUT)
    velocity, friction, load, excess, command, error, temperature, vibration = filled.unbind(1)
    has = dict(zip(CHANNELS, known.float().unbind(1), strict=True))
    direction = torch.tanh(10 * velocity)
    signals = [
        velocity,
        velocity.abs(),
        direction,
        friction,
        load.abs() / 2,
        load * direction / 2,
        3 * excess,
        3 * excess * direction,
        3 * excess * direction / (0.5 + friction.abs()),
        command,
        error * direction / POSITION_ERROR_UNIT,
        has["temperature"] * (temperature - 35) / 20,
        has["vibration"] * (vibration - 1),
    ]
    flags = [has[name] for name in CHANNELS[2:]]
    return torch.cat([squash(torch.stack(signals, 1)), torch.stack(flags, 1)], 1)


class CausalLayer(nn.Module):
    """A residual convolution in which no step sees a later one."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(WIDTH, WIDTH, 3, dilation=dilation)
        self.history = 2 * dilation

    def forward(self, steps: Tensor) -> Tensor:
        return steps + torch.relu(self.convolution(nn.functional.pad(steps, (self.history, 0))))


class Network(nn.Module):
    """From windows (batch, channels, steps) to the evidence and precision that `pool` takes."""

    def __init__(self) -> None:
        super().__init__()
        inputs = features(torch.zeros(1, len(CHANNELS), 1)).shape[1]
        self.trunk = nn.Sequential(nn.Conv1d(inputs, WIDTH, 1), *map(CausalLayer, DILATIONS))
        self.head = nn.Sequential(
            nn.Linear(2 * WIDTH, 96),
            nn.SiLU(),
            nn.Linear(96, 64),
            nn.SiLU(),
            nn.Linear(64, 2 * len(SHIFTS)),
        )

    def forward(self, window: Tensor) -> tuple[Tensor, Tensor]:
        steps = self.trunk(features(window))
        # The mean carries what friction does throughout; the peak, what one reversal does.
        summary = self.head(torch.cat([steps.mean(2), steps.amax(2)], 1))
        shift, log_precision = summary[:, : len(SHIFTS)], summary[:, len(SHIFTS) :]
        precision = 1 / (torch.exp(-2 * log_precision.clamp(min=-10)) + 1 / MOST_PRECISION)
        return precision * shift, precision
