"""Takes the lag out of `Motion`'s derivatives, as far as their noise allows, with no later sample.

The acceleration is 30 ms old, which on a fast arm is most of the error of an expected torque. But
30 ms later its true value is known. So a Wiener predictor is fitted to the robot's own past: from
the velocity's recent changes, to what the lag turned out to have hidden. It reads no effort.

One filter serves all joints, and its errors are weighed as torques, through the mass matrix. Noise
that looks small beside the accelerations can be large beside the torques, as in a free swing.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from twin_node.common.signals import Array, Motion, zeroed
from twin_node.core.dynamics.estimator import Estimator
from twin_node.core.dynamics.integral import interpolate, means
from twin_node.core.dynamics.motion import ACCELERATION_LAG, SMOOTHING, SPAN

AGES = np.array([0, SMOOTHING / 4, SMOOTHING / 2, SMOOTHING, SPAN, SMOOTHING + SPAN])
"""Seconds: the edges of the windows over which velocity is averaged, finer towards the present."""

MEMORY = 30.0
"""Seconds of motion that the fit remembers: several moves of any program."""

LEAST = 0.4
"""Seconds of motion before a fit is used: several times the span of its inputs."""

RIDGE = 1e-4
"""Of the inputs' whole power. At a low rate, several windows hold the same samples."""

EXPLAINED = 0.5
"""Of the power of what the lag hides: the least that a fit must predict to be used. One that
predicts less follows mostly the motors' ringing, which the links do not share."""

LARGEST = 4.0
"""Times the RMS of what the lag has hidden: the most that is added, whatever a glitch suggests."""

_INPUTS = len(AGES) - 2


class LeadFilter:
    """It goes on from the last call if time does, and starts anew after a gap in the data."""

    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator
        self._rest_speed = np.array([joint.rest_speed for joint in estimator.joints])
        self._tail: Motion | None = None
        self._forget()

    def update(self, motion: Motion) -> Motion:
        """The same motion, with acceleration, and velocity where that is derived, as of now."""
        known, tail = motion, self._tail
        if not motion.dt[0]:  # The driver, and so the rate and the noise, may be another.
            self._forget()
        elif tail and abs(motion.t[0] - motion.dt[0] - tail.t[-1]) < 1e-5:
            known = Motion.join([tail, motion])
        self._tail = known[max(int(np.searchsorted(known.t, known.t[-1] - 2 * AGES[-1])) - 1, 0) :]

        t = known.t - known.t[0]
        windows = [_mean_velocity(known, t - old, t - young) for young, old in pairwise(AGES)]
        changes = np.diff(np.dstack(windows))
        changes[t < AGES[-1]] = np.nan
        acceleration, velocity = self._predicted(changes[-len(motion) :]).transpose(2, 0, 1)

        later = t + ACCELERATION_LAG
        hidden = (
            interpolate(t, known.acceleration, later) - known.acceleration,
            _mean_velocity(known, t - SMOOTHING / 2, t + SMOOTHING / 2) - known.velocity,
        )
        told = (later >= t[-len(motion)]) & (later <= t[-1])  # By this block, and none before.
        if (told := told & (abs(known.velocity) > self._rest_speed).any(axis=1)).any():
            self._learn(known[told], np.dstack([changes, *hidden])[told])
        return replace(
            motion,
            acceleration=motion.acceleration + acceleration,
            velocity=motion.velocity + motion.derived * velocity,
        )

    def _forget(self) -> None:
        joints = len(self._rest_speed)
        self._moments: Array = np.zeros((joints, _INPUTS + 2, _INPUTS + 2))
        self._hidden: Array = np.zeros((joints, 2))
        self._seconds = 0.0

    def _predicted(self, changes: Array) -> Array:
        """(samples, joints, 2): what to add to acceleration and to velocity."""
        sizes = self._moments[:, _INPUTS, _INPUTS]  # So that a wrist counts as much as a shoulder.
        pooled = (self._moments[sizes > 0] / sizes[sizes > 0, None, None]).sum(axis=0)
        power, across = np.hsplit(pooled[:_INPUTS], [_INPUTS])
        weights = np.linalg.pinv(power + RIDGE * power.trace() * np.eye(_INPUTS)) @ across
        useful = (weights * across).sum(axis=0) > EXPLAINED * pooled.diagonal()[_INPUTS:]
        most = LARGEST * np.sqrt(self._hidden / self._seconds) if self._seconds >= LEAST else 0.0
        return np.clip(zeroed(changes @ (useful * weights)), -most, most)

    def _learn(self, motion: Motion, table: Array) -> None:
        """`table` is (samples, joints, the inputs and then the two outcomes)."""
        table = zeroed(table) * np.isfinite(table).all(axis=2, keepdims=True)
        torques = self._mass_matrix(motion.position[-1]) @ table
        kept = np.exp(-motion.dt.sum() / MEMORY)
        new = np.einsum("sja,sjb->jab", motion.dt[:, None, None] * torques, torques)
        self._moments = kept * self._moments + new
        self._hidden = kept * self._hidden + np.tensordot(motion.dt, table[..., _INPUTS:] ** 2, 1)
        self._seconds = kept * self._seconds + motion.dt.sum()

    def _mass_matrix(self, position: Array) -> Array:
        """Of the rotors and the links, in the rows of the joints that have a baseline."""
        matrix = np.diag(self._estimator.fit.now.rotor_inertia)
        for each in self._estimator.chains:
            if each.ekf:
                chain = each.chain
                pushes = np.eye(len(chain.inputs) + 1, len(chain.inputs), -1)
                rows = chain.body.regressor(position[chain.inputs] + 0 * pushes, 0 * pushes, pushes)
                torque = rows @ each.ekf.inertial
                matrix[np.ix_(chain.columns, chain.inputs)] += (torque[1:] - torque[0]).T
        return zeroed(matrix) * self._estimator.fit.known[:, None]


def _mean_velocity(motion: Motion, start: Array, end: Array) -> Array:
    """Over spans of time that count from the first sample."""
    t = motion.t - motion.t[0]
    travel = interpolate(t, motion.position, end) - interpolate(t, motion.position, start)
    measured = means(t, motion.velocity, start, end)
    return np.where(motion.derived, travel / (end - start)[:, None], measured)
