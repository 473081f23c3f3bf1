"""Endless point-to-point references for a batch of joints."""

import numpy as np

from twin_node.common.signals import Array

DWELL = 0.05, 0.6
"""Seconds at rest before each move. The shortest outlasts the observer's preview."""

DURATION = 1.0, 2.2
"""Seconds that a move takes."""

REACH = 1.0
"""rad each way from zero, within which the stops lie. Speeds then peak under 4 rad/s."""


class Moves:
    """Each joint dwells, and then goes to a random stop with minimum jerk."""

    def __init__(self, joints: int, rng: np.random.Generator) -> None:
        self._rng, self._stop = rng, rng.uniform(-REACH, REACH, joints)
        self._start, self._begins, self._duration = self._stop, -np.ones(joints), np.ones(joints)
        self.renew(0.0)

    def renew(self, t: float) -> None:
        """Give the joints that have arrived by `t` their next move."""
        done, draw = t >= self._begins + self._duration, self._rng.uniform
        self._start = np.where(done, self._stop, self._start)
        self._stop = np.where(done, draw(-REACH, REACH, done.shape), self._stop)
        self._begins = np.where(done, t + draw(*DWELL, done.shape), self._begins)
        self._duration = np.where(done, draw(*DURATION, done.shape), self._duration)

    def at(self, times: Array) -> tuple[Array, Array, Array]:
        """Position, velocity and acceleration, each (times, joints)."""
        x = np.clip((times[:, None] - self._begins) / self._duration, 0, 1)
        travel, bump = self._stop - self._start, x * (1 - x)
        return (
            self._start + travel * x * x * x * (10 - 15 * x + 6 * x * x),
            travel / self._duration * 30 * bump * bump,
            travel / self._duration**2 * 60 * bump * (1 - 2 * x),
        )
