"""The load model of a few joints in a large tree, at a cost that does not grow with its square.

A joint is loaded only by the links beyond it. Those of the limb itself keep their ten parameters.
The links that it carries are far away beside their size, so each counts as a mass with a centre,
and their rotational inertias share one factor.
"""

import numpy as np

from twin_node.common.signals import Array
from twin_node.model.fixed_base import MASS_SD, FixedBase
from twin_node.model.load import LoadModel, mass_diagonal
from twin_node.model.physics.inertia import PER_LINK

FIRST_MOMENTS = 4
"""Of a link's parameters: m, m·cx, m·cy and m·cz."""

AT_A_TIME = 64
"""Samples for which the whole tree's regressor is held in memory."""


class Limb(LoadModel):
    """A `LoadModel` of the joints `own` of a `tree`, which carry those in `carried`."""

    def __init__(self, tree: FixedBase, own: list[int], carried: list[int]) -> None:
        slots = np.arange(len(tree.nominal)).reshape(-1, PER_LINK)
        self._tree, self._own = tree, own
        self._kept = np.append(slots[own], slots[carried, :FIRST_MOMENTS])
        self._rotational = np.zeros((len(tree.nominal), int(bool(carried))))
        rest = slots[carried, FIRST_MOMENTS:]
        self._rotational[rest] = tree.nominal[rest, None]

        factor = np.ones(self._rotational.shape[1])
        self.links, self.tools = len(own), tree.tools
        self.floating, self.grips = tree.floating, tree.grips
        self.nominal: Array = np.append(tree.nominal[self._kept], factor)
        self.nominal_sd: Array = np.append(tree.nominal_sd[self._kept], MASS_SD * factor)
        self.attachments: Array = np.pad(tree.attachments[self._kept], ((0, len(factor)), (0, 0)))
        self.payload_sd = tree.payload_sd
        moving = np.ones((1, tree.links))
        rows = self.regressor(moving, moving, moving, np.ones((1, 9)))
        self.geometry: Array = np.append(rows[..., : len(self._kept)], [tree.imu] * tree.floating)

    def regressor(
        self, position: Array, velocity: Array, acceleration: Array, base: Array | None = None
    ) -> Array:
        out = np.empty((len(position), self.links, len(self.nominal)))
        for start in range(0, len(position), AT_A_TIME):
            rows = slice(start, start + AT_A_TIME)
            motion = position[rows], velocity[rows], acceleration[rows]
            whole = self._tree.regressor(*motion, None if base is None else base[rows])
            whole = whole[:, self._own]
            out[rows] = np.dstack([whole[..., self._kept], whole @ self._rotational])
        return out

    def torque(
        self,
        inertial: Array,
        position: Array,
        velocity: Array,
        acceleration: Array,
        base: Array | None = None,
    ) -> Array:
        whole = self._rotational @ inertial[len(self._kept) :]
        whole[self._kept] = inertial[: len(self._kept)]
        return self._tree.torque(whole, position, velocity, acceleration, base)[:, self._own]

    def inertia(self, position: Array, inertial: Array) -> Array:
        return mass_diagonal(self, position, inertial, self._own)
