"""Torque ripple that is locked to the motor's angle: a lock-in amplifier at a few orders.

Every gear has some, and the servo passes more or less of it with speed. So each band of speed and
each direction is compared with itself, as it was when first met.
"""

import math
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from twin_node.common.signals import Array, Mask, Motion
from twin_node.core.symptoms.kinds import Symptom
from twin_node.inputs.stream.steps import step_edges

ORDERS = np.array([1, 2, 4])
"""Per motor turn: its shaft, a strain-wave gear's two lobes, and their harmonic.

Each is twice the one before."""

OCTAVES = 8
"""Bands of speed, from the rest speed up."""

FEWEST_CYCLES, FEWEST_SAMPLES = 2.0, 10
"""In half a second, for a ripple to be told from the load's own change."""

READINGS = 40
"""Half seconds that make a band's baseline, and that its present is averaged over."""

LIMIT, GROWTH = 0.08, 1.5
"""Of the joint's friction, and times the band's own baseline. A healthy UR10e has up to 0.05."""

_Reading = tuple[int, int, bool, float, int, complex]
"""Its half second, and then the arguments of `MotorRipple._add`."""


class MotorRipple:
    """`bands` is (joint, statistic, direction, octave, order), of complex amplitudes."""

    def __init__(self, rest_speed: Array, ratios: Array) -> None:
        self._rest_speed, self._ratios = rest_speed, ratios
        self.bands = np.zeros((len(ratios), 4, 2, OCTAVES, len(ORDERS)), complex)

    def update(self, motion: Motion, residual: Array, sliding: Mask) -> None:
        """`sliding` is (half seconds, joints): where it went one way throughout."""
        edges = step_edges(motion.t)
        sizes, position = edges[1:] - edges[:-1], motion.position
        turns = abs(position[edges[1:] - 1] - position[edges[:-1]]) * self._ratios / math.tau
        enough = ORDERS * turns[..., None] >= FEWEST_CYCLES
        wanted = sliding & enough[..., -1] & (sizes >= FEWEST_SAMPLES)[:, None]
        readings: list[_Reading] = []
        for size in set(sizes[wanted.any(axis=1)].tolist()):  # Windows of one size go together.
            step, joint = (wanted & (sizes == size)[:, None]).nonzero()
            at = joint[:, None], edges[step, None] + np.arange(size)
            velocity, angle = motion.velocity.T[at], position.T[at] * self._ratios[joint, None]
            speed = velocity * (np.sign(velocity[:, :1]) / self._rest_speed[joint, None])
            amplitude, told = _lock_in(angle, residual.T[at])
            told &= enough[step, joint] & (speed.min(axis=1, keepdims=True) > 1)
            i, order = told.nonzero()
            band = joint[i], velocity[i, 0] > 0, speed.mean(axis=1)[i], order
            columns = (each.tolist() for each in (step[i], *band, amplitude[told]))
            readings += zip(*columns, strict=True)
        for reading in sorted(readings, key=itemgetter(0)):
            self._add(*reading[1:])

    def symptoms(self, j: int, friction: float) -> dict[str, Symptom]:
        then, now, variance, count = self.bands[j]
        if not (ready := count.real > READINGS).any():
            return {}
        gained = np.where(abs(now) > GROWTH * abs(then), abs(now - then), 0.0)
        sd = np.sqrt(variance.real / READINGS)
        worst = np.unravel_index(np.argmax(np.where(ready, gained - 2 * sd, -np.inf)), sd.shape)
        return {
            "motor_ripple": Symptom(gained[worst], sd[worst], LIMIT * friction, ORDERS[worst[-1]])
        }

    def _add(self, j: int, forwards: bool, speed: float, order: int, amplitude: complex) -> None:
        band = self.bands[j, :, int(forwards), min(int(math.log2(speed)), OCTAVES - 1), order]
        then, now, variance, count = band.tolist()
        count = min(count.real + 1, 2 * READINGS)
        gain, step = 1 / min(count, READINGS), amplitude - now
        now, variance = now + gain * step, (1 - gain) * (variance + gain * abs(step) ** 2)
        band[:] = now if count <= READINGS else then, now, variance, count


def _lock_in(angle: Array, torque: Array) -> tuple[NDArray[np.complex128], Mask]:
    """For each row and order: the amplitude, and whether it can be told.

    What a parabola can explain is taken out of the windowed waves. An aliased one has little left.
    """
    window, trend = _window(angle.shape[1])
    waves = np.empty((len(ORDERS) + 1, *angle.shape), complex)  # At each order, and at twice that.
    waves[0].real, waves[0].imag = np.cos(angle), -np.sin(angle)
    for wave, doubled in pairwise(waves):
        np.multiply(wave, wave, out=doubled)
    torque, weight = torque * window, window * window
    torque -= torque @ trend @ trend.T
    explained = waves[:-1] @ (window[:, None] * trend)
    power = weight.sum() - (abs(explained) ** 2).sum(axis=-1)
    mirrored = waves[1:] @ weight - (explained**2).sum(axis=-1)
    amplitude = 2 * (waves[:-1, :, None] @ (torque * window)[..., None])[..., 0, 0]
    told = (abs(mirrored) < power / 2) & (power > weight.sum() / 2)
    return (amplitude / np.maximum(power, 1e-12)).T, (told & np.isfinite(amplitude)).T


@lru_cache(maxsize=32)
def _window(size: int) -> tuple[Array, Array]:
    """Welch's, and an orthonormal basis of the parabolas under it."""
    x = np.linspace(-1, 1, size)
    window = 1 - x**2
    return window, np.linalg.qr(np.vander(x, 3) * window[:, None])[0]
