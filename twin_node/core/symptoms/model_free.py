"""The signals that are watched without any model: following error, and effort that has no sign."""

import numpy as np

from twin_node.common.signals import Array, zeroed
from twin_node.core.dynamics.bins import BIN, Bins
from twin_node.core.dynamics.cycles import Visit
from twin_node.core.symptoms.level import MEMORY, Level, Passes
from twin_node.state.schema import ModelFreeState

LEAST_SHARE = 0.1
"""Of a signal's size: the least that is put down to friction, lest noise be magnified."""


class _Signal:
    """A `Level`, and running sums over the repeated passes from which its scale is found."""

    def __init__(self, joints: int) -> None:
        self.level, self._sums = Level(joints), np.zeros((joints, 4, 4))

    def state(self, j: int) -> ModelFreeState:
        return ModelFreeState(self.level.state(j), self._sums[j])

    def load(self, j: int, state: ModelFreeState) -> None:
        self.level.load(j, state.level)
        self._sums[j] = state.sums

    def _means(self, side: Array, speed: Array, then: Array) -> Array:
        """(joint, 4, 4): the mean products of 1 and these three, of late."""
        rows = np.stack([np.ones_like(then), side, speed, then])
        rows = np.where(np.isfinite(rows).all(axis=0), rows, 0.0).transpose(2, 0, 1)
        kept = np.exp(-BIN * rows[:, 0].sum(axis=1) / MEMORY)
        self._sums = kept[:, None, None] * self._sums + rows @ rows.transpose(0, 2, 1)
        return np.asarray(self._sums / np.maximum(self._sums[:, :1, :1], 1e-9))


def _fitted(means: Array) -> Array:
    """(3, joints): the last column's regression on the others. What does not vary gets nothing."""
    ridge = 1e-3 * np.diag([0, 1, 1]) * means[:, :3, :3] + 1e-12 * np.eye(3)
    return np.asarray(np.linalg.solve(means[:, :3, :3] + ridge, means[:, :3, 3:])[..., 0].T)


class FollowingError(_Signal):
    """A servo lags by friction over its stiffness, and by a delay times the speed."""

    def update(self, bins: Bins, visit: Visit, declared: bool) -> None:
        resisting = bins.following_error * bins.direction
        then, speed = visit.recall("following_error"), abs(bins.velocity)
        means = self._means(bins.direction, speed, then)
        friction, _, delay = _fitted(means)
        scale = np.maximum(friction, np.maximum(LEAST_SHARE * np.sqrt(means[:, 3, 3]), 1e-9))
        side = bins.direction * (abs(means[:, 0, 1]) < 0.9)
        passes = Passes(resisting - then, side, speed * delay / scale, bins.observed)
        self.level.update(float(bins.t[-1]), passes, scale, declared)
        visit.keep("following_error", resisting - scale * self.level.expected(passes))


class UnsignedEffort(_Signal):
    """Friction always adds to the effort in the harder direction. In the easier one it adds if it
    outweighs the load, and takes away if the load does, which makes that easier than holding."""

    def shifts(self, hall_known: bool) -> tuple[Array, Array]:
        """A payload that tips the balance between load and friction reads as friction. It shows in
        the other joints' load, which widens the sd."""
        level, sd = self.level.shifts(hall_known)
        return level, np.hypot(sd, self.level.load_change())

    def update(self, bins: Bins, visit: Visit, at_rest: Array, declared: bool) -> None:
        then, backwards = visit.recall("effort"), visit.recall("effort_backwards")
        if (np.isfinite(then) & np.isnan(backwards)).any():
            found = visit.opposite(bins, "effort")
            backwards = np.where(
                np.isnan(backwards), np.where(np.isnan(found), then, found), backwards
            )
            visit.keep("effort_backwards", backwards + 0 * then)
        side, none = np.sign(then - backwards), np.zeros_like(then)
        middle, half, _ = _fitted(self._means(side, none, then))
        overhauled = middle - half < at_rest
        scale = np.where(overhauled, half, middle - at_rest)
        scale = np.maximum(scale, np.maximum(LEAST_SHARE * middle, 1e-9))
        sign = np.where(overhauled, side, 1.0)
        passes = Passes(sign * (bins.torque - then), side, none, bins.observed)
        self.level.update(float(bins.t[-1]), passes, scale, declared)
        change = zeroed(sign) * scale * self.level.expected(passes)
        visit.keep("effort", bins.torque - change)
