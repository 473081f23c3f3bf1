"""Runs each simulated joint on its own link, program and controller."""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array
from twin_node.model.physics.friction import smooth_sign
from twin_node.sim import Actuator
from twin_node.tools.training.sampler import Sampler
from twin_node.tools.training.units import Units

WARM_UP = 0.5
"""Seconds that are left out while the controller takes hold."""


@dataclass(frozen=True)
class PairedRun:
    """What was recorded at baseline and now, as (samples, 2, joints, 1)."""

    t: Array
    position: Array
    velocity: Array
    effort: Array
    temperature: Array
    reference_position: Array
    command: Array  # Before the correction.
    gravity: Array
    link_inertia: Array  # (2, joints, 1), payload included.


def run(units: Units, sampler: Sampler, rate: float, dt: float, seconds: float) -> PairedRun:
    """Simulate in steps of `dt`, and record at `rate` Hz. `sampler` has the shape (joints, 1)."""
    spec, each = units.spec, Sampler((2, *sampler.shape), sampler.rng)
    t = np.arange(round((WARM_UP + seconds) / dt)) * dt
    velocity = _program(t, units.speed, sampler, each)
    position = each.even(-np.pi, np.pi) + dt * np.cumsum(velocity, axis=0, dtype=float)

    link = units.link_inertia * np.exp(each.bernoulli(0.25) * each.normal(0.3))
    peak = spec.motor.peak_current * spec.motor.torque_constant
    weight = sampler.bernoulli(0.5) * sampler.scale(0.005, 0.4) * peak * link / units.link_inertia
    inertia = link + spec.rotor_inertia
    bandwidth = sampler.even(0.15, 0.5) / (spec.drive.delay + spec.drive.jitter + dt)
    damping = bandwidth * spec.rotor_inertia
    corner = sampler.even(0.15, 0.5) * damping / inertia
    integral_corner = sampler.bernoulli(0.5) * sampler.even(0.05, 0.25) * corner
    forward_inertia = sampler.bernoulli(0.8) * inertia / dt
    dry = spec.friction.coulomb
    forward_friction = sampler.bernoulli(0.5) * dry[0]
    # The twin's own correction hides wear from the tracking error, and must not from the encoder.
    correction = sampler.bernoulli(0.3) * sampler.even(0.5, 1) * (dry - dry[0])

    ambient, seed = each.even(15, 55), int(sampler.rng.integers(2**31))
    actuator = Actuator(spec, each.shape, dt, ambient=ambient, time_compression=0, seed=seed)
    actuator.reset(position=position[0])
    angle, turning, integral, reading = position[0], 0 * link, 0 * link, actuator.read()
    kept = range(round(WARM_UP / dt), len(t), round(1 / (rate * dt)))
    rows = np.empty((7, len(kept), *each.shape), np.float32)
    for k in range(1, len(t)):
        error = position[k - 1] - reading.position
        integral = integral + dt * integral_corner * error
        direction = smooth_sign(velocity[k], 0.03 * units.speed)
        gravity = weight * np.sin(angle.astype(np.float32))
        command = damping * (corner * (error + integral) + velocity[k - 1] - reading.velocity)
        command += gravity + forward_friction * direction
        command += forward_inertia * (velocity[k] - velocity[k - 1])
        load = gravity + np.clip(turning * link / dt, -units.link_friction, units.link_friction)
        torque = actuator.step(command + correction * direction, angle, turning, link, load)
        turning = turning + dt * (torque - load) / link
        angle, reading = angle + dt * turning, actuator.read()
        if k in kept:
            sensed = reading.position, reading.velocity, reading.effort, reading.temperature
            rows[:, kept.index(k)] = *sensed, position[k], command, gravity
    position, velocity, effort, temperature, reference, command, gravity = rows
    t = np.arange(len(kept)) / rate
    return PairedRun(t, position, velocity, effort, temperature, reference, command, gravity, link)


def _program(t: Array, speed: Array, sampler: Sampler, each: Sampler) -> Array:
    """Velocities from smooth sweeps to brisk moves between pauses; often of one style twice."""
    same = sampler.bernoulli(0.6)
    tempo, pause, plateau = (
        np.where(same, style[0], style).astype(np.float32)
        for style in (
            each.scale(0.25, 1.4),
            each.bernoulli(0.5) * each.even(0.2, 0.8),
            0.2 + each.bernoulli(0.4) * each.scale(0.5, 4),
        )
    )
    wave = each.wave(t, 0.15, 1.2, tempo)
    beyond = np.maximum(abs(wave) - pause, 0)
    size = np.tanh(plateau * (1 + pause) * beyond**2 / (beyond + pause / 3 + 1e-9))
    top = speed * np.exp(~same * each.normal(0.3)) / np.tanh(plateau)
    start = np.minimum(2 * t / WARM_UP, 1)[:, None, None, None]
    return np.asarray(np.sign(wave) * size * top.astype(np.float32) * start.astype(np.float32))
