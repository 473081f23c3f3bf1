"""Ageing actuators in the joints of a MuJoCo model. Importing this needs no MuJoCo.

A stiff gear on a light link must be integrated implicitly, and together with the contacts that
load the link. So each step solves for the gears' torques by Newton's method, with MuJoCo's forward
dynamics as the linear solver, and then lets `mj_step` integrate under those torques.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from twin_node.common.errors import TwinError
from twin_node.common.signals import Array
from twin_node.model.physics.arrays import Values
from twin_node.sim.actuator import Actuator
from twin_node.sim.mechanics import LinkResponse, Rotor
from twin_node.sim.mujoco_joints import Joints, physics_engine
from twin_node.sim.servo import Loop
from twin_node.sim.spec import Spec

MOST_ROUNDS = 12
"""Of Newton's method in one step. One is usual, and a gear that meets a flank takes two or more."""

TOLERANCE = 1e-4
"""Share of the motor's peak torque within which the gear and the link agree on their torque."""

NUDGE = 1e-6
"""rad/s by which a link's speed is varied, to find the gear's impedance."""


class MujocoRobot:
    """A MuJoCo model whose joints are driven through `spec`. Call `step` in place of `mj_step`.

    `data` is an `MjData`, or a sequence of them for a batch of (robots, joints). `joints` names
    hinges; by default they are those with an actuator, or all if the model has no actuators.
    Within a step, the model's own actuators, armature, damping and friction loss on those joints
    are off. Between steps the model is as you gave it, so do not share it between threads.

    The command is a position if there is a `servo` loop, and otherwise a torque. By default the
    loop is that of the model's position actuators, if it has those. Other `options` are those of
    `Actuator`. Raises `TwinError` without MuJoCo, and for a joint that is unknown or no hinge.
    """

    def __init__(
        self,
        model: Any,
        data: Any,
        spec: Spec,
        joints: Sequence[str] | None = None,
        *,
        servo: Loop | Literal["model"] | None = "model",
        **options: Any,
    ) -> None:
        mujoco = physics_engine()
        batched = isinstance(data, Sequence)
        worlds = list(data) if batched else [data]
        if not isinstance(model, mujoco.MjModel) or not all(
            isinstance(each, mujoco.MjData) and len(each.qvel) == model.nv for each in worlds
        ):
            raise TwinError("a MuJoCo robot needs an MjModel, and one or more MjData made from it")
        if len(set(map(id, worlds))) < len(worlds):
            raise TwinError("each robot of a batch needs an MjData of its own")
        if not {"dt", "shape"}.isdisjoint(options):
            raise TwinError("a MuJoCo robot takes its time step and its shape from the model")
        if "device" in options:
            raise TwinError("MuJoCo steps NumPy arrays: for tensors on a device, use mjlab")
        self.model, self.data = model, data
        self._joints = Joints(model, worlds, joints, batched)
        self.joints = self._joints.names
        loop = self._joints.loop() if servo == "model" else servo
        self._coupled = _Coupled(self._joints, spec, servo=loop, **options)
        self.actuator: Actuator = self._coupled
        self._takes_position = loop is not None
        self._left = np.full(self._joints.shape, np.nan)  # Where the last step left the links.
        self._coupled.place(self._joints.position(), self._joints.velocity())

    def reset(self, env_ids: Values = None, **start: Values) -> None:
        """`Actuator.reset` at the present `qpos`. Call it after resetting the data.

        Without it, a link that is put elsewhere takes its rotor along, and keeps its age and heat.
        """
        position = self._joints.position()
        rows = slice(None) if env_ids is None else self._coupled.rows(env_ids)
        self.actuator.reset(env_ids, position=position[rows], **start)
        self._left[rows] = np.nan

    def step(self, command: Values = None) -> Array:
        """Advance by one time step, under `command` or else `data.ctrl`. Gives the links' torques.

        Raises `TwinError` for a command that is not finite or does not fit the joints.
        """
        joints = self._joints
        if self.model.opt.timestep != self.actuator.dt:
            raise TwinError("the model's time step has changed: make the MujocoRobot after that")
        given = joints.control(self._takes_position) if command is None else command
        try:
            command = np.broadcast_to(np.asarray(given, float), joints.shape)
        except (TypeError, ValueError):
            raise TwinError(f"the command must be numbers of shape {joints.shape}") from None
        if not np.isfinite(command).all():
            raise TwinError(f"the command must be finite, not {command}")

        position, velocity = joints.position(), joints.velocity()
        if (moved := position != self._left).any():
            self._coupled.place(position, velocity, moved)
        with joints.bare():
            last = self.actuator.rotor.torque
            acceleration, inertia = joints.accelerate(last), joints.inertia()
            load = last - inertia * acceleration
            torque: Array = self.actuator.step(command, position, velocity, inertia, load)
            joints.step(torque)
        self._left = joints.position()
        return torque


class _Coupled(Actuator):
    """An actuator that asks MuJoCo how its links yield, and does not rely on a guess."""

    def __init__(self, joints: Joints, spec: Spec, **options: Any) -> None:
        super().__init__(spec, joints.shape, joints.model.opt.timestep, **options)
        self._joints = joints
        self._nudges = np.reshape([0.0, NUDGE], (2, *[1] * len(joints.shape)))

    def rows(self, env_ids: Values) -> Values:
        return self._make.indices(env_ids)

    def place(self, position: Array, velocity: Array, which: Values = True) -> None:
        """Put rotors where their links have been put, in the middle of the backlash."""
        new = vars(Rotor(position, velocity, 0.0, 0.0))
        self.rotor = Rotor(*(np.where(which, new[k], old) for k, old in vars(self.rotor).items()))
        self._twist = np.where(which, 0.0, self._twist)
        if self._servo:
            self._commands = np.where(which, position, self._commands)

    def _turn(self, link: LinkResponse, drive: Values, inertia: Values) -> Rotor:
        dt, joints, turn = self.dt, self._joints, super()._turn
        tolerance = TOLERANCE * self.units.motor.torque_constant * self.units.motor.peak_current
        start, guess, passed = joints.velocity(), link, np.inf
        tried: list[tuple[Array, Array]] = []
        for _ in range(MOST_ROUNDS):
            rotors = turn(replace(guess, coasting=guess.coasting + self._nudges), drive, inertia)
            torque, nudged = rotors.torque
            if (abs(torque - passed) < tolerance).all():
                return Rotor(*(both[0] for both in vars(rotors).values()))

            # Near this speed the gear is a torque source and a damper. Taken implicitly, the
            # damper is an armature, and MuJoCo solves for that along with its constraints.
            speed, fall = guess.coasting + guess.mobility * torque, np.maximum(torque - nudged, 0)
            impedance = fall / np.maximum(NUDGE - guess.mobility * fall, 1e-6 * NUDGE)
            if len(tried) > 1:  # Tangents can leap to and fro over backlash or stiction for ever.
                last_torque, last_speed = tried[-1]
                secant = abs(torque - last_torque) / (abs(speed - last_speed) + NUDGE)
                impedance = np.maximum(impedance, secant)
            tried.append((torque, speed))
            source = torque + impedance * (speed - start)
            gained = dt * joints.accelerate(source, dt * impedance)
            passed = source - impedance * gained
            guess = LinkResponse(link.position, start + gained, mobility=0.0)

        # Without agreement, a link that yields at least as much as the real one keeps it stable.
        coasting = guess.coasting - link.mobility * passed
        return turn(replace(link, coasting=coasting), drive, inertia)
