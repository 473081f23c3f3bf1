"""Identifies the baseline from healthy motion: the most probable model under physical priors.

Each round linearises the joint model, reweights outliers and solves for the most probable
parameters within their bounds. Where the URDF's masses are missing or far off, their prior is
widened to the scale that the torques call for (empirical Bayes).
"""

from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, Mask, zeroed
from twin_node.core.dynamics.baseline import CORRELATION, Baseline, operation
from twin_node.core.dynamics.bins import Bins
from twin_node.core.dynamics.constraints import most_probable
from twin_node.core.dynamics.joint_model import (
    COUNT,
    SHIFT,
    Operation,
    Parameters,
    design_matrix,
    friction,
    linearise,
)
from twin_node.core.dynamics.parts import Parts
from twin_node.core.dynamics.priors import joint_prior
from twin_node.model.load import LoadModel

MOST_ROUNDS, SETTLED = 20, 0.05
"""Of relinearising, until a round moves the predictions by this share of the noise: about five."""

WRONG_MASSES = 3.0
"""Standard deviations, as an RMS, by which a URDF must be off before its prior is widened."""

OUTLIER = 3.0
"""Standard deviations at which a bin's weight has halved (a Cauchy loss)."""

MODEL_ERROR = 0.03
"""The least noise assumed, as a share of friction: no real joint follows the law more closely."""


def identify(
    bins: Bins, used: Mask, body: LoadModel, regressor: Array, known_load: Array | None = None
) -> Baseline:
    """Fit the `used` samples. With `known_load`, fit the joints' own parameters alone."""
    nominal, sd, links = body.nominal, body.nominal_sd, body.links
    tools = body.attachments * body.payload_sd
    if known_load is not None:
        regressor, nominal, sd, links = regressor[..., :0], nominal[:0], sd[:0], 0
        tools = tools[:0, :0]
    fixed_load = 0.0 if known_load is None else zeroed(known_load)

    temperature, observed = _mean(bins.temperature, used), _mean(bins.observed, used, 0.0)
    doing = operation(bins, temperature, observed)
    noise = _rms(bins.torque - regressor @ nominal - fixed_load, used)
    speed = _median(abs(doing.velocity), used)
    prior = joint_prior(noise, speed, np.maximum(_rms(doing.acceleration, used), speed))
    sd = np.where(np.isfinite(sd), sd, 3 * noise.max())
    allowed = _rms(np.sqrt(regressor**2 @ sd**2), used)
    widening = max(noise.max() / allowed.max(), 1.0) if links else 1.0
    mean, free = np.append(nominal, prior.mean), np.full(len(nominal), np.inf)
    low, high = np.append(-free, prior.low), np.append(free, prior.high)
    parts = Parts(bins.t, bins.direction * used, widening * regressor @ tools, body.grips)

    point, of_body, settled = mean, slice(len(nominal)), False
    for round_ in range(MOST_ROUNDS):
        own = point[of_body.stop :].reshape(COUNT, -1)
        load = regressor @ point[of_body] + parts.load + fixed_load
        predicted, own_slopes, load_slope = linearise(own, doing, load)
        error = bins.torque - predicted
        if round_:
            typical = _mean(abs(friction(Parameters(*own), doing, load)), used, 1.0)
            noise = np.hypot(1.4826 * _median(abs(error), used), MODEL_ERROR * typical)
        weight = (CORRELATION * (noise**2 + (error / OUTLIER) ** 2))[used] ** -0.5
        design = design_matrix(own_slopes, regressor * load_slope[..., None], used)
        design *= weight[:, None]
        target = error[used] * weight + design @ (point - mean)
        scale = np.append(widening * sd, prior.sd)
        best, covariance = parts.posterior(design * scale, target, used, load_slope[used] * weight)
        best, covariance = mean + scale * best, covariance * np.outer(scale, scale)
        last = settled or round_ == MOST_ROUNDS - 1
        before, point = point, most_probable(best, covariance, low, high, links * last)
        if last:
            break
        settled = CORRELATION * np.mean((design @ (point - before)) ** 2) < SETTLED**2
        if links:
            learned = np.sum(1 - np.diag(covariance)[of_body] / (widening * sd) ** 2)
            off = np.sqrt(np.sum(((best - mean)[of_body] / sd) ** 2) / max(learned, 1))
            widening = off if off > WRONG_MASSES else 1.0

    inertial, own = point[of_body], point[of_body.stop :].reshape(COUNT, -1)
    load = regressor @ inertial + parts.load + fixed_load
    still = replace(doing, warming=np.zeros_like(load))
    whole = friction(Parameters(*own), still, load) * doing.direction
    dry = friction(Parameters(*own)._replace(viscous=0 * speed, shear=0 * speed), still, load)
    typical = np.maximum(_mean(whole, used, 1.0), 1e-3 * noise)
    covariance, level_sd = _pinned(covariance, own, still, load, used)
    return Baseline(
        inertial=inertial,
        own=own,
        covariance=covariance,
        low=prior.low,
        high=prior.high,
        known=used.sum(axis=0) > 0,
        noise=noise,
        speed=speed,
        friction=typical,
        lubricant_share=np.clip(1 - _mean(abs(dry), used, 0.0) / typical, 0, 1),
        line=_nearest_line(abs(doing.velocity), whole, used),
        temperature=temperature,
        observed=observed,
        carried_sd=np.zeros_like(speed),
        load=_rms(load + 0 * whole, used),
        parts_sd=parts.friction_sd(level_sd / typical),
        inertial_sd=widening * sd,
    )


def _pinned(
    covariance: Array, own: Array, doing: Operation, load: Array, used: Mask
) -> tuple[Array, Array]:
    """The covariance given that each joint's mean friction is exact, and the sd that this had.

    That mean is what a shift is a shift of. Later data may refine the shape of the friction
    curve, but must not move its level, or wear would seep into the baseline.
    """
    slopes = linearise(own, doing, load)[1] * (doing.direction * used)[..., None]
    not_friction = [Parameters._fields.index(name) for name in ("rotor_inertia", "offset", "lag")]
    slopes[..., not_friction] = slopes[..., SHIFT:] = 0
    joints = used.shape[1]
    body = np.zeros((joints, joints, len(covariance) - own.size))
    each = np.broadcast_to(
        slopes.sum(axis=0) / np.maximum(used.sum(axis=0), 1)[:, None], (joints, joints, COUNT)
    )
    level = design_matrix(each, body, np.diag(used.any(axis=0)))
    shared = level @ covariance
    of_levels, sd = shared @ level.T, np.zeros(joints)
    sd[used.any(axis=0)] = np.sqrt(np.diag(of_levels))
    return covariance - shared.T @ np.linalg.solve(of_levels, shared), sd


def _nearest_line(speed: Array, size: Array, used: Mask) -> Array:
    centred = speed - _mean(speed, used, 0.0)
    slope = _mean(centred * size, used, 0.0) / np.maximum(_mean(centred**2, used, 1.0), 1e-12)
    return np.array([_mean(size - slope * speed, used, 0.0), slope])


def _mean(values: Array, used: Mask, empty: float = np.nan) -> Array:
    mean: Array = np.ma.masked_array(values, ~used | np.isnan(values)).mean(axis=0).filled(empty)
    return mean


def _median(values: Array, used: Mask) -> Array:
    columns = zip(values.T, used.T, strict=True)
    return np.array([np.median(each[rows]) if rows.any() else 1.0 for each, rows in columns])


def _rms(values: Array, used: Mask) -> Array:
    return np.maximum(np.sqrt(_mean(values**2, used, 1.0)), 1e-9)
