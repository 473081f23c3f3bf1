"""Pre-whitening and demodulation: a frame's impacts, whichever resonance they ring."""

from functools import lru_cache

import numpy as np
from scipy import fft

from twin_node.common.signals import Array
from twin_node.model.ringing import LOWEST_BAND

TAPER = 0.05  # Share of a frame faded at each end, so that its edges do not click like impacts.
SMOOTHING = 5  # Spectral lines averaged for whitening: about the width of a tone and its skirt.
TALLEST = 12.0  # Times the mean. Noise stays under it; one stray knock must not drown the rest.


def demodulation_bands(rate: float) -> list[tuple[float, float]]:
    """As shares of the Nyquist frequency: each octave down to `LOWEST_BAND`, then all together."""
    octaves = max(2, int(np.log2(rate / 2 / LOWEST_BAND)))
    return [*((0.5 ** (k + 1), 0.5**k) for k in range(octaves)), (0.5**octaves, 1.0)]


@lru_cache(maxsize=8)
def taper(size: int) -> Array:
    """A Tukey window."""
    from_edge = 0.5 - np.abs((np.arange(size) + 0.5) / size - 0.5)
    return (np.sin(np.pi / 2 * np.minimum(from_edge / TAPER, 1)) ** 2).astype(np.float32)


def spectrum_of(centred: Array) -> tuple[Array, Array]:
    """The complex spectrum of each axis of a frame, and its squared magnitude."""
    spectrum = fft.rfft(centred * taper(centred.shape[1]))
    return spectrum, spectrum.real**2 + spectrum.imag**2


def envelopes(spectrum: Array, power: Array, bands: list[tuple[float, float]]) -> list[Array]:
    """Each band's squared envelope over the frame, as a share of its mean, less one.

    Dividing the spectrum by its own smoothed magnitude takes out tones and resonances alike and
    leaves the phases, which hold the timing of the impacts. A band's inverse transform is its
    analytic signal, already decimated. The axes are added up.
    """
    smooth = power + np.float32(1e-20)
    for shift in range(1, SMOOTHING // 2 + 1):
        smooth[:, shift:] += power[:, :-shift]
        smooth[:, :-shift] += power[:, shift:]
    white = spectrum * (1 / np.sqrt(smooth))
    result = []
    for low, high in bands:
        band = white[:, round(low * white.shape[1]) : round(high * white.shape[1])]
        analytic = fft.ifft(band, fft.next_fast_len(band.shape[1]))
        squared = (analytic.real**2 + analytic.imag**2).sum(axis=0)
        window = taper(len(squared)) ** 2
        squared = np.minimum(squared * (window.sum() / max(squared.sum(), 1e-30)), TALLEST)
        result.append((squared - (squared @ window) / window.sum()) * window)
    return result
