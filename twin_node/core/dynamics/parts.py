"""The parts that a robot picks up and puts down: a payload that may change at every stop.

A part that is carried up, with the arm coming back empty, adds torque in one direction only, and
looks just like friction. So each move has a part of its own, (m, m·cx, m·cy, m·cz) at each tool,
beyond the mean payload.
"""

import numpy as np

from twin_node.common.signals import Array, Indices, Mask

GRIP_TIME = 0.17
"""Seconds for which all joints must stand, for a gripper to have opened or closed."""

FEWEST_MOVES = 5
"""From which a baseline can tell how its parts differ."""

ROUNDS = 6
"""Of expectation-maximisation, each time that the baseline's model is linearised."""


def moves(t: Array, step: float) -> Indices:
    """Numbers the moves from zero, given the times at which some joint slid, `step` apart."""
    return np.cumsum(abs(np.diff(t, prepend=t[0])) > step + GRIP_TIME)


class Parts:
    """Those of a baseline's moves. Their covariance is learned (empirical Bayes), so that a robot
    that carries none loses nothing, and one that always carries the same loses little."""

    def __init__(self, t: Array, effect: Array, sd: Array) -> None:
        """`effect` is the torque of a unit of each of a part's numbers, by bin and joint."""
        self._move = moves(t, np.diff(t).min(initial=np.inf))
        count = self._move[-1] + 1
        numbers = len(sd) * (count >= FEWEST_MOVES)
        self._effect, self._covariance = effect[..., :numbers], np.diag(sd[:numbers] ** 2)
        self._held = np.zeros((count, numbers))

    @property
    def load(self) -> Array:
        """Their torque, by bin and joint."""
        return np.asarray(np.einsum("bjn,bn->bj", self._effect, self._held[self._move]))

    def one_way(self, direction: Array) -> Array:
        """By joint: 1 if it never turns back within a move, and 0 if it goes both ways alike."""
        net = np.zeros((len(self._held), direction.shape[1]))
        np.add.at(net, self._move, direction)
        return np.asarray(abs(net).sum(axis=0) / np.maximum(abs(direction).sum(axis=0), 1))

    def posterior(
        self, design: Array, target: Array, used: Mask, load_slope: Array
    ) -> tuple[Array, Array]:
        """Linear least squares, whatever the parts are. It learns them on the way.

        The rows are the `used` samples, whitened, and the parameters have standard normal priors.
        `target` is net of `load`, which enters each row with `load_slope`.
        """
        count, numbers = self._held.shape
        effect = self._effect[used] * load_slope[:, None]
        target = target + self.load[used] * load_slope
        starts = np.searchsorted(self._move[np.nonzero(used)[0]], np.arange(1, count))
        each = list(zip(*(np.split(x, starts) for x in (effect, design, target)), strict=True))
        own, shared, scores = (np.array([x[0].T @ x[i] for x in each]) for i in range(3))
        information, score = design.T @ design + np.eye(design.shape[1]), design.T @ target

        for _ in range(ROUNDS if numbers else 1):
            given = np.linalg.solve(
                np.eye(numbers) + self._covariance @ own, self._covariance[None]
            )
            slope = given @ shared
            taken = np.tensordot(shared, slope, ([0, 1], [0, 1]))
            covariance = np.linalg.inv(information - taken)
            covariance = (covariance + covariance.T) / 2
            best = covariance @ (score - np.einsum("mnp,mn->p", slope, scores))
            self._held = np.einsum("mnk,mk->mn", given, scores) - slope @ best
            unsure = given + slope @ covariance @ slope.transpose(0, 2, 1)
            self._covariance = unsure.mean(axis=0) + self._held.T @ self._held / count
        return best, covariance
