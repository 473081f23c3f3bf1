"""Inverse dynamics in regressor form, τ = Y(q, v, a)·π, with and without a URDF."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
import pinocchio

from twin_node.common.signals import Array
from twin_node.model.physics.inertia import PER_LINK, attachment

MASS_SPREAD = 0.2
"""How far a URDF's link mass may be off, as a share: CAD leaves out cables, grease and covers."""

STRAY_MASS = 0.02
"""Mass that any link may carry unlisted, as a share of the whole chain's."""

PAYLOAD_SPREAD = 0.3
"""An unknown payload as a share of the chain's mass. Arms carry a tenth to a half of their own."""

PAYLOAD_OFFSET = 0.1
"""How far a payload's centre of mass may be from its tool link, as a share of the reach."""


def joint_of(frame: Any) -> int:
    """The index of the joint that carries a frame, which Pinocchio 2 calls `parent`."""
    return int(frame.parentJoint if hasattr(frame, "parentJoint") else frame.parent)


class LoadModel(Protocol):
    """The links that a group of joints moves."""

    nominal: Array  # π before any identification.
    spread: Array  # Its standard deviation. Infinite where nothing is known.
    links: int  # How many ten-parameter links π holds.
    tools: tuple[str, ...]
    attachments: Array  # Maps each tool's payload (m, m·cx, m·cy, m·cz) onto π.
    payload_spread: Array
    geometry: Array  # All else that the dynamics depend on.

    def regressor(self, position: Array, velocity: Array, acceleration: Array) -> Array:
        """Y as (samples, joints, parameters)."""

    def inertia(self, position: Array, inertial: Array) -> Array:
        """The diagonal of the mass matrix in one pose."""


class RigidBody:
    """A tree of one-degree-of-freedom joints on a fixed base."""

    def __init__(self, model: Any, tools: Mapping[str, tuple[int, Array]]) -> None:
        """`tools` gives each tool's joint, by index, and its placement in that joint's frame."""
        self._model, self._scratch = model, model.createData()
        joints = list(model.joints)[1:]
        self._slots = np.array([joint.idx_q for joint in joints])
        self._on_circle = np.array([joint.nq == 2 for joint in joints])
        self.links, self.tools = len(joints), tuple(tools)
        self.nominal = np.concatenate([link.toDynamicParameters() for link in model.inertias][1:])

        self.attachments: Array = np.zeros((len(self.nominal), 4 * len(tools)))
        for i, (joint, placement) in enumerate(tools.values()):
            rows = slice(PER_LINK * joint, PER_LINK * (joint + 1))
            self.attachments[rows, 4 * i : 4 * i + 4] = attachment(placement)

        masses = self.nominal[::PER_LINK]
        offsets = [placement.translation for placement in model.jointPlacements][2:]
        offsets += [link.lever for link in model.inertias][-1:]
        # The floors keep the priors usable for a URDF that has no inertias at all.
        reach = max(float(np.linalg.norm(offsets, axis=1).sum()), 0.1)
        mass = max(masses.sum(), 0.1)
        self.payload_spread = np.tile(
            PAYLOAD_SPREAD * mass * np.array([1, *[PAYLOAD_OFFSET * reach] * 3]), len(tools)
        )
        lever = reach / max(self.links, 2)
        powers = lever ** np.array([0, 1, 1, 1, 2, 2, 2, 2, 2, 2])
        own = np.outer(MASS_SPREAD * masses + STRAY_MASS * mass, powers).ravel()
        self.spread = np.sqrt(own**2 + self.attachments**2 @ self.payload_spread**2)

        still = np.ones((1, self.links))
        self.geometry = self.regressor(still, still, still).ravel()

    def regressor(self, position: Array, velocity: Array, acceleration: Array) -> Array:
        q = np.empty((len(position), self._model.nq))
        q[:, self._slots] = np.where(self._on_circle, np.cos(position), position)
        q[:, self._slots[self._on_circle] + 1] = np.sin(position[:, self._on_circle])
        out = np.empty((len(q), self.links, len(self.nominal)))
        compute, model, scratch = pinocchio.computeJointTorqueRegressor, self._model, self._scratch
        for i, row in enumerate(zip(q, velocity.copy(), acceleration.copy(), strict=True)):
            out[i] = compute(model, scratch, *row)
        return out

    def inertia(self, position: Array, inertial: Array) -> Array:
        pushes = np.eye(self.links + 1, self.links, -1)
        torque = self.regressor(position + 0 * pushes, 0 * pushes, pushes) @ inertial
        return np.diag(torque[1:] - torque[0])


class LoneJoint:
    """A joint whose links are unknown: at most a fixed unbalance, τ = a·sin q + b·cos q."""

    links = 0
    tools: tuple[str, ...] = ()

    def __init__(self, rotary: bool) -> None:
        self._terms = 2 if rotary else 0
        self.nominal: Array = np.zeros(self._terms)
        self.spread: Array = np.full(self._terms, np.inf)
        self.attachments: Array = np.zeros((self._terms, 0))
        self.payload_spread: Array = np.zeros(0)
        self.geometry: Array = np.zeros(0)

    def regressor(self, position: Array, velocity: Array, acceleration: Array) -> Array:
        terms = np.stack([np.sin(position), np.cos(position)], axis=-1)
        return np.asarray(np.nan_to_num(terms[..., : self._terms]))  # No position, no unbalance.

    def inertia(self, position: Array, inertial: Array) -> Array:
        return np.zeros(1)  # It cannot be told from the rotor's, and is counted there.
