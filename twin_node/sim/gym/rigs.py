"""One episode of a batch of test rigs: an actuator, a link, and the drive's own controller."""

import numpy as np

from twin_node.common.signals import Array
from twin_node.sim.actuator import Actuator
from twin_node.sim.gym.moves import Moves
from twin_node.sim.gym.observer import BANDWIDTH, Observer
from twin_node.sim.spec import Spec

SUBSTEPS = 10
"""Cycles of the drive's controller, and of the physics, in each step of the policy: 500 Hz."""

CYCLE = Observer.PERIOD / SUBSTEPS

DAMPING_RATIO = 0.7

LINK_INERTIA = 0.03, 4.0
"""In rotor inertias, log-uniform: from a wrist's to a shoulder's."""

GRAVITY = -2.5, 6.0
"""The link's greatest weight, in units of friction. A draw under zero is a vertical axis."""

BEARING = 0.2
"""Mean dry friction beyond the gear, over the actuator's. It drags the link onto one flank."""

BEARING_WIDTH = 0.002
"""rad/s over which that friction turns round."""

TUNING_SD, MODEL_SD = 0.2, 0.02
"""Of the logarithms of the inertia that the gains assume, and of the feedforward's mass. An arm's
inertia changes with its pose, whereas its masses are known."""


class Rigs:
    """Draws links and moves for a (rigs, 1) `actuator`, which it resets to these `ages`.

    The controller is inverse dynamics and PD on the motor's encoder. It knows of no friction.
    """

    def __init__(
        self, actuator: Actuator, spec: Spec, ages: Array, rng: np.random.Generator
    ) -> None:
        count = len(ages)
        each = np.ones((count, 1))
        rotor, coulomb = np.ravel(spec.rotor_inertia * each), np.ravel(spec.friction.coulomb * each)
        friction = (1 + BEARING) * coulomb
        self._bearing = BEARING * coulomb * rng.uniform(0.5, 1.5, count)
        lightest, heaviest = np.log(LINK_INERTIA)
        self._link = rotor * np.exp(rng.uniform(lightest, heaviest, count))
        self._weight = friction * np.maximum(rng.uniform(*GRAVITY, count), 0)
        self._upright = rng.uniform(-np.pi, np.pi, count)
        self._believed, self._inertia = rng.lognormal(0, MODEL_SD, count), rotor + self._link
        tuned = self._inertia * rng.lognormal(0, TUNING_SD, count)
        self._kp, self._kd = tuned * BANDWIDTH**2, tuned * 2 * DAMPING_RATIO * BANDWIDTH

        self._actuator, self._moves, self._t = actuator, Moves(count, rng), 0.0
        self._observer = Observer(friction, self._kp)
        self.action: Array = np.zeros(count)
        self._position, self._velocity = self._moves.at(np.zeros(1))[0][0], np.zeros(count)
        actuator.reset(position=self._position[:, None], age=ages[:, None])
        self._reading = actuator.read()

    def step(self, action: Array) -> None:
        """Add the torque of `action` to the controller's for one period."""
        goal, speed, acceleration = self._moves.at(self._t + CYCLE * np.arange(SUBSTEPS))
        ahead = self._feedforward(goal, acceleration) + self._observer.torque(action)
        for torque in ahead + self._kp * goal + self._kd * speed:
            seen = self._reading
            self._cycle(torque - self._kp * seen.position[:, 0] - self._kd * seen.velocity[:, 0])
        self.action, self._t = action, self._t + Observer.PERIOD
        self._moves.renew(self._t)

    def observe(self, latent: Array | float) -> tuple[Array, Array]:
        """The observations, and by how many rad each link lags its reference. Once a step."""
        goal, speed, acceleration = self._moves.at(self._t + np.array([0, *Observer.PREVIEW]))
        seen = self._observer(
            position_error=goal[0] - self._reading.position[:, 0],
            velocity_error=speed[0] - self._reading.velocity[:, 0],
            action=self.action,
            preview=speed[1:],
            acceleration=acceleration[0],
            feedforward=self._feedforward(goal[0], acceleration[0]),
            latent=latent,
        )
        return seen, goal[0] - self._position

    def _gravity(self, position: Array) -> Array:
        return np.asarray(self._weight * np.sin(self._upright - position))

    def _feedforward(self, position: Array, acceleration: Array) -> Array:
        return np.asarray(self._believed * (self._inertia * acceleration + self._gravity(position)))

    def _cycle(self, command: Array) -> None:
        # The bearing is an implicit damper, or it would shake a light link.
        damping = self._bearing / (abs(self._velocity) + BEARING_WIDTH)
        inertia = self._link + CYCLE * damping
        load = self._gravity(self._position) + damping * self._velocity
        state = command, self._position, self._velocity, inertia, load
        torque = self._actuator.step(*(each[:, None] for each in state))[:, 0]
        self._velocity = self._velocity + CYCLE * (torque - load) / inertia
        self._position = self._position + CYCLE * self._velocity
        self._reading = self._actuator.read()
