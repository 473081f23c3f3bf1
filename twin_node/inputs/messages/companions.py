"""Signals from topics of their own, looked up at the times of the joint states."""

from __future__ import annotations

import math
from copy import copy

import numpy as np

from twin_node.common.signals import Array
from twin_node.inputs.cleaning.hold import ZeroOrderHold
from twin_node.inputs.messages.states import States

KEPT = 256
"""Messages carried into the next batch: joint states may lag a 1 kHz topic by a quarter second."""

FURTHEST_AHEAD = 1.0
"""Seconds. What is stamped further ahead of the newest message is from before a clock jump."""

SAME_TIME = 1e-6
"""Seconds within which two stamps are one: a few times the rounding of Unix time in a double."""


class Timeline:
    """The recent past of some signals, each of which is good for `life` seconds."""

    def __init__(self, columns: int, life: float) -> None:
        self._life = life
        self._t: Array = np.empty(0)
        self._values: Array = np.empty((0, columns))
        self._earlier = ZeroOrderHold(columns)  # Of the messages that are no longer kept.

    def __bool__(self) -> bool:
        return len(self._t) > 0

    def extend(self, t: Array, values: Array) -> None:
        if not len(t):
            return
        past = np.flatnonzero(self._t <= t[-1] + FURTHEST_AHEAD)
        old, kept = past[:-KEPT], past[-KEPT:]
        self._earlier.up_to(self._t[old], self._values[old])
        times = np.concatenate([self._t[kept], t])
        order = np.argsort(times, kind="stable")
        self._t, self._values = times[order], np.concatenate([self._values[kept], values])[order]

    def at(self, t: Array) -> tuple[Array, Array]:
        """The latest value of each column at each time, NaN if too old, and its age."""
        if not self:
            missing = np.full((len(t), self._values.shape[1]), np.nan)
            return missing, missing
        held, ages = copy(self._earlier).up_to(self._t, self._values)
        rows = np.searchsorted(self._t, t + SAME_TIME, side="right") - 1
        age = ages[rows] + (t - self._t[rows])[:, None]
        fresh = (rows >= 0)[:, None] & (abs(age) < self._life - SAME_TIME)
        return np.where(fresh, held[rows], np.nan), age


class Companion:
    """A topic that goes with the states: by stamp, or by arrival if it has none.

    A message with neither is left out, since it would never grow old. `shape` is that of one
    message's values.
    """

    def __init__(self, shape: tuple[int, ...], life: float) -> None:
        self._shape, self._size = shape, math.prod(shape)
        self._stamped, self._unstamped = Timeline(self._size, life), Timeline(self._size, life)

    def __bool__(self) -> bool:
        return bool(self._stamped or self._unstamped)

    def extend(self, messages: States) -> None:
        stamped = messages.t != 0
        arrived = ~stamped & (messages.arrival != 0)
        values = messages.values.reshape(len(messages), self._size)
        self._stamped.extend(messages.t[stamped], values[stamped])
        self._unstamped.extend(messages.arrival[arrived], values[arrived])

    def at(self, states: States) -> tuple[Array, Array]:
        """Values and their ages, for each of the states."""
        values, age = self._stamped.at(states.t)
        if self._unstamped:
            missing, (other, other_age) = np.isnan(values), self._unstamped.at(states.arrival)
            values, age = np.where(missing, other, values), np.where(missing, other_age, age)
        return values.reshape(len(states), *self._shape), age.reshape(len(states), *self._shape)
