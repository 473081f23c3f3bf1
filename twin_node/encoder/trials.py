"""Single simulated joints of every kind, each on its own link, program and controller."""

from dataclasses import dataclass, replace

import numpy as np

from twin_node.physics.friction import smooth_sign
from twin_node.signals import Array
from twin_node.sim import Actuator, Population, Reading, Spec
from twin_node.sim.backend import map_leaves

WARM_UP = 0.5
"""Seconds that are left out while the controller takes hold."""


class Dice:
    """Draws one number for each joint, as a column."""

    def __init__(self, joints: int, rng: np.random.Generator) -> None:
        self.shape, self.rng = (joints, 1), rng

    def even(self, low: float, high: float) -> Array:
        return self.rng.uniform(low, high, self.shape)

    def scale(self, low: float, high: float) -> Array:
        """Even in the logarithm."""
        return np.asarray(low * (high / low) ** self.even(0, 1))

    def normal(self, sd: float | Array) -> Array:
        return sd * self.rng.standard_normal(self.shape)

    def chance(self, probability: float) -> np.ndarray:
        return self.even(0, 1) < probability

    def wave(self, t: Array, low: float, high: float) -> Array:
        """(samples, joints, 1): three sines of `low` to `high` Hz, with unit variance in all."""
        seconds = t[:, None, None].astype(np.float32)
        draws = [(self.scale(low, high), self.even(0, 1)) for _ in range(3)]
        angles = (2 * np.pi * np.array(draws)).astype(np.float32)
        return np.sqrt(2 / 3) * np.sum([np.sin(w * seconds + phase) for w, phase in angles], axis=0)


@dataclass(frozen=True)
class Trial:
    """What was recorded, as (samples, joints, 1), and the truth behind it, as (joints, 1)."""

    t: Array
    reading: Reading
    reference_position: Array
    command: Array
    gravity_torque: Array
    link_inertia: Array
    reference_speed: Array
    baseline: Spec
    now: Spec
    pitting: Array  # Progress since the baseline.


def run(kind: Spec, dice: Dice, rate: float, seconds: float) -> Trial:
    """Record units of one `kind` at `rate` Hz, each at another age than at its baseline."""
    every = max(1, round(500 / rate))
    dt = 1 / (rate * every)
    t = np.arange(round((WARM_UP + seconds) / dt)) * dt
    motor = kind.motor
    speed = dice.scale(0.02, 0.25) * kind.drive.voltage / motor.torque_constant
    units = _units(kind, dice, speed)
    then, age = _ages(dice)
    baseline = units.aged(then)

    wave = dice.wave(t, 0.1, 1.2)
    threshold = dice.chance(0.5) * dice.even(0.2, 0.8)  # Cutting out the middle makes pauses.
    beyond = np.maximum(abs(wave) - threshold, 0)
    velocity = speed * (1 + threshold) * np.sign(wave) * beyond**2 / (beyond + threshold / 3 + 1e-9)
    velocity *= np.minimum(2 * t / WARM_UP, 1)[:, None, None]
    position = dice.even(-np.pi, np.pi) + dt * np.cumsum(velocity, axis=0)
    acceleration = np.gradient(velocity, dt, axis=0)

    link = units.rotor_inertia * dice.scale(0.03, 4)
    weight = dice.chance(0.65) * dice.scale(0.01, 0.4) * motor.peak_current * motor.torque_constant
    gravity = weight * np.sin(position)
    inertia = link + units.rotor_inertia
    friction = baseline.friction.torque(velocity, gravity, smooth_sign(velocity, 0.03 * speed))
    forward = gravity + dice.chance(0.8) * inertia * acceleration + dice.chance(0.5) * friction
    bandwidth = dice.even(0.15, 0.5) / (units.drive.delay + units.drive.jitter + dt)
    damping = bandwidth * units.rotor_inertia
    corner = dice.even(0.15, 0.5) * damping / inertia
    integral_corner = dice.chance(0.5) * dice.even(0.05, 0.25) * corner

    ambient, seed = dice.even(15, 55), int(dice.rng.integers(2**31))
    actuator = Actuator(units, dice.shape, dt, ambient=ambient, seed=seed)
    actuator.reset(position=position[0], age=age)
    angle, turning, integral, reading = position[0], velocity[0], 0 * speed, actuator.read()
    kept = np.arange(round(WARM_UP / dt), len(t), every)
    readings, commands = [], []
    for k in range(1, len(t)):
        error = position[k - 1] - reading.position
        integral = integral + dt * integral_corner * error
        lag = corner * (error + integral) + velocity[k - 1] - reading.velocity
        command, load = forward[k] + damping * lag, weight * np.sin(angle)
        turning = turning + dt * (actuator.step(command, angle, turning, link, load) - load) / link
        angle, reading = angle + dt * turning, actuator.read()
        if k >= kept[0] and (k - kept[0]) % every == 0:
            readings.append(reading)
            commands.append(command)

    recorded = map_leaves(lambda *rows: np.stack(rows), *readings)
    return Trial(
        t[kept] - t[kept[0]],
        recorded,
        position[kept],
        np.stack(commands),
        weight * np.sin(recorded.position),
        link,
        reference_speed=0.8 * speed * np.exp(dice.normal(0.35)),  # The baseline ran other programs.
        baseline=baseline,
        now=units.aged(age),
        pitting=np.maximum(units.ageing.pitting(age) - units.ageing.pitting(then), 0),
    )


def _units(kind: Spec, dice: Dice, speed: Array) -> Spec:
    """Far more varied than one product's units, since real joints are none of the presets."""
    units = Population(spread=0.5).draw(kind, dice.shape, dice.rng)[0]
    friction, drive, thinned = units.friction, units.drive, dice.chance(0.5) * dice.even(0, 0.8)
    viscous = friction.viscous * dice.scale(0.7, 2)
    return replace(
        units,
        ripple=units.ripple * dice.scale(0.3, 3),
        motor=kind.motor,
        friction=replace(
            friction,
            stribeck_speed=friction.stribeck_speed * dice.scale(0.3, 2),
            load_factor=np.minimum(friction.load_factor, 0.3),
            viscous=viscous * (1 - thinned),
            shear=viscous * thinned * np.sqrt(speed),
        ),
        drive=replace(
            drive,
            delay=drive.delay * dice.scale(0.3, 1.5),
            velocity_noise=drive.velocity_noise * dice.scale(0.3, 3),
            torque_noise=drive.torque_noise * dice.scale(0.3, 6),
        ),
        # Each property wears on its own, or the network would read one off another.
        ageing=replace(
            units.ageing,
            coulomb=dice.even(-0.1, 1.2),
            stribeck=dice.even(0, 4),
            damping=dice.even(-0.4, 1.5),
            compliance=dice.even(0, 1),
            play=kind.ageing.play * dice.scale(0.1, 5),
        ),
    )


def _ages(dice: Dice) -> tuple[Array, Array]:
    """Ages at baseline and now. A quarter are equal, and of the rest either is the greater.

    Friction also falls, as after regreasing, and a prior with no trend leaves the latent at zero
    where the signals say nothing.
    """
    young, old = dice.even(0, 0.7), dice.even(0.7, 1.1)
    swapped = dice.chance(0.5)
    then, now = np.where(swapped, old, young), np.where(swapped, young, old)
    return np.where(dice.chance(0.25), now, then), now
