"""Estimates a chain's friction and payload: an extended Kalman filter (EKF) around its baseline.

This is its measurement update, with the tests of what to learn from. `process.py` has the rest.
"""

import numpy as np
from msgspec import structs
from scipy.linalg.lapack import dtrtri

from twin_node.common.signals import Array, Indices, Mask
from twin_node.core.dynamics.baseline import CORRELATION, Baseline
from twin_node.core.dynamics.bins import BIN
from twin_node.core.dynamics.constraints import within_bounds
from twin_node.core.dynamics.hall import Air
from twin_node.core.dynamics.innovation import (
    FRICTION_STEP,
    SIGNIFICANT,
    allow_for_step,
    innovation_test,
)
from twin_node.core.dynamics.joint_model import (
    HALL,
    HOT_DRAG,
    OVERNIGHT,
    PULL,
    SHEAR_THINNING,
    SHIFT,
)
from twin_node.core.dynamics.measurements import Measurements, Sample
from twin_node.core.dynamics.parts import one_way
from twin_node.core.dynamics.process import PAUSE, SHIFT_AFTER_PAUSE, Process
from twin_node.core.dynamics.short_steps import ShortSteps
from twin_node.model.load import LoadModel
from twin_node.state.schema import BaselineState, EkfState

COOLING_TIME = 600.0
"""Seconds of a pause after which a robot is markedly cooler."""

NEW_PROGRAM = 4.0
"""Seconds on end of motion that has not been met before, which make one."""

FOREIGN = 4.0
"""A joint's RMS error, in units of its noise, above which something else is acting on it."""

DEBOUNCE_TIME = 5.0
"""Seconds for which the innovation test must fire before it may be friction. A push ends sooner."""

STEPS, STEPS_TIME = 2.5, 60.0
"""A joint whose friction steps so often, in about so many seconds, is being pulled on instead."""

MOST_NOISE = 4.0
"""How many times noisier than at baseline a new program may be found to be."""

NOISE_TIME = 20.0
"""Seconds of motion over which that is learned."""

MOST_HOT_DRAG = 0.002
"""1/K by which a hot flexspline may add more drag than the grease loses. More shows as a shift."""


class Ekf(Process):
    """The present condition of one chain."""

    def __init__(self, baseline: Baseline, body: LoadModel) -> None:
        super().__init__(baseline, body)
        joints = len(baseline.known)
        self.doubt = 0.0
        self.steady = True  # It learned last without a doubt or a jump.
        self.settled: Array = np.zeros(joints)  # Seconds learned from since anything jumped.
        self._steps: Array = np.zeros(joints)  # In friction, of late.
        self._novel = 0.0  # Seconds on end of motion that has not been met before.
        self._slid: Array = np.zeros((2, joints))  # Seconds each way, of this move's new motion.
        self._cooled = False  # Since the baseline.

    def measurements(self, sample: Sample, regressor: Array, steps: ShortSteps) -> Measurements:
        """A step made ready for `learn`. The first pause to cool in may change the baseline."""
        if self._time is not None and not self._cooled:
            times = sample.bins.t[sample.used.any(axis=1)]
            if len(times) and abs(times.max() - self._time) > COOLING_TIME:
                self._allow_for_a_warm_start()
                self._cooled = True
        return Measurements(sample, regressor, steps, self.layout, self.baseline, self._time)

    def learn(self, measured: Measurements, k: int, air: Air) -> bool:
        """Take in short step `k`, unless something unknown acts on the robot. Says if it did."""
        seconds, lasted, now = measured.seconds[k], measured.lasted[k], measured.times[k]
        self._follow_base(measured.sample.inputs, rows := measured.steps.rows[k])
        elapsed = np.inf if self._time is None else abs(now - self._time)
        self._advance(elapsed, seconds, measured.warming[k], air.measured)
        self._follow_move(measured.stopped[k], measured.slid[k])
        self._time, self.settled, self.steady = now, self.settled * (elapsed <= PAUSE), False
        if not self.links:
            new = measured.sample.new[rows][measured.sample.used[rows]]
            if self._awaits_program(new, paused=elapsed > PAUSE):
                return True
        if air.hall:
            self._take_hall(air.hall.at(now, air.measured))
        innovation, design, joint = measured.innovation(k, self.mean)

        covariance = self._covariance
        whitener, shared = self._whitener(covariance, design, joint)
        payload_effect = design[:, self.layout.payload] * self.payload_sd
        effects = innovation, payload_effect, design[:, self._slots[SHIFT]]
        test = innovation_test(*(whitener @ effect for effect in effects))
        if expected := test.strongest <= SIGNIFICANT:
            self.doubt = max(self.doubt - lasted / 4, 0.0)
        elif test.clearly_payload or self.doubt >= DEBOUNCE_TIME:
            covariance = covariance + self._surprise(test.stepped)
            whitener, shared = self._whitener(covariance, design, joint)
        else:
            self.doubt += lasted
            return False

        gain = whitener @ shared
        change = whitener @ innovation @ gain
        if not self._fits(innovation - design @ change, joint, seconds):
            return False
        mean = self.mean + change
        covariance -= gain.T @ gain
        nights = self._slots[OVERNIGHT].tolist()
        jumped = [allow_for_step(mean, covariance, i, SHIFT_AFTER_PAUSE) for i in nights]
        self.mean = self._physical(mean, covariance)
        self._covariance, self.settled = covariance, np.where(jumped, 0.0, self.settled) + seconds
        self._steps = self._steps * np.exp(-seconds / STEPS_TIME)
        self.steady = expected and not (self.doubt or any(jumped))
        return True

    def overnight(self) -> "Ekf":
        """A copy that has been switched off for a long time."""
        return Ekf.of(structs.replace(self.state(), time=None, doubt=0.0), self.body, True)

    def adopt(self, baseline: Baseline, joints: Mask) -> None:
        """Start these joints afresh from a baseline that differs in them alone."""
        self.baseline = baseline
        slots = np.delete(self._slots, HALL, axis=0)[:, joints].ravel()
        self.mean[slots] = self._first_mean()[slots]
        self._covariance[slots] = self._covariance[:, slots] = 0
        block = np.ix_(slots, slots)
        self._covariance[block] = self._first_covariance()[block]
        self._noise = np.where(joints, baseline.noise, self._noise)
        self.explored = self.explored * ~joints

    def expect_step(self, joints: Mask) -> None:
        """Let these joints' friction change at once, as after a regreasing."""
        shifts = self._slots[SHIFT]
        self._covariance[shifts, shifts] += joints * FRICTION_STEP**2
        self.settled = self.settled * ~joints

    def expect_load(self) -> None:
        """Let a learned load change at once, as with another tool."""
        self._covariance += self._load_step()
        self.doubt, self.settled = 0.0, 0 * self.settled

    def state(self) -> EkfState:
        return EkfState(
            baseline=BaselineState(**vars(self.baseline)),
            mean=self.mean.copy(),
            covariance=self._covariance.copy(),
            noise=self._noise,
            time=self._time,
            doubt=self.doubt,
            explored=self.explored,
            settled=self.settled,
            steps=self._steps,
            novel=self._novel,
            slid=self._slid,
            cooled=self._cooled,
        )

    @classmethod
    def of(cls, state: EkfState, body: LoadModel, same_tools: bool) -> "Ekf":
        """With other tools, the payload is found anew."""
        ekf = cls(Baseline(**structs.asdict(state.baseline)), body)
        kept = slice(None if same_tools else ekf.layout.payload.stop - len(ekf.mean), None)
        ekf.mean[kept], ekf._covariance[kept, kept] = (
            state.mean[kept],
            state.covariance[kept, kept],
        )
        ekf._noise, ekf.doubt, ekf._novel = state.noise, state.doubt, state.novel
        ekf.explored, ekf.settled, ekf._steps = state.explored, state.settled, state.steps
        ekf._time, ekf._cooled = state.time if same_tools else None, state.cooled
        ekf._slid = state.slid
        return ekf

    def _follow_move(self, stopped: bool, slid: Array) -> None:
        """A part that the joints have carried both ways cannot be taken for friction."""
        if stopped:
            self._begin_move()
        self._slid = slid if stopped else self._slid + slid
        if not one_way(self._slid[0] - self._slid[1], self._slid):
            self._keep_part()

    def _awaits_program(self, new: Mask, paused: bool) -> bool:
        """A learned load may be far off in a new program, and must get its chance before friction
        does. So after a pause nothing is learned until it is clear whether the program is new."""
        before = self._novel * (not paused)
        self._novel = (before + BIN * len(new)) * new.all()
        if before < NEW_PROGRAM <= self._novel:
            self._covariance += self._load_step()
        return bool(0 < self._novel < NEW_PROGRAM and not self.settled.any())

    def _surprise(self, stepped: Mask) -> Array:
        """The covariance of a sudden change in the load, and in these joints' friction."""
        self.settled, self._steps = self.settled * ~stepped, self._steps + stepped
        pulled, variances = self._steps > STEPS, self._jump(FRICTION_STEP * stepped)
        variances[self._slots[PULL, pulled]] = self.baseline.friction[pulled] ** 2
        self._steps = self._steps * ~pulled
        return np.diag(variances) + (self._load_step() if self._novel >= NEW_PROGRAM else 0)

    def _physical(self, mean: Array, covariance: Array) -> Array:
        """Within the baseline's bounds, and with a friction that hardly rises with heat."""
        usual, p = self.baseline, self.layout.parameters(mean)
        low, high = usual.low[:SHIFT].copy(), usual.high[:SHIFT].copy()
        most: Array | float = MOST_HOT_DRAG
        if (p.hot_drag > MOST_HOT_DRAG / 2).any():  # Otherwise even that is out of its reach.
            thinned = np.maximum(-self._by_heat(p._replace(hot_drag=0 * p.hot_drag), 1.0), 0)
            most = most + thinned / np.maximum(1 - usual.lubricant_share, 1e-3)
        low[SHEAR_THINNING] = -np.maximum(p.thinning, 0)
        high[HOT_DRAG] = np.fmin(high[HOT_DRAG], most)
        slots = self._slots[:SHIFT].ravel()
        return within_bounds(mean, covariance, slots, low.ravel(), high.ravel())

    def _whitener(self, covariance: Array, design: Array, joint: Indices) -> tuple[Array, Array]:
        """The inverse Cholesky factor of the innovation's covariance, and H·P."""
        shared = design @ covariance
        whole = shared @ design.T
        whole.flat[:: len(joint) + 1] += (CORRELATION * self._noise**2)[joint]
        return dtrtri(np.linalg.cholesky(whole).T, overwrite_c=True)[0].T, shared

    def _fits(self, error: Array, joint: Indices, seconds: Array) -> bool:
        """Whether what is left is noise. Either way, the noise level moves a little towards it."""
        squared = np.bincount(joint, error**2, len(seconds)) / np.maximum(seconds / BIN, 1)
        most, variance = (FOREIGN * self._noise) ** 2, self._noise**2
        variance += (np.minimum(squared, most) - variance) * seconds / NOISE_TIME
        floor = self.baseline.noise
        self._noise = np.minimum(np.maximum(np.sqrt(variance), floor), MOST_NOISE * floor)
        return bool((squared <= most).all())
