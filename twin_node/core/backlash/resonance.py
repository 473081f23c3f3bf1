"""Stiffness from how a link rings on its gear, seen by the motor alone.

The frequency at which a joint rings depends on its controller, so it is not used. What is: of the
torque in the gear, the share ω²·J/k is more than a rigid link would need. That share must be seen
to grow as ω² through 1, the antiresonance. Ripple, noise and a lone tone cannot imitate this.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from twin_node.common.signals import Array, Mask, Unknown
from twin_node.core.backlash.measurements import Measurement
from twin_node.core.backlash.trace import Trace

SEGMENT = 0.5
"""Seconds in one spectrum: short enough to fit into a move."""

SEGMENTS = 12
"""Spectra behind a reading. With fewer, noise looks coherent."""

LOWEST, HIGHEST = 6.0, 0.2
"""Hz below which the motion itself leaks in, and the share of the rate above which timing does."""

BAND = 0.25
"""Width of a band in ln(ω²·J). In these terms, poses of unlike inertia can be averaged."""

COHERENCE = 0.9
SHARES = (0.25, 3.0)
"""The bands that count. Outside these shares, errors in the inertias swamp the spring."""

LEAST_BANDS, AGREEMENT = 5, 0.2
"""So many bands, which is an octave, must all give the same stiffness to within this share."""

ERROR = 0.1
"""Of a reading, as a share: about how well the link's inertia is known."""

NO_RINGING = Unknown("the motion does not excite the joint's resonance")

_hann = lru_cache(maxsize=8)(np.hanning)


class Spectrum(NamedTuple):
    """Of a segment in which a joint slides on one flank."""

    demand: Array  # Each line's ω²·J.
    carried: Array
    surplus: Array
    load: float  # RMS Nm.
    end: float


def spectra(segment: Trace, joints: Mask) -> list[Spectrum]:
    rows, step, end = len(segment), segment.step, float(segment.t[-1])
    # Differences, so that the large, slow torque of the motion leaks less into the lines.
    signals = np.array([segment.carried.T[joints], segment.surplus.T[joints]])
    signals[..., 1:] -= signals[..., :-1]
    hertz = np.fft.rfftfreq(rows, step)
    kept = (hertz >= LOWEST) & (hertz <= HIGHEST / step)
    carried, surplus = np.fft.rfft(signals * _hann(rows))[..., kept]
    demand = segment.link.sum(axis=0)[joints, None] / rows * (2 * np.pi * hertz[kept]) ** 2
    load = np.sqrt((segment.load**2).sum(axis=0)[joints] / rows).tolist()
    return list(map(Spectrum, demand, carried, surplus, load, [end] * len(load)))


class Resonance:
    """Gathers one joint's spectra."""

    def __init__(self) -> None:
        self._spectra: list[Spectrum] = []

    def add(self, spectrum: Spectrum) -> Measurement | Unknown | None:
        """None until there are enough."""
        self._spectra.append(spectrum)
        if len(self._spectra) < SEGMENTS:
            return None
        *lines, loads, _ = zip(*self._spectra, strict=True)
        self._spectra = []
        if (stiffness := _stiffness(*map(np.concatenate, lines))) is None:
            return NO_RINGING
        load = math.hypot(*loads) / math.sqrt(SEGMENTS)
        return Measurement(spectrum.end, stiffness, ERROR * stiffness, load)


def _stiffness(demand: Array, carried: Array, surplus: Array) -> float | None:
    """From spectral lines, each with its ω²·J as `demand`."""
    band = np.unique(np.log(demand) // BAND, return_inverse=True)[1]
    cross, own = surplus * carried.conj(), abs(carried) ** 2
    power, other, real, imaginary, demands = (
        np.bincount(band, terms) + 1e-30
        for terms in (own, abs(surplus) ** 2, cross.real, cross.imag, demand * own)
    )
    share = real / power
    good = (real**2 + imaginary**2 > COHERENCE * power * other) & (abs(imaginary) < real / 2)
    good &= (share > SHARES[0]) & (share < SHARES[1])
    if good.sum() < LEAST_BANDS or not share[good].min() < 1 < share[good].max():
        return None
    each = (demands / real)[good]
    # At the antiresonance the rotor stands still, so its inertia and its filters do not matter.
    stiffness = float(each[abs(np.log(share[good])).argsort()[:3]].mean())
    return stiffness if abs(each / stiffness - 1).max() < AGREEMENT else None
