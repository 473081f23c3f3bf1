"""What every network here is made and fitted with."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

import torch
from rich.console import Console
from rich.progress import track
from torch import Tensor, nn

Weights: TypeAlias = dict[str, Tensor]


def minimise(
    loss: Callable[[], Tensor],
    parameters: Iterable[Tensor],
    updates: int,
    rate: float,
    decay: float = 0.05,
) -> None:
    """AdamW over one cycle of the learning rate."""
    weights = list(parameters)
    optimiser = torch.optim.AdamW(weights, rate, betas=(0.9, 0.98), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, updates + 10, pct_start=0.1)
    for _ in track(range(updates), "Training", console=Console(stderr=True), transient=True):
        optimiser.zero_grad()
        loss().backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        schedule.step()


def laplace(error: Tensor, scale: Tensor) -> Tensor:
    """The negative log likelihood of long-tailed errors, weighted by the root of their scale.

    Unweighted, it would spend all its effort on what is easy already.
    """
    return (scale.log() + error.abs() / scale) * scale.detach().sqrt()


def new_maps(shapes: Mapping[str, tuple[int, int]]) -> Weights:
    """Linear maps, of which the narrow ones, which give outputs, start small."""
    weights: Weights = {}
    for name, (rows, columns) in shapes.items():
        size = (1.0 if columns > 32 else 0.1) / max(rows, 32) ** 0.5
        weights[name] = nn.Parameter(size * torch.randn(rows, columns))
        weights[f"{name}_bias"] = nn.Parameter(torch.zeros(columns))
    return weights
