"""Long records as the trunk has summarised them, and the states that a twin could be in on them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from twin_node.common.signals import Array, Mask
from twin_node.core.encoder.summaries import AVERAGES, FRICTION, GEAR, KEPT, MEMORIES, summarise
from twin_node.core.encoder.windows import Windows
from twin_node.sim.backend import map_leaves
from twin_node.tools.training.examples import Examples
from twin_node.tools.training.fitting import Weights

STEPPED = 0.4
"""The share of states that follow a sudden change from one day's joint to another's."""

NO_FRICTION, NO_GEAR = 0.08, 0.08
"""The shares without either part of the baseline: in a training loop, and after an upgrade."""


@dataclass(frozen=True)
class Histories:
    """The fields of `Examples`, with summaries in place of windows."""

    summaries: Array  # (joints, days, windows, 2, averages)
    usable: Mask
    disturbed: Mask
    crossed: Mask
    truth: Array
    accelerated: Array
    rate: Array
    kind: Array

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, rows: NDArray[np.integer[Any]] | slice) -> "Histories":
        return map_leaves(lambda column: column[rows], self)

    @classmethod
    def of(cls, weights: Weights, examples: Examples) -> "Histories":
        def of_joints(own: Examples) -> Tensor:
            shape = own.usable.shape
            coarse, fine = (
                torch.from_numpy(x).flatten(0, 2).float() for x in (own.coarse, own.fine)
            )
            constants, vibration = (
                torch.from_numpy(x).flatten(0, 1).repeat_interleave(shape[2], 0)
                for x in (own.constants, own.vibration)
            )
            found = summarise(weights, Windows(coarse, fine, constants), vibration)
            return torch.nan_to_num(found.reshape(*shape, 2, AVERAGES))

        found = torch.cat([of_joints(examples[k : k + 2]) for k in range(0, len(examples), 2)])
        rest = (getattr(examples, name) for name in list(cls.__annotations__)[1:])
        return cls(found.numpy(), *rest)


class States(NamedTuple):
    summaries: Tensor  # As the readout takes them, with their counts.
    counts: Tensor
    truth: Tensor
    accelerated: Tensor
    fresh: Tensor  # (states, memories): the share of each that is of the joint as it now is.


def settled(histories: Histories) -> States:
    """Each joint at the end of its first later day."""
    windows, none = histories.usable.shape[2], torch.zeros(len(histories), dtype=torch.long)
    return _states(histories, torch.arange(len(none)), none + 1, none + windows, none, none > 0)


def after_step(histories: Histories, windows: int) -> States:
    """Each joint, so many windows after it changed from its second later day to its first."""
    none = torch.zeros(len(histories), dtype=torch.long)
    return _states(
        histories, torch.arange(len(none)), none + 1, none + windows, none + 2, none == 0
    )


def drawn(histories: Histories, rows: Tensor) -> States:
    """These joints early or late in a day, after a step, or without a part of the baseline."""
    count, day = len(rows), torch.randint(1, 3, rows.shape)
    stepped, windows = torch.rand(count) < STEPPED, histories.usable.shape[2]
    whole = ~stepped & (torch.rand(count) < 0.7)
    since = torch.where(whole, windows, ((windows + 1) ** torch.rand(count)).long())
    before = torch.where(torch.rand(count) < 0.4, 0, 3 - day)
    states = _states(histories, rows, day, since, before, stepped, shuffled=True)
    for part, share in ((FRICTION, NO_FRICTION), (GEAR, NO_GEAR)):
        states.summaries[torch.rand(count) < share, 0, :, part] = 0
    states.summaries[torch.rand(count) < NO_GEAR / 2, 1:, :, GEAR] = 0  # As with new weights.
    return states


def _states(
    histories: Histories,
    rows: Tensor,
    day: Tensor,
    since: Tensor,
    before: Tensor,
    stepped: Tensor,
    shuffled: bool = False,
) -> States:
    """After `since` windows of a `day`, which if `stepped` followed the day `before`."""
    names = "summaries", "usable", "disturbed", "truth", "accelerated"
    summaries, usable, disturbed, truth, accelerated = (
        torch.from_numpy(getattr(histories, name)) for name in names
    )
    count, windows = len(rows), usable.shape[2]
    kept = torch.tensor(KEPT, dtype=torch.float32)[:, None]
    longest = (torch.tensor(MEMORIES) == MEMORIES[-1])[:, None]
    # Ages count back from a window drawn at random, since any stretch of a day is like another.
    ages = (torch.randint(windows, (count, 1)) * shuffled - 1 - torch.arange(windows)) % windows

    def weights(of: Tensor, young: Tensor) -> Tensor:
        """(states, memories, windows). A memory fades only with the windows that it takes."""
        taken = (usable[rows, of] & young)[:, None] & ~(disturbed[rows, of][:, None] & longest)
        later = taken.float() @ (ages[:, :, None] < ages[:, None]).float()
        return taken * kept**later

    now = weights(day, ages < since[:, None])
    old = weights(before, stepped[:, None])
    room = 1 / (1 - kept) - now.sum(2, keepdim=True)
    old = old * room / old.sum(2, keepdim=True).clamp(min=1e-6)
    then = usable[rows, 0] & (
        (torch.rand(count, windows) < 0.5 + torch.rand(count, 1)) | (not shuffled)
    )

    def total(weight: Tensor, of: Tensor | int) -> Tensor:
        return weight @ summaries[rows, of].flatten(2)

    sums = torch.cat([total(then[:, None].float(), 0), total(now, day) + total(old, before)], 1)
    counts = torch.cat([then.sum(1, keepdim=True), now.sum(2) + old.sum(2)], 1)
    means = (sums / counts.clamp(min=1e-6)[..., None]).reshape(count, -1, 2, AVERAGES)
    fresh = now.sum(2) / counts[:, 1:].clamp(min=1e-6)
    return States(means, counts, truth[rows, day], accelerated[rows, day], fresh)
