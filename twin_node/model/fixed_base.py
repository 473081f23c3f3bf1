"""The load model of a robot on a fixed base, from its URDF, by Pinocchio's torque regressor."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pinocchio

from twin_node.common.signals import Array
from twin_node.model.load import LoadModel, mass_diagonal
from twin_node.model.physics.inertia import PER_LINK, attachment

MASS_SD = 0.2
"""How far a URDF's link mass may be off, as a share: CAD leaves out cables, grease and covers."""

STRAY_MASS = 0.02
"""Mass that any link may carry unlisted, as a share of the whole chain's."""

PAYLOAD_SD = 0.3
"""An unknown payload as a share of the chain's mass. Arms carry a tenth to a half of their own."""

PAYLOAD_OFFSET = 0.1
"""How far a payload's centre of mass may be from its tool link, as a share of the reach."""

LEAST_MASS = 1e-9
"""kg that stand in for none. Pinocchio keeps a link's centre of mass, and so divides by it."""


class FixedBase(LoadModel):
    """A `LoadModel` for a tree of one-degree-of-freedom joints."""

    floating, imu, grips = False, False, True

    def __init__(self, model: Any, tools: Mapping[str, tuple[int, Array]], first: int = 1) -> None:
        """`tools` gives each tool's joint, by index, and its placement in that joint's frame.

        Pinocchio's joints before `first` make up the base.
        """
        self._model, self._scratch = model, model.createData()
        self._weighed, self._first = copy.copy(model), first  # Its links are set for each use.
        joints, links = list(model.joints)[first:], list(model.inertias)[first:]
        self._slots = np.array([joint.idx_q for joint in joints])
        self._on_circle = np.array([joint.nq == 2 for joint in joints])
        self.links, self.tools = len(joints), tuple(tools)
        self.nominal = np.concatenate([link.toDynamicParameters() for link in links])

        self.attachments: Array = np.zeros((len(self.nominal), 4 * len(tools)))
        for i, (joint, placement) in enumerate(tools.values()):
            rows = slice(PER_LINK * joint, PER_LINK * (joint + 1))
            self.attachments[rows, 4 * i : 4 * i + 4] = attachment(placement)

        masses = self.nominal[::PER_LINK]
        offsets = [placement.translation for placement in model.jointPlacements][first + 1 :]
        offsets.append(links[-1].lever)
        # Without inertias only the proportions count: the baseline finds the priors' scale.
        reach = max(float(np.linalg.norm(offsets, axis=1).sum()), 0.1)
        mass = max(masses.sum(), 0.1)
        self.payload_sd = np.tile(
            PAYLOAD_SD * mass * np.array([1, *[PAYLOAD_OFFSET * reach] * 3]), len(tools)
        )
        lever = reach / max(self.links, 2)
        powers = lever ** np.array([0, 1, 1, 1, 2, 2, 2, 2, 2, 2])
        stray = STRAY_MASS if masses.any() else 1 / self.links
        own = np.outer(MASS_SD * masses + stray * mass, powers).ravel()
        self.nominal_sd = np.sqrt(own**2 + self.attachments**2 @ self.payload_sd**2)

        still = np.ones((1, self.links))
        self.geometry = self.regressor(still, still, still).ravel()

    def regressor(
        self, position: Array, velocity: Array, acceleration: Array, base: Array | None = None
    ) -> Array:
        out = np.empty((len(position), self.links, len(self.nominal)))
        compute, model, scratch = pinocchio.computeJointTorqueRegressor, self._model, self._scratch
        shape, own = (model.nv, -1), np.s_[-self.links :, -len(self.nominal) :]
        for i, row in enumerate(self._rows(position, velocity, acceleration, base)):
            out[i] = compute(model, scratch, *row).reshape(shape)[own]
        return out

    def torque(
        self,
        inertial: Array,
        position: Array,
        velocity: Array,
        acceleration: Array,
        base: Array | None = None,
    ) -> Array:
        """By the recursive Newton-Euler algorithm."""
        model, scratch, rnea = self._with(inertial), self._scratch, pinocchio.rnea
        out = np.empty((len(position), model.nv))
        for i, (q, v, a) in enumerate(self._rows(position, velocity, acceleration, base)):
            out[i] = rnea(model, scratch, q, v, a)
        return out[:, -self.links :]

    def inertia(self, position: Array, inertial: Array) -> Array:
        # Pinocchio's `crba` adds up links, which fails where a filter has made a mass negative.
        return mass_diagonal(self, position, inertial, range(self.links))

    def _rows(
        self, position: Array, velocity: Array, acceleration: Array, base: Array | None
    ) -> Iterator[tuple[Array, Array, Array]]:
        """Pinocchio's q, v and a for each sample."""
        rates = np.ascontiguousarray(velocity), np.ascontiguousarray(acceleration)
        return zip(self._configurations(position), *rates, strict=True)

    def _configurations(self, position: Array) -> Array:
        q = pinocchio.neutral(self._model)[None].repeat(len(position), axis=0)
        q[:, self._slots] = position
        if self._on_circle.any():
            slots, angles = self._slots[self._on_circle], position[:, self._on_circle]
            q[:, slots], q[:, slots + 1] = np.cos(angles), np.sin(angles)
        return np.asarray(q)

    def _with(self, inertial: Array) -> Any:
        """Pinocchio's model with these links."""
        links, inertias = inertial.reshape(-1, PER_LINK).copy(), self._weighed.inertias
        links[abs(links[:, 0]) < LEAST_MASS, 0] = LEAST_MASS
        for i, link in enumerate(links, self._first):
            inertias[i] = pinocchio.Inertia.FromDynamicParameters(link)
        return self._weighed
