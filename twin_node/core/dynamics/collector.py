"""Gathers the motion from which a baseline is identified, and says when it covers enough."""

from dataclasses import fields
from typing import Any

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.common.thinning import ThinningBuffer
from twin_node.core.dynamics.bins import BIN, SHARED, Bins
from twin_node.state.schema import CollectorState

ENOUGH = 60.0
"""Seconds of sliding that make a joint's baseline unasked: several cycles of most programs."""

EACH_WAY = 10.0
"""Seconds of those in either direction, without which friction and offset look alike."""

LONGEST = 180.0
"""Seconds of sliding after which a joint is taken to have shown all that it does."""

LEAST = 2.0
"""Seconds of sliding under which a joint gets no baseline, even a declared one."""

MOST_BINS = 12_000
"""Ten minutes' worth. A longer baseline is thinned evenly."""

_BY_JOINT = [field.name for field in fields(Bins) if field.name not in SHARED]


class BaselineCollector:
    """Bins in which some joint slid, with the load on it where the body is known already."""

    def __init__(self, joints: int) -> None:
        self._kept = ThinningBuffer[tuple[Array, ...]](MOST_BINS)
        self.seconds: Array = np.zeros((2, joints))  # Forward and back.

    def add(self, bins: Bins, load: Array) -> None:
        """`bins.direction` is zero for every sample that is not to be learned from."""
        self.seconds = self.seconds + BIN * np.array(
            [(bins.direction > 0).sum(axis=0), (bins.direction < 0).sum(axis=0)]
        )
        self._keep(bins, load)

    def _keep(self, bins: Bins, load: Array) -> None:
        table = np.stack([*(vars(bins)[name] for name in _BY_JOINT), load], axis=1)
        for row in np.flatnonzero(bins.direction.any(axis=1)):
            kept = bins.t[row], bins.base[row].copy(), table[row].copy()
            self._kept.add(round(bins.t[row] / BIN), kept)

    def usable(self) -> Mask:
        """The joints of which a baseline could be made."""
        usable: Mask = self.seconds.sum(axis=0) >= LEAST
        return usable

    def progress(self, ahead: float = 0.0) -> Array:
        """The share that each joint has shown of what is enough, or may have in so many seconds."""
        total, fewer = self.seconds.sum(axis=0) + ahead, self.seconds.min(axis=0) + ahead
        both_ways = np.minimum(total / ENOUGH, fewer / EACH_WAY)
        return np.asarray(np.maximum(both_ways, total / LONGEST).clip(0, 1))

    def covered(self) -> Mask:
        """The joints that have shown enough."""
        return self.progress() >= 1

    def complete(self) -> bool:
        """Whether waiting for the joints that move least is no longer worth it."""
        everyone = self.covered().any() and (self.covered() == self.usable()).all()
        return bool(everyone or self.seconds.sum(axis=0).max() >= LONGEST)

    def gathered(self) -> tuple[Bins, Array]:
        times, base, rows = map(np.array, zip(*self._kept.items, strict=True))
        *signals, load = rows.swapaxes(0, 1)
        own: dict[str, Any] = dict(zip(_BY_JOINT, signals, strict=True))
        return Bins(t=times, base=base, **own | {"stance": own["stance"] > 0}), load

    def forget(self, joints: Mask) -> None:
        """Drop what was gathered of these joints."""
        self.seconds = np.where(joints, 0.0, self.seconds)
        if self._kept.items:
            bins, load = self.gathered()
            bins.direction[:, joints] = 0
            self._kept = ThinningBuffer(MOST_BINS, self._kept.stride)
            self._keep(bins, load)
        if not self.seconds.any():
            self._kept.stride = 1

    def state(self) -> CollectorState:
        if not self._kept.items:
            return CollectorState(self._kept.stride, self.seconds, None, None)
        bins, load = self.gathered()
        return CollectorState(self._kept.stride, self.seconds, vars(bins), load)

    def load(self, state: CollectorState) -> None:
        self._kept.stride, self.seconds = state.stride, state.seconds
        if state.bins and state.load is not None:
            columns: dict[str, Any] = state.bins
            self._keep(Bins(**columns), state.load)
