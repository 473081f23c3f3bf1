"""Backlash and stiffness from the twist between the motor's encoder and the output encoder.

    twist = flank·backlash/2 + wind-up(load) + offset + lag·velocity + the encoders' own error

The flank is ±1. Backlash is the step that remains when both flanks are followed to zero load.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from twin_node.common.signals import Array, Mask, Unknown
from twin_node.core.backlash import flanks
from twin_node.core.backlash.alignment import Twists, lag
from twin_node.core.backlash.flanks import LEAST_TICKS, LIGHT_LOAD
from twin_node.core.backlash.measurements import MAD_TO_SD, Measurement
from twin_node.core.backlash.regression import MOST_TWIST, TICK, Fit, fit, scaled, ticks

CLEAR = 4.0
"""Times by which an effect must exceed its own uncertainty, or the scatter, to count as seen."""

SIGNIFICANT = 5.0
"""Standard errors under which a step is not backlash. Three are too few for a test that is tried
every ten seconds, and of which one pass stands for a week."""

STEEP = 3.0
"""Times the wind-up from which a step is no soft zone of the spring, whatever lies between the
flanks. A third of the stiffness up to half of the load gives 2."""

WORSE = 2.0
"""Times the scatter that the best fit without the step must leave."""

RATED_WIND_UP = 1e-3
"""rad by which a gear yields at about its rated torque. Up to there, all of a joint's friction may
act beyond the gear, and wind it up."""

PERIODS = np.arange(1, 3.01, 0.25)
"""Of transmission error over the joint's travel: so few that it may change level at one angle only,
as a flank does under gravity. With more, the flanks are refused as periodic."""

TIGHT = 1e-3
"""rad or m. "No backlash" with a wider standard deviation would cover a worn precision gear."""

ONE_FLANK = Unknown("the load holds the gear on one flank, so it too seldom crosses its backlash")
NO_FLANKS = Unknown("the twist shows no two flanks; push the held link both ways and let go")
_SPRING = Unknown("the step in the twist may be wind-up; push the held link both ways and let go")
_RIPPLE = Unknown("the step in the twist may be transmission error; move over a wider range")
_NO_WIND_UP = Unknown("the load varies too little to wind the gear up by a measurable angle")
_NO_MODEL = Unknown("the torque through the gear is unknown without a model of the links")
_WRONG_MODEL = Unknown("the motor's torque does not follow the model's load")
_NO_TORQUE = Unknown("without the motor's torque, backlash cannot be told from wind-up")
_ASTRAY = Unknown("the output encoder does not follow the motor; check its sign and scale")

Reading = Measurement | Unknown


class Readings(NamedTuple):
    """What some samples of a moving joint show."""

    backlash: Reading
    stiffness: Reading
    # The step between the flanks' straight lines. An offset must cross it, whatever makes it.
    lost_motion: Reading = _NO_MODEL
    output_friction: Reading = _NO_MODEL  # Nm beyond the gear.


def measure(data: Twists, rotary: bool, inertia: float) -> Readings:
    """`inertia` is the link's."""
    data = replace(data, twist=data.twist - data.twist.mean())
    if np.ptp(fit(data, False).residual) > MOST_TWIST:
        return Readings(_ASTRAY, _ASTRAY)
    modelled = np.isfinite(data.load).mean() > 0.5
    data = data[np.isfinite(data.load if modelled else data.torque)]
    if ticks(data.t) < 2 * LEAST_TICKS:
        return Readings(_NO_TORQUE, _NO_MODEL)
    friction, driving = _friction(data)
    # A model misses contact, and the motor's torque holds the rotor's inertia, so wind-up may
    # follow any blend of these. So does what a filter in an encoder adds.
    loads = [scaled(each) for each in (driving, data.acceleration, np.nan_to_num(data.load))]
    if not modelled:
        data = replace(data, load=driving)

    seen = flanks.by_twist(data, rotary, loads)
    flank = flanks.by_load(data) if modelled else np.zeros(len(data))
    one_sided = modelled and abs(np.sign(data.load).mean()) > 1 - 2 * LIGHT_LOAD
    backlash: Reading = ONE_FLANK if one_sided else NO_FLANKS
    if seen is not None:
        flank *= flank == seen
    # Where twist and load agree, the load is known best. A fast or a dragging link has few such.
    surest = flank if seen is None or flanks.both(data, flank) else seen
    if flanks.both(data, surest) and (seen is not None or flanks.pushed(data, flank)):
        backlash = _backlash(data, surest, rotary, loads, friction)
        # Friction pushes the motor both ways, but the gear may never have left its flank.
        if one_sided and isinstance(backlash, Measurement) and backlash.value == 0:
            backlash = ONE_FLANK
    if not modelled:
        return Readings(backlash, _NO_MODEL)
    # Under a load that keeps to one side, two levels may be friction winding the gear up.
    if not (flanks.both(data, flank) or isinstance(backlash, Measurement)):
        return Readings(backlash, _stiffness(data, flank, rotary), backlash, backlash)
    step = fit(data, rotary, surest / 2, scaled(data.load), counted=surest != 0)
    lost = Measurement(float(data.t[-1]), float(step.values[0]), float(step.errors[0]))
    beyond: Reading = NO_FLANKS
    if seen is not None and (slowness := inertia * lost.value) > 0:
        beyond = _output_friction(data, seen, friction, slowness)
    return Readings(backlash, _stiffness(data, flank, rotary), lost, beyond)


def _output_friction(data: Twists, flank: Array, friction: float, slowness: float) -> Measurement:
    """The load up to which the link trails its motor, though the load would have it lead.

    That is at most the joint's whole `friction`, and often only known to lie between two loads.
    A link drifts off its flank by τ̇·t³/6J, so each sample counts for the load of t earlier.
    `slowness` is J times the gap.
    """
    rate, noticed = np.gradient(data.load, data.t - data.t[0]), (1 - flanks.MIDDLE) / 2
    load = data.load - np.sign(rate) * np.cbrt(6 * noticed * slowness * rate**2)
    pulled = (load * data.velocity < 0) & (abs(load) < friction)
    order = np.argsort(sizes := abs(load[pulled]))
    # A link between the flanks has stopped leading, and its motor is catching it up.
    trailing = np.where(flank * data.velocity < 0, -1, 1)[pulled][order]
    votes, edges = np.cumsum(np.r_[0, trailing]), np.r_[0, sizes[order], friction]
    outvoted = np.sum(trailing > 0) - votes.max()  # Samples that the best threshold gets wrong.
    best = np.flatnonzero(votes >= votes.max() - math.sqrt(1 + outvoted))
    low, high = edges[best[0]], edges[best[-1] + 1]
    return Measurement(float(data.t[-1]), (low + high) / 2, (high - low) / math.sqrt(12))


def _friction(data: Twists) -> tuple[float, Array]:
    """The joint's dry friction, roughly, and the motor's torque without friction."""
    way, angle, known = np.sign(data.velocity), data.position, np.isfinite(data.torque)
    others = np.ones(len(data)), np.sin(angle), np.cos(angle), data.acceleration
    terms = np.column_stack([way, data.velocity, *others])
    dry, viscous = np.linalg.lstsq(terms[known], data.torque[known], rcond=1e-6)[0][:2]
    driving = data.torque - dry * way - viscous * data.velocity
    return abs(float(dry)), np.where(known, driving, data.load)


def _backlash(
    data: Twists, flank: Array, rotary: bool, loads: list[Array], friction: float
) -> Reading:
    """The step between the flanks, unless a spring could have made it."""
    counted = flank != 0
    straight = fit(data, rotary, flank / 2, *loads, counted=counted)
    wound = straight.values[1:] @ loads
    wind_up = float(np.percentile(abs(wound), 98))  # Without the blows on landing.
    # A gear is softest near zero load, which a straight line mistakes for backlash. Friction beyond
    # the gear, and hysteresis within it, add a twist that turns with the direction of motion.
    load, share = scaled(data.load), friction / (abs(data.load).max() + 1e-12)
    nuisances = (load * abs(load), wind_up), (np.sign(data.velocity), wind_up * share)
    curved = fit(data, rotary, flank / 2, *loads, counted=counted, nuisances=nuisances)
    step, bend = float(curved.values[0]), curved.values[0] - straight.values[0]
    # A link that is still in flight blurs its level, and the rarer one may be the blurred one.
    left = replace(data, twist=curved.residual)
    blur = max(np.median(abs(left[flank == side].means(TICK).twist)) for side in (-1, 1))
    error = math.hypot(curved.errors[0], bend, MAD_TO_SD * blur)
    # Under a light load the spring is not seen, and a coasting link may stop short of its flank.
    light = max(float(np.mean(abs(wound[counted]) < LIGHT_LOAD * wind_up)), LIGHT_LOAD)
    sd = math.hypot(error, light * wind_up)
    if step < -CLEAR * sd:
        return NO_FLANKS
    if step > max(SIGNIFICANT * error, 2 * sd) and _needed(data, rotary, loads, counted, curved):
        turn = straight.residual + straight.values[0] * flank / 2 + wound
        if step > STEEP * wind_up or _jumps(2 * turn / step, wound):
            wavy = step < flanks.RIPPLE and _ripple(data, rotary, loads, counted) < curved.scatter
            return _RIPPLE if wavy else Measurement(float(data.t[-1]), step, sd)
    # A gear that was never pushed both ways may hide any backlash.
    tight = step <= sd < TIGHT and flanks.pushed(data, flank)
    return Measurement(float(data.t[-1]), 0.0, sd) if tight else _SPRING


def _needed(data: Twists, rotary: bool, loads: list[Array], counted: Mask, stepped: Fit) -> bool:
    """Whether a spring and a lag will not do alone. If load or speed has two levels, they may."""
    if stepped.values[0] < 2 * RATED_WIND_UP:
        loads = [scaled(np.where(np.isfinite(data.torque), data.torque, data.load)), *loads[1:]]
    return fit(data, rotary, *loads, counted=counted).scatter > WORSE * stepped.scatter


def _ripple(data: Twists, rotary: bool, loads: list[Array], counted: Mask) -> float:
    """The least scatter that transmission error, as a sine of the angle, leaves without a step."""
    phase = 2 * np.pi * data.position / np.ptp(data.position)
    waves = ((np.sin(n * phase), np.cos(n * phase)) for n in PERIODS)
    return min(fit(data, rotary, *loads, *wave, counted=counted).scatter for wave in waves)


def _jumps(place: Array, wound: Array) -> bool:
    """Whether the twist crosses the gap faster than the load does. A foot's load jumps itself."""
    spring = np.polyval(np.polyfit(scaled(wound), place, 1), scaled(wound))
    return flanks.contrast(place) > flanks.VALLEY * max(flanks.contrast(spring), 1.0)


def _stiffness(data: Twists, flank: Array, rotary: bool) -> Reading:
    both = flanks.both(data, flank)
    used = flank != 0 if both else flank * flank.sum() > 0
    if ticks(data.t[used]) < 2 * LEAST_TICKS:
        return _NO_WIND_UP
    data, step = data[used], [flank[used] / 2] if both else []
    if _unexplained(data) > data.load.std() / 2:
        return _WRONG_MODEL
    found = fit(data, rotary, scaled(data.load), *step)
    # If the lag is a filter's and no delay, it leaves this much twist in step with acceleration.
    filtered = lag(data) ** 2 / 2 * abs(data.acceleration).max()
    wind_up, error = float(found.values[0]), math.hypot(found.errors[0], filtered)
    if wind_up <= CLEAR * max(error, found.scatter):
        return _NO_WIND_UP
    stiffness, rms = float(abs(data.load).max()) / wind_up, float(np.sqrt(np.mean(data.load**2)))
    return Measurement(float(data.t[-1]), stiffness, stiffness * error / wind_up, rms)


def _unexplained(data: Twists) -> float:
    """The RMS torque that is neither the model's load, nor friction, nor the rotor's inertia."""
    data = data[np.isfinite(data.torque)]
    way, left = np.sign(data.velocity), data.torque - data.load
    terms = np.column_stack([way, data.velocity, data.acceleration, np.ones(len(data))])
    return float(np.std(left - terms @ np.linalg.lstsq(terms, left)[0])) if len(data) else 0.0
