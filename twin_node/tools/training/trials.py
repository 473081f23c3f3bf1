"""Runs each simulated joint on its own link, program and controller."""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.model.physics.friction import smooth_sign
from twin_node.sim.mechanics import LinkResponse, Rotor, advance
from twin_node.tools.training import programs
from twin_node.tools.training.sampler import Sampler
from twin_node.tools.training.units import TIMES, Units

CYCLE, SUBSTEPS = 0.002, 2
"""Seconds of the controller's cycle, and the steps of the mechanics in it."""

LONGEST_DELAY, PEAK_TORQUE = 4, 80.0
"""Cycles from a command to its torque, and the most that any drive gives."""


@dataclass(frozen=True)
class Trial:
    """What the drives sensed, and what a model would know, as (cycles, `TIMES`, joints)."""

    position: Array
    velocity: Array
    effort: Array
    position_error: Array
    twist: Array
    load: Array
    stance: Mask
    push: Array
    at_link: Mask  # (1, joints): whether its only encoder is beyond the gear.
    link: Array  # (1, `TIMES`, joints): its inertia, payload included.


def run(units: Units, sampler: Sampler, seconds: float) -> Trial:
    each = Sampler((TIMES, *sampler.shape), sampler.rng)
    t = CYCLE * np.arange(round((programs.WARM_UP + seconds) / CYCLE), dtype=np.float32)
    program = programs.draw(t, units, sampler)
    link = units.link * np.exp(each.bernoulli(0.6) * each.normal(0.25))
    plant, loop = _Plant(units, link, sampler, each), _Loop(units, link, sampler, each)
    forward = loop.feedforward(program)
    outside = program.load + program.ground + program.push

    # A hobby servo's only encoder is beyond its gear.
    at_link = units.servo & sampler.bernoulli(0.65)
    count = sampler.scale(*np.where(units.servo, [[2e-4], [2e-3]], [[1e-5], [3e-4]]))
    count *= np.where(units.servo, 1, units.rough)
    shaken = sampler.scale(*np.where(units.servo, [[5e-3], [4e-2]], [[7e-4], [1.2e-2]]))
    noise = shaken * Sampler((len(t), *each.shape), sampler.rng).normal(1)
    goal, rows = np.zeros(each.shape), np.empty((5, len(t), *each.shape), np.float32)
    for k in range(len(t)):
        angle = np.round((plant.angle - at_link * plant.rotor.position) / count) * count
        velocity = np.where(at_link, plant.turning, plant.rotor.velocity) + noise[k]
        error = (goal - angle).astype(np.float32)
        rows[:, k] = angle, velocity, loop.torque, error, plant.rotor.position
        loop.update(k, error, program.velocity[k], velocity, forward[k])
        plant.advance(loop.torque, outside[k])
        goal += CYCLE * program.velocity[k]
    kept = slice(round(programs.WARM_UP / CYCLE), None)
    position, velocity, effort, error, twist = rows[:, kept]
    known = program.load[kept], program.stance[kept], program.push[kept]
    return Trial(position, velocity, effort, error, twist, *known, at_link[None], link[None])


class _Plant:
    """A rotor, a gear, and a link of which a part sways on a spring, as the next joint's does.

    The rotor's position is kept as the gear's twist, which single precision can resolve.
    """

    def __init__(self, units: Units, link: Array, sampler: Sampler, each: Sampler) -> None:
        self._units, zero = units, 0 * link
        self._far = link * sampler.bernoulli(0.6) * sampler.even(0.05, 0.6) + 1e-9
        self._near = link - self._far
        ringing = 2 * np.pi * sampler.scale(8, 50) * np.exp(each.normal(0.1))
        self._spring = self._far * ringing**2
        self._damper = self._far * ringing * sampler.scale(0.05, 0.6)
        self._ripple, self._pitch = units.rough * sampler.scale(0.003, 0.12), sampler.scale(40, 600)
        self.rotor, self.angle = Rotor(zero, zero, zero, zero), np.zeros(link.shape)
        self.turning = self._sway = self._swaying = zero

    def advance(self, torque: Array, outside: Array) -> None:
        units, dt = self._units, CYCLE / SUBSTEPS
        drive = torque + self._ripple * np.sin(self._pitch * self.angle.astype(np.float32))
        mobility, dry = dt / self._near, units.link_friction
        for _ in range(SUBSTEPS):
            pull = self._spring * self._sway + self._damper * (self.turning - self._swaying)
            free = self.turning - mobility * (outside + pull)
            grip = (free / mobility + self.rotor.torque).clip(-dry, dry)
            slides = (abs(grip) >= dry) | (self.turning != 0)
            link = LinkResponse(0.0, slides * (free - mobility * grip), slides * mobility)
            now = advance(self.rotor, link, drive, units.rotor, units.friction, units.gear, dt)
            free = free + mobility * now.torque
            self.turning = free - free.clip(-mobility * dry, mobility * dry)
            self._swaying = self._swaying + dt * pull / self._far
            self._sway = self._sway + dt * (self.turning - self._swaying)
            self.rotor = Rotor(now.position - dt * self.turning, now.velocity, now.torque, 0.0)
            self.angle += dt * now.velocity


class _Loop:
    """From a stiff PID with inverse dynamics to a servo's bare proportional loop."""

    def __init__(self, units: Units, link: Array, sampler: Sampler, each: Sampler) -> None:
        self._units, self._sampler, self._inertia = units, sampler, link + units.rotor
        lag = sampler.rng.choice(LONGEST_DELAY, sampler.shape, p=[0.4, 0.35, 0.15, 0.1])
        self._arrives = (np.arange(LONGEST_DELAY)[:, None] == lag)[:, None]
        self._sent = np.zeros((LONGEST_DELAY, *each.shape), np.float32)
        inertia, bandwidth = units.link + units.rotor, sampler.scale(10, 60)
        most = 0.6 * units.rotor / (CYCLE * (lag + 1).astype(np.float32))
        self._kd = np.minimum(sampler.even(1, 2) * bandwidth * inertia, most)
        self._kp = inertia * (self._kd / inertia / sampler.even(1, 2)) ** 2
        self._ki = sampler.bernoulli(0.4) * ~units.servo * 0.15 * self._kp**2 / self._kd * CYCLE
        self._follows = ~units.servo & sampler.bernoulli(np.where(units.leg, 0.4, 0.9))
        # A policy, or a bus, sends a new setpoint only every so many cycles.
        self._every = np.where(sampler.bernoulli(0.2), sampler.rng.integers(2, 11, lag.shape), 1)
        dry = units.friction.coulomb
        # The twin's own correction hides wear from the following error, but not from effort.
        self._correction = sampler.bernoulli(0.3) * sampler.even(0.5, 1) * (dry - dry[0])
        self.torque = self._wound = self._behind = 0 * link

    def feedforward(self, program: programs.Program) -> Array:
        units, sampler, velocity = self._units, self._sampler, program.velocity
        informed = ~units.servo * sampler.bernoulli(0.85)
        law, way = units.friction, smooth_sign(velocity, sampler.scale(0.01, 0.08))
        friction = (law.coulomb[0] + units.link_friction) * way + law.viscous[0] * velocity
        forward = informed * (program.load + sampler.even(0.6, 1) * program.ground)
        forward += informed * sampler.bernoulli(0.55) * friction
        change = np.diff(velocity, axis=0, prepend=velocity[:1]) * (self._inertia / CYCLE)
        return np.asarray(forward + self._follows * sampler.bernoulli(0.7) * change)

    def update(self, k: int, error: Array, goal: Array, velocity: Array, forward: Array) -> None:
        self._behind = (k % self._every > 0) * self._behind
        seen, self._behind = error - self._behind, self._behind + CYCLE * goal
        self._wound = self._wound + self._ki * seen
        feedback = self._kp * seen + self._wound + self._kd * (self._follows * goal - velocity)
        self._sent[1:] = self._sent[:-1]
        self._sent[0] = forward + feedback + self._correction * smooth_sign(goal, 0.03)
        self.torque = (self._sent * self._arrives).sum(0).clip(-PEAK_TORQUE, PEAK_TORQUE)
