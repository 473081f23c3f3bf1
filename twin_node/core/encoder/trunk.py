"""A temporal convolution that reads the gear off a reversal, at the full rate.

Within its backlash a motor is free of its link's friction and inertia, until it strikes the far
flank and the gear rings. The trunk gives what each moment shows and how sharply, so that moments
and windows alike are pooled by a weighted mean. It runs on arrays and on tensors.
"""

import math
from collections.abc import Mapping

from twin_node.core.encoder.resampling import smoothed
from twin_node.core.encoder.windows import FINE, PERIOD, SETS_OFF
from twin_node.model.latent import CROSSING_TIME
from twin_node.model.physics.arrays import Values, filled, held, library, like

READS = ("backlash", "stiffness", "breakaway")
"""asinh(backlash / `CROSSING_TIME`), ln(stiffness / `USUAL_STIFFNESS`) and ln(breakaway), with
angles in seconds at the usual speed and torques in units of friction."""

USUAL_STIFFNESS = 1000.0
"""That of a cobot's joint, in those units."""

LAYERS = ((4, 0, 36), (1, 1, 36), (2, 0, 48), (1, 1, 48), (2, 0, 64), (1, 1, 64), (1, 2, 64))
"""Each either merges so many steps into one, or adds a convolution of three taps with this
dilation; then its channels. The last has a step every 32 ms, and sees 0.27 s around it."""

SIGNALS, CONSTANTS = 24, 6
"""How many inputs `_inputs` makes."""

RINGING, CROSSING = 32, 96
"""Points of the moving averages that part ringing, and a change of flank, from the rest."""

LIGHTEST = 3e-3
"""The least inertia of a link that shows its twist. A lighter one is moved by friction alone."""

UNTURNED = 150.0
"""Crossing times travelled by a joint that has not turned round within the window."""


def shapes() -> dict[str, tuple[int, int]]:
    """The inputs and the outputs of each linear map."""
    maps, before = {}, SIGNALS
    for k, (merged, dilation, width) in enumerate(LAYERS):
        maps[f"trunk{k}"], before = ((3 if dilation else merged) * before, width), width
        if not dilation:
            maps[f"constants{k}"] = CONSTANTS, width
    return maps | {"head": (before, before), "reads": (before, 2 * len(READS))}


def linear(weights: Mapping[str, Values], name: str, inputs: Values) -> Values:
    flat = inputs.reshape(-1, inputs.shape[-1]) @ weights[name]
    flat += weights[f"{name}_bias"]
    return flat.reshape(*inputs.shape[:-1], -1)


def relu(values: Values) -> Values:
    xp = library(values)
    return xp.relu(values) if hasattr(xp, "relu") else values.clip(0, math.inf)


def read(weights: Mapping[str, Values], fine: Values, constants: Values) -> tuple[Values, Values]:
    """Of each window and each of `READS`: the value times its precision, and that precision."""
    return pooled(weights, moments(weights, fine, constants))


def pooled(weights: Mapping[str, Values], moments: Values) -> tuple[Values, Values]:
    xp, found = library(moments), linear(weights, "reads", moments)
    precision = xp.exp(9 * xp.tanh(found[..., len(READS) :] / 4.5))
    return (precision * found[..., : len(READS)]).mean(1), precision.mean(1)


def moments(weights: Mapping[str, Values], fine: Values, constants: Values) -> Values:
    """(windows, moments, channels)."""
    xp, (steps, known) = library(fine), _inputs(fine, constants)
    for k, (merged, dilation, _) in enumerate(LAYERS):
        if d := dilation:
            taps = xp.concatenate([steps[:, : -2 * d], steps[:, d:-d], steps[:, 2 * d :]], -1)
            steps = steps[:, d:-d] + relu(linear(weights, f"trunk{k}", taps))
        else:
            count = steps.shape[1] // merged
            joined = steps[:, -count * merged :].reshape(len(steps), count, -1)
            bias = linear(weights, f"constants{k}", known)[:, None]
            steps = relu(linear(weights, f"trunk{k}", joined) + bias)
    return relu(linear(weights, "head", steps))


def _inputs(fine: Values, constants: Values) -> tuple[Values, Values]:
    """(windows, steps, signals) and (windows, constants), of order one and zero where missing."""
    xp = library(fine)
    # A joint's positive direction is a convention, so every window is made to end going forwards.
    fine = fine * like(1 - 2 * (fine[:, -1:, -1:] < 0), fine)
    own = dict(zip(FINE, fine.swapaxes(0, 1), strict=True))
    velocity, travel, outside = own["velocity"], own["travel"], own["outside"]
    heading, (rotor, link, period) = filled(own["heading"]), constants.T[..., None]
    position = xp.cumsum(filled(travel), -1) * (PERIOD / CROSSING_TIME)
    turns = filled(_change(heading)) != 0
    since_turn = abs(position - held(position, turns))
    since_turn = xp.where(xp.cumsum(turns, -1) > 0, since_turn, UNTURNED)

    # Either sensor may be the cleaner. What the gear passes on is compared with what a rigid link
    # would need; the difference, integrated twice over the link's inertia, is the gear's twist.
    rough = _change(velocity) / PERIOD, _change(travel) / PERIOD, travel
    filtered = _filtered(_stacked(*rough, own["passed"], own["friction"]))
    sensed, travelled, speed, passed, friction = filtered
    slides = like((abs(speed) > SETS_OFF) & ~xp.isnan(own["passed"]), fine)
    needed = outside + filled(link) * travelled
    modelled = slides * ~xp.isnan(outside)
    unexplained = filled(passed - rotor * travelled - needed)
    worn = _fitted(unexplained, friction, modelled)
    gear, residual = (passed - rotor * travelled - worn) * slides, (unexplained - worn) * modelled
    impulse = _detail(xp.cumsum(residual, -1) * PERIOD, CROSSING)
    twist = _detail(xp.cumsum(impulse, -1), CROSSING) / xp.clip(filled(link), LIGHTEST, None)
    # While the gear rings, its torque over that twist is its stiffness.
    details = _detail(_stacked(residual, gear, filled(own["twist"])), RINGING)
    ringing = details[0] * modelled
    once = _detail(xp.cumsum(ringing, -1) * PERIOD, RINGING)
    twice = _detail(xp.cumsum(once, -1) * PERIOD, RINGING)
    powers = smoothed(_stacked(ringing, 100 * once, 1e4 * twice) ** 2, RINGING)
    sizes = xp.log(powers.clip(1e-6, math.inf))
    signals = _stacked(
        20 * velocity,
        20 * travel,
        travelled / 2,
        100 * _detail(filled(travel), RINGING // 2),
        8 * (passed - filled(outside)) * (1 - modelled),
        10 * needed,
        15 * gear,
        30 * residual,
        30 * (residual + (rotor + filled(link)) * (travelled - sensed)) * modelled,
        50 * details[1] * slides,
        1500 * impulse,
        3 * twist,
        5 * worn,
        2 * slides + 2 * modelled,
        2 * heading,
        heading * since_turn,
        4 * heading * xp.exp(-since_turn),
        2 * own["position_error"],
        3 * own["twist"],
        20 * details[2],
        4000 * once,
    )
    pitch = _stacked(sizes[1] / 4 + 2, sizes[0] - sizes[1], sizes[1] - sizes[2])
    steps = xp.moveaxis(xp.concatenate([_compressed(signals), pitch]), 0, -1)
    scalars = 10 * rotor, 10 * xp.clip(link, 1e-3, None), xp.clip(period / PERIOD, 1, None)
    logs = xp.log(xp.clip(xp.concatenate(scalars, 1), 1e-3, 1e3))
    absent = xp.concatenate([xp.isnan(link), xp.isnan(fine[:, -3:-1]).all(-1)], 1)
    return steps, xp.concatenate([filled(logs), like(absent, fine)], 1)


def _stacked(*signals: Values) -> Values:
    """Along a new first axis, at a fraction of `stack`'s price."""
    return library(signals[0]).concatenate(signals).reshape(len(signals), *signals[0].shape)


def _compressed(values: Values) -> Values:
    """Growing only logarithmically either way, and zero for NaN."""
    xp = library(values)
    size = xp.log(xp.fmax(1 + abs(values), like(1, values)))
    return xp.copysign(0.6 * size, values)


def _change(values: Values) -> Values:
    return values - library(values).concatenate([values[:, :1], values[:, :-1]], 1)


def _filtered(values: Values) -> Values:
    """Under a triangle of 14 ms, which leaves a gear's ringing and takes an encoder's steps."""
    return smoothed(smoothed(filled(values), 4), 4)


def _detail(values: Values, steps: int) -> Values:
    return values - smoothed(values, steps)


def _fitted(values: Values, term: Values, weight: Values) -> Values:
    """The least-squares line in `term` through each window's values."""
    weight = weight / (weight.sum(-1)[:, None] + 1)

    def mean(of: Values) -> Values:
        return (weight * of).sum(-1)[:, None]

    centred = term - mean(term)
    return mean(values) + centred * (mean(centred * values) / (mean(centred**2) + 0.01))
