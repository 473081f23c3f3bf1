"""Whether the efforts have changed their scale, or lost gravity, since the baseline.

Each possible change is fitted to the load, beside an unknown payload, and the best one is judged.
An outside force on one joint is among them. Wear or cold can copy a change of scale in friction,
and a model's error can in the load, so it takes both to raise the fault.
"""

from typing import NamedTuple

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.core.agreement.balance import PULLS, Balance, TorqueBalance
from twin_node.core.agreement.faults import RESCALED, WEIGHT_CHANGED, Fault
from twin_node.core.agreement.moments import regress
from twin_node.core.agreement.verdicts import FOLLOWS, Verdicts
from twin_node.core.dynamics.baseline import Baseline

LIKE_BASELINE = 0.1
"""By which a gain may move. A torque constant changes by 4% between a cold and a hot motor."""

LIKE_SERVO = 0.4
"""Likewise where a voltage stands for the torque: a winding can be 100 K hotter than its case."""

APART = 0.15
"""By which some joints' friction must leave the others'. Programs and heat part them by a tenth."""

SAME_WEIGHT = 0.5
"""Likewise for gravity alone, which a driver leaves in or takes out whole."""

PRESSING = 5.0
"""Times an unknown payload: the sd of a tool's force, which the arm's own mass does not bound."""

HYSTERESIS = 0.6
"""Of these limits, within which a gain that has moved must come back."""

LIKELY = 3.0
"""Standard deviations by which it must have moved: fewer than `SURE`, with friction as witness."""


class _Change(NamedTuple):
    fault: Fault | None  # None for an outside force.
    joints: Mask


def like_baseline(
    balance: TorqueBalance, fit: Balance, baseline: Baseline, misled: bool
) -> tuple[Verdicts, float]:
    """Also the gain that was found, or NaN. A single joint's could be a payload and wear."""
    known, moments = balance.known, balance.beside_payload(baseline, fit)
    judged = known & np.isfinite(fit.gain.value)
    if not judged.any() or known.sum() < 2:
        return {}, np.nan
    healthy = np.maximum(baseline.line[0] + baseline.line[1] * fit.speed, 1e-9)
    frictions = np.where(judged, fit.friction.value / healthy, np.nan)
    changes = _changes(known, fit.heavy & judged, frictions)
    if floating := balance.chain.body.floating:
        del changes[0]  # A swinging leg's weight is too small a witness.
    fault, joints = best = min(changes, key=lambda change: _fitted(moments, change)[2])
    none: Verdicts = dict.fromkeys((WEIGHT_CHANGED, RESCALED), (~known, known))
    if fault is None:
        return none, np.nan

    gain, sd, _ = _fitted(moments, best, pressing=fault is WEIGHT_CHANGED)
    told, slack = joints & judged, HYSTERESIS if misled else 1
    load_sd = np.hypot(fit.load_sd, floating * baseline.noise)
    sd = float(np.hypot(sd, np.linalg.norm(load_sd[told]) / max(fit.load[told].max(), 1e-9)))
    like = LIKE_SERVO if baseline.constants.joints[joints].any() else LIKE_BASELINE
    tolerance = slack * (like if fault is RESCALED else SAME_WEIGHT)
    moved = abs(gain - 1) > max(tolerance, LIKELY * sd)

    friction, others = np.median(frictions[told]), frictions[judged & ~joints]
    beyond = friction / np.median(others) if len(others) else friction  # Cold comes to all.
    least = max(FOLLOWS * abs(gain - 1), slack * APART * bool(len(others)))
    followed = all((each - 1) * np.sign(gain - 1) > least for each in (friction, beyond))
    if moved and (followed or fault is WEIGHT_CHANGED):
        return {fault: (joints, known)}, gain
    clear = moved or sd < tolerance / 2 or abs(friction - 1) < LIKE_BASELINE
    return none if clear else {}, np.nan


def _changes(known: Mask, heavy: Mask, frictions: Array) -> list[_Change]:
    """Of all joints, of each heavy one, and of those whose friction has moved the same way."""
    alone = np.eye(len(known), dtype=bool)[heavy]
    alike = [way * (frictions - 1) > LIKE_BASELINE for way in (1, -1)]
    scaled = known, *alone, *(joints for joints in alike if (joints & heavy).any())
    return [
        _Change(WEIGHT_CHANGED, known),
        *(_Change(RESCALED, joints) for joints in scaled),
        *(_Change(None, joint) for joint in alone),
    ]


def _fitted(moments: Array, change: _Change, pressing: bool = False) -> tuple[float, float, float]:
    """The change's gain, its sd, and the squares that it leaves, with a toll on each parameter."""
    size, pulled = (moments.shape[1] - 3 - PULLS) // 2, change.fault is None
    pick = np.tile(np.eye(moments.shape[1])[1:], (len(moments), 1, 1))
    pick[:, 0, :2] = np.outer(change.joints, [not pulled, change.fault is RESCALED])
    pick[:, 1 + size : 1 + 2 * size] *= PRESSING * pressing
    pick[:, -1 - PULLS : -1] *= (change.joints & pulled)[:, None, None]
    prior = np.diag([0.0, *np.ones(2 * size), *np.zeros(PULLS + 1)])  # In the payload's own sds.
    slopes, covariance, left = regress(prior + (pick @ moments @ pick.swapaxes(1, 2)).sum(axis=0))
    toll = 2 * (PULLS if pulled else 1)  # Akaike's.
    return 1 + float(slopes[0]), float(np.sqrt(covariance[0, 0])), float(left) + toll
