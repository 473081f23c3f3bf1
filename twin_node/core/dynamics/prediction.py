"""The torque that the models expect for some motion."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from twin_node.common.signals import Array, Indices, Motion, Residuals, zeroed
from twin_node.core.dynamics.baseline import warming
from twin_node.core.dynamics.chain import ChainEstimator
from twin_node.core.dynamics.fit import Fit
from twin_node.core.dynamics.integral import interpolate
from twin_node.core.dynamics.joint_model import Operation, Parameters, friction, reported, torque
from twin_node.inputs.stream.steps import step_edges
from twin_node.model.physics.arrays import like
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


def load_rows(motion: Motion, edges: Indices | None = None) -> Indices:
    """The samples at which the rigid body is worth evaluating, given the short steps' `edges`."""
    rows = []
    for first, end in pairwise((step_edges(motion.t) if edges is None else edges).tolist()):
        stride = max(int(LOAD_STEP / max(motion.dt[end - 1], 1e-5)), 1)
        rows += [*range(first, end - 1, stride), end - 1]
    return np.array(rows)


def rigid_load(
    chains: Sequence[ChainEstimator], motion: Motion, edges: Indices, exact: bool
) -> Array:
    """Unless `exact`, samples between those evaluated are interpolated, and so not causal."""
    rows = np.arange(len(motion)) if exact else load_rows(motion, edges)
    q, v, a = motion.position[rows], motion.velocity[rows], motion.acceleration[rows]
    load, base = np.full(q.shape, np.nan, order="F"), _base(motion, rows)
    for each in chains:
        body, inputs = each.chain.body, each.chain.inputs
        if each.ekf or body.links:
            inertial = body.nominal
            if each.ekf:  # A long step has many moves, whose parts are not known yet.
                inertial = each.ekf.inertial if len(edges) > 2 else each.ekf.loaded
            own = q[:, inputs], v[:, inputs], a[:, inputs]
            load[:, each.chain.columns] = body.torque(inertial, *own, base)
    return load if len(rows) == len(motion) else interpolate(motion.t[rows], load, motion.t)


def link_inertia(
    chains: Sequence[ChainEstimator], poses: Array, unmodelled: float = np.nan
) -> Array:
    """Of each link in each pose, or NaN without a baseline. A learned load's is `unmodelled`."""
    inertia = np.full(poses.shape, np.nan)
    for each in chains:
        if each.ekf:
            body, own = each.chain.body, poses[:, each.chain.inputs]
            known = body.inertia(own, each.ekf.inertial) if body.links else unmodelled
            inertia[:, each.chain.columns] = known
    return inertia


def predict(
    fit: Fit, motion: Motion, doing: Operation, edges: Indices, load: Array, link: Array
) -> Prediction:
    """`link` is each link's inertia in each short step, or NaN if it is counted as the rotor's.

    The joints' laws are evaluated in the precision of `doing`.
    """
    if stance := motion.stance.any():  # The load is then what the drive leaves of the torque.
        drive = zeroed(torque(fit.now, doing, motion.torque) - motion.torque)
        load = np.where(motion.stance, motion.torque - drive, load)
    # The cold that the observer misses is no change of the joint, so the baseline gets it too.
    # Its friction law is the first one, since refinements would take up some of the change.
    law = {name: getattr(fit.identified, name) for name in Friction.__annotations__}
    then = fit.then._replace(temperature_bias=fit.now.temperature_bias, hall=fit.now.hall, **law)
    then = then._replace(winding_bias=fit.now.winding_bias)
    now, then = (Parameters(*np.array(each, doing.velocity.dtype)) for each in (fit.now, then))
    borne, lengths = like(load, doing.velocity), edges[1:] - edges[:-1]
    taken = friction(then, doing, borne)
    excess = motion.torque - reported(then, replace(doing, position=0.0), borne + taken)
    link, per_friction, per_speed = link.T, 1 / fit.friction, 1 / fit.speed
    accelerating = zeroed(link).repeat(lengths, axis=1).T * motion.acceleration
    residuals = Residuals(
        t=motion.t,
        position=motion.position * per_speed,
        velocity=motion.velocity * per_speed,
        friction=taken * per_friction,
        load=load * per_friction,
        outside=(load - accelerating) * per_friction,
        passed=(excess + load + then.rotor_inertia * motion.acceleration) * per_friction,
        excess=(excess - then.rotor_inertia * _sudden(motion, edges)) * per_friction,
        position_error=(motion.reference_position - motion.position) * per_speed,
        twist=(motion.position - motion.output_position) * per_speed,
        stance=motion.stance,
        rotor=np.broadcast_to(then.rotor_inertia * fit.speed * per_friction, load.shape),
        link=(link * (fit.speed * per_friction)[:, None]).repeat(lengths, axis=1).T,
    )
    expected = like(torque(now, doing, borne), load)
    if stance:
        expected[motion.stance] = np.nan
    return Prediction(load, expected, residuals)


def operation_of(
    fit: Fit, motion: Motion, observed: Array, rest_speed: Array, exact: bool
) -> Operation:
    """Unless `exact`, in single precision, in which NumPy's exp, tanh and sin are vectorised."""
    measured, precision = motion.temperature, np.float64 if exact else np.float32
    if np.isnan(measured).all() or (measured == measured[0]).all():
        measured = measured[0]  # Friction's coefficients are then worked out once.
    velocity: Array = np.asarray(motion.velocity, precision)
    return Operation(
        velocity,
        like(motion.acceleration, velocity),
        smooth_sign(velocity, like(SIGN_WIDTH * rest_speed, velocity)),
        like(warming(measured, observed, fit.temperature, fit.observed), velocity),
        np.isnan(measured - fit.temperature),
        zeroed(like(motion.position, velocity)),
    )


def _base(motion: Motion, rows: Indices) -> Array | None:
    """As a `LoadModel` takes it. The angular acceleration is over the samples just before."""
    if np.isnan(motion.base).all():
        return None
    t, base = motion.t - motion.t[0], motion.base[rows]
    before = interpolate(t, motion.base[:, :3], t[rows] - LOAD_STEP)
    return np.hstack([base, (base[:, :3] - before) / LOAD_STEP])


def _sudden(motion: Motion, edges: Indices) -> Array:
    """The acceleration that the smoothed one has yet to show, as when a joint breaks away.

    It is zero in each short step's first sample.
    """
    firsts, lengths = edges[:-1], edges[1:] - edges[:-1]
    spans = motion.t[edges[1:] - 1] - motion.t[firsts]  # Single stamps jitter.
    rates = ((lengths - 1) / np.maximum(spans, 1e-9)).repeat(lengths)[1:, None]
    sudden = np.empty_like(motion.velocity)
    np.subtract(motion.velocity[1:], motion.velocity[:-1], out=sudden[1:])
    sudden[1:] *= rates
    sudden[1:] -= motion.acceleration[1:]
    sudden[firsts] = 0
    return sudden
