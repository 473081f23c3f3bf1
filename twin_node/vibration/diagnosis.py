"""Naming the damaged part from the lines of an envelope order spectrum."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincc, gammaincinv

from twin_node.signals import Array
from twin_node.vibration.envelope import BANDS
from twin_node.vibration.kinematics import Signature
from twin_node.vibration.orders import STEP, OrderTracker

HARMONICS = 4
SLIP = 0.02


@dataclass(frozen=True)
class Diagnosis:
    fault: str
    evidence: str


@dataclass(frozen=True)
class OrderSpectrum:
    """An envelope order spectrum in the band where it is most telling."""

    orders: Array  # Events per motor turn.
    prominence: Array  # Power over that of the noise around it.
    band_hz: tuple[float, float]
    lines: dict[str, float]  # Each part's order; damage shows there and at its multiples.
    fault: str
    turns: float  # How many it was averaged over.


def highest_order(signatures: list[Signature]) -> float:
    return max([20.0, *(HARMONICS * 1.03 * s.order + 1 for s in signatures)])


def diagnose(tracker: OrderTracker, signatures: list[Signature]) -> Diagnosis:
    if not signatures or tracker.turns < 10:
        return Diagnosis("unclear", "too little is known")
    k = tracker.averages
    ratio = tracker.power / np.median(tracker.power, axis=1, keepdims=True) * gammaincinv(k, 0.5)
    surprise = -np.log(np.maximum(gammaincc(k, ratio), 1e-8))
    harmonics = np.outer(1 + np.linspace(-SLIP, SLIP, 81), np.arange(1, HARMONICS + 1)) / STEP
    score, fault = max(
        (surprise[:, np.rint(s.order * harmonics).astype(int)].sum(axis=2).max(), s.fault)
        for s in signatures[:3]
    )
    return Diagnosis(fault if score > 35 else "none", "lines at its order")


def order_spectrum(
    tracker: OrderTracker, signatures: list[Signature], rate: float
) -> OrderSpectrum:
    power = tracker.power[0]
    return OrderSpectrum(
        np.arange(len(power)) * STEP,
        power / np.median(power),
        (BANDS[0][0] * rate / 2, BANDS[0][1] * rate / 2),
        {s.fault: s.order for s in signatures},
        diagnose(tracker, signatures).fault,
        tracker.turns,
    )
