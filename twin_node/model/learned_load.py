"""The load model of a joint without a URDF: a regression on the motion of the joints around it.

The torque of any rigid mechanism is g(q) + M(q)·a + C(q)[v, v]. It stays the same when the motion
is played backwards, whereas friction changes sign. So terms of that form can learn the load, and
leave friction alone. Their sizes are those that a serial arm's terms typically have.
"""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from twin_node.common.signals import Array, zeroed
from twin_node.model.load import LoadModel

MOST_INPUTS = 8
"""Joints that are taken to load each other. The terms grow with the square of their number."""

ANGLES = 0.33, 0.13, 0.017
"""Gravity's terms in one angle, and in the sums and differences of two and of three."""

INERTIA, VARYING_INERTIA, CORIOLIS = 0.07, 0.033, 0.017
"""Per rad/s² of any joint; per rad/s² of its own, in a pose; per (rad/s)² of any two."""


class LearnedLoad(LoadModel):
    """A `LoadModel` of joint `own` among some joints, of which these are `rotary`."""

    links, floating, grips = 0, False, True
    tools: tuple[str, ...] = ()

    def __init__(self, rotary: Sequence[bool], own: int) -> None:
        count = len(rotary)
        self._own, self._others = own, [j for j in range(count) if j != own]
        turning = [j for j in self._others if rotary[j]]
        sums = [([j], 1.0 if j == own else ANGLES[0]) for j in range(count) if rotary[j]]
        for size in (1, 2) if rotary[own] else ():
            sums += [([own, *others], ANGLES[size]) for others in combinations(turning, size)]
        waves = [
            (signs @ np.eye(count)[joints], size)
            for joints, size in sums
            for signs in product([1], *[[1, -1]] * (len(joints) - 1))
        ]
        self._waves = np.reshape([wave for wave, _ in waves], (-1, count)).T
        self._sizes = np.array([size for _, size in waves])
        self._poses = np.kron([1, 2], np.eye(count)[:, self._others])
        self._pairs = np.triu_indices(count if self._others else 0)

        terms = self.regressor(*np.ones((3, 1, count))).shape[-1]
        self.nominal: Array = np.zeros(terms)
        self.nominal_sd: Array = np.full(terms, np.inf)
        self.attachments: Array = np.zeros((terms, 0))
        self.payload_sd: Array = np.zeros(0)
        self.geometry: Array = np.array([own, *rotary] if self._others else [], float)

    def regressor(
        self, position: Array, velocity: Array, acceleration: Array, base: Array | None = None
    ) -> Array:
        q, v, a = zeroed([position, velocity, acceleration])
        angles, poses = q @ self._waves, q @ self._poses
        own = VARYING_INERTIA * a[:, self._own, None]
        terms = (
            self._sizes * np.sin(angles),
            self._sizes * np.cos(angles),
            INERTIA * a[:, self._others],
            own * np.sin(poses),
            own * np.cos(poses),
            CORIOLIS * v[:, self._pairs[0]] * v[:, self._pairs[1]],
        )
        return np.concatenate(terms, axis=1)[:, None]

    def inertia(self, position: Array, inertial: Array) -> Array:
        """It cannot be told from the rotor's, and is counted there."""
        return np.zeros((*position.shape[:-1], 1))
