"""Labelled windows of simulated joints, at their baseline and now."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from twin_node.common.signals import Array
from twin_node.core.encoder.features import MotionFeatures
from twin_node.core.encoder.windows import CHANNELS, MOST_WINDOWS, MOVING, STEPS, WINDOW, resample
from twin_node.model.latent import CROSSING_TIME, SCALES
from twin_node.sim.backend import map_leaves
from twin_node.tools.training.observed import Observed, observe
from twin_node.tools.training.sampler import Sampler
from twin_node.tools.training.trials import run
from twin_node.tools.training.units import Units, draw

RATES = {50: 2e-3, 100: 2e-3, 125: 2e-3, 250: 2e-3, 500: 2e-3, 1000: 1e-3}
"""The simulation's step in s, by the recording's rate in Hz. A shorter step gets fewer joints."""

GROUP = 100
"""Joints that are turned into windows at a time, which bounds the memory."""

MOMENTS, MOMENT_SECONDS = 32, 2.5
"""Single samples of each joint for the residual, and the stretch that they are drawn from."""

_Tree = TypeVar("_Tree")


@dataclass(frozen=True)
class Examples:
    """One row for each simulated joint."""

    windows: NDArray[np.float16]  # (joints, baseline and now, windows, channels, steps)
    truth: NDArray[np.float32]  # (joints, the latent and then the total backlash)
    accelerated: NDArray[np.float32]  # (joints,) 1 in the last phase of wear, else 0.
    rate: Array  # (joints,) Hz
    history: NDArray[np.float32]  # (joints, moments, features), now.
    missed: NDArray[np.float32]  # (joints, moments): torque that a tracked model leaves.

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, rows: NDArray[np.integer[Any]]) -> "Examples":
        return map_leaves(lambda column: column[rows], self)


def simulate(joints: int, rng: np.random.Generator) -> Examples:
    """That many joints at each rate, or half as many at the fastest."""
    parts = [part for rate in RATES for part in _at_rate(rate, joints, rng)]
    return map_leaves(lambda *rows: np.concatenate(rows), *parts)


def _at_rate(rate: int, joints: int, rng: np.random.Generator) -> Iterator[Examples]:
    joints = max(round(joints * RATES[rate] / max(RATES.values())), 1)
    sampler = Sampler((joints, 1), rng)
    all_units = draw(sampler)
    trial = run(all_units, sampler, rate, RATES[rate], MOST_WINDOWS * WINDOW)
    for first in range(0, joints, GROUP):
        units = _some(all_units, slice(first, first + GROUP))
        sampler = Sampler(units.speed.shape, rng)
        seen = observe(units, _some(trial, slice(first, first + GROUP)), sampler)
        yield Examples(
            _windows(units, seen, sampler),
            _truth(units, seen),
            (units.pitting[:, 0] > 0).astype(np.float32),
            np.full(len(seen.speed), float(rate)),
            *_moments(seen, rng),
        )


def _some(tree: _Tree, joints: slice) -> _Tree:
    return map_leaves(lambda leaf: leaf[..., joints, :] if np.ndim(leaf) > 1 else leaf, tree)


def _truth(units: Units, seen: Observed) -> NDArray[np.float32]:
    law, speed, gear = seen.friction, seen.speed, units.spec.transmission
    sliding, breakaway = law.torque(speed, seen.load, 1.0), law.dry(0 * speed, seen.load)
    then, now = np.concatenate([sliding, breakaway, law.lubricant(speed), gear.stiffness], -1)
    backlash = gear.backlash / (speed * CROSSING_TIME)
    changes = np.hstack([np.log(now / then), np.arcsinh(backlash[1] - backlash[0])]) / SCALES
    return np.hstack([changes, np.arcsinh(backlash[1])]).astype(np.float32)


def _windows(units: Units, seen: Observed, sampler: Sampler) -> NDArray[np.float16]:
    # Not all wear shows in vibration, and not all that does has changed the impedance yet.
    pits = sampler.bernoulli(0.6) * np.sqrt(units.pitting)
    damage = pits + sampler.bernoulli(0.1) * sampler.even(0, 1)
    rise = np.stack([0 * damage, sampler.scale(0.5, 20) * damage])
    vibration = np.exp(sampler.rng.normal(0, 0.1, rise.size)) + rise.ravel()
    signals, rows = seen.signals, len(seen.signals) / MOST_WINDOWS
    pieces = (slice(round(k * rows), round((k + 1) * rows)) for k in range(MOST_WINDOWS))
    windows = np.stack([resample(signals[piece], vibration) for piece in pieces], axis=1)

    # Samples get lost, and so does the torque alone.
    each = Sampler((*windows.shape[:2], 1), sampler.rng)
    for channels, longest in ((slice(0, -1), 10), (CHANNELS.index("excess"), STEPS)):
        distance = abs(np.arange(STEPS) - each.even(0, STEPS))
        lost = each.bernoulli(0.03) & (distance < each.even(0, longest / 2))
        np.moveaxis(windows, 2, 0)[channels][..., lost] = np.nan
    windows = windows.clip(-6e4, 6e4).reshape(2, -1, *windows.shape[1:])
    return windows.swapaxes(0, 1).astype(np.float16)


def _moments(
    seen: Observed, rng: np.random.Generator
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The residual's inputs and targets. The twin tracks the level and the slope of friction."""
    now = map_leaves(lambda x: np.split(x, 2, 1)[1] if x.ndim > 1 else x, seen.signals)
    terms = np.stack([now.friction.T, now.velocity.T], -1)
    sliding = (terms * (abs(terms[..., 1:]) > MOVING)).swapaxes(1, 2)
    tracked = np.linalg.solve(sliding @ terms + 1e-3 * np.eye(2), sliding @ now.excess.T[..., None])
    missed = (now.excess + seen.late).T - (terms @ tracked)[..., 0]

    start = now[: int(np.searchsorted(now.t, MOMENT_SECONDS))]
    history = MotionFeatures().features(start, np.diff(start.t, prepend=start.t[0]))
    rows = rng.integers(len(start) // 5, len(start), MOMENTS)  # Once the filters have settled.
    return history[rows].swapaxes(0, 1).astype(np.float32), missed[:, rows].astype(np.float32)
