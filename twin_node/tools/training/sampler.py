"""Random draws for a batch of simulated joints, in single precision."""

import numpy as np

from twin_node.common.signals import Array, Mask


class Sampler:
    """Draws arrays of one shape."""

    def __init__(self, shape: tuple[int, ...], rng: np.random.Generator) -> None:
        self.shape, self.rng = shape, rng

    def even(self, low: float | Array, high: float | Array) -> Array:
        return np.asarray(low + (high - low) * self.rng.random(self.shape), np.float32)

    def scale(self, low: float | Array, high: float | Array) -> Array:
        """Even in the logarithm."""
        return np.exp(self.even(np.log(low), np.log(high)))

    def normal(self, sd: float | Array) -> Array:
        return np.asarray(sd * self.rng.standard_normal(self.shape, np.float32), np.float32)

    def bernoulli(self, probability: float | Array) -> Mask:
        return self.even(0, 1) < probability

    def wave(self, t: Array, low: float, high: float, tempo: float | Array = 1.0) -> Array:
        """(samples, *shape): three sines of `low` to `high` Hz, with unit variance in all."""
        seconds = t.reshape(-1, *[1] * len(self.shape)).astype(np.float32)
        draws = [(tempo * self.scale(low, high), self.even(0, 1)) for _ in range(3)]
        angles = (2 * np.pi * np.array(draws)).astype(np.float32)
        return np.asarray((2 / 3) ** 0.5 * sum(np.sin(w * seconds + phase) for w, phase in angles))
