"""Signals from topics of their own, looked up at the times of the joint states."""

from __future__ import annotations

import numpy as np

from twin_node.common.signals import Array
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
        self._values: Array = np.empty((0, columns))  # Each column's latest, as of each time.
        self._since: Array = np.empty((0, columns))

    def __bool__(self) -> bool:
        return len(self._t) > 0

    def extend(self, t: Array, values: Array) -> None:
        if not len(t):
            return
        kept = np.flatnonzero(self._t <= t[-1] + FURTHEST_AHEAD)[-KEPT:]
        times = np.concatenate([self._t[kept], t])
        order = np.argsort(times, kind="stable")
        since = np.concatenate([self._since[kept], np.broadcast_to(t[:, None], values.shape)])
        values, since = np.concatenate([self._values[kept], values])[order], since[order]
        rows = np.maximum.accumulate(~np.isnan(values) * np.arange(len(order))[:, None], axis=0)
        self._t = times[order]
        self._values, self._since = (np.take_along_axis(x, rows, axis=0) for x in (values, since))

    def at(self, t: Array) -> tuple[Array, Array]:
        """The latest value of each column at each time, NaN if too old, and its age."""
        if not self:
            missing = np.full((len(t), self._values.shape[1]), np.nan)
            return missing, missing
        rows = np.searchsorted(self._t, t + SAME_TIME, side="right") - 1
        age = t[:, None] - self._since[rows]
        fresh = (rows >= 0)[:, None] & (age < self._life - SAME_TIME)
        return np.where(fresh, self._values[rows], np.nan), age


class Companion:
    """A JointState topic that goes with the states: by stamp, or by arrival if it has none."""

    def __init__(self, joints: int, life: float) -> None:
        self._stamped, self._unstamped = Timeline(3 * joints, life), Timeline(3 * joints, life)

    def __bool__(self) -> bool:
        return bool(self._stamped or self._unstamped)

    def extend(self, messages: States) -> None:
        stamped = messages.t != 0
        values = messages.values.reshape(len(messages), 3 * messages.values.shape[2])
        self._stamped.extend(messages.t[stamped], values[stamped])
        self._unstamped.extend(messages.arrival[~stamped], values[~stamped])

    def at(self, states: States) -> tuple[Array, Array]:
        """Values and their ages, shaped like the states' own values."""
        values, age = self._stamped.at(states.t)
        if self._unstamped:
            missing, (other, other_age) = np.isnan(values), self._unstamped.at(states.arrival)
            values, age = np.where(missing, other, values), np.where(missing, other_age, age)
        return values.reshape(states.values.shape), age.reshape(states.values.shape)
