"""A torque that resists at all speeds alike, in Nm rather than as a share of friction.

The filter scales a joint's friction as a whole. Here the excess over the baseline is regressed on
a constant and on the lubricant's part, and drag is the constant that the lubricant's own rise does
not account for.
"""

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.dynamics.baseline import CORRELATION, operation
from twin_node.core.dynamics.bins import BIN, Bins
from twin_node.core.dynamics.fit import Fit
from twin_node.core.dynamics.joint_model import friction, friction_law
from twin_node.core.dynamics.short_steps import ShortSteps
from twin_node.core.dynamics.unexplained import Unexplained
from twin_node.core.symptoms.kinds import Symptom
from twin_node.core.symptoms.regression import regressors, with_products

MEMORY = 120.0
"""Seconds of sliding that the regression looks back over."""

LUBRICANT_SD = 0.08
"""By which the lubricant's rise may be misjudged, since its temperature is."""

LIMIT = 0.25
"""Of the joint's friction, or of what stands in for that in a direct drive."""

OUTLIER = 3.0
"""Times the RMS excess so far, beyond which one bin counts no further if it outweighs friction."""


class Drag:
    """`sums` is (joint, 5, 5): the products of 1, lubricant, direction, dry friction and excess."""

    def __init__(self, joints: int) -> None:
        self.sums: Array = np.zeros((joints, 5, 5))

    def update(
        self, bins: Bins, steps: ShortSteps, seen: Unexplained, fit: Fit, strides: Array
    ) -> None:
        doing = operation(bins, fit.temperature, fit.observed)
        # A joint's own temperature bias takes up some of any fault, so only the hall's is used.
        then = friction_law(fit.then._replace(hall=fit.now.hall), doing.warming, doing.unsensed)
        lubricant, dry = abs(then.lubricant(doing.velocity)), then.dry(doing.velocity, seen.load)
        now = (seen.torque + friction(fit.now, doing, seen.load)) * bins.direction
        terms = regressors(lubricant, bins.direction, dry, now - dry - lubricant)
        large = bool((abs(terms[:, -1]) > fit.friction[:, None]).any())
        for rows in steps.rows:
            if large:
                terms[:, -1, rows] = self._tamed(terms[:, -1, rows].T, fit.friction).T
            self.sums = with_products(self.sums, terms[..., rows], MEMORY / strides)

    def symptoms(self, j: int, fit: Fit, friction: float, strides: float) -> dict[str, Symptom]:
        sums = self.sums[j]
        if BIN * strides * sums[0, 0] < MEMORY / 4:
            return {}
        weight = strides / (CORRELATION * fit.noise[j] ** 2)
        covariance = np.linalg.inv(weight * sums[:3, :3] + np.diag([0, 1, friction**-2.0]))
        constant, rise, _ = covariance @ sums[:3, 4] * weight
        dry = sums[0, 3] / sums[0, 0]
        slopes = np.array([1, -dry, 0])
        sd = np.sqrt(slopes @ covariance @ slopes + (LUBRICANT_SD * dry) ** 2)
        sd = np.hypot(sd, fit.gait_error[j])
        # A colder hall than was allowed for must not pass for drag, nor must a warmer one hide it.
        drag = constant - dry * max(rise, 0)
        if fit.gait_error[j]:  # A swing has too few slow samples to extrapolate the line to rest.
            drag = min(drag, constant + rise * sums[0, 1] / sums[0, 0])
        return {"drag": Symptom(max(drag, 0.0), sd, LIMIT * friction)}

    def _tamed(self, excess: Array, friction: Array) -> Array:
        """A blow or a missed contact must not tilt the line. A lasting excess gets in."""
        usual = np.sqrt(self.sums[:, 4, 4] / np.maximum(self.sums[:, 0, 0], 1))
        most = np.fmax(OUTLIER * usual, friction)
        return np.asarray(np.clip(excess, -most, most))
