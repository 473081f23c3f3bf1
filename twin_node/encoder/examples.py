"""Labelled windows from simulated trials, as a twin with an imperfect baseline would see them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from twin_node.encoder.latent import CROSSING_TIME, SCALES
from twin_node.encoder.trials import Dice, Trial, run
from twin_node.encoder.windows import CHANNELS, STEPS, WINDOW, resample
from twin_node.physics.friction import smooth_sign
from twin_node.signals import Array, Unexplained
from twin_node.sim import HOBBY_SERVO, PLANETARY, STRAIN_WAVE, Spec
from twin_node.sim.backend import map_leaves

KINDS = (STRAIN_WAVE, PLANETARY, STRAIN_WAVE, HOBBY_SERVO)
"""Strain-wave joints come twice, as most arms have them."""

RATES = (50.0, 100.0, 125.0, 250.0, 500.0, 1000.0)
"""Hz."""

WINDOWS = 8
"""Consecutive windows of each joint, whose evidence is pooled."""

MISSING = {
    "load": 0.15,
    "excess": 0.02,
    "friction": 0.02,
    "command_error": 0.6,
    "position_error": 0.5,
    "temperature": 0.3,
    "vibration": 0.6,
}
"""The share of joints without each input. Most robots send joint states and little else."""


@dataclass(frozen=True)
class Examples:
    """One row for each simulated joint."""

    windows: NDArray[np.float32]  # (joints, windows, channels, steps)
    latent: NDArray[np.float32]  # (joints, dimensions): the truth.
    rate: Array  # (joints,) Hz


def simulate(joints: int, rng: np.random.Generator) -> Examples:
    """That many joints of each kind at each rate."""
    parts = []
    for kind in KINDS:
        for rate in RATES:
            dice = Dice(joints, rng)
            trial = run(kind, dice, rate, WINDOWS * WINDOW)
            parts.append(Examples(_windows(trial, dice), _latent(trial), np.full(joints, rate)))
    return map_leaves(lambda *rows: np.concatenate(rows), *parts)


def _friction(joint: Spec, trial: Trial, speed: Array) -> Array:
    load = abs(trial.gravity_torque).mean(axis=0)
    return np.asarray(joint.friction.torque(speed, load, 1.0))


def _latent(trial: Trial) -> NDArray[np.float32]:
    speed = trial.reference_speed

    def properties(joint: Spec) -> Array:
        sliding, breakaway = _friction(joint, trial, speed), _friction(joint, trial, 0 * speed)
        damping = joint.friction.lubricant(speed)
        return np.hstack([sliding, breakaway, damping, joint.transmission.stiffness])

    play = trial.now.transmission.backlash - trial.baseline.transmission.backlash
    ratios = properties(trial.now) / properties(trial.baseline)
    changes = np.hstack([np.log(ratios), np.arcsinh(play / (speed * CROSSING_TIME))])
    return np.asarray(changes / SCALES, np.float32)


def _unexplained(trial: Trial, dice: Dice) -> Unexplained:
    """The baseline model is wrong as a fit to a real arm is: by a few percent where it is well
    excited, by much in its Stribeck and load terms, and by torque that it has no term for."""
    reading, true, speed = trial.reading, trial.baseline.friction, trial.reference_speed
    overall, traded = 1 + dice.normal(0.025), dice.normal(0.06)
    fitted = replace(
        trial.baseline,
        thinning=trial.baseline.thinning * (1 + dice.normal(0.1)),
        friction=replace(
            true,
            coulomb=true.coulomb * overall * (1 + traded),
            viscous=true.viscous * overall * (1 - traded),
            shear=true.shear * overall * (1 - traded),
            stribeck=true.stribeck * np.exp(dice.normal(0.4)),
            stribeck_speed=true.stribeck_speed * np.exp(dice.normal(0.4)),
            load_factor=true.load_factor * np.exp(dice.normal(0.15)),
        ),
    )

    dt = float(trial.t[1])
    keep = np.exp(-dt / dice.rng.uniform(0.005, 0.025))
    change = np.diff(reading.velocity, axis=0, prepend=reading.velocity[:1])
    acceleration = lfilter([1 - keep], [1, -keep], change / dt, axis=0)
    acceleration = acceleration * (1 + dice.normal(0.08))
    load = trial.gravity_torque * (1 + dice.normal(0.02)) + trial.link_inertia * acceleration
    direction = smooth_sign(reading.velocity, speed * dice.scale(0.005, 0.1))
    friction = fitted.friction_at(reading.temperature).torque(reading.velocity, load, direction)

    unit = _friction(fitted, trial, speed)
    expected = load + friction + fitted.rotor_inertia * acceleration
    cables = dice.scale(0.01, 0.2) * dice.wave(trial.t, 0.02, 1.0)
    structure = dice.scale(0.005, 0.15) * dice.wave(trial.t, 2.0, 30.0)
    columns = (
        reading.velocity / speed,
        friction / unit,
        load / unit,
        (reading.effort - expected) / unit + cables + structure,
        (reading.effort - trial.command) / unit,
        trial.reference_position - reading.position,
        reading.temperature,
    )
    return Unexplained(trial.t, *(column[..., 0] for column in columns))


def _windows(trial: Trial, dice: Dice) -> NDArray[np.float32]:
    signals = _unexplained(trial, dice)
    # Not all wear is heard, and not all that is heard has changed the joint's impedance yet.
    heard = dice.chance(0.6) * np.sqrt(trial.pitting) + dice.chance(0.2) * dice.even(0, 1)
    vibration = (np.exp(dice.normal(0.1)) + dice.scale(0.5, 20) * heard)[:, 0]
    pieces = np.array_split(np.arange(len(signals)), WINDOWS)
    windows = np.stack([resample(signals[p], trial.t[p[0]], vibration) for p in pieces], axis=1)

    for name, share in MISSING.items():
        windows[dice.chance(share)[:, 0], :, CHANNELS.index(name)] = np.nan
    # Samples get lost, and torque is withheld during contact.
    shape = (len(windows), WINDOWS, 1)
    for channels, longest in ((slice(0, -1), 10), (CHANNELS.index("excess"), STEPS)):
        distance = abs(np.arange(STEPS) - dice.rng.integers(STEPS, size=shape))
        lost = (dice.rng.random(shape) < 0.05) & (distance < dice.rng.uniform(0, longest / 2, shape))
        np.moveaxis(windows, 2, 0)[channels][..., lost] = np.nan
    return windows
