"""The load model of coupled motors: that of their joints, seen through the transmission."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array
from twin_node.model.chains import Chain
from twin_node.model.load import LoadModel, mass_diagonal
from twin_node.model.transmission import Transmission, mapped


class MotorLoad(LoadModel):
    """A `LoadModel` with Y_m(q_m) = D⁻ᵀ·Y(D⁻¹·q_m), and the parameters of the joints' own."""

    def __init__(
        self, body: LoadModel, to_joints: Array, to_motors: Array, own: list[int], mark: Array
    ) -> None:
        """`to_joints` gives the body's inputs and `to_motors` takes its torques.

        The motors are the inputs `own`. `mark` is all else that a stored baseline rests on.
        """
        self._body, self._to_joints, self._to_motors, self._own = body, to_joints, to_motors, own
        self.nominal, self.nominal_sd = body.nominal, body.nominal_sd
        self.links, self.tools = body.links, body.tools
        self.floating, self.grips = body.floating, body.grips
        self.attachments, self.payload_sd = body.attachments, body.payload_sd
        self.geometry: Array = np.concatenate([body.geometry, to_joints, to_motors, mark], None)

    def regressor(
        self, position: Array, velocity: Array, acceleration: Array, base: Array | None = None
    ) -> Array:
        q, v, a = mapped(self._to_joints, np.array([position, velocity, acceleration]))
        return np.asarray(self._to_motors @ self._body.regressor(q, v, a, base))

    def torque(
        self,
        inertial: Array,
        position: Array,
        velocity: Array,
        acceleration: Array,
        base: Array | None = None,
    ) -> Array:
        q, v, a = mapped(self._to_joints, np.array([position, velocity, acceleration]))
        return np.asarray(self._body.torque(inertial, q, v, a, base) @ self._to_motors.T)

    def inertia(self, position: Array, inertial: Array) -> Array:
        return mass_diagonal(self, position, inertial, self._own)


class _SideBySide(LoadModel):
    """The `LoadModel` of several joints whose loads are learned apart, from the same inputs."""

    links, floating, grips = 0, False, True
    tools: tuple[str, ...] = ()

    def __init__(self, bodies: Sequence[LoadModel]) -> None:
        self._bodies = bodies
        self.nominal: Array = np.concatenate([body.nominal for body in bodies])
        self.nominal_sd: Array = np.concatenate([body.nominal_sd for body in bodies])
        self.geometry: Array = np.concatenate([body.geometry for body in bodies])
        self.attachments: Array = np.zeros((len(self.nominal), 0))
        self.payload_sd: Array = np.zeros(0)

    def regressor(
        self, position: Array, velocity: Array, acceleration: Array, base: Array | None = None
    ) -> Array:
        rows = (body.regressor(position, velocity, acceleration) for body in self._bodies)
        places = np.eye(len(self._bodies))[..., None]
        return np.dstack([place * row for place, row in zip(places, rows, strict=True)])

    def inertia(self, position: Array, inertial: Array) -> Array:
        return np.zeros((*position.shape[:-1], len(self._bodies)))


def in_motor_space(chains: Sequence[Chain], transmission: Transmission) -> tuple[Chain, ...]:
    """The same chains, on the motors' motion and torques. One without a coupling is unchanged."""
    learned = {chain.columns[0]: chain.body for chain in chains if not chain.body.links}

    def converted(chain: Chain) -> Chain:
        coupled = [j for group in transmission.groups if {*group} & {*chain.inputs} for j in group]
        if not coupled:
            return chain
        inputs = [*chain.inputs, *(j for j in coupled if j not in chain.inputs)]
        body, loaded = chain.body, chain.columns
        if not body.links:
            loaded = np.flatnonzero(transmission.inverse[:, chain.columns[0]]).tolist()
            body = _SideBySide([learned[j] for j in loaded])
        to_joints = transmission.inverse[np.ix_(chain.inputs, inputs)]
        to_motors = transmission.inverse.T[np.ix_(chain.columns, loaded)]
        efforts = transmission.of_efforts[np.ix_(chain.columns, inputs)]
        own = [inputs.index(j) for j in chain.columns]
        body = MotorLoad(body, to_joints, to_motors, own, efforts)
        return replace(chain, body=body, inputs=inputs)

    return tuple(map(converted, chains))
