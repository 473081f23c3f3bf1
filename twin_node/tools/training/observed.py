"""A simulated trial as a twin with imperfect sensors and an imperfect baseline would see it."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from twin_node.common.signals import Array, Residuals
from twin_node.core.dynamics.motion import SMOOTHING, SPAN
from twin_node.core.gait import gait
from twin_node.model.physics.arrays import Values
from twin_node.model.physics.friction import Friction, smooth_sign
from twin_node.sim.backend import map_leaves
from twin_node.tools.training.sampler import Sampler
from twin_node.tools.training.trials import CYCLE, Trial
from twin_node.tools.training.units import TIMES, Units, at_baseline


@dataclass(frozen=True)
class Observed:
    signals: Residuals  # Columns are all the joints on one day, then all on the next.
    speed: Array  # (joints,): the usual speed, as the twin has it.
    unit: Array  # And the friction there.
    friction: Friction  # The true law, the link's bearing included.
    load: Array  # (joints,): the baseline's mean.


def observe(units: Units, trial: Trial, stride: int, sampler: Sampler) -> Observed:
    """From every `stride`th cycle. There is torque too that no model or simulator has a law for."""
    each, dt = Sampler((TIMES, *sampler.shape), sampler.rng), stride * CYCLE
    position, velocity, effort, twist = _sensed(trial, stride, units.rough, sampler, each)
    trial, t = map_leaves(lambda x: x[::stride], trial), dt * np.arange(len(position))
    sliding = np.square(velocity[:, 0]).sum(axis=0) / (abs(velocity[:, 0]).sum(axis=0) + 1e-6)
    speed = np.maximum(0.7 * sliding, 0.3) * np.exp(sampler.normal(0.15))
    true = replace(units.friction, coulomb=units.friction.coulomb + units.link_friction)
    fitted = _fitted(at_baseline(true), sampler)

    raw = _change(velocity) / dt
    slow = _mean(_mean(raw, SMOOTHING / dt), SPAN / dt)
    acceleration = np.where(units.leg, _mean(raw, gait.SPAN / dt), slow)
    modelled = units.leg | sampler.bernoulli(0.7)  # Whether there is a URDF.
    link = trial.link[0] * (1 + sampler.normal(0.06) + each.normal(0.02))
    rotor = units.rotor * (1 + sampler.normal(0.06))
    rotor = rotor + ~modelled * link[0]
    late = np.where(units.leg, trial.load, _earlier(trial.load, round(0.02 / dt)))
    load = late * (1 + each.normal(0.015)) + modelled * link * acceleration
    load += (
        units.rough
        * sampler.scale(0.005, 0.15)
        * np.where(modelled, 1, np.float32(2.5))
        * each.wave(t, 0.02, 1.0)
    )

    # Real friction turns round over some distance, and a model may or may not know it.
    turning = _presliding(_change(position) / sampler.scale(1e-4, 3e-3))
    direction = smooth_sign(velocity, sampler.scale(0.003, 0.05))
    effort += sampler.bernoulli(0.25) * units.friction.coulomb * (turning - direction)
    effort += units.rough * sampler.scale(0.001, 0.08) * each.wave(t, 2.0, 30.0)
    warmth = np.exp(each.bernoulli(0.3) * each.normal(0.04))  # What the thermal model misses.
    friction = fitted.torque(velocity, load, direction, warmth)

    mean_load = abs(load[:, 0]).mean(axis=0)
    unit, passed = fitted.torque(speed, mean_load, 1.0), effort - friction
    columns: tuple[Values, ...] = (
        position / speed,
        velocity / speed,
        friction / unit,
        load / unit,
        (load - modelled * link * acceleration) / unit,
        passed / unit,
        (passed - load - rotor * raw) / unit,
        trial.position_error / speed,
        twist / speed,
        trial.stance,
        np.broadcast_to(rotor * speed / unit, position.shape),
        np.broadcast_to(np.where(modelled, link * speed / unit, np.nan), position.shape),
    )
    signals = Residuals(t, *(column.reshape(len(t), -1) for column in columns))
    return Observed(signals, speed, unit, true, mean_load)


def _sensed(
    trial: Trial, stride: int, rough: Array, sampler: Sampler, each: Sampler
) -> tuple[Array, Array, Array, Array]:
    """Position, velocity, effort and twist, with the filters, lags and noise of drivers."""
    position, velocity, effort = trial.position, trial.velocity, trial.effort
    for cycles, share in ((2, 0.2), (5, 0.12)):
        velocity = np.where(sampler.bernoulli(share), _mean(velocity, cycles), velocity)
        effort = np.where(sampler.bernoulli(share), _mean(effort, cycles + 1), effort)
    derived = _mean(_change(position) / CYCLE, SMOOTHING / CYCLE)
    velocity = np.where(sampler.bernoulli(0.08), derived, velocity)
    position, velocity, effort, twist = (
        x[::stride] for x in (position, velocity, effort, trial.twist)
    )
    every = Sampler(position.shape, sampler.rng)
    noise = every.normal(1)
    effort = effort + rough * sampler.scale(0.015, 0.12) * noise
    # Some drivers read their encoders unevenly. Output encoders are coarse, late and off centre.
    uneven = (rough == 1) * sampler.bernoulli(0.3) * sampler.scale(0.02, 0.3) * (stride * CYCLE)
    position = position + uneven * velocity * noise[::-1]
    twist = twist + sampler.scale(2e-5, 1e-3) * np.roll(noise, 1, -1)
    twist += sampler.bernoulli(0.5) * sampler.normal(0.003) * velocity
    twist += sampler.scale(1e-4, 4e-3) * np.sin(sampler.scale(0.3, 3) * position + each.even(0, 6))
    return position, velocity, effort, np.where(trial.at_link, np.nan, twist)


def _fitted(true: Friction, sampler: Sampler) -> Friction:
    """Good to a few percent where a baseline is well excited, and poor in its other terms."""
    overall, traded = 1 + sampler.normal(0.02), sampler.normal(0.08)
    return Friction(
        coulomb=true.coulomb * overall * (1 + traded),
        viscous=true.viscous * overall * (1 - traded),
        shear=true.shear * overall * (1 - traded),
        stribeck=true.stribeck * np.exp(sampler.normal(0.4) - 0.2) * sampler.bernoulli(0.7),
        stribeck_speed=true.stribeck_speed * np.exp(sampler.normal(0.4) + 0.2),
        load_factor=true.load_factor * np.exp(sampler.normal(0.15)),
    )


def _earlier(values: Array, samples: int) -> Array:
    return np.concatenate([values[:1].repeat(samples, 0), values[: len(values) - samples]])


def _change(values: Array) -> Array:
    return values - _earlier(values, 1)


def _mean(values: Array, samples: float) -> Array:
    """Of the last so many."""
    count = max(round(samples), 1)
    total = values - _earlier(values, count)
    for before, row in pairwise(total):  # Faster than `cumsum` on this axis.
        row += before
    return np.asarray(values[:1] + total / count)


def _presliding(travel: Array) -> Array:
    """Dahl's state, from −1 to 1, after steps of `travel` in units of its distance."""
    state, kept, goal = np.zeros_like(travel), np.exp(-abs(travel)), np.sign(travel)
    for k in range(1, len(travel)):
        state[k] = goal[k] + kept[k] * (state[k - 1] - goal[k])
    return state
