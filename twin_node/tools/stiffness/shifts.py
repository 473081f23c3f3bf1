"""How the tool moves between the payloads of each pose: the data that stiffness is fitted to."""

import numpy as np

from twin_node.common.signals import Array, Indices, Mask, zeroed
from twin_node.inputs.recordings.tables.problems import TableError
from twin_node.tools.stiffness.readings import Readings
from twin_node.tools.stiffness.regression import FINEST, Regression

SAME_POSE = 0.005
"""rad or m within which rows are of one pose. A servo may give this much under the payload."""

FOLDS, LEAST_POSES, SPARE = 5, 10, 10
"""Of the cross-validation; the poses that it takes; and the shifts, beyond one for each unknown,
that it takes to tell the noise."""

OUTLIER, MOST_OUTLIERS = 8.0, 0.2
"""Times the median miss from which a pose was misread, and the share of poses that may be."""

LARGEST_SHIFT = 0.1
"""Of the links' length. Beyond it, the unit is wrong or the theory of small deflections is."""


class Shifts:
    """The regression of `moved` on `design`, with a free constant for each pose and axis."""

    def __init__(
        self, pose: Indices, payload: Array, design: Array, moved: Array, faintest: Array
    ) -> None:
        self._pose, self._faintest = pose, faintest
        self._payload, self._design, self._moved = payload, design, moved
        self._read = np.isfinite(moved)
        # For each row and axis: the row that was read with the lightest payload in that pose.
        self._lightest = np.zeros(moved.shape, int)
        self._centred = np.dstack([design, zeroed(moved)])
        for axis, read in enumerate(self._read.T):
            for each in np.unique(pose[read]):
                rows = np.flatnonzero(read & (pose == each))
                self._lightest[rows, axis] = rows[self._payload[rows].argmin()]
                self._centred[rows, axis] -= self._centred[rows, axis].mean(axis=0)
        self._heavier = self._read & (self._payload[:, None] > self._payload[self._lightest])

    def paired(self, moved: Array, length: float) -> Mask:
        """The rows of poses with several payloads. Raises `TableError` unless they will do."""
        used = np.isin(self._pose, self._pose[self._heavier.any(axis=1)])
        count = int(self._heavier.sum())
        if count < (needed := int(self.regression(used).excited.sum()) + SPARE):
            raise TableError(f"it has {count} shifts along an axis, and takes {needed}; add poses")
        if (typical := np.median(self._sizes(moved, used))) > LARGEST_SHIFT * max(length, 0.1):
            raise TableError(
                f"the payload moves the tool by {typical:.3g} m; for another unit, name the "
                "columns like `dz [mm]`"
            )
        return used

    def regression(self, rows: Mask) -> Regression:
        cells = self._read & rows[:, None]
        constants = sum(len(set(self._pose[axis])) for axis in cells.T)
        table = self._centred[cells]
        return Regression(table[:, :-1], table[:, -1], len(table) - constants, self._faintest)

    def misses(self, compliances: Array) -> Array:
        return np.asarray(self._moved - self._design @ compliances)

    def inliers(self, used: Mask) -> Mask:
        """Without the poses that were misread, which are taken out worst first."""
        kept = used.copy()
        for _ in range(int(MOST_OUTLIERS * len(set(self._pose[used])))):
            misses = self.misses(self.regression(kept).sparse())
            sizes = np.linalg.norm(self._from_lightest(misses), axis=1) * kept
            if sizes.max() <= OUTLIER * max(float(np.median(self._sizes(misses, kept))), FINEST):
                break
            kept &= self._pose != self._pose[sizes.argmax()]
        return kept

    def held_out(self, rows: Mask) -> Array:
        """Each row's miss by a fit that saw none of its pose."""
        missed, fold = (
            np.zeros_like(self._moved),
            np.unique(self._pose, return_inverse=True)[1] % FOLDS,
        )
        for i in range(FOLDS):
            missed[fold == i] = self.misses(self.regression(rows & (fold != i)).sparse())[fold == i]
        return missed

    def error(self, misses: Array, rows: Mask) -> float:
        return float(np.sqrt(np.mean(self._sizes(misses, rows) ** 2)))

    def _sizes(self, misses: Array, rows: Mask) -> Array:
        sizes = np.linalg.norm(self._from_lightest(misses) * self._heavier, axis=1)
        return np.asarray(sizes[rows & self._heavier.any(axis=1)])

    def _from_lightest(self, values: Array) -> Array:
        return zeroed(values - np.take_along_axis(values, self._lightest, axis=0))


def poses_of(readings: Readings) -> Indices:
    """For each row, the first that has its pose. Raises `TableError` if too few come in pairs."""
    near = (abs(readings.position - row).max(axis=1) <= SAME_POSE for row in readings.position)
    pose, read = np.array([each.argmax() for each in near]), np.isfinite(readings.tool).any(axis=1)
    paired = sum(len(set(readings.payload[read & (pose == each)])) > 1 for each in set(pose))
    if paired < LEAST_POSES:
        raise TableError(
            f"it takes {LEAST_POSES} poses that were each read with two payloads or more, and has "
            f"{paired}. Rows are of one pose if each joint is within {SAME_POSE:g} rad"
        )
    return pose
