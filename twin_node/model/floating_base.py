"""The load model of a limb whose base moves freely, as a leg in swing does.

Only the base's turning and its specific force load the limb, and an IMU measures just those. So
neither the base's orientation nor its velocity is needed: the limb is computed without gravity, in
a frame that is at rest for the instant, and accelerates by the specific force.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from twin_node.common.signals import Array
from twin_node.model.fixed_base import FixedBase


class FloatingBase(FixedBase):
    """A `LoadModel` for a tree whose first joint is a free one. It holds while nothing touches."""

    def __init__(self, model: Any, tools: Mapping[str, tuple[int, Array]], imu: bool) -> None:
        """A baseline that was made without an `imu` holds what the base did, so differs."""
        self._upright = np.r_[0, 0, 0, -model.gravity.linear, 0, 0, 0]
        model.gravity.linear = np.zeros(3)
        super().__init__(model, tools, first=2)
        self.floating, self.imu, self.grips = True, imu, bool(tools)
        q = np.ones((1, self.links))
        self.geometry = np.append(self.geometry, self.regressor(q, q, q, np.ones((1, 9)) * imu))

    def _rows(
        self, position: Array, velocity: Array, acceleration: Array, base: Array | None
    ) -> Iterator[tuple[Array, Array, Array]]:
        known = np.full((len(position), 9), np.nan) if base is None else base
        turning, force, quickening = np.hsplit(np.where(np.isnan(known), self._upright, known), 3)
        velocity = np.hstack([0 * turning, turning, velocity])
        return super()._rows(position, velocity, np.hstack([force, quickening, acceleration]), None)
