"""The torque that the models expect for some motion."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Indices, Motion, Residuals, zeroed
from twin_node.core.dynamics.baseline import warming
from twin_node.core.dynamics.chain import ChainEstimator
from twin_node.core.dynamics.fit import Fit
from twin_node.core.dynamics.integral import interpolate
from twin_node.core.dynamics.joint_model import Operation, friction, torque
from twin_node.model.physics.friction import Friction, smooth_sign

LOAD_STEP = 0.0125
"""Seconds between evaluations of the rigid body, whose torque holds nothing above 25 Hz."""

SIGN_WIDTH = 0.25
"""Of the rest speed: friction has all but changed sides by the time that a joint is sliding."""


@dataclass(frozen=True)
class Prediction:
    """NaN where there is no model."""

    load: Array  # The rigid body's torque, payload included, and in stance the ground's.
    expected: Array  # All that the motor needs, in the joint's present condition; NaN in stance.
    residuals: Residuals


def load_rows(motion: Motion) -> Indices:
    """The samples at which the rigid body is worth evaluating."""
    stride = max(int(LOAD_STEP / max(motion.dt[-1], 1e-5)), 1)
    return np.append(np.arange(0, len(motion) - 1, stride), len(motion) - 1)


def rigid_load(chains: Sequence[ChainEstimator], motion: Motion, exact: bool) -> Array:
    """Unless `exact`, samples between those evaluated are interpolated, and so not causal."""
    rows = np.arange(len(motion)) if exact else load_rows(motion)
    q, v, a = motion.position[rows], motion.velocity[rows], motion.acceleration[rows]
    load, base = np.full(q.shape, np.nan), _base(motion)[rows]
    for each in chains:
        body, inputs = each.chain.body, each.chain.inputs
        if each.ekf or body.links:
            inertial = each.ekf.loaded if each.ekf else body.nominal
            regressor = body.regressor(q[:, inputs], v[:, inputs], a[:, inputs], base)
            load[:, each.chain.columns] = regressor @ inertial
    return load if len(rows) == len(motion) else interpolate(motion.t[rows], load, motion.t)


def predict(
    fit: Fit, motion: Motion, load: Array, link: Array, observed: Array, rest_speed: Array
) -> Prediction:
    """`link` is each link's inertia, or NaN where it is counted as the rotor's."""
    doing = Operation(
        motion.velocity,
        motion.acceleration,
        smooth_sign(motion.velocity, SIGN_WIDTH * rest_speed),
        warming(motion.temperature, observed, fit.temperature, fit.observed),
        np.isnan(motion.temperature - fit.temperature),
        zeroed(motion.position),
    )
    if motion.stance.any():  # The load is then what the drive leaves of the measured torque.
        drive = zeroed(torque(fit.now, doing, motion.torque) - motion.torque)
        load = np.where(motion.stance, motion.torque - drive, load)
    # The cold that the observer misses is no change of the joint, so the baseline gets it too.
    # Its friction law is the first one, since refinements would take up some of the change.
    law = {name: getattr(fit.identified, name) for name in Friction.__annotations__}
    then = fit.then._replace(temperature_bias=fit.now.temperature_bias, hall=fit.now.hall, **law)
    then = then._replace(winding_bias=fit.now.winding_bias)
    excess, each = motion.torque - torque(then, doing, load), np.ones_like(load)
    residuals = Residuals(
        t=motion.t,
        position=motion.position / fit.speed,
        velocity=motion.velocity / fit.speed,
        friction=friction(then, doing, load) / fit.friction,
        load=load / fit.friction,
        outside=(load - zeroed(link) * motion.acceleration) / fit.friction,
        passed=(excess + load + then.rotor_inertia * motion.acceleration) / fit.friction,
        excess=(excess - then.rotor_inertia * _sudden(motion)) / fit.friction,
        position_error=(motion.reference_position - motion.position) / fit.speed,
        twist=(motion.position - motion.output_position) / fit.speed,
        stance=motion.stance,
        rotor=each * (then.rotor_inertia * fit.speed / fit.friction),
        link=each * (link * fit.speed / fit.friction),
    )
    expected = np.where(motion.stance, np.nan, torque(fit.now, doing, load))
    return Prediction(load, expected, residuals)


def _base(motion: Motion) -> Array:
    """As a `LoadModel` takes it. The angular acceleration is over the samples just before."""
    if np.isnan(motion.base).all():
        return np.full((len(motion), 9), np.nan)
    t, turning = motion.t - motion.t[0], motion.base[:, :3]
    return np.hstack([motion.base, (turning - interpolate(t, turning, t - LOAD_STEP)) / LOAD_STEP])


def _sudden(motion: Motion) -> Array:
    """The acceleration that the smoothed one has yet to show, as when a joint breaks away."""
    sudden = np.zeros_like(motion.velocity)
    if len(motion) > 1:
        period = (motion.t[-1] - motion.t[0]) / (len(motion) - 1)  # Single stamps jitter.
        sudden[1:] = np.diff(motion.velocity, axis=0) / period - motion.acceleration[1:]
    return sudden
