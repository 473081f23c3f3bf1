"""Fits the trunk to short records of very many joints."""

import torch
from torch import Tensor

from twin_node.core.encoder import trunk
from twin_node.tools.training.examples import Examples
from twin_node.tools.training.fitting import Weights, laplace, minimise, new_maps
from twin_node.tools.training.units import TIMES

JOINTS, WINDOWS, LEARNING_RATE = 12, 2, 4e-3
"""In an update: joints, and the windows of each of their days."""

ALONE, POOLED, CHANGE = torch.tensor([[1.0, 1.5, 0.3], [0.5, 0.5, 0.0], [0.2, 1.2, 0.6]])
"""What each of the trunk's reads counts for: in a window, over a day's, and from day to day.
Only changes are asked for in the end, and many errors cancel in them. They come to count
gradually, since at first the best guess of any change is none, and the trunk would stay at that."""

TWIST, BEFORE, AFTER = 2.0, slice(6, 38, 2), slice(13, 45, 2)
"""The trunk is also asked how far the gear twists around each of its moments, which teaches it
where to look far sooner than one number a window does. This is what that counts for, and where."""


def fit_trunk(examples: Examples, updates: int) -> Weights:
    weights, twisting = new_maps(trunk.shapes()), new_maps({"twist": (trunk.LAYERS[-1][-1], 1)})
    names = "fine", "constants", "reads", "eventful", "crossed", "twist"
    fine, constants, reads, eventful, crossed, twist = (
        torch.from_numpy(getattr(examples, name)) for name in names
    )
    # What can show little, slowly sampled or held on one flank, is drawn less often.
    chances = (eventful.sum(2).amin(1) >= WINDOWS) * (1 + 3 * crossed.any(2).float().mean(1))
    chances *= 1 + 1.5 * torch.from_numpy(examples.rate > 200)
    drawn = enumerate(torch.multinomial(chances, updates * JOINTS, True).reshape(updates, -1))

    def misfit() -> Tensor:
        update, rows = next(drawn)
        odds = eventful[rows] * (1 + 0.5 * crossed[rows] + torch.rand(eventful[rows].shape))
        chosen = rows[:, None, None], torch.arange(TIMES)[:, None], odds.topk(WINDOWS).indices
        known = constants[rows, :, None].expand(-1, -1, WINDOWS, -1)
        moments = trunk.moments(weights, fine[chosen].flatten(0, 2).float(), known.flatten(0, 2))
        found = trunk.pooled(weights, moments)
        sums, precision = (each.reshape(JOINTS, TIMES, WINDOWS, -1) for each in found)
        alone = laplace(sums / precision - reads[rows, :, None], precision.rsqrt())
        pooled = sums.sum(2) / precision.sum(2) - reads[rows]
        loss: Tensor = ALONE * alone.mean(2) + POOLED * pooled.abs()
        loss += (update / updates) ** 2 * CHANGE * (pooled - pooled.roll(1, 1)).abs()
        true = twist[chosen].flatten(0, 2)
        twisted = (true[:, AFTER] - true[:, BEFORE]).abs().asinh()
        missed = trunk.linear(twisting, "twist", moments)[..., 0] - twisted
        return loss.sum(-1).mean() + TWIST * torch.square(missed).mean()

    minimise(misfit, [*weights.values(), *twisting.values()], updates, LEARNING_RATE)
    return {name: values.detach() for name, values in weights.items()}
