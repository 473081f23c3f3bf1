"""How strongly an envelope order spectrum shows one part's impacts."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import gammaincc, gammaincinv, ndtr

from twin_node.common.signals import Array
from twin_node.core.vibration.kinematics import Signature
from twin_node.core.vibration.orders import LONGEST, STEP, OrderTracker

SLIP = 0.02  # A real bearing's fault harmonics lie up to this far from their geometric orders.
SPEED_ERROR = 0.003  # What a sensor's clock, or a stated speed, may be off by.
BEARING_HARMONICS = np.array([1, 2, 3])  # Slip smears the higher ones.
TOOTH_HARMONICS = np.array([4, 5, 6])  # Run-out gives a sound gear the first few; a hit has all.
NEIGHBOURHOOD = 1.0  # Orders on each side whose median is the noise under a peak.
HUMP = (0.94, 1.01)  # Of its order: an element slows outside the load, and never runs ahead.
FLAT = 0.6  # Of a band's width. Beyond it the envelope's noise falls away, which looks like a hump.
FLANKS = ((0.75, 0.86), (1.10, 1.25))  # Of the same order: clear of the hump and its skirts.


@dataclass(frozen=True)
class Sighting:
    """The best case that each demodulation band makes for one part. Arrays are (bands,)."""

    signature: Signature
    orders: Array  # Where the fault harmonics are, slip included.
    strengths: Array  # Their power over the noise, as stretches of `LONGEST` turns would show it.
    p_values: Array  # Probability that noise alone would make so good a case, in any band.
    humps: bool = False  # Broad ones, in place of sharp peaks.

    @property
    def name(self) -> str:
        return f"{self.signature.fault} {self.signature.order:g}{' humps' * self.humps}"

    @property
    def band(self) -> int:
        return int(self.strengths.argmax())

    @property
    def strength(self) -> float:
        return float(self.strengths.max())

    @property
    def p_value(self) -> float:
        return float(self.p_values[self.band])

    def describe(self) -> str:
        part, order = self.signature.fault.replace("_", " "), self.orders[self.band]
        what = "bursts of impacts near" if self.humps else "impacts at"
        height = 10 * np.log10(self.strength)
        return f"{what} order {order:.2f} ({part}), {height:.0f} dB over the noise"


def highest_order(signatures: list[Signature]) -> float:
    """How far a spectrum must reach for these parts to be looked for."""
    reach = [(1 + SLIP) * s.order * _harmonics(s)[-1] for s in signatures]
    return float(max([16.0, *reach])) + 2 * NEIGHBOURHOOD


def prominence(tracker: OrderTracker) -> Array:
    """Power over the local mean of the noise, as (bands, orders)."""
    power = tracker.power
    half = min(round(max(NEIGHBOURHOOD, 4 * tracker.resolution) / STEP), power.shape[1] // 4)
    windows = sliding_window_view(power, 2 * half + 1, axis=1)[:, :: half // 2, ::2]
    medians = np.median(windows, axis=2)
    centres = half + half // 2 * np.arange(medians.shape[1])
    noise = np.array([np.interp(np.arange(power.shape[1]), centres, row) for row in medians])
    median_over_mean = gammaincinv(tracker.averages, 0.5) / tracker.averages
    ratio: Array = power * median_over_mean / np.maximum(noise, 1e-30)
    # An envelope is no wider than its band. Beyond that lie only the images of its sampling.
    ratio[np.arange(power.shape[1]) * STEP > tracker.reach[:, None]] = 1.0
    return ratio


def find_harmonics(
    ratio: Array, tracker: OrderTracker, signature: Signature, combs: list[float]
) -> Sighting:
    """Search bands and slips for the best geometric mean of three harmonics.

    Shafts and gears put peaks at every multiple of their orders, `combs`. A harmonic that falls
    on such a multiple counts only by how far it stands above the multiples beside it.
    """
    harmonics, tolerance = _harmonics(signature), SLIP if signature.slips else SPEED_ERROR
    steps = int(tolerance * signature.order * harmonics[-1] / STEP) + 1
    tried = signature.order * (1 + tolerance * np.arange(-steps, steps + 1) / steps)
    orders = np.outer(tried, harmonics)
    rival = np.ones((len(ratio), *orders.shape))
    for comb in combs:
        if 2 * tracker.resolution <= comb < 0.99 * signature.order:
            nearest = np.rint(orders / comb) * comb
            beside = np.add.outer(nearest, comb * np.array([-2, -1, 1, 2]))
            own = np.abs(beside - np.rint(beside / signature.order) * signature.order) < STEP / 2
            second = np.sort(np.where(own, 0, _at(ratio, beside)))[..., -2]
            on_it = np.abs(orders - nearest) < 0.75 * tracker.resolution + SPEED_ERROR / 3 * orders
            rival = np.maximum(rival, second * on_it)
    peaks = np.sort(np.maximum(_at(ratio, orders) / rival, 1))
    peaks[..., -1] = np.minimum(peaks[..., -1], peaks[..., -2] ** 2)  # One peak is no family.
    means = np.exp(np.log(peaks).mean(axis=2))
    best, shape = means.max(axis=1), len(harmonics) * tracker.averages
    trials = means.size * min(1.0, STEP / tracker.resolution * 2)
    return Sighting(
        signature,
        tried[means.argmax(axis=1)],
        1 + (best - 1) * tracker.resolution * LONGEST,
        trials * gammaincc(shape, shape * best),
    )


def find_humps(tracker: OrderTracker, signature: Signature) -> Sighting | None:
    """Look for broad humps just under the order and twice the order.

    A damaged ball strikes only while its pit lies on the rolling track, so its impacts come in
    bursts that make no sharp peak. Medians ignore the peaks of other parts. None if the stretches
    were too short to tell a hump from a peak.
    """
    cells = (HUMP[1] - HUMP[0]) * signature.order / tracker.resolution
    if cells < 4:
        return None

    def level(span: tuple[float, float], harmonic: int) -> Array:
        low, high = (round(edge * harmonic * signature.order / STEP) for edge in span)
        logs: Array = np.log(np.median(power[:, low : high + 1], axis=1) + 1e-30)
        return logs

    power = tracker.power
    heights = np.array(
        [level(HUMP, k) - (level(FLANKS[0], k) + level(FLANKS[1], k)) / 2 for k in (1, 2)]
    )
    means = np.minimum(heights.mean(axis=0), 2 * heights.min(axis=0))  # One hump is no family.
    means[2 * FLANKS[1][1] * signature.order > FLAT * tracker.reach] = 0.0
    # The logarithm of a median of n periodogram values has a variance of at most 2/n, which
    # comes to about 1/cells for this contrast.
    p_values = len(means) * ndtr(-means * np.sqrt(cells * tracker.averages))
    return Sighting(signature, np.full(len(means), signature.order), np.exp(means), p_values, True)


def _harmonics(signature: Signature) -> Array:
    return (BEARING_HARMONICS if signature.slips else TOOTH_HARMONICS).astype(float)


def _at(ratio: Array, orders: Array) -> Array:
    values: Array = ratio.take(np.rint(orders / STEP).astype(int), axis=1, mode="clip")
    return values
