"""Advises a slower pace for a joint that is hot, short of voltage or wearing fast."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Motion
from twin_node.core.compensation.inputs import CompensatorInputs
from twin_node.model.physics.wear import exposure_rate, film_ratio

SLOWEST = 0.5
"""The lowest velocity scale. Below it, gravity makes most of the heat, and slowing gains little."""

WEARING = 0.8
"""The velocity scale in accelerated wear: a third off inertial loads for a quarter more time."""

STEP = 0.05
"""Of the velocity scale, so that the advice does not flicker."""

SAMPLES, SPACING = 600, 0.1
"""How many samples of recent motion are kept, and the seconds between them."""

PRELOAD = 2.0
"""The load on the teeth of an unloaded gear, over its friction torque."""

GREASE_HALVING = 15.0
"""Kelvins that halve the life of grease, by the bearing makers' rule of thumb."""


@dataclass(frozen=True)
class Advice:
    """Scales on the program as it was written. They run the same path, more slowly."""

    velocity: float
    acceleration: float
    torque: float  # Of the recent peak: what the slower motion still needs.
    reason: str
    life_gain: float  # 0.3 is 30% more operating hours from here on. NaN without recent motion.


class Derating:
    """Replays recent motion at a slower pace, through Archard's law, to say what that gains."""

    def __init__(self, ambient: float) -> None:
        self._ambient = ambient
        self._recent: deque[Array] = deque(maxlen=SAMPLES)
        self._tick = 0.0

    def update(self, motion: Motion) -> None:
        ticks = np.concatenate([[self._tick], np.floor(motion.t / SPACING)])
        rows, self._tick = (ticks[1:] != ticks[:-1]).nonzero()[0], ticks[-1]
        kept = np.array([motion.velocity[rows], motion.acceleration[rows], motion.torque[rows]])
        self._recent.extend(kept.swapaxes(0, 1))

    def advice(self, inputs: CompensatorInputs, heat: Array, supply: float) -> list[Advice | None]:
        """Heat and voltage lower the scale by degrees, so a robot that follows it settles."""
        causes = {
            "hot": 1 - (1 - SLOWEST) * heat,
            "bus voltage sags": np.full(len(heat), max(supply, SLOWEST)),
            "accelerated wear": np.where(inputs.accelerated, WEARING, 1.0),
        }
        scales = np.round(np.round(np.array(list(causes.values())) / STEP) * STEP, 2)
        pace = scales.min(axis=0)
        if (pace == 1).all():
            return [None] * len(pace)
        torque, gain = self._effect(inputs, pace)
        reasons = [", ".join(np.array(list(causes))[own < 1]) for own in scales.T]
        rows = zip(pace.tolist(), torque.tolist(), reasons, gain.tolist(), strict=True)
        return [Advice(s, round(s**2, 4), t, why, g) if s < 1 else None for s, t, why, g in rows]

    def _effect(self, inputs: CompensatorInputs, pace: Array) -> tuple[Array, Array]:
        """The scale on peak torque, and the gain in life, of going at `pace`."""
        if not self._recent:
            return np.ones(len(pace)), np.full(len(pace), np.nan)
        velocity, acceleration, torque = np.nan_to_num(np.stack(self._recent, axis=1))
        law, preload = inputs.now, PRELOAD * inputs.friction
        friction = law.torque(velocity, inputs.load, np.sign(velocity))
        peaks, losses, rates = [], [], []
        for scale in (1.0, pace):
            speed = scale * velocity
            load = torque - friction - (1 - scale**2) * inputs.inertia * acceleration
            drag = law.torque(speed, inputs.load, np.sign(speed))
            film = film_ratio(speed / inputs.speed, 1 + abs(load) / preload, 1.0)
            peaks.append(abs(load + drag).max(axis=0))
            losses.append((drag * speed).mean(axis=0))
            rates.append(exposure_rate(load, speed, preload, film).mean(axis=0))
        # Half of the warming is taken for the gear's, which falls with its losses.
        warming = np.fmax(inputs.temperature - self._ambient, 0)
        cooling = warming / 2 * (1 - losses[1] / losses[0])
        gain = rates[0] / rates[1] * 2 ** (cooling / GREASE_HALVING) - 1
        usable = inputs.known & np.isfinite(gain)
        needed = np.where(usable, np.fmin(peaks[1] / peaks[0], 1.0), 1.0)
        return needed, np.where(usable, gain, np.nan)
