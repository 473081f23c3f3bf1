"""Stiffness from how a link rings on its gear, seen by the motor alone.

The frequency at which a joint rings depends on its controller, so it is not used. What is: of the
torque in the gear, the share ω²·J/k is more than a rigid link would need. That share must be seen
to grow as ω² through 1, the antiresonance. Ripple, noise and a lone tone cannot imitate this.
"""

from functools import lru_cache

import numpy as np

from twin_node.common.signals import Array, Unknown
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


class Resonance:
    """Gathers one joint's spectra."""

    def __init__(self) -> None:
        self._lines: list[tuple[Array, Array, Array]] = []
        self._loads: list[float] = []

    def add(self, trace: Trace) -> Measurement | Unknown | None:
        """Take a segment in which the joint slides on one flank. None until there are enough."""
        # Differences, so that the large, slow torque of the motion leaks less into the lines.
        signals = np.array([trace.carried, trace.surplus])
        signals[:, 1:] -= signals[:, :-1]
        carried, surplus = np.fft.rfft(signals * _hann(len(trace)))
        hertz = np.fft.rfftfreq(len(trace), trace.step)
        kept = (hertz >= LOWEST) & (hertz <= HIGHEST / trace.step)
        demand = trace.link.mean() * (2 * np.pi * hertz[kept]) ** 2
        self._lines.append((demand, carried[kept], surplus[kept]))
        self._loads.append(float(trace.load @ trace.load) / len(trace))
        if len(self._lines) < SEGMENTS:
            return None
        stiffness = _stiffness(*map(np.concatenate, zip(*self._lines, strict=True)))
        load = float(np.sqrt(np.mean(self._loads)))
        self._lines, self._loads = [], []
        if stiffness is None:
            return NO_RINGING
        return Measurement(float(trace.t[-1]), stiffness, ERROR * stiffness, load)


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
