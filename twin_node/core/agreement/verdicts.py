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
"""Of a change that one witness shows: the least by which another bears it out."""


def in_step(fit: Balance) -> tuple[Verdicts, float]:
    """Also the delay, in s. One driver sends all the joints, so all that can must show it.

    A part that is carried one way copies a delay, but only on the joints that lift it.
    """
    everyone, told = np.ones_like(fit.heavy), fit.delay.sd < MOST_DELAY / 2
    if not told.any():
        return {}, np.nan
    delays = fit.delay.value[told]
    delay, sd = float(np.median(delays)), np.median(fit.delay.sd[told]) / np.sqrt(len(delays))
    late = abs(delay) - SURE * sd > MOST_DELAY and (delays / delay > FOLLOWS).all()
    late = late and fit.shaped.any() and ((told & ~fit.heavy).any() or fit.heavy.all())
    return {DELAYED: (everyone & late, everyone)}, delay


def passive(fit: Balance, baseline: Baseline | None, motor_side: Mask) -> Verdicts:
    """Friction takes energy. A link's sensor does not see it, and is judged by gravity."""
    credible = (-fit.friction.value > fit.noise) & (fit.shaped.any() or not fit.heavy.any())
    if baseline:
        credible |= baseline.known & (baseline.friction > baseline.noise)
    drives = fit.friction.below(0) & credible
    backwards = np.where(motor_side, drives, fit.shaped & fit.gain.below(-LIKE_URDF[0]))
    return {REVERSED: (backwards, np.isfinite(fit.gain.value))}


def like_urdf(fit: Balance, joints: Mask, peak: Array) -> Verdicts:
    """Of these `joints`, which have no baseline.

    Where the load has not even the URDF's shape, it is left to the baseline to find the masses.
    """
    gain, (low, high) = fit.gain, LIKE_URDF
    # Where the peak torque sides with the effort, it is the masses that are wrong.
    small = gain.below(low) & ~(fit.friction.below(0) & gain.below(-low)) & ~(fit.load > peak)
    large = (gain.above(high) | gain.below(-high)) & ~(abs(gain.value) * fit.load < peak)
    wrong = fit.shaped & (small | large)
    if wrong.any() and not (gain.above(low) & gain.below(high)).any():
        return {UNLIKE_URDF: (joints, joints)}  # One driver's unit.
    wrong |= wrong.any() & gain.below(0) & ~fit.friction.below(0)  # One gravity.
    return {UNLIKE_URDF: (wrong, joints & np.isfinite(gain.value))}


def like_baseline(
    balance: TorqueBalance, fit: Balance, baseline: Baseline, misled: bool
) -> tuple[Verdicts, float]:
    """Also the gain of the change that best explains the load, beside any payload.

    That may be of all efforts, of one heavy joint's, of all whose friction has moved one way, or of
    gravity alone. A cable can copy a change of scale in the load, and wear or cold in the friction,
    but neither copies both. On a single joint, a payload and wear do.
    """
    known, moments = balance.known, balance.beside_payload(baseline, fit)
    judged = known & np.isfinite(fit.gain.value)
    if not judged.any() or known.sum() < 2:
        return {}, np.nan
    frictions = fit.friction.value / np.maximum(
        baseline.line[0] + baseline.line[1] * fit.speed, 1e-9
    )
    some = [judged & (way * (frictions - 1) > LIKE_BASELINE) for way in (1, -1)]
    some = [
        each
        for each in (*np.eye(len(known), dtype=bool), *some)
        if (each & fit.heavy & judged).any()
    ]
    changes = [(WEIGHT_CHANGED, known), *((RESCALED, joints) for joints in (known, *some))]
    fits = [_gain(moments, joints, fault is RESCALED) for fault, joints in changes]
    best = int(np.argmin([left for _, _, left in fits]))
    (fault, joints), (gain, sd, _) = changes[best], fits[best]

    if fault is WEIGHT_CHANGED:
        gain, sd, _ = _gain(moments, joints, of_inertia_too=False, pressing=True)

    told = joints & judged
    sd = float(np.hypot(sd, np.linalg.norm(fit.load_sd[told]) / max(fit.load[told].max(), 1e-9)))
    friction = np.median(frictions[told])
    tolerance = (LIKE_BASELINE if fault is RESCALED else SAME_WEIGHT) * (
        HYSTERESIS if misled else 1
    )
    moved = abs(gain - 1) > max(tolerance, LIKELY * sd)
    if moved and (fault is WEIGHT_CHANGED or (friction - 1) / (gain - 1) > FOLLOWS):
        return {fault: (joints, known)}, gain
    clear = known & (moved or sd < tolerance / 2 or abs(friction - 1) < LIKE_BASELINE)
    return dict.fromkeys((WEIGHT_CHANGED, RESCALED), (~known, clear)), np.nan


def _gain(
    moments: Array, joints: Mask, of_inertia_too: bool, pressing: bool = False
) -> tuple[float, float, float]:
    """The gain that these joints share, its sd, and the squares that it leaves."""
    pick = np.tile(np.eye(moments.shape[1])[1:], (len(joints), 1, 1))
    pick[:, 0, :2] = np.outer(joints, [1, of_inertia_too])
    size = (moments.shape[1] - 3) // 2
    pick[:, 1 + size : -1] *= pressing
    prior = np.diag([0.0, *np.ones(2 * size), 0.0])  # The payload is in its own sds.
    slopes, covariance, left = regress(prior + (pick @ moments @ pick.swapaxes(1, 2)).sum(axis=0))
    return 1 + float(slopes[0]), float(np.sqrt(covariance[0, 0])), float(left)
