"""The short steps that a block of rows stands for: one while live, and up to twenty in a replay."""

from itertools import pairwise

import numpy as np

from twin_node.common.signals import Array, Indices, Mask


class ShortSteps:
    """`edges` are the first row of each, and then the number of rows. A step may have none."""

    def __init__(self, edges: Indices) -> None:
        self.edges = edges
        self.rows = [slice(first, end) for first, end in pairwise(edges.tolist())]
        self.last = edges[1:] - 1  # Each one's last row.
        self.of_row = np.arange(len(self.rows)).repeat(edges[1:] - edges[:-1])
        self._members = (self.of_row == np.arange(len(self.rows))[:, None]).astype(float)

    @classmethod
    def ending(cls, t: Array, ends: Array) -> "ShortSteps":
        """Those that end at these times, of rows at the times `t`."""
        return cls(np.concatenate([[0], t.searchsorted(ends, "right")]))

    def __len__(self) -> int:
        return len(self.rows)

    def sums(self, values: Array | Mask) -> Array:
        """From (rows,) to (steps,), or from (..., rows, joints) to (..., steps, joints).

        The values must be finite.
        """
        return np.asarray(self._members @ values)
