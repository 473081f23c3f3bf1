"""Identifies the baseline from healthy motion: the most probable model under physical priors.

Each round linearises the joint model, reweights outliers and solves for the most probable
parameters within their bounds. Where the URDF's masses are missing or far off, their prior is
widened to the scale that the torques call for (empirical Bayes). The last round chooses each
joint's friction law. A servo's constants are fitted along with its friction.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, Mask, zeroed
from twin_node.core.dynamics import ladder
from twin_node.core.dynamics.baseline import CORRELATION, Baseline, operation
from twin_node.core.dynamics.bins import Bins
from twin_node.core.dynamics.constraints import most_probable
from twin_node.core.dynamics.joint_model import (
    COUNT,
    LOAD_BIAS,
    ROTOR_INERTIA,
    SHIFT,
    Operation,
    Parameters,
    design_matrix,
    friction,
    linearise,
)
from twin_node.core.dynamics.parts import Parts
from twin_node.core.dynamics.priors import PINNED, Prior, joint_prior
from twin_node.core.dynamics.servo_fit import ServoFit
from twin_node.model.config.joint import ServoSheet
from twin_node.model.fixed_base import MASS_SD
from twin_node.model.load import LoadModel
from twin_node.model.physics.friction import LADDER

MOST_ROUNDS, SETTLED = 20, 0.05
"""Of relinearising, until a round moves the predictions by this share of the noise: about five."""

SETTLED_SCALE = 0.02
"""And a servo's torques by this share, which moves no prediction of its voltage."""

WRONG_MASSES = 3.0
"""Standard deviations, as an RMS, by which a URDF must be off before its prior is widened."""

OUTLIER = 3.0
"""Standard deviations at which a bin's weight has halved (a Cauchy loss)."""

MODEL_ERROR = 0.03
"""The least noise assumed, as a share of friction: no real joint follows the law more closely."""

BY_SPEED = list(LADDER).index("stribeck")
"""The rung that is fitted until one is chosen."""


def identify(
    bins: Bins,
    used: Mask,
    body: LoadModel,
    regressor: Array,
    known_load: Array | None = None,
    sheets: Sequence[ServoSheet | None] = (),
) -> Baseline:
    """Fit the `used` samples. With `known_load`, fit the joints' own parameters alone.

    `sheets` are the joints' data sheets, where they are servos.
    """
    nominal, sd, links = body.nominal, body.nominal_sd, body.links
    tools = body.attachments * body.payload_sd
    if known_load is not None:
        regressor, nominal, sd, links = regressor[..., :0], nominal[:0], sd[:0], 0
        tools = tools[:0, :0]
    fixed_load = 0.0 if known_load is None else zeroed(known_load)

    servos = ServoFit(bins, used, regressor @ nominal + fixed_load, sheets)
    used = servos.powered
    temperature, observed = _mean(bins.temperature, used), _mean(bins.observed, used, 0.0)
    doing = operation(bins, temperature, observed)
    measured = servos.constants(servos.prior.mean).calibrated(bins, doing.warming)
    noise = _rms(measured.torque - regressor @ nominal - fixed_load, used)
    speed = _median(abs(doing.velocity), used)
    acceleration = np.maximum(_rms(doing.acceleration, used), speed)
    prior = joint_prior(noise, speed, acceleration, servos.damping)
    fitted = np.concatenate([prior.table[:, :SHIFT], servos.prior.table], axis=1)
    sd = np.where(np.isfinite(sd), sd, 3 * noise.max())
    allowed = _rms(np.sqrt(regressor**2 @ sd**2), used)
    widening = max(noise.max() / allowed.max(), 1.0) if links else 1.0
    parts = Parts(bins.t, bins.direction * used, widening * regressor @ tools, body.grips)

    # A bias of load friction is a gain on the load, and is fitted only once it has been chosen.
    allowing, law = Prior(*fitted.copy()), np.full(len(speed), np.nan)
    allowing.sd[LOAD_BIAS] = PINNED
    mean, free = np.append(nominal, allowing.mean), np.full(len(nominal), np.inf)
    point, of_body, of_joints, settled = mean, slice(len(nominal)), slice(len(nominal), None), False
    for round_ in range(MOST_ROUNDS):
        rows = point[of_joints].reshape(allowing.mean.shape)
        own, constants = _whole(rows), rows[SHIFT:]
        measured = servos.constants(constants).calibrated(bins, doing.warming)
        doing = replace(doing, torque_rate=zeroed(measured.torque_rate))
        load = regressor @ point[of_body] + parts.load + fixed_load
        predicted, own_slopes, load_slope = linearise(own, doing, load, SHIFT)
        needed = predicted + Parameters(*own).lag * doing.torque_rate
        own_slopes = np.dstack([own_slopes, servos.slopes(constants, bins, doing.warming, needed)])
        error = measured.torque - predicted
        if round_ == 1:
            driving = load + own[ROTOR_INERTIA] * doing.acceleration
            used, settled = used | servos.coasting(bins.direction, driving), False
        if round_:
            typical = _mean(abs(friction(Parameters(*own), doing, load)), used, 1.0)
            noise = np.hypot(1.4826 * _median(abs(error), used), MODEL_ERROR * typical)
        weights = (CORRELATION * (noise**2 + (error / OUTLIER) ** 2)) ** -0.5
        if last := settled or round_ == MOST_ROUNDS - 1:
            linear = own_slopes * weights[..., None], error * weights
            law, allowing = _laws(*linear, used, rows, Prior(*fitted))
        weight, scale = weights[used], np.append(widening * sd, allowing.sd)
        design = design_matrix(own_slopes, regressor * load_slope[..., None], used)
        design *= weight[:, None]
        target = error[used] * weight + design @ (point - mean)
        design *= scale
        best, covariance = parts.posterior(design, target, used, load_slope[used] * weight)
        best, covariance = mean + scale * best, covariance * np.outer(scale, scale)
        bounds = np.append(-free, allowing.low), np.append(free, allowing.high)
        before, point = point, most_probable(best, covariance, *bounds, links * last)
        if last:
            break
        step = point - before
        rescaled = abs(step[of_joints].reshape(rows.shape)[SHIFT : SHIFT + 1]) > SETTLED_SCALE
        moved = CORRELATION * np.sum((design @ (step / scale)) ** 2)
        settled = bool(moved <= SETTLED**2 * len(design)) and not rescaled.any()
        if links:
            learned = np.sum(1 - np.diag(covariance)[of_body] / (widening * sd) ** 2)
            off = np.sqrt(np.sum(((best - mean)[of_body] / sd) ** 2) / max(learned, 1))
            widening = off if off > WRONG_MASSES else 1.0

    del design
    inertial, found = point[of_body], point[of_joints].reshape(rows.shape)
    own, found_sd = _whole(found), np.sqrt(np.diag(covariance)[of_joints]).reshape(rows.shape)
    servo = servos.constants(found[SHIFT:], found_sd[SHIFT:])
    if known_load is not None:  # It is no more exact than the masses that it came from.
        servo = servo._replace(scale_sd=np.maximum(servo.scale_sd, MASS_SD))
    if links and nominal.any():
        sizes = np.linalg.norm(regressor[used] @ np.c_[inertial, nominal], axis=0)
        servo = servo.checked(sheets, float(sizes[0] / max(sizes[1], 1e-12)))
    covariance = _for_tracking(covariance, len(inertial), (own - _whole(rows)) * (law < BY_SPEED))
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
        law=law,
        servo=np.array(servo),
    )


def _whole(rows: Array) -> Array:
    """Stacked `Parameters` of healthy joints, from the rows that are fitted."""
    return np.pad(rows[:SHIFT], ((0, COUNT - SHIFT), (0, 0)))


def _laws(
    slopes: Array, error: Array, used: Mask, rows: Array, prior: Prior
) -> tuple[Array, Prior]:
    """Each joint's rung, and the prior that keeps it there, from its whitened fit at `rows`."""
    law, table = np.full(used.shape[1], np.nan), prior.table
    for j in np.flatnonzero(used.any(axis=0)):
        design, own = slopes[used[:, j], j], Prior(*table[..., j])
        target = error[used[:, j], j] + design @ (rows[:, j] - own.mean)
        rung, held = ladder.choose(design, target, own)
        law[j], own.low[ladder.above(rung)], own.high[ladder.above(rung)] = rung, held, held
    allowing = Prior(*table)
    allowing.sd[LOAD_BIAS, law != len(LADDER) - 1] = PINNED
    return law, allowing


def _for_tracking(covariance: Array, body: int, dropped: Array) -> Array:
    """The covariance of π and all `Parameters`, given the servos' constants, which stay as found.

    `dropped` is how far each joint has moved in giving up the terms above its rung. That counts as
    doubt, so that the filter can learn them should other motion call for it.
    """
    joints = dropped.shape[1]
    kept, given = slice(body + SHIFT * joints), slice(body + SHIFT * joints, None)
    unit = covariance[given] / np.sqrt(np.diag(covariance)[given])[:, None]
    correlation = unit[:, given] / np.sqrt(np.diag(covariance)[given])
    whole = PINNED**2 * np.eye(body + dropped.size)
    explained = unit[:, kept].T @ np.linalg.solve(correlation, unit[:, kept])
    whole[kept, kept] = covariance[kept, kept] - explained
    for j, step in enumerate(dropped.T):
        whole[body + j :: joints, body + j :: joints] += np.outer(step, step)
    return whole


def _pinned(
    covariance: Array, own: Array, doing: Operation, load: Array, used: Mask
) -> tuple[Array, Array]:
    """The covariance given that each joint's mean friction is exact, and the sd that this had.

    That mean is what a shift is a shift of. Later data may refine the shape of the friction
    curve, but must not move its level, or wear would seep into the baseline.
    """
    slopes = linearise(own, doing, load, SHIFT)[1] * (doing.direction * used)[..., None]
    not_friction = [Parameters._fields.index(name) for name in ("rotor_inertia", "offset", "lag")]
    slopes[..., not_friction] = 0
    joints = used.shape[1]
    body = np.zeros((joints, joints, len(covariance) - own.size))
    means = _whole(slopes.sum(axis=0).T / np.maximum(used.sum(axis=0), 1)).T
    each = np.broadcast_to(means, (joints, joints, COUNT))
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
