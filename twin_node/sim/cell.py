"""Simulated arms under their tracking controller, any number side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from twin_node.common.signals import Array, JointBlock
from twin_node.model.physics.friction import smooth_sign
from twin_node.sim.actuator import Actuator
from twin_node.sim.arm import CYCLE, JOINTS
from twin_node.sim.backend import map_leaves
from twin_node.sim.programs import ROWS, Program
from twin_node.sim.spec import Spec

VELOCITY_BANDWIDTH = 70.0
"""rad/s, on the rotor alone: a third of what the loop's delay of 7 ms allows."""

POSITION_BANDWIDTH = 20.0
"""rad/s: well under the velocity loop's."""

TUNING_TEMPERATURE = 33.0
"""°C of the warm, new joints whose friction the controller compensates."""

SIGN_WIDTH = 0.01
"""rad/s over which that compensation changes sign."""

SETTLING = 0.6
"""Seconds that the arms run unseen, to get from rest onto their programs."""


@dataclass(frozen=True)
class Sample:
    """One control cycle as (arms, joints), or a run of one arm's cycles as (cycles, joints)."""

    position: Array
    velocity: Array
    effort: Array
    temperature: Array
    bus_voltage: Array
    reference_position: Array
    reference_velocity: Array
    command: Array  # The one that led to this sample, before correction.

    def block(self, t: Array, temperature: bool) -> JointBlock:
        """A run of cycles as a driver would send it, with or without temperatures."""
        signals = {**vars(self), "bus_voltage": self.bus_voltage[:, 0]}
        if not temperature:
            del signals["temperature"]
        return JointBlock.of(t, len(JOINTS), **signals)


class WorkCell:
    """Arm `i` runs `programs[choice[i]]` from row `start[i]`, with `age[i]` and `temperature[i]`.

    The controller is PD on the motor encoders, with feed-forward of the links, the payload, the
    rotors and the friction of new joints. It has no integrator, so wear shows as tracking error.
    """

    def __init__(
        self,
        units: Spec,
        programs: Sequence[Program],
        choice: ArrayLike,
        start: ArrayLike,
        *,
        age: Array,
        ambient: Array,
        temperature: Array,
        seed: int,
    ) -> None:
        self._table = table = map_leaves(lambda *rows: np.concatenate(rows), *programs)
        self._first, self._row = np.asarray(choice) * ROWS, np.asarray(start)
        friction = units.friction_at(np.array(TUNING_TEMPERATURE)).torque(
            table.velocity, table.torque, smooth_sign(table.velocity, SIGN_WIDTH)
        )
        self._feed_forward = table.torque + units.rotor_inertia * table.acceleration + friction
        self._damping = VELOCITY_BANDWIDTH * units.rotor_inertia

        self._position = table.position[self._ahead(0)]
        self._velocity = np.zeros_like(self._position)
        self._actuator = Actuator(units, age.shape, CYCLE, ambient=ambient, seed=seed)
        self._actuator.reset(position=self._position, age=age, temperature=temperature)
        self._reading = self._actuator.read()
        for _ in range(round(SETTLING / CYCLE)):
            self.step()

    def step(self, correction: Array | float = 0.0) -> Sample:
        """Run one control cycle, with `correction` Nm added to the command."""
        table, now, then = self._table, self._ahead(0), self._ahead(1)
        position, velocity = table.position[now], table.velocity[now]
        lag = POSITION_BANDWIDTH * (position - self._reading.position)
        feedback = self._damping * (lag + velocity - self._reading.velocity)
        command = self._feed_forward[self._ahead(2)] + feedback  # A row early, for the delay.

        needed, acceleration = table.torque[then], table.acceleration[then]
        inertia = table.inertia[then]
        torque = self._actuator.step(
            command + correction,
            self._position,
            self._velocity,
            inertia,
            link_load=needed - inertia * acceleration,
        )
        errors = np.hstack([torque - needed, self._position - position, self._velocity - velocity])
        acceleration = acceleration + np.einsum("aij,aj->ai", table.response[then], errors)
        self._velocity = self._velocity + CYCLE * acceleration
        self._position = self._position + CYCLE * self._velocity

        self._row = self._row + 1
        self._reading = self._actuator.read()
        return Sample(
            **vars(self._reading),
            reference_position=table.position[then],
            reference_velocity=table.velocity[then],
            command=command,
        )

    def _ahead(self, cycles: int) -> np.ndarray:
        rows: np.ndarray = self._first + (self._row + cycles) % ROWS
        return rows
