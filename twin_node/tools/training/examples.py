"""Labelled windows of simulated joints, each at its baseline and on two later days."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from twin_node.common.signals import Array, Mask
from twin_node.core.encoder.trunk import USUAL_STIFFNESS
from twin_node.core.encoder.windows import (
    FINE,
    FINE_STEPS,
    NEW_STEPS,
    WINDOW,
    Windower,
    Windows,
)
from twin_node.model.latent import CROSSING_TIME, true_latent
from twin_node.sim.backend import map_leaves
from twin_node.tools.training.observed import Observed, observe
from twin_node.tools.training.sampler import Sampler
from twin_node.tools.training.trials import CYCLE, PEAK_TORQUE, Trial, run
from twin_node.tools.training.units import TIMES, Units, at_baseline, draw

STRIDES = (1, 1, 1, 1, 1, 1, 2, 2, 4, 5, 5, 10)
"""Cycles between the samples of each group of joints: from 500 Hz to 50. Faster is as 500 Hz."""

WITHHELD = {"position_error": 0.5, "twist": 0.8}
"""The share of joints without each optional input. Most robots send joint states alone."""

SPARSE = 8
"""Points of the fine grid between those of which the truth is kept."""

CONTACT = 0.3
"""The push, in units of friction, from which the twin calls a window disturbed."""

_Tree = TypeVar("_Tree")


@dataclass(frozen=True)
class Examples:
    """Arrays are (joints, `TIMES`, ...), but for the last two, which are (joints, ...)."""

    coarse: NDArray[np.float16]  # (..., windows, signals, steps), as is the next.
    fine: NDArray[np.float16]
    constants: Array
    vibration: Array
    usable: Mask  # (..., windows), as are the next three.
    eventful: Mask
    disturbed: Mask
    crossed: Mask  # Where the gear changes flanks.
    twist: Array  # (..., windows, points): the true one, in crossing times.
    truth: Array  # The latent.
    reads: Array  # What the trunk is to read.
    accelerated: Array  # 1 in the last phase of wear, else 0.
    rate: Array  # Hz
    kind: Array  # 0 for an arm, 1 for a leg and 2 for a position servo.

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, rows: NDArray[np.integer[Any]] | slice) -> "Examples":
        return map_leaves(lambda column: column[rows], self)


def joined(parts: list[_Tree]) -> _Tree:
    return map_leaves(lambda *rows: np.concatenate(rows), *parts)


def simulate(group: int, windows: int, rng: np.random.Generator) -> Iterator[Examples]:
    """A `group` of joints for each of the `STRIDES`, run for so many `windows` a day."""
    sampler = Sampler((group * len(STRIDES),), rng)
    units = draw(sampler)
    trial = run(units, sampler, (windows + 1) * WINDOW)
    for k, stride in enumerate(STRIDES):
        rows = slice(k * group, (k + 1) * group)
        yield _examples(_some(units, rows), _some(trial, rows), stride, Sampler((group,), rng))


def _some(tree: _Tree, joints: slice) -> _Tree:
    return map_leaves(lambda x: np.ascontiguousarray(x[..., joints]) if np.ndim(x) else x, tree)


def _examples(units: Units, trial: Trial, stride: int, sampler: Sampler) -> Examples:
    seen, windower = observe(units, trial, stride, sampler), Windower()
    count = round(len(trial.push) * CYCLE / WINDOW)
    edges = np.searchsorted(seen.signals.t, WINDOW * np.arange(count + 1) - 1e-6)
    made = [windower.update(seen.signals[a:b]) for a, b in pairwise(edges)][1:]
    made = [_lossy(each, sampler.rng) for each in made]

    def by_joint(values: list[Any]) -> Any:
        """From a list over windows of (`TIMES` × joints, ...)."""
        return (
            np.stack(values, 1).reshape(TIMES, -1, len(values), *values[0].shape[1:]).swapaxes(0, 1)
        )

    def by_window(values: Array) -> Array:
        """From cycles, as (joints, `TIMES`, windows, every `SPARSE`th point of the fine grid)."""
        cycles = np.add.outer(NEW_STEPS * np.arange(2, count + 1), range(-FINE_STEPS, 0, SPARSE))
        return values[cycles].transpose(3, 2, 0, 1)

    fine = by_joint([each.fine.astype(np.float16) for each in made])
    each = Sampler((*sampler.shape, TIMES), sampler.rng)
    for name, share in WITHHELD.items():  # A topic may come or go after the baseline.
        fine[sampler.bernoulli(share)[:, None] | each.bernoulli(0.05), :, FINE.index(name)] = np.nan
    saturated = abs(by_window(trial.effort)).max(-1) >= PEAK_TORQUE
    flank = by_window(2 * trial.twist / units.gear.backlash)
    return Examples(
        by_joint([each.coarse.astype(np.float16) for each in made]),
        fine,
        by_joint([each.constants for each in made])[:, :, 0],
        _vibration(units, sampler),
        by_joint([each.informative for each in made]) & ~saturated,
        by_joint([each.eventful for each in made]) & ~saturated,
        abs(by_window(trial.push)).max(-1) > CONTACT,
        np.asarray((flank > 0.9).any(-1) & (flank < -0.9).any(-1)),
        by_window(trial.twist / (seen.speed * CROSSING_TIME)),
        *_truths(units, seen),
        (units.pitting.T > 0).astype(np.float32),
        np.full(sampler.shape, 1 / (stride * CYCLE)),
        units.leg + 2.0 * units.servo,
    )


def _lossy(windows: Windows, rng: np.random.Generator) -> Windows:
    """Samples get lost, and a window may follow a gap."""
    each = Sampler((len(windows.fine), 1, 1), rng)
    middle, length = each.even(0, 1), each.bernoulli(0.03) * each.even(0, 0.1)
    for grid in (windows.coarse, windows.fine[:, :-1]):
        lost = abs(np.linspace(0, 1, grid.shape[-1]) - middle) < length
        np.copyto(grid, np.nan, where=lost)
    windows.fine[each.bernoulli(0.03)[:, 0, 0], :-1, :-NEW_STEPS] = np.nan
    return windows


def _truths(units: Units, seen: Observed) -> tuple[Array, Array]:
    now = seen.friction, units.gear
    then = at_baseline(seen.friction), at_baseline(units.gear)
    latent = true_latent(then, now, seen.speed, seen.load)
    reads = (
        np.arcsinh(units.gear.backlash / (seen.speed * CROSSING_TIME)),
        np.log(units.gear.stiffness * seen.speed / seen.unit / USUAL_STIFFNESS),
        np.log(seen.friction.dry(0 * seen.speed, seen.load) / seen.unit),
    )
    return latent.swapaxes(0, 1), np.stack(reads, -1).swapaxes(0, 1)


def _vibration(units: Units, sampler: Sampler) -> Array:
    """Not all wear shows in vibration, and not all that does has changed the impedance yet."""
    each = Sampler(units.pitting.shape, sampler.rng)
    pits = sampler.bernoulli(0.6) * np.sqrt(units.pitting) + each.bernoulli(0.1) * each.even(0, 1)
    index = np.exp(each.normal(0.1)) + sampler.scale(0.5, 20) * pits
    index[0] = np.nan  # It has no baseline level yet.
    return np.where(sampler.bernoulli(0.4), index, np.nan).T
