"""What each simulated joint is asked to do, and what loads its link meanwhile."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.tools.training.sampler import Sampler
from twin_node.tools.training.units import TIMES, Units

_Style = Callable[[Array], Array]

WARM_UP = 0.5
"""Seconds that are left out while the controller takes hold."""


@dataclass(frozen=True)
class Program:
    """Arrays are (samples, `TIMES`, joints)."""

    velocity: Array
    load: Array  # Gravity's, and the neighbouring joints'. A model of the links knows it.
    ground: Array
    stance: Mask
    push: Array  # From outside, and unknown to any model.


def draw(t: Array, units: Units, sampler: Sampler) -> Program:
    each, seconds = Sampler((TIMES, *sampler.shape), sampler.rng), t[:, None, None]
    same = sampler.bernoulli(0.5)

    def style(values: Array) -> Array:
        """Often the same on every day."""
        return np.asarray(np.where(same, values[0], values))

    stride = 2 * np.pi * style(each.scale(1.0, 3.5)) * seconds + each.even(0, 6)
    gait = np.sin(stride) + sampler.normal(0.5) * np.sin(2 * stride + sampler.even(0, 6))
    moves = style(each.even(0, 1)) < 0.45
    velocity = np.where(moves, _moves(t, each, style), _sweeps(t, each, style))
    walks = units.leg & sampler.bernoulli(0.85)
    velocity = np.where(walks, 1.3 * gait, velocity) * np.exp(~same * each.normal(0.3))
    velocity *= np.minimum(2 * seconds / WARM_UP, 1)

    angle = np.cumsum(velocity, 0) * (t[1] * sampler.scale(0.25, 1.4)) + each.even(-3, 3)
    weight = sampler.bernoulli(0.5) * sampler.scale(0.03, 6)
    coupling = sampler.bernoulli(0.75) * units.link * sampler.scale(0.1, 3)
    load = weight * np.sin(angle) + coupling * each.wave(t, 0.1, 1.2, np.where(walks, 3, 1))

    down = np.maximum(np.sin(stride + sampler.even(0, 6)) - sampler.even(-0.3, 0.3), 0) * walks
    ground = np.minimum(3 * down, 1) * sampler.normal(12) * (1 + down) / 2
    into = (seconds - each.even(0, t[-1])) / each.scale(0.3, 2.5)
    size = each.bernoulli(0.2 * (np.arange(TIMES)[:, None] > 0)) * each.scale(0.1, 3)
    push = np.clip(3 - 3 * abs(into), 0, 1) * size * np.sign(each.normal(1))
    return Program(velocity, load, ground, down > 0, push)


def _sweeps(t: Array, each: Sampler, style: _Style) -> Array:
    """From smooth waves to brisk ones between pauses."""
    pause = style(each.bernoulli(0.3) * each.even(0.2, 0.8))
    plateau = style(0.2 + each.bernoulli(0.3) * each.scale(0.5, 4))
    wave = each.wave(t, 0.12, 1.0, style(each.scale(0.3, 1.6)))
    beyond = np.maximum(abs(wave) - pause, 0)
    size = np.tanh(plateau * (1 + pause) * beyond**2 / (beyond + pause / 3 + 1e-9))
    return np.asarray(np.sign(wave) * size * (1.3 / np.tanh(plateau)))


def _moves(t: Array, each: Sampler, style: _Style) -> Array:
    """From stop to stop, with a dwell at each: from minimum jerk to nearly a trapezoid."""
    period, dwell = style(each.scale(0.6, 3.0)), style(each.even(0.0, 0.35))
    count = t[:, None, None] / period + each.even(0, 1)
    move = np.floor(count)
    into = np.minimum((count - move) / (1 - dwell), 1)
    stops = [np.sin(each.even(1, 3) * move**2), np.sin(each.even(1, 3) * move)]
    peak = (1 - 2 * (move % 2)) * (0.9 + 1.1 * stops[0]) + 0.7 * stops[1]
    shape = (4 * into * (1 - into) + 1e-9) ** style(np.minimum(each.even(0.7, 2.6), 2))
    return np.asarray(1.6 * peak * shape * (into < 1))
