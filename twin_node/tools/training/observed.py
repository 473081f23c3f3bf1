"""A simulated trial as a twin with an imperfect baseline would see it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import lfilter

from twin_node.common.signals import Array, Residuals
from twin_node.core.dynamics.motion import SMOOTHING, SPAN
from twin_node.model.physics.friction import Friction, smooth_sign
from twin_node.sim import Spec
from twin_node.sim.backend import map_leaves
from twin_node.tools.training.sampler import Sampler
from twin_node.tools.training.trials import PairedRun
from twin_node.tools.training.units import Units


@dataclass(frozen=True)
class Observed:
    signals: Residuals  # Columns are all the joints at baseline, then all of them now.
    speed: Array  # (joints, 1): the usual speed.
    friction: Friction  # The true law at 25 °C, the link's bearing included.
    load: Array  # (joints, 1): the baseline's mean.
    late: Array  # What the expected torque misses besides the excess, as its acceleration lags.


def observe(units: Units, trial: PairedRun, sampler: Sampler) -> Observed:
    """Besides the fit's errors, there is torque that neither it nor the simulator has a law for."""
    each, velocity = Sampler((2, *sampler.shape), sampler.rng), trial.velocity
    sliding = np.square(velocity[:, 0]).sum(axis=0) / abs(velocity[:, 0]).sum(axis=0)
    speed = np.maximum(0.75 * sliding, 0.3 * units.speed) * np.exp(sampler.normal(0.2))
    true = replace(units.spec.friction, coulomb=units.spec.friction.coulomb + units.link_friction)
    fitted = _fitted(map_leaves(lambda both: both[0], replace(units.spec, friction=true)), sampler)

    acceleration = _acceleration(velocity, float(trial.t[1]))
    inertia = trial.link_inertia * (1 + sampler.normal(0.06) + each.normal(0.02))
    load = trial.gravity * (1 + each.normal(0.02)) + inertia * acceleration
    # Real friction turns round over some distance, and a model may or may not know it.
    travel = np.diff(trial.position, axis=0, prepend=trial.position[:1])
    turning = _presliding(travel / (speed * sampler.scale(1e-4, 3e-3)))
    direction = smooth_sign(velocity, speed * sampler.scale(0.005, 0.05))
    presliding = sampler.bernoulli(0.3) * true.coulomb * (turning - direction)
    direction = np.where(sampler.bernoulli(0.1), turning, direction)
    law = fitted.friction_at(trial.temperature[:1] + each.bernoulli(0.3) * each.normal(2.0))
    friction = law.torque(velocity, load, direction)

    mean_load = abs(load[:, 0]).mean(axis=0)
    unit = fitted.friction.torque(speed, mean_load, 1.0)
    expected = load + friction + fitted.rotor_inertia * acceleration
    cables = sampler.scale(0.003, 0.15) * each.wave(trial.t, 0.02, 1.0)
    structure = sampler.scale(0.001, 0.1) * each.wave(trial.t, 2.0, 30.0)
    rotor = fitted.rotor_inertia * (1 + sampler.normal(0.04)) + sampler.bernoulli(0.1) * inertia
    sudden = np.diff(velocity, axis=0, prepend=velocity[:1]) / trial.t[1] - acceleration
    columns = (
        velocity / speed,
        friction / unit,
        load / unit,
        (trial.effort + presliding - expected - rotor * sudden) / unit + cables + structure,
        (trial.effort - trial.command) / unit,
        trial.reference_position - trial.position,
        trial.temperature,
    )
    signals = Residuals(trial.t, *(column.reshape(len(trial.t), -1) for column in columns))
    return Observed(signals, speed, true, mean_load, (rotor * sudden / unit)[:, 1, :, 0])


def _fitted(healthy: Spec, sampler: Sampler) -> Spec:
    """Good to a few percent where a baseline is well excited, and poor in its other terms."""
    true, overall, traded = healthy.friction, 1 + sampler.normal(0.015), sampler.normal(0.06)
    return replace(
        healthy,
        thinning=healthy.thinning * (1 + sampler.normal(0.05)),
        friction=Friction(
            coulomb=true.coulomb * overall * (1 + traded),
            viscous=true.viscous * overall * (1 - traded),
            shear=true.shear * overall * (1 - traded),
            stribeck=true.stribeck * np.exp(sampler.normal(0.4) - 0.2) * sampler.bernoulli(0.85),
            stribeck_speed=true.stribeck_speed * np.exp(sampler.normal(0.4) + 0.2),
            load_factor=true.load_factor * np.exp(sampler.normal(0.15)),
        ),
    )


def _acceleration(velocity: Array, dt: float) -> Array:
    """What `estimation.motion` gives on evenly spaced samples, lag included."""
    lags = dt * np.arange(np.ceil((SMOOTHING + SPAN) / dt) + 2)
    weights = np.interp(lags + dt / 2, [0, SMOOTHING, SPAN, SMOOTHING + SPAN], [0, 1, 1, 0])
    change = np.diff(velocity, axis=0, prepend=velocity[:1]) / dt
    return np.asarray(lfilter(weights / weights.sum(), 1, change, axis=0))


def _presliding(travel: Array) -> Array:
    """Dahl's state, from −1 to 1, after steps of `travel` in units of its distance."""
    state, kept, goal = np.zeros_like(travel), np.exp(-abs(travel)), np.sign(travel)
    for k in range(1, len(travel)):
        state[k] = goal[k] + kept[k] * (state[k - 1] - goal[k])
    return state
