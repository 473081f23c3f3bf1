"""The load model: the torque that a chain's links ask of its joints, apart from the drives."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from twin_node.common.signals import Array


class LoadModel(Protocol):
    """Inverse dynamics in regressor form, τ = Y(q, v, a)·π, without friction or rotor inertia.

    The core sees a robot's mechanics only through this. A new kind of robot is a subclass with
    these members, which `describe_robot` chooses for a chain. It must hold that:

    - τ is linear in π. The baseline fit and the EKF estimate π and the payload, and keep them:
      a load model has no state, and never changes.
    - It takes the motion of `Chain.inputs` and gives the torques of `Chain.joints`, in their order.
      Units are SI, on the joint's side of the gear.
    - A missing input is NaN. It may give NaN in that sample's rows of Y, but never an error.
    - `nominal`, `geometry` and `attachments` come out the same for the same robot, in every
      release. A stored baseline holds their hash, and is void when that changes.
    """

    nominal: Array  # π before any identification.
    nominal_sd: Array  # The standard deviation of that prior; infinite where nothing is known.
    links: int  # The rigid links in π, which come first, with ten parameters each.
    tools: tuple[str, ...]  # The links that may carry a payload.
    floating: bool  # Whether its base moves. Then it is seen only in swing, along one narrow path.
    grips: bool  # Whether it may pick up a part whenever it stops, as an arm does and a leg not.
    attachments: Array  # (parameters, 4 × tools): maps each payload (m, m·cx, m·cy, m·cz) onto π.
    payload_sd: Array  # (4 × tools,): the standard deviation of an unknown payload.
    geometry: Array  # Any numbers that change whenever Y does.

    def regressor(
        self, position: Array, velocity: Array, acceleration: Array, base: Array | None = None
    ) -> Array:
        """Y as (samples, joints, parameters), from arrays of (samples, inputs).

        `base` is (samples, 9): its angular velocity, specific force and angular acceleration, in
        its own frame. Where that is missing, the base stands upright and still.
        """

    def torque(
        self,
        inertial: Array,
        position: Array,
        velocity: Array,
        acceleration: Array,
        base: Array | None = None,
    ) -> Array:
        """Y·π for π = `inertial`, as (samples, joints). A model may know a quicker way."""
        return self.regressor(position, velocity, acceleration, base) @ inertial

    def inertia(self, position: Array, inertial: Array) -> Array:
        """The diagonal of the mass matrix for π = `inertial`, in (..., inputs) poses."""


def mass_diagonal(body: LoadModel, position: Array, inertial: Array, own: Sequence[int]) -> Array:
    """`body.inertia`, by accelerating in turn each of its joints, which are the inputs `own`."""
    count = position.shape[-1]
    pushes = np.eye(count + 1, count)[[count, *own]]  # The first is none, for gravity alone.
    q = position.reshape(-1, count).repeat(len(pushes), axis=0)
    a = np.tile(pushes, (position.size // count, 1))
    torque = body.torque(inertial, q, 0 * a, a).reshape(*position.shape[:-1], len(pushes), -1)
    return np.asarray(torque[..., 1:, :].diagonal(axis1=-2, axis2=-1) - torque[..., 0, :])
