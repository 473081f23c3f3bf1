"""Torque ripple that is locked to the motor's angle: a lock-in amplifier at a few orders.

Every gear has some, and the servo passes more or less of it with speed. So each band of speed and
each direction is compared with itself, as it was when first met.
"""

import math

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.symptoms.kinds import Symptom

ORDERS = np.array([1, 2, 4])
"""Per motor turn: its shaft, a strain-wave gear's two lobes, and their harmonic."""

OCTAVES = 8
"""Bands of speed, from the rest speed up."""

FEWEST_CYCLES, FEWEST_SAMPLES = 2.0, 10
"""In a step, for a ripple to be told from the load's own change."""

READINGS = 40
"""Steps that make a band's baseline, and that its present is averaged over."""

LIMIT, GROWTH = 0.08, 1.5
"""Of the joint's friction, and times the band's own baseline. A healthy UR10e has up to 0.05."""

_THEN, _NOW, _VARIANCE, _COUNT = range(4)


class MotorRipple:
    """One joint's. `bands` is (statistic, direction, octave, order), of complex amplitudes."""

    def __init__(self, rest_speed: float) -> None:
        self._rest_speed = rest_speed
        self.bands = np.zeros((4, 2, OCTAVES, len(ORDERS)), complex)

    def update(self, angle: Array, velocity: Array, torque: Array) -> None:
        """Take a step's motor angle, joint velocity and residual torque."""
        cycles = ORDERS * abs(angle[-1] - angle[0]) / math.tau
        if len(angle) < FEWEST_SAMPLES or not cycles[-1] >= FEWEST_CYCLES:
            return
        speed = velocity * np.sign(velocity[0]) / self._rest_speed
        if not speed.min() > 1 or np.isnan(torque + angle).any():
            return
        x = np.linspace(-1, 1, len(angle))
        window = 1 - x**2
        waves = np.exp(-1j * np.outer(angle, ORDERS))
        # What a parabola can explain is taken out of the waves. An aliased one has little left.
        trend = np.linalg.qr(np.vander(x, 3) * window[:, None])[0]
        waves = waves * window[:, None]
        waves -= trend @ (trend.T @ waves)
        power = (abs(waves) ** 2).sum(axis=0)
        told = (cycles >= FEWEST_CYCLES) & (abs((waves**2).sum(axis=0)) < power / 2)
        told &= power > window @ window / 2
        amplitude = 2 * (torque * window) @ waves / np.maximum(power, 1e-12)

        band = self.bands[:, int(velocity[0] > 0), min(int(math.log2(speed.mean())), OCTAVES - 1)]
        then, now, variance, count = band
        count = np.minimum(count.real + 1, 2 * READINGS)
        gain, step = 1 / np.minimum(count, READINGS), amplitude - now
        now, variance = now + gain * step, (1 - gain) * (variance + gain * abs(step) ** 2)
        band[:, told] = np.array([np.where(count <= READINGS, now, then), now, variance, count])[
            :, told
        ]

    def symptoms(self, friction: float) -> dict[str, Symptom]:
        then, now, variance, count = self.bands
        if not (ready := count.real > READINGS).any():
            return {}
        gained = np.where(abs(now) > GROWTH * abs(then), abs(now - then), 0.0)
        sd = np.sqrt(variance.real / READINGS)
        worst = np.unravel_index(np.argmax(np.where(ready, gained - 2 * sd, -np.inf)), sd.shape)
        return {
            "motor_ripple": Symptom(gained[worst], sd[worst], LIMIT * friction, ORDERS[worst[-1]])
        }
