"""Brief surges of resistance at no fixed place, as when debris passes through a gear."""

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.dynamics.bins import BIN, Bins
from twin_node.core.dynamics.short_steps import ShortSteps
from twin_node.core.symptoms.kinds import Symptom

SURGE, CLEAR = 0.6, 4.0
"""Of the joint's friction, and times what a healthy joint shows, from which a bin is a surge."""

APART = 1.0
"""Seconds of calm that part two surges."""

MEMORY = 600.0
"""Seconds of sliding over which they are counted."""

LIMIT = 2.0
"""A minute. A robot that touches things is jolted in several joints, and both ways."""


class Binding:
    """`sums` is (4, joint): surges against the motion and with it, seconds, the last one's time."""

    def __init__(self, joints: int) -> None:
        self.sums: Array = np.zeros((4, joints))

    def update(
        self, bins: Bins, steps: ShortSteps, left: Array, sd: Array, friction: Array
    ) -> None:
        """`left` is the unexplained torque that is tied to no place, and `sd` a healthy joint's."""
        size = left * bins.direction / np.maximum(SURGE * friction, CLEAR * sd)
        surges = abs(size) > 1
        seconds, surging = BIN * steps.sums(np.isfinite(left)), (steps.sums(surges) > 0).sum(axis=1)
        for rows, sliding, joints in zip(steps.rows, seconds, surging.tolist(), strict=True):
            self.sums[:3] *= np.exp(sliding / -MEMORY)
            self.sums[2] += sliding
            for row, j in np.argwhere(surges[rows]).tolist() if joints else ():
                t, along = bins.t[rows][row], size[rows][row, j] < 0
                self.sums[int(along), j] += joints == 1 and abs(t - self.sums[3, j]) > APART
                self.sums[3, j] = t

    def symptoms(self, j: int) -> dict[str, Symptom]:
        against, along, seconds, _ = self.sums[:, j]
        if seconds < MEMORY / 10:
            return {}
        rate, sd = np.array([max(against - along, 0), np.sqrt(against + along + 1)]) * 60 / seconds
        return {"binding": Symptom(rate, sd, LIMIT)}
