"""What one frame says about the level of vibration."""

import numpy as np
from scipy import fft

from twin_node.signals import Array
from twin_node.vibration.kinematics import Tone

OCTAVES = 6  # Below the Nyquist frequency. The lowest band takes in all but the arm's own motion.
MOTION_LINES = 3  # The spectral lines under 30 Hz, which hold gravity and the arm's swaying.
SILENCE = 1e-12  # (m/s²)², under any sensor's noise; keeps logarithms finite.


def shape_of(centred: Array) -> list[float]:
    """RMS in m/s², kurtosis (3 for noise) and crest factor, each of the axis where it is most."""
    squared = centred**2
    power = np.maximum(squared.mean(axis=1), SILENCE)
    kurtosis = np.einsum("ij,ij->i", squared, squared) / squared.shape[1] / power**2
    crest = np.sqrt(squared.max(axis=1) / power)
    return [float(np.sqrt(power.max())), float(kurtosis.max()), float(crest.max())]


def band_levels(spectrum: Array, size: int) -> Array:
    """ln RMS of each octave band of a frame of `size` samples, as (axes, bands) from the lowest."""
    lines = spectrum.shape[1]
    edges = [MOTION_LINES]
    for octave in range(OCTAVES - 1, 0, -1):
        edges.append(max(lines >> octave, edges[-1] + 2))
    power = np.add.reduceat(spectrum.real**2 + spectrum.imag**2, edges, axis=1) * (2 / size**2)
    levels: Array = np.log(power + SILENCE) / 2
    return levels


def tone_levels(centred: Array, turns: Array, tones: list[Tone]) -> Array:
    """ln RMS of each tone over all axes, from the frame resampled at even steps of angle."""
    size, angle = centred.shape[1], np.abs(turns - turns[0])
    at = np.interp(np.arange(size) * (angle[-1] / size), angle, np.linspace(0, size, len(angle)))
    before = np.minimum(at.astype(int), size - 2)
    left, right = centred.take(before, axis=1), centred.take(before + 1, axis=1)
    even = left + (right - left) * (at - before).astype(np.float32)
    spectrum = fft.rfft(even)
    hann = spectrum[:, 1:-1] - (spectrum[:, :-2] + spectrum[:, 2:]) / 2
    power = (hann.real**2 + hann.imag**2).sum(axis=0) * (2 / size**2)
    lines = np.arange(1, len(power) + 1)
    heard = [np.interp(np.multiply(t.orders, angle[-1]), lines, power, right=0) for t in tones]
    levels: Array = np.log([part.sum() + SILENCE for part in heard]) / 2
    return levels
