"""Identifies the baseline from healthy motion: the most probable model under physical priors.

Each round linearises the joint model, reweights outliers and reduces the data to one triangular
system. The bounded fit then runs on that small system, with the links in Cholesky coordinates
so that no inertia can become impossible.
"""

from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.core.dynamics.baseline import CORRELATION, Baseline, operation
from twin_node.core.dynamics.bins import Bins
from twin_node.core.dynamics.joint_model import (
    COUNT,
    SHIFT,
    Operation,
    Parameters,
    design_matrix,
    friction,
    linearise,
)
from twin_node.core.dynamics.priors import Prior, joint_prior
from twin_node.model.load import LoadModel
from twin_node.model.physics.inertia import CholeskyCoordinates

ROUNDS = 6
"""Of relinearising. The model is linear in all but three parameters, and settles in four."""

OUTLIER = 3.0
"""Standard deviations at which a bin's weight has halved (a Cauchy loss)."""

MODEL_ERROR = 0.03
"""The least noise assumed, as a share of friction: no real joint follows the law more closely."""


def identify(bins: Bins, used: Mask, body: LoadModel, known_load: Array | None = None) -> Baseline:
    """Fit the `used` samples. With `known_load`, fit the joints' own parameters alone."""
    regressor = np.nan_to_num(body.regressor(bins.position, bins.velocity, bins.acceleration))
    inertial, sd, links = body.nominal, body.nominal_sd, body.links
    if known_load is not None:
        regressor, inertial, sd, links = regressor[..., :0], inertial[:0], sd[:0], 0
    fixed_load = 0.0 if known_load is None else np.nan_to_num(known_load)

    temperature, observed = _mean(bins.temperature, used), _mean(bins.observed, used, 0.0)
    doing = operation(bins, temperature, observed)
    noise = _rms(bins.torque - regressor @ inertial - fixed_load, used)
    speed = _median(abs(doing.velocity), used)
    prior = joint_prior(noise, speed, np.maximum(_rms(doing.acceleration, used), speed))
    sd = np.where(np.isfinite(sd), sd, 3 * noise.max())
    solver = _Solver(inertial, sd, links, prior)

    own = prior.mean
    for round_ in range(ROUNDS):
        load = regressor @ inertial + fixed_load
        predicted, own_slopes, load_slope = linearise(own, doing, load)
        error = bins.torque - predicted
        if round_:
            typical = _mean(abs(friction(Parameters(*own), doing, load)), used, 1.0)
            noise = np.hypot(1.4826 * _median(abs(error), used), MODEL_ERROR * typical)
        weight = (CORRELATION * (noise**2 + (error / OUTLIER) ** 2))[used] ** -0.5
        design = design_matrix(own_slopes, regressor * load_slope[..., None], used)
        target = error[used] + design @ np.concatenate([inertial, own.ravel()])
        inertial, own, covariance = solver.solve(design * weight[:, None], target * weight)

    load = regressor @ inertial + fixed_load
    still = replace(doing, warming=np.zeros_like(load))
    whole = friction(Parameters(*own), still, load) * doing.direction
    dry = friction(Parameters(*own)._replace(viscous=0 * speed, shear=0 * speed), still, load)
    typical = np.maximum(_mean(whole, used, 1.0), 1e-3 * noise)
    return Baseline(
        inertial=inertial,
        own=own,
        covariance=_pinned(covariance, own, still, load, used),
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
    )


class _Solver:
    """Bounded linear least squares under the priors, over physically consistent links."""

    def __init__(self, inertial: Array, sd: Array, links: int, prior: Prior) -> None:
        self._mean = np.concatenate([inertial, prior.mean.ravel()])
        self._sd = np.concatenate([sd, prior.sd.ravel()])
        self._split = len(inertial)
        self._cholesky = CholeskyCoordinates(inertial, sd) if links else None
        free = np.full(self._split, np.inf)
        self._bounds = np.append(-free, prior.low), np.append(free, prior.high)
        self._point = np.append(self._cholesky.start if self._cholesky else inertial, prior.mean)

    def solve(self, design: Array, target: Array) -> tuple[Array, Array, Array]:
        """The body's parameters, the joints' own, and the covariance of both."""
        from scipy.optimize import least_squares  # Slow to load, and needed once in a life.

        scaled = design * self._sd
        information = scaled.T @ scaled + np.eye(len(self._sd))
        covariance = np.linalg.inv(information)
        best = self._mean + self._sd * (covariance @ (scaled.T @ (target - design @ self._mean)))
        root = np.linalg.cholesky(information).T / self._sd
        self._point = least_squares(
            lambda point: root @ (self._parameters(point)[0] - best),
            self._point,
            lambda point: root @ self._parameters(point)[1],
            self._bounds,
            x_scale="jac",
            ftol=1e-4,
            max_nfev=40,
        ).x
        inertial, own = np.split(self._parameters(self._point)[0], [self._split])
        return inertial, own.reshape(COUNT, -1), covariance * np.outer(self._sd, self._sd)

    def _parameters(self, point: Array) -> tuple[Array, Array]:
        parameters, jacobian, body = point.copy(), np.eye(len(point)), slice(self._split)
        if self._cholesky:
            parameters[body], jacobian[body, body] = self._cholesky.parameters(point[body])
        return parameters, jacobian


def _pinned(covariance: Array, own: Array, doing: Operation, load: Array, used: Mask) -> Array:
    """The covariance, given that each joint's mean friction over the baseline is exact.

    That mean is what a shift is a shift of. Later data may refine the shape of the friction
    curve, but must not move its level, or wear would seep into the baseline.
    """
    slopes = linearise(own, doing, load)[1] * (doing.direction * used)[..., None]
    not_friction = [Parameters._fields.index(name) for name in ("rotor_inertia", "offset")]
    slopes[..., not_friction] = slopes[..., SHIFT:] = 0
    joints = used.shape[1]
    body = np.zeros((joints, joints, len(covariance) - own.size))
    each = np.broadcast_to(slopes.mean(axis=0), (joints, joints, COUNT))
    level = design_matrix(each, body, np.diag(used.any(axis=0)))
    shared = level @ covariance
    pinned: Array = covariance - shared.T @ np.linalg.solve(shared @ level.T, shared)
    return pinned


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
