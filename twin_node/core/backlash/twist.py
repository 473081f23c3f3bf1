"""Backlash and stiffness from the twist between the motor's encoder and the output encoder.

    twist = flank·backlash/2 + load/stiffness + offset + skew·velocity + the encoders' own error

The flank is ±1. It is never read off the twist itself, which would turn noise into backlash.
"""

import math
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Rows, Unknown
from twin_node.core.backlash.measurements import MAD_TO_SD, Measurement

ENCODER_ERROR = 2e-3
"""rad by which an output encoder may be off over a turn: a magnet mounted a little off centre."""

LIGHT_LOAD = 0.15
"""Share of the largest load under which the link may be on either flank, or between them."""

LANDING = 0.22
"""Seconds after the load reverses in which the link may still be between flanks, or bouncing."""

LEAST_SAMPLES = 15
"""On each flank."""

INDEPENDENT = 0.2
"""Share of the samples that count as independent: a gear's errors change slowly."""

CLEAR = 4.0
"""Times by which an effect must exceed its own uncertainty, or the scatter, to count as seen."""

MOST_TWIST = 0.2
"""rad or m. No gear yields this much; an encoder with the wrong sign or scale does."""

ONE_FLANK = Unknown("the load holds the gear on one flank, so it too seldom crosses its backlash")
_NO_WIND_UP = Unknown("the load varies too little to wind the gear up by a measurable angle")
_NO_MODEL = Unknown("the torque through the gear is unknown without a model of the links")
_NO_FLANKS = Unknown("the twist shows no two flanks; push the held link both ways and let go")
_ASTRAY = Unknown("the output encoder does not follow the motor; check its sign and scale")


@dataclass(frozen=True)
class Twists(Rows):
    """Short means of one joint's signals, each of shape (samples,)."""

    twist: Array
    position: Array
    velocity: Array
    acceleration: Array
    load: Array


@dataclass(frozen=True)
class _Fit:
    values: Array  # Of the terms that were asked for.
    errors: Array
    scatter: float


def measure(data: Twists, rotary: bool) -> tuple[Measurement | Unknown, Measurement | Unknown]:
    """The backlash and the stiffness that these samples of a moving joint show."""
    if np.ptp(data.twist) > MOST_TWIST:
        return _ASTRAY, _ASTRAY
    # A light link drags on its own bearings and seals, and so trails whichever way it is driven.
    trailing = _two_flanks(data, np.sign(data.velocity), rotary)
    if trailing and trailing.values[0] > CLEAR * max(2 * trailing.scatter, trailing.errors[0]):
        backlash = float(trailing.values[0])
        sd = math.hypot(trailing.errors[0], 2 * trailing.scatter)
        return Measurement(float(data.t[-1]), backlash, sd), _NO_WIND_UP
    known = data[np.isfinite(data.load)]
    if len(known) < 2 * LEAST_SAMPLES:
        return _NO_FLANKS, _NO_MODEL
    return _under_load(known, rotary)


def _under_load(data: Twists, rotary: bool) -> tuple[Measurement | Unknown, Measurement | Unknown]:
    t, peak = float(data.t[-1]), float(abs(data.load).max())
    reversals = np.where(np.diff(data.load > 0, prepend=data.load[0] > 0), data.t, -np.inf)
    landed = data.t - np.maximum.accumulate(reversals) > LANDING
    data = data[landed & (abs(data.load) > LIGHT_LOAD * peak)]
    if len(data) < 2 * LEAST_SAMPLES:
        return _NO_FLANKS, _NO_WIND_UP
    flank, load = np.sign(data.load), data.load / peak

    backlash: Measurement | Unknown
    if straight := _two_flanks(data, flank, rotary, load):
        # A gear is softest near zero load, which a straight line mistakes for backlash.
        curved = _fit(data, rotary, flank / 2, load, load * abs(load))
        value, bend = curved.values[0], curved.values[0] - straight.values[0]
        sd = math.hypot(curved.errors[0], bend, straight.scatter)
        backlash = Measurement(t, max(float(value), 0.0), sd) if value > -CLEAR * sd else _NO_FLANKS
    else:
        usual = flank == np.sign(flank.sum())
        backlash, straight = ONE_FLANK, _fit(data[usual], rotary, load[usual])

    wind_up, error = float(straight.values[-1]), float(straight.errors[-1])
    if wind_up <= CLEAR * max(error, straight.scatter):
        return backlash, _NO_WIND_UP
    stiffness, rms = peak / wind_up, float(np.sqrt(np.mean(data.load**2)))
    return backlash, Measurement(t, stiffness, stiffness * error / wind_up, rms)


def _two_flanks(data: Twists, flank: Array, rotary: bool, *more: Array) -> _Fit | None:
    seen = min((flank > 0).sum(), (flank < 0).sum()) >= LEAST_SAMPLES
    return _fit(data, rotary, flank / 2, *more) if seen else None


def _fit(data: Twists, rotary: bool, *terms: Array) -> _Fit:
    """Least squares that shrugs off samples between the flanks, with a prior on encoder error."""
    angle = data.position
    errors = [angle - angle.mean(), *((np.sin(angle), np.cos(angle)) if rotary else ())]
    design = np.column_stack([*terms, np.ones(len(data)), data.velocity, *errors])
    prior = np.full(design.shape[1], MOST_TWIST**-2)
    prior[-len(errors) :] = ENCODER_ERROR**-2

    centred = data.twist - data.twist.mean()
    scatter, weights, skew = max(float(centred.std()), 1e-8), np.ones(len(data)), 0.0
    for _ in range(4):
        twist = centred + skew**2 / 2 * data.acceleration  # Or this would pass for wind-up.
        weighted = design.T * (weights * INDEPENDENT / scatter**2)
        covariance = np.linalg.inv(weighted @ design + np.diag(prior))
        values = covariance @ (weighted @ twist)
        residual, skew = twist - design @ values, values[len(terms) + 1]
        scatter = max(MAD_TO_SD * float(np.sort(abs(residual))[len(data) // 2]), 1e-8)
        weights = 1 / (1 + (residual / (2.5 * scatter)) ** 2)
    return _Fit(values[: len(terms)], np.sqrt(np.diag(covariance))[: len(terms)], scatter)
