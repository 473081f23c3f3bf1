"""The load model: the torque that a chain's links ask of its joints, apart from the drives."""

from typing import Protocol

import numpy as np

from twin_node.common.signals import Array


class LoadModel(Protocol):
    """Inverse dynamics in regressor form, τ = Y(q, v, a)·π, without friction or rotor inertia.

    The core sees a robot's mechanics only through this. A new kind of robot is a class with these
    members, which `describe_robot` chooses for a chain. It must hold that:

    - τ is linear in π. The baseline fit and the EKF estimate π and the payload, and keep them:
      a load model has no state, and never changes.
    - Joints are in the order of `Chain.joints`, and units are SI, on the joint's side of the gear.
    - A missing input is NaN. It may give NaN in that sample's rows of Y, but never an error.
    - `nominal`, `geometry` and `attachments` come out the same for the same robot, in every
      release. A stored baseline holds their hash, and is void when that changes.
    """

    nominal: Array  # π before any identification.
    nominal_sd: Array  # The standard deviation of that prior; infinite where nothing is known.
    links: int  # The rigid links in π, ten parameters each; zero if π is of any other form.
    tools: tuple[str, ...]  # The links that may carry a payload.
    attachments: Array  # (parameters, 4 × tools): maps each payload (m, m·cx, m·cy, m·cz) onto π.
    payload_sd: Array  # (4 × tools,): the standard deviation of an unknown payload.
    geometry: Array  # Any numbers that change whenever Y does.

    def regressor(self, position: Array, velocity: Array, acceleration: Array) -> Array:
        """Y as (samples, joints, parameters), from arrays of (samples, joints)."""

    def inertia(self, position: Array, inertial: Array) -> Array:
        """The diagonal of the mass matrix in one pose, for π = `inertial`."""


class LoneJoint:
    """A `LoadModel` without a URDF: at most a fixed unbalance, τ = a·sin q + b·cos q."""

    links = 0
    tools: tuple[str, ...] = ()

    def __init__(self, rotary: bool) -> None:
        self._terms = 2 if rotary else 0
        self.nominal: Array = np.zeros(self._terms)
        self.nominal_sd: Array = np.full(self._terms, np.inf)
        self.attachments: Array = np.zeros((self._terms, 0))
        self.payload_sd: Array = np.zeros(0)
        self.geometry: Array = np.zeros(0)

    def regressor(self, position: Array, velocity: Array, acceleration: Array) -> Array:
        terms = np.stack([np.sin(position), np.cos(position)], axis=-1)
        return np.asarray(np.nan_to_num(terms[..., : self._terms]))  # No position, no unbalance.

    def inertia(self, position: Array, inertial: Array) -> Array:
        return np.zeros(1)  # It cannot be told from the rotor's, and is counted there.
