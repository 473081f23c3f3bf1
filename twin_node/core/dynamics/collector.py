"""Gathers the motion from which a reference is identified, and says when it covers enough."""

import numpy as np

from twin_node.common.signals import Array, Mask, Snapshot
from twin_node.core.dynamics.bins import BIN, Bins

ENOUGH = 60.0
"""Seconds of sliding that make a joint's reference unasked: several cycles of most programs."""

EACH_WAY = 10.0
"""Seconds of those in either direction, without which friction and offset look alike."""

PATIENCE = 180.0
"""Seconds of sliding after which a joint is taken to have shown all that it does."""

LEAST = 2.0
"""Seconds of sliding under which a joint gets no reference, even from a declared baseline."""

MOST_BINS = 12_000
"""Ten minutes' worth. A longer baseline is thinned evenly."""


class BaselineCollector:
    """Bins in which some joint slid, with the load on it where the body is known already."""

    def __init__(self, joints: int, saved: Snapshot | None = None) -> None:
        saved = saved or {}
        self._blocks: list[Bins] = [Bins(**saved["bins"])] if "bins" in saved else []
        self._loads: list[Array] = [saved["load"]] if "bins" in saved else []
        self._stride: int = saved.get("stride", 1)
        self.seconds: Array = saved.get("seconds", np.zeros((2, joints)))  # Forward and back.

    def add(self, bins: Bins, load: Array) -> None:
        """`bins.direction` is zero for every sample that is not to be learned from."""
        self.seconds = self.seconds + BIN * np.array(
            [(bins.direction > 0).sum(axis=0), (bins.direction < 0).sum(axis=0)]
        )
        keep = bins.direction.any(axis=1) & (np.rint(bins.t / BIN) % self._stride == 0)
        if keep.any():
            self._blocks.append(bins[keep])
            self._loads.append(load[keep])
        if sum(map(len, self._blocks)) > MOST_BINS:
            bins, load = self.gathered()
            self._blocks, self._loads, self._stride = [bins[::2]], [load[::2]], 2 * self._stride

    def usable(self) -> Mask:
        """The joints of which a reference could be made."""
        usable: Mask = self.seconds.sum(axis=0) >= LEAST
        return usable

    def covered(self) -> Mask:
        """The joints that have shown enough."""
        total = self.seconds.sum(axis=0)
        both_ways = (total >= ENOUGH) & (self.seconds.min(axis=0) >= EACH_WAY)
        return np.asarray(both_ways | (total >= PATIENCE))

    def complete(self) -> bool:
        """Whether waiting for the joints that move least is no longer worth it."""
        everyone = self.covered().any() and (self.covered() == self.usable()).all()
        return bool(everyone or self.seconds.sum(axis=0).max() >= PATIENCE)

    def gathered(self) -> tuple[Bins, Array]:
        self._blocks, self._loads = [Bins.join(self._blocks)], [np.concatenate(self._loads)]
        return self._blocks[0], self._loads[0]

    def forget(self, joints: Mask) -> None:
        """Drop what was gathered of these joints."""
        self.seconds = np.where(joints, 0.0, self.seconds)
        if self._blocks:
            bins, load = self.gathered()
            bins.direction[:, joints] = 0
            keep = np.flatnonzero(bins.direction.any(axis=1))
            self._blocks, self._loads = [bins[keep]], [load[keep]]
        if not self.seconds.any():
            self._stride = 1

    def snapshot(self) -> Snapshot:
        saved: Snapshot = {"stride": self._stride, "seconds": self.seconds}
        if self._blocks:
            bins, saved["load"] = self.gathered()
            saved["bins"] = vars(bins)
        return saved
