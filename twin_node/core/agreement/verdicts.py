"""What a chain's torque balance says against its efforts."""

from typing import TypeAlias

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.core.agreement.balance import LIKE_URDF, SURE, Balance, TorqueBalance
from twin_node.core.agreement.faults import (
    DELAYED,
    RESCALED,
    REVERSED,
    UNLIKE_URDF,
    WEIGHT_CHANGED,
    Fault,
)
from twin_node.core.agreement.moments import regress
from twin_node.core.dynamics.baseline import Baseline

Verdicts: TypeAlias = dict[Fault, tuple[Mask, Mask]]
"""The joints that would have each fault, and those that could be judged."""

MOST_DELAY = 0.05
"""Seconds between effort and motion: as much as the joint model can allow for."""

LIKE_BASELINE = 0.1
"""By which a gain may move. A torque constant changes by 4% between a cold and a hot motor."""

SAME_WEIGHT = 0.5
"""Likewise for gravity alone, which a driver leaves in or takes out whole."""

HYSTERESIS = 0.6
"""Of those two, within which a gain that has moved must come back."""

LIKELY = 3.0
"""Standard deviations by which it must have moved: fewer than `SURE`, with friction as witness."""

FOLLOWS = 0.5
"""Of a change in the load's gain: the least by which friction must have moved with it."""


def in_step(fit: Balance) -> tuple[Verdicts, float]:
    """Also the delay, in s. One driver sends all the joints, so they are judged together."""
    weight = np.maximum(fit.delay.sd[fit.shaped], 1e-6) ** -2
    if not len(weight):
        return {}, np.nan
    delay, sd = float(weight @ fit.delay.value[fit.shaped] / weight.sum()), weight.sum() ** -0.5
    everyone = np.ones_like(fit.heavy)
    late, judged = abs(delay) - SURE * sd > MOST_DELAY, sd < MOST_DELAY / SURE
    return {DELAYED: (everyone & late, everyone & (late or judged))}, delay


def like_urdf(fit: Balance, joints: Mask, peak: Array, motor_side: Mask) -> Verdicts:
    """Of these `joints`, which have no baseline.

    Where the load has not even the URDF's shape, it is left to the baseline to find the masses.
    """
    gain, friction, (low, high) = fit.gain, fit.friction, LIKE_URDF
    judged = joints & np.isfinite(gain.value)
    # Friction takes energy, whatever the description says. A link's sensor does not see it.
    drives = friction.below(0) & (-friction.value > fit.noise)
    drives &= fit.shaped.any() or not fit.heavy.any()
    backwards = np.where(motor_side, drives, fit.shaped & gain.below(-low))
    # Where the peak torque sides with the effort, it is the masses that are wrong.
    small = gain.below(low) & ~(backwards & gain.below(-low)) & ~(fit.load > peak)
    large = (gain.above(high) | gain.below(-high)) & ~(abs(gain.value) * fit.load < peak)
    wrong = fit.shaped & (small | large)
    if wrong.any() and not (gain.above(low) & gain.below(high)).any():
        return {REVERSED: (backwards, judged), UNLIKE_URDF: (joints, joints)}  # One driver's unit.
    return {REVERSED: (backwards, judged), UNLIKE_URDF: (wrong, judged)}


def like_baseline(
    balance: TorqueBalance, fit: Balance, baseline: Baseline, misled: bool
) -> tuple[Verdicts, float]:
    """Also the gain of the change that best explains the load, beside any payload.

    That may be of all efforts, of one heavy joint's, or of gravity alone. A cable can copy a
    change of scale in the load, and wear or cold in the friction, but neither copies both.
    """
    known, moments = balance.known, balance.beside_payload(baseline, fit)
    judged = known & np.isfinite(fit.gain.value)
    if not judged.any():
        return {}, np.nan
    alone = np.eye(len(known), dtype=bool)[fit.heavy & judged & (known.sum() > 1)]
    changes = [(WEIGHT_CHANGED, known), (RESCALED, known), *((RESCALED, one) for one in alone)]
    fits = [_gain(moments, joints, fault is RESCALED) for fault, joints in changes]
    best = int(np.argmin([left for _, _, left in fits]))
    (fault, joints), (gain, sd, _) = changes[best], fits[best]

    told = joints & judged
    sd = float(np.hypot(sd, np.linalg.norm(fit.load_sd[told]) / max(fit.load[told].max(), 1e-9)))
    healthy = np.maximum(baseline.line[0] + baseline.line[1] * fit.speed, 1e-9)
    friction = np.median((fit.friction.value / healthy)[told])
    tolerance = (LIKE_BASELINE if fault is RESCALED else SAME_WEIGHT) * (
        HYSTERESIS if misled else 1
    )
    moved = abs(gain - 1) > max(tolerance, LIKELY * sd)
    if moved and (fault is WEIGHT_CHANGED or (friction - 1) / (gain - 1) > FOLLOWS):
        return {fault: (joints, known)}, gain
    clear = known & (moved or sd < tolerance / 2 or abs(friction - 1) < LIKE_BASELINE)
    return dict.fromkeys((WEIGHT_CHANGED, RESCALED), (~known, clear)), np.nan


def _gain(moments: Array, joints: Mask, of_inertia_too: bool) -> tuple[float, float, float]:
    """The gain that these joints share, its sd, and the squares that it leaves."""
    pick = np.tile(np.eye(moments.shape[1])[1:], (len(joints), 1, 1))
    pick[:, 0, :2] = np.outer(joints, [1, of_inertia_too])
    prior = np.diag([0.0, *np.ones(moments.shape[1] - 3), 0.0])  # The payload is in its own sds.
    slopes, covariance, left = regress(prior + (pick @ moments @ pick.swapaxes(1, 2)).sum(axis=0))
    return 1 + float(slopes[0]), float(np.sqrt(covariance[0, 0])), float(left)
