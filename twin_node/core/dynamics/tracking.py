"""Runs a chain's filter through a step, and then says what it has left unexplained."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from twin_node.common.signals import Array, Mask, zeroed
from twin_node.core.dynamics.bins import BIN
from twin_node.core.dynamics.cycles import Visit
from twin_node.core.dynamics.ekf import FOREIGN, Ekf
from twin_node.core.dynamics.hall import Air
from twin_node.core.dynamics.joint_model import outside_force, torque
from twin_node.core.dynamics.measurements import Sample
from twin_node.core.dynamics.self_test import SelfTest
from twin_node.core.dynamics.short_steps import ShortSteps
from twin_node.core.dynamics.unexplained import Unexplained, recurring_sd

SETTLED = 45.0
"""Seconds since anything jumped, from which the filter's residuals are worth remembering."""

MISFIT_TIME = 10.0
"""Seconds of motion over which the doubt that was remembered with them is averaged."""

LOAD_FRICTION = 0.05
"""Of a learned load's change: the friction that may come with it, unknown to the baseline."""

UNFITTED = 3.0
"""Times a leg's residual beyond its usual noise. Wear leaves none; whatever does, as a late IMU, is
in step with the gait, and has mostly gone into friction."""

ABSORBED = 3.0
"""Seconds of swing in which the filter takes in a step of friction, which leaves one meanwhile."""


class _Trail(NamedTuple):
    """The filter as it was after each short step, or after that of each bin."""

    state: Array
    settled: Array
    misfit_sd: Array
    sway: Array


class Tracking:
    """Of one step. The filter is given what has changed since the robot was last here."""

    def __init__(
        self,
        ekf: Ekf,
        self_test: SelfTest,
        sample: Sample,
        steps: ShortSteps,
        visit: Visit,
        columns: list[int],
    ) -> None:
        """`sample` is as it was measured, and `columns` are its joints among the visit's."""
        self._ekf, self._self_test, self._steps = ekf, self_test, steps
        self._visit, self._columns = visit, columns
        recalled = visit.recall("residual")[:, columns]
        self._recalled = zeroed(recalled)
        changed = replace(sample.bins, torque=sample.bins.torque - self._recalled)
        sample = replace(sample, bins=changed, new=np.isnan(recalled))
        self._sample = sample.of_one_part(steps) if ekf.body.grips else sample
        self._regressor = ekf.regressor(sample.inputs)
        self._measured = ekf.measurements(self._sample, self._regressor, steps)
        self._trail: list[_Trail] = []
        self.rejected: Mask = np.zeros(len(steps), bool)  # Something unknown acted on the robot.
        self.steady = True  # The filter has been sure, and its model much the same, throughout.

    def learn(self, k: int, air: Air) -> bool:
        """Take each short step in its turn. Says whether the filter learned from it."""
        ekf, learned = self._ekf, False
        if self._measured.any(k):
            learned = ekf.learn(self._measured, k, air)
            self.rejected[k] = not learned
            self.steady &= learned and ekf.steady
        if learned:
            self._self_test.update(ekf, self._sample, self._steps.rows[k], air)
        self._trail.append(_Trail(ekf.mean.copy(), ekf.settled, ekf.misfit_sd(), ekf.sway))
        return learned

    def report(self, out: Unexplained, misfit_sd: Array) -> tuple[Array, Array]:
        """After the last short step, fill the chain's columns of `out`.

        Returns the rigid body's torque, and the chain's `misfit_sd` as the step leaves it.
        """
        ekf, sample, columns, steps = self._ekf, self._sample, self._columns, self._steps
        trail = _Trail(*map(np.array, zip(*self._trail, strict=True)))
        then = _Trail(*(each[steps.of_row] for each in trail))
        own, doing = ekf.layout.parameters(then.state), replace(self._measured.doing, new=False)
        part, carried, links = ekf.layout.loads(self._measured.load_effect, then.state)
        load, relearned = links + carried, np.zeros_like(links)
        if not ekf.links:  # How far a learned load has moved since the baseline.
            usual = self._regressor @ ekf.baseline.inertial + ekf.baseline.parameters.offset
            relearned = load + own.offset - usual
        moved = zeroed(relearned - self._visit.recall("load")[:, columns])
        # An outside force that the filter allows for is counted in.
        explained = torque(own, doing, np.array([load, load + part]))
        with_part, residual = sample.bins.torque - explained + outside_force(own, doing.position)
        sd = recurring_sd(ekf, load, carried + part + moved, sample.new)
        told = sample.used & np.isfinite(sd)
        out.fill(columns, told, torque=residual, sd=sd, load=load, moved=moved)

        learned = sample.used & ~self.rejected[steps.of_row, None]
        healthy, whole = learned & (then.settled >= SETTLED), self._recalled + with_part
        out.fill(
            columns, healthy, worth_keeping=whole, relearned=relearned, misfit_sd=then.misfit_sd
        )
        self.steady &= not (learned & (abs(part) > FOREIGN * ekf.baseline.noise)).any()
        doubt = self._misfit(then, relearned, with_part, trail.state)
        return load, self._averaged(misfit_sd, doubt, learned)

    def _misfit(self, then: _Trail, relearned: Array, left: Array, states: Array) -> Array:
        """By bin: the sd of the shift that comes of this program, and of the cold."""
        ekf, steps, friction = self._ekf, self._steps, self._ekf.baseline.friction
        sd = self._visit.recall("misfit_sd")[:, self._columns]
        sd = np.where(np.isnan(sd), abs(ekf.layout.parameters(then.state).misfit) / 2, sd)
        cold = ekf.cold_sd(
            states, self._measured.warming, self._measured.doing.unsensed[steps.last]
        )
        sd = np.hypot(np.hypot(sd, LOAD_FRICTION * relearned / friction), cold[steps.of_row])
        if ekf.body.floating:
            unfitted = np.maximum(abs(left) - 2 * ekf.baseline.noise, 0) * (then.settled > ABSORBED)
            sd = np.hypot(sd, np.hypot(then.sway, UNFITTED * zeroed(unfitted)) / friction)
        return sd

    def _averaged(self, mean: Array, values: Array, learned: Mask) -> Array:
        """`mean`, having moved towards the values that were learned from."""
        weighed = [np.where(learned, values, 0.0), learned, self._sample.bins.stance]
        sums, counts, stance = self._steps.sums(np.array(weighed))
        rates = BIN / MISFIT_TIME * (1 + stance / np.maximum(counts, 1))
        for pull, share in zip(rates * sums, rates * counts, strict=True):
            mean = mean + pull - share * mean
        return mean
