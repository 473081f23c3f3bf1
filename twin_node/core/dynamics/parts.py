"""The parts that a robot picks up and puts down: a payload that may change at every stop.

A part that is carried up, with the arm coming back empty, adds torque in one direction only, and
looks much like friction. So each move has a part of its own, (m, m·cx, m·cy, m·cz) at each tool,
beyond the mean payload.
"""

import numpy as np

from twin_node.common.signals import Array, Mask

GRIP_TIME = 0.17
"""Seconds for which all joints must stand, for a gripper to have opened or closed."""

ONE_WAY = 0.5
"""The share of the sliding, unmatched by a return within its move, from which parts matter."""

PICK_AND_PLACE = 0.5
"""Of friction: what a part can add to it. On a cobot's shoulder and elbow, 2.5 kg do."""

CYCLE = 5
"""Moves in a typical cycle. More of them repeat the model's errors, and do not average them."""


def stops(t: Array, step: float) -> Mask:
    """Between which of the times at which some joint slid, `step` apart, the robot stopped."""
    return abs(t[1:] - t[:-1]) > step + GRIP_TIME


def one_way(net: Array, sliding: Array) -> bool:
    """Whether joints that slid so much mostly stopped before they turned back."""
    return bool(abs(net).sum() >= ONE_WAY * abs(sliding).sum())


class Parts:
    """Those of a baseline's moves."""

    def __init__(self, t: Array, direction: Array, effect: Array, grips: bool) -> None:
        """`effect` is the torque, by bin and joint, of one sd of each of a part's numbers."""
        self._move = np.append(0, stops(t, np.diff(t).min(initial=np.inf)).cumsum()) * grips
        net = np.zeros((self._move[-1] + 1, direction.shape[1]))
        np.add.at(net, self._move, direction)
        self._matter = grips and one_way(net, direction)
        self._effect = effect if self._matter else effect[..., :0]
        self._held = np.zeros((len(net), self._effect.shape[-1]))

    @property
    def load(self) -> Array:
        """Their torque, by bin and joint."""
        return np.asarray(np.einsum("bjn,bn->bj", self._effect, self._held[self._move]))

    def friction_sd(self, fitted: Array) -> Array:
        """The share of friction that may be theirs, given the sd that the fit left it with."""
        if self._held.size:
            return np.asarray(fitted * np.sqrt(len(self._held) / CYCLE)).clip(max=PICK_AND_PLACE)
        return np.full_like(fitted, PICK_AND_PLACE * self._matter)

    def posterior(
        self, design: Array, target: Array, used: Mask, load_slope: Array
    ) -> tuple[Array, Array]:
        """Linear least squares with the parts eliminated (a Schur complement). Updates `load`.

        The rows are the `used` samples, whitened, and the parameters have standard normal priors.
        `target` is net of `load`, which enters each row with `load_slope`.
        """
        count, numbers = self._held.shape
        effect = self._effect[used] * load_slope[:, None]
        target = target + self.load[used] * load_slope
        starts = np.searchsorted(self._move[np.nonzero(used)[0]], np.arange(1, count))
        each = list(zip(*(np.split(x, starts) for x in (effect, design, target)), strict=True))
        own, shared, scores = (np.array([x[0].T @ x[i] for x in each]) for i in range(3))
        alone = np.linalg.inv(own + np.eye(numbers))
        slope = alone @ shared
        information = design.T @ design - np.tensordot(shared, slope, ([0, 1], [0, 1]))
        covariance = np.linalg.inv(information + np.eye(len(information)))
        covariance = (covariance + covariance.T) / 2
        best = covariance @ (design.T @ target - np.einsum("mnp,mn->p", slope, scores))
        self._held = np.einsum("mnk,mk->mn", alone, scores) - slope @ best
        return best, covariance
