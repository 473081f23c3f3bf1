"""The signals that are watched without any model: following error, and effort that has no sign."""

import numpy as np

from twin_node.common.signals import Array, zeroed
from twin_node.core.dynamics.bins import Bins
from twin_node.core.dynamics.cycles import Visit
from twin_node.core.dynamics.short_steps import ShortSteps
from twin_node.core.symptoms.level import MEMORY, Level, Passes
from twin_node.core.symptoms.regression import regressors, with_products
from twin_node.state.schema import ModelFreeState

LEAST_SHARE = 0.1
"""Of a signal's size: the least that is put down to friction, lest noise be magnified."""


class _Signal:
    """A `Level`, and running sums over the repeated passes from which its scale is found."""

    def __init__(self, joints: int) -> None:
        self.level = Level(joints)
        self._sums: Array = np.zeros((joints, 4, 4))

    def state(self, j: int) -> ModelFreeState:
        return ModelFreeState(self.level.state(j), self._sums[j])

    def load(self, j: int, state: ModelFreeState) -> None:
        self.level.load(j, state.level)
        self._sums[j] = state.sums

    def _means(self, side: Array, speed: Array, then: Array) -> Array:
        """(joint, 4, 4): the mean products of 1 and these three, of late."""
        self._sums = with_products(self._sums, regressors(side, speed, then), MEMORY)
        return np.asarray(self._sums / np.maximum(self._sums[:, :1, :1], 1e-9))


def _filled(steps: ShortSteps) -> list[slice]:
    """The rows of those that completed any bin."""
    return [rows for rows in steps.rows if rows.stop > rows.start]


def _fitted(means: Array) -> Array:
    """(3, joints): the last column's regression on the others. What does not vary gets nothing."""
    ridge = 1e-3 * np.diag([0, 1, 1]) * means[:, :3, :3] + 1e-12 * np.eye(3)
    return np.asarray(np.linalg.solve(means[:, :3, :3] + ridge, means[:, :3, 3:])[..., 0].T)


class FollowingError(_Signal):
    """A servo lags by friction over its stiffness, and by a delay times the speed."""

    def update(self, bins: Bins, steps: ShortSteps, visit: Visit, declared: bool) -> None:
        resisting, then = bins.following_error * bins.direction, visit.recall("following_error")
        healthy = np.empty_like(then)
        for rows in _filled(steps):
            direction, speed = bins.direction[rows], abs(bins.velocity[rows])
            means = self._means(direction, speed, then[rows])
            friction, _, delay = _fitted(means)
            scale = np.maximum(friction, np.maximum(LEAST_SHARE * np.sqrt(means[:, 3, 3]), 1e-9))
            side, change = direction * (abs(means[:, 0, 1]) < 0.9), resisting[rows] - then[rows]
            passes = Passes(change, side, speed * delay / scale, bins.observed[rows])
            self.level.update(float(bins.t[rows][-1]), passes, scale, declared)
            healthy[rows] = resisting[rows] - scale * self.level.expected(passes)
        visit.keep("following_error", healthy)


class UnsignedEffort(_Signal):
    """Friction always adds to the effort in the harder direction. In the easier one it adds if it
    outweighs the load, and takes away if the load does, which makes that easier than holding."""

    def shifts(self, hall_known: bool) -> tuple[Array, Array]:
        """A payload that tips the balance between load and friction reads as friction. It shows in
        the other joints' load, which widens the sd."""
        level, sd = self.level.shifts(hall_known)
        return level, np.hypot(sd, self.level.load_change())

    def update(
        self, bins: Bins, steps: ShortSteps, visit: Visit, at_rest: Array, declared: bool
    ) -> None:
        then, backwards = visit.recall("effort"), visit.recall("effort_backwards")
        if (np.isfinite(then) & np.isnan(backwards)).any():
            found = visit.opposite(bins, "effort")
            backwards = np.where(
                np.isnan(backwards), np.where(np.isnan(found), then, found), backwards
            )
            visit.keep("effort_backwards", backwards + 0 * then)
        sides, healthy = np.sign(then - backwards), np.empty_like(then)
        for rows in _filled(steps):
            side, effort, none = sides[rows], bins.torque[rows], np.zeros_like(then[rows])
            middle, half, _ = _fitted(self._means(side, none, then[rows]))
            overhauled = middle - half < at_rest
            scale = np.where(overhauled, half, middle - at_rest)
            scale = np.maximum(scale, np.maximum(LEAST_SHARE * middle, 1e-9))
            sign = np.where(overhauled, side, 1.0)
            passes = Passes(sign * (effort - then[rows]), side, none, bins.observed[rows])
            self.level.update(float(bins.t[rows][-1]), passes, scale, declared)
            healthy[rows] = effort - zeroed(sign) * scale * self.level.expected(passes)
        visit.keep("effort", healthy)
