"""Contact estimation: the ground's torque on a leg is what its own dynamics do not explain.

    τ_ground = τ − τ_links(q, v, a, base) − (Ia·a + c·sgn v + β·v)

The bracket is refitted all the time to the samples that leave least, which are those of swing. It
follows a rise in friction within seconds, so that wear is not taken for contact and left unseen.
"""

import numpy as np

from twin_node.common.signals import Array, Mask, Motion
from twin_node.core.dynamics.integral import interpolate, means
from twin_node.model.physics.friction import smooth_sign
from twin_node.model.robot import RobotDescription

HALF_WINDOW = 0.01
"""Seconds either side of a time over which the torques are balanced: short beside any swing."""

LIGHTEST, HEAVIEST = 0.01, 0.05
"""Of a leg's `standing_torque`: the bounds of the threshold. A bent leg that carries a quarter of
the weight has about 0.08."""

NOISES = 3.0
"""Times the RMS of what is left in swing: the threshold, within those bounds."""

MEMORY, LEAST = 3.0, 0.3
"""Seconds of swing that the fit remembers, and before which it is not relied on."""

WORSE = 1.3
"""Times the variance that a still base leaves, from which an IMU does more harm than good."""

_WITH_BASE, _STILL = 4, 5

RIDGE = 0.02 * np.diag([50.0, 1.0, 3.0]) ** 2
"""As if 20 ms at a swing's a, sgn v and v had needed no torque, so that a few samples stay tame."""


class GroundTorque:
    """`moments` is (joint, 6, 6): the weighted products of 1, a, sgn v, v and τ − τ_links, the
    last once more as if the base were still."""

    def __init__(self, robot: RobotDescription) -> None:
        self._legs = robot.legs
        own = {j for leg in robot.legs for j in leg.own}
        self._chains = [chain for chain in robot.chains if own.intersection(chain.columns)]
        self._rest_speed = np.array([joint.rest_speed for joint in robot.joints])
        self.moments: Array = np.zeros((len(robot.joints), 6, 6))

    @property
    def rotor_inertia(self) -> Array:
        return self._slopes()[:, 0]

    @property
    def base_misleads(self) -> bool:
        """Whether the swings are better explained without the base's motion, as if that is late."""
        swung = self.moments[:, 0, 0] >= MEMORY / 3
        return bool(self._variance(_WITH_BASE) @ swung > WORSE * self._variance(_STILL) @ swung)

    def touching(self, motion: Motion, sensed: Mask) -> Mask:
        """(samples, legs), as is `sensed`, which is where a contact sensor says so."""
        t = motion.t - motion.t[0]
        if len(t) < 3:
            return np.ones_like(sensed)
        half = min(max(HALF_WINDOW, t[-1] / (len(t) - 1)), t[-1] / 2)
        at = np.linspace(half, t[-1] - half, round(t[-1] / half) - 1)
        table = self._table(motion, t, at, half)
        whole = np.asarray(np.isfinite(table).all(axis=-1))
        table = np.where(whole[..., None], table, 0.0)
        left = table[..., _WITH_BASE] - np.einsum("sja,ja->sj", table[..., 1:4], self._slopes())
        size, unfitted = self._size(left), self._size(table[..., _WITH_BASE])
        limit, ready = self._thresholds()

        standing = np.array([leg.standing_torque for leg in self._legs])
        free = np.minimum(size, unfitted) < HEAVIEST * standing  # Or a bad fit would stay.
        free &= interpolate(t, sensed * 1.0, at) == 0
        weight = np.zeros_like(left)
        for i, leg in enumerate(self._legs):
            likely = free[:, i] / (1 + (size[:, i] / limit[i]) ** 2)
            weight[:, leg.own] = (likely * self._quick(table[..., 3], leg.own))[:, None]
        weight *= whole * half
        kept = np.exp(-weight.sum(axis=0) / MEMORY)[:, None, None]
        self.moments = kept * self.moments + np.einsum("sj,sja,sjb->jab", weight, table, table)
        inferred = np.where(ready, interpolate(at, size, t) > limit, ~sensed.any(axis=0))
        return np.asarray(sensed | inferred)

    def _table(self, motion: Motion, t: Array, at: Array, half: float) -> Array:
        """(times, joints, 6), each a mean over one window, so that the balance holds."""
        velocity = np.where(
            motion.derived, np.gradient(motion.position, t, axis=0), motion.velocity
        )
        start, end = at - half, at + half

        def rate(values: Array) -> Array:
            return (interpolate(t, values, end) - interpolate(t, values, start)) / (2 * half)

        signals = motion.position, velocity, smooth_sign(velocity, self._rest_speed), motion.torque
        q, v, sign, torque = np.hsplit(means(t, np.hstack(signals), start, end), len(signals))
        base = np.hstack([means(t, motion.base, start, end), rate(motion.base[:, :3])])
        a = rate(velocity)

        def unexplained(base: Array | None) -> Array:
            load = np.full_like(q, np.nan)
            for chain in self._chains:
                own = q[:, chain.inputs], v[:, chain.inputs], a[:, chain.inputs], base
                load[:, chain.columns] = chain.body.regressor(*own) @ chain.body.nominal
            return torque - load

        left = unexplained(base)
        still = left if np.isnan(base).all() else unexplained(None)
        return np.dstack([np.ones_like(a), a, sign, v, left, still])

    def _quick(self, velocity: Array, joints: list[int]) -> Array:
        """From 0 to 1. A leg moves faster in swing, which tells it from a lightly loaded stance."""
        squared = ((velocity / self._rest_speed)[:, joints] ** 2).sum(axis=1)
        return np.asarray(np.minimum(squared / (1.5 * squared.mean() + len(joints)), 1) ** 2)

    def _size(self, torque: Array) -> Array:
        return np.column_stack([np.linalg.norm(torque[:, leg.own], axis=1) for leg in self._legs])

    def _slopes(self, column: int = _WITH_BASE) -> Array:
        own, across = self.moments[:, 1:4, 1:4], self.moments[:, 1:4, column, None]
        return np.maximum(np.linalg.solve(own + RIDGE, across)[..., 0], 0)

    def _variance(self, column: int) -> Array:
        """By joint: of what the fit leaves of that column."""
        less = np.zeros(self.moments.shape[:2])
        less[:, 1:4], less[:, column] = -self._slopes(column), 1
        left = np.einsum("ja,jab,jb->j", less, self.moments, less)
        return np.asarray(abs(left) / np.maximum(self.moments[:, 0, 0], 1e-9))

    def _thresholds(self) -> tuple[Array, Mask]:
        """By leg: Nm from which it touches, and whether it has swung enough to tell."""
        seconds, variance = self.moments[:, 0, 0], self._variance(_WITH_BASE)
        limits = [
            np.clip(
                NOISES * np.sqrt(variance[leg.own].sum()),
                LIGHTEST * leg.standing_torque,
                HEAVIEST * leg.standing_torque,
            )
            for leg in self._legs
        ]
        return np.array(limits), np.array([seconds[leg.own].max() >= LEAST for leg in self._legs])
