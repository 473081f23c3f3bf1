"""One chain's way from its first motion, through a baseline, to a tracked condition."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from twin_node.common.signals import Array, Mask, zeroed
from twin_node.common.workers import Worker
from twin_node.core.dynamics.baseline import Baseline
from twin_node.core.dynamics.bins import BIN, Bins
from twin_node.core.dynamics.carry import shift_now
from twin_node.core.dynamics.collector import BaselineCollector
from twin_node.core.dynamics.cycles import OF_MODEL, CycleMemory, Visit
from twin_node.core.dynamics.edits import Edit, body_of, scales_of
from twin_node.core.dynamics.ekf import Ekf
from twin_node.core.dynamics.hall import MEASURED_HALL_SD, Air, Hall
from twin_node.core.dynamics.identify import identify
from twin_node.core.dynamics.innovation import FRICTION_STEP
from twin_node.core.dynamics.measurements import Sample
from twin_node.core.dynamics.self_test import LENGTH, SelfTest
from twin_node.core.dynamics.short_steps import ShortSteps
from twin_node.core.dynamics.tracking import Tracking
from twin_node.core.dynamics.unexplained import Unexplained
from twin_node.inputs.stream.steps import LONG_STEP
from twin_node.model.chains import Chain
from twin_node.state.schema import CarriedState, ChainState

USES = ("baseline", "learned", "standstill", "saturation", "contact", "missing", "stance")
"""What can become of a joint's samples."""

SATURATION = 0.98
"""Share of the peak torque from which a drive is taken to be at its limit."""

STEP = 10
"""Bins that the filter takes at a time."""


@dataclass(frozen=True)
class _Fitted:
    """A baseline, with what it was identified from."""

    baseline: Baseline
    inputs: Bins
    used: Mask
    load: Array


@dataclass(frozen=True)
class Sorted:
    """One step of a chain's bins, by what is to become of each."""

    inputs: Bins
    steps: ShortSteps
    whole: Mask  # Nothing is missing.
    saturated: Mask
    stance: Mask
    tracked: Mask  # The joint slid, and has a baseline.
    gathered: Mask  # It slid, and has none.
    tracking: Tracking | None  # If there is a filter, and some joint slid.


class ChainEstimator:
    """Gathers motion for each joint that lacks a baseline, and runs the EKF on the others."""

    def __init__(self, chain: Chain, memory: CycleMemory, alone: bool, worker: Worker) -> None:
        """`alone` in the robot, it has no other chain to learn the hall's temperature from."""
        self._alone, self._worker = alone, worker
        self._fitting: Future[_Fitted] | None = None
        self.chain, self._memory = chain, memory
        self._own = [chain.inputs.index(j) for j in chain.columns]
        joints = chain.joints
        self._explainable = np.array([not joint.unmodelled for joint in joints])
        self._peak = np.array([joint.config.ratings.peak_torque or np.inf for joint in joints])
        self.declared = False  # All that comes is baseline, until `close_baseline`.
        self.collector = BaselineCollector(len(chain.inputs))
        self.ekf: Ekf | None = None
        self.self_test = SelfTest(len(joints), worker)
        self.misfit_sd: Array = np.zeros(len(joints))  # Of the shift, in this program and cold.
        self.calm = True  # Its last step left the model much as it was, as the next should.
        self._hall_known = False  # The ambient temperature was measured for the baseline.
        self.carried: dict[int, CarriedState] = {}  # Of the joints whose model an edit has voided.

    @property
    def known(self) -> Mask:
        """The joints that have a baseline."""
        return self.ekf.baseline.known if self.ekf else np.zeros_like(self._explainable)

    @property
    def gathering(self) -> Mask:
        """The joints with some motion towards one."""
        return np.asarray(self.collector.seconds[:, self._own].any(axis=0))

    def sort(self, bins: Bins, steps: ShortSteps, visit: Visit) -> Sorted:
        """Begin a step of the robot's bins. `learn` takes each short step, and `finish` ends it."""
        self.calm = True
        self._adopt()
        own = bins.of(self.chain.columns)
        if self.ekf:
            own = self.ekf.baseline.calibrated(own)
        inputs = bins.of(self.chain.inputs)
        moving = np.isfinite(own.velocity + own.acceleration)
        if self.chain.body.links:
            moving = np.isfinite(inputs.position + inputs.velocity + inputs.acceleration)
        whole = moving.all(axis=1, keepdims=True) & np.isfinite(own.torque) & self._explainable
        saturated = whole & (abs(own.torque) >= SATURATION * self._peak)
        sliding = whole & ~saturated & (own.direction != 0)
        tracked, gathered, tracking = sliding & self.known, sliding & ~self.known, None
        if self.ekf and sliding.any():
            sample = Sample(inputs, own, tracked, tracked)
            tracking = Tracking(self.ekf, self.self_test, sample, steps, visit, self.chain.columns)
        stance = whole & ~saturated & own.stance
        return Sorted(inputs, steps, whole, saturated, stance, tracked, gathered, tracking)

    def learn(self, step: Sorted, k: int, hall_known: bool, hall: Hall | None) -> Hall | None:
        """Run the filter on short step `k`. Returns the hall as it has it, if it has learned."""
        if not self.ekf:
            self._hall_known = hall_known
        elif step.tracking and step.tracking.learn(k, Air(hall_known and self._hall_known, hall)):
            return self.ekf.hall
        return None

    def finish(self, step: Sorted, out: Unexplained) -> Array:
        """Fill this chain's columns of `out`, and gather what is wanted for a baseline.

        Returns (`USES`, short steps, joints): the seconds that went to each.
        """
        load: Array = np.zeros(step.whole.shape)
        kept = np.ones((len(load), 1), bool)
        if tracking := step.tracking:
            load, self.misfit_sd = tracking.report(out, self.misfit_sd)
            kept = ~tracking.rejected[step.steps.of_row, None]
            self.calm &= tracking.steady
        if (gathered := step.gathered & kept).any():
            self._gather(step.inputs, gathered, load)
        sliding = step.tracked | step.gathered
        still = step.whole & ~(step.saturated | sliding | step.stance)
        learned, contact = step.tracked & kept, sliding & ~kept
        uses = gathered, learned, still, step.saturated, contact, ~step.whole, step.stance
        return BIN * step.steps.sums(np.array(uses))

    def progress(self, j: int) -> float:
        """Of one of its columns towards a baseline."""
        return float(self.collector.progress()[self.chain.inputs.index(j)])

    def close_baseline(self) -> None:
        self.declared = False
        self._identify(self.collector.usable()[self._own])

    def forget(self, joints: Mask) -> None:
        """Let these joints make a new baseline from their next motion."""
        self.discard(joints)
        self.self_test.forget(joints)
        self.carried = {j: each for j, each in self.carried.items() if not joints[j]}
        if self.ekf and (remaining := self.known & ~joints).any():
            self.ekf.baseline = replace(self.ekf.baseline, known=remaining)
        else:
            self.ekf = None

    def discard(self, joints: Mask) -> None:
        """Drop what has been gathered towards these joints' baseline."""
        self.collector.forget(self._widened(joints))
        self._fitting = None

    def expect_step(self, joints: Mask) -> None:
        """Let these joints' friction change at once, as after a regreasing."""
        if self.ekf:
            self.ekf.expect_step(joints)
        for j, each in self.carried.items():
            self.carried[j] = structs.replace(each, sd=np.hypot(each.sd, joints[j] * FRICTION_STEP))

    def state(self) -> ChainState:
        names = tuple(joint.name for joint in self.chain.joints)
        ekf = self.ekf.state() if self.ekf else None
        rest = self.self_test.state(), self.misfit_sd, self._hall_known
        return ChainState(names, body_of(self.chain), self.collector.state(), ekf, *rest)

    def load(self, state: ChainState, edit: Edit) -> None:
        self.collector.load(state.collector)
        self.self_test.load(state.self_test)
        self.misfit_sd, self._hall_known = state.misfit_sd, state.hall_known
        if state.ekf:
            self.ekf = Ekf.of(state.ekf, self.chain.body, edit.same_tools)
            self.ekf.expect_links(edit.links)

    def _gather(self, inputs: Bins, gathered: Mask, load: Array) -> None:
        direction = inputs.direction * self._widened(gathered)
        self.collector.add(replace(inputs, direction=direction), self._widened(load))
        if not self.declared and (self.ekf or self.collector.complete()):
            self._identify(self.collector.covered()[self._own])
        # A baseline is to be made as soon as its motion is complete.
        self.calm &= not (self.collector.progress(ahead=LONG_STEP) >= 1).any()

    def _identify(self, joints: Mask) -> None:
        if joints.any() and not self._fitting:
            inputs, load = self.collector.gathered()
            known_load = load[:, self._own] if self.ekf else None
            self._fitting = self._worker.submit(self._fit, inputs, joints, known_load)
            self._adopt()

    def _fit(self, inputs: Bins, joints: Mask, known_load: Array | None) -> _Fitted:
        """It may run in another thread."""
        bins, body = inputs.of(self._own), self.chain.body
        regressor, used = zeroed(body.regressor(*inputs.kinematics)), (bins.direction != 0) & joints
        sheets = [joint.config.servo for joint in self.chain.joints]
        found = identify(bins, used, body, regressor, known_load, sheets)
        load = regressor @ found.inertial if known_load is None else known_load
        return _Fitted(found, inputs, used, load)

    def _adopt(self) -> None:
        """Start on the baseline that was being fitted, if it is ready."""
        if not (self._fitting and self._fitting.done()):
            return
        fitted, self._fitting, self.calm = self._fitting.result(), None, False
        found, inputs, used, load = fitted.baseline, fitted.inputs, fitted.used, fitted.load
        joints, bins = found.known, found.calibrated(inputs.of(self._own))
        self.discard(used.any(axis=0) & ~joints)  # A servo that was only ever moved by hand.
        if not (used := used & joints & ~bins.unpowered).any():
            return
        shift, sd = np.zeros((2, len(joints)))
        for j in self.carried.keys() & set(np.flatnonzero(joints).tolist()):
            scales = scales_of(self.chain.joints[j])
            last = self.carried.pop(j)
            if self.chain.body.floating:  # Two models of a swing differ by more than wear does.
                last = structs.replace(last, law=None)
            shift[j], sd[j] = shift_now(last, found, j, bins, load, scales)
        baseline = found.rewound(shift, sd)
        # Without a filter so far, the other joints' bins lack their load.
        self.collector.forget(self._widened(joints | (not self.ekf)))
        if self.ekf:
            self.ekf.adopt(self.ekf.baseline.adopting(baseline, joints), joints)
        else:
            self.ekf = Ekf(baseline, self.chain.body)
        self.ekf.start_at(shift, joints)
        self.misfit_sd = self.misfit_sd * ~joints
        self._remember(inputs, np.where(used, self.ekf.residual(bins, load), np.nan))
        self.self_test.run(self.ekf, self._samples(inputs, bins, used))

    def _remember(self, inputs: Bins, residual: Array) -> None:
        """What the baseline missed of its own motion."""
        values = np.full(inputs.torque.shape, np.nan)
        values[:, self._own] = residual
        values = values[:, [self.chain.inputs.index(j) for j in self._memory.columns]]
        self._memory.forget(np.asarray(np.isfinite(values).any(axis=0)), *OF_MODEL)
        self._memory.keep_baseline(inputs, residual=values, misfit_sd=0 * values, load=0 * values)

    def _samples(self, inputs: Bins, own: Bins, used: Mask) -> Sequence[tuple[Sample, Air]]:
        """The end of the baseline's motion, as the filter would have been given it."""
        rows = np.flatnonzero(used.any(axis=1))[-round(2 * LENGTH / BIN) :]
        steps = np.array_split(rows, -(-len(rows) // STEP))
        whole, samples = Sample(inputs, own, used, np.zeros_like(used)), []
        for i in steps:
            hall = None if self._alone else Hall(0.0, MEASURED_HALL_SD**2, inputs.t[i[-1]])
            samples.append((whole[i], Air(self._hall_known, hall)))
        return samples

    def _widened(self, own: Any) -> Any:
        """With a column of zeros for each joint that only loads the chain."""
        wide = np.zeros((*own.shape[:-1], len(self.chain.inputs)), own.dtype)
        wide[..., self._own] = own
        return wide
