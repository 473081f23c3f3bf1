"""Estimates a chain's friction and payload: an extended Kalman filter (EKF) around its baseline.

The state is (payload, π, own parameters). The baseline's parameters are in it with the
covariance that their identification left and no process noise. So a speed, pose or temperature
that was not seen then extends the baseline, once, and what has been seen stays as it was.
"""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs
from scipy.linalg.lapack import dtrtri

from twin_node.common.signals import Array, Indices, Mask, zeroed
from twin_node.core.dynamics.baseline import CORRELATION, Baseline, operation
from twin_node.core.dynamics.bins import BIN, Bins
from twin_node.core.dynamics.constraints import within_bounds
from twin_node.core.dynamics.hall import HALL_TIME, OWN_HEAT_SD, OWN_WARMING_SD, Hall, hall_sd
from twin_node.core.dynamics.innovation import (
    FRICTION_STEP,
    SIGNIFICANT,
    allow_for_step,
    innovation_test,
)
from twin_node.core.dynamics.joint_model import (
    BY_HEAT,
    COUNT,
    DAMPING,
    HALL,
    MISFIT,
    OVERNIGHT,
    PULL,
    ROTOR_INERTIA,
    SHIFT,
    Parameters,
    design_matrix,
    linearise,
    torque,
)
from twin_node.core.dynamics.priors import joint_prior
from twin_node.model.load import LoadModel
from twin_node.state.schema import BaselineState, EkfState

SHIFT_DRIFT = 0.0015
"""Per √s of motion. With a real joint's noise, the filter then settles in about half a minute."""

WARMING_UP, EXPLORING_TIME = 0.1, 120.0
"""K by which a joint must be beyond the temperatures that it has spent so many seconds at. Its
shift is then held, since the data could not part it from how friction answers to heat."""

SHIFT_AFTER_PAUSE = 0.05
"""How far friction may have moved by the time that a robot starts again."""

DAMPING_SD, DAMPING_TIME = 0.06, 900.0
"""One joint's grease wanders by this share over about its thermal time constant, in s."""

MISFIT_SD, MISFIT_TIME = 0.03, 600.0
"""A real joint's friction departs from the law by this share in another program, of so many s."""

CARRIED_PARTS = 0.04
"""Of a learned load: what parts that are carried one way only can add to that."""

PAYLOAD_DRIFT = 0.0005
"""Per √s of motion, as a share of an unknown payload: hoses fill, cables shift."""

LOAD_SCALE, LOAD_STEP = 0.3, 0.05
"""How far a payload moves a learned load: as a whole, and each term, as a share of its prior."""

NEW_PROGRAM = 4.0
"""Seconds on end of motion that has not been met before, which make one."""

PAUSE = 30.0
"""Seconds without learning after which anything may have been done to the robot."""

COOLING_TIME, WARM_START = 600.0, 0.25
"""Seconds of a pause after which a robot is markedly cooler; and the share of the usual fall in
friction that must be missing from its first run, for that to have begun warm."""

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


@dataclass(frozen=True)
class Sample:
    """Up to a second of one chain's bins."""

    inputs: Bins  # Of all the joints that load it.
    bins: Bins  # Of its own, less what the model missed there on an earlier pass.
    used: Mask
    new: Mask  # Where there was none.
    hall_known: bool = False  # The ambient temperature is being measured.
    hall: Hall | None = None  # As other chains have found it.


class Ekf:
    """The present condition of one chain."""

    def __init__(self, baseline: Baseline, body: LoadModel) -> None:
        self.baseline, self._body, self.links = baseline, body, body.links
        self._payload = slice(len(body.payload_sd))
        self._inertial = slice(self._payload.stop, self._payload.stop + len(baseline.inertial))
        self._own = slice(self._inertial.stop, None)
        joints = len(baseline.known)
        self._slots = self._own.start + np.arange(COUNT * joints).reshape(COUNT, joints)
        self._mean, self._covariance = self._first_mean(), self._first_covariance()
        self._noise, self.doubt = baseline.noise, 0.0
        self.explored: Array = np.zeros((2, joints))  # The least and the most warming, in K.
        self.settled: Array = np.zeros(joints)  # Seconds learned from since anything jumped.
        self._steps: Array = np.zeros(joints)  # In friction, of late.
        self._novel = 0.0  # Seconds on end of motion that has not been met before.
        self._cooled = False  # Since the baseline.
        self._time: float | None = None

    @property
    def parameters(self) -> Parameters:
        return Parameters(*self._mean[self._slots])

    @property
    def inertial(self) -> Array:
        """π, with the payload."""
        return self._mean[self._inertial] + self.carried

    @property
    def carried(self) -> Array:
        """The payload's part of π."""
        return self._body.attachments @ self._mean[self._payload]

    @property
    def hall(self) -> Hall:
        slot = self._slots[HALL, 0]
        return Hall(self._mean[slot], self._covariance[slot, slot], self._time or 0.0)

    def payload(self) -> tuple[Array, Array]:
        """Each tool's mass beyond the baseline's, and their covariance."""
        masses = slice(0, self._payload.stop, 4)
        return self._mean[masses], self._covariance[masses, masses]

    def shift(self, lubricant_share: Array) -> tuple[Array, Array]:
        """The relative change of a friction with this share of lubricant drag, and its sd."""
        s, d, p = self._slots[SHIFT], self._slots[DAMPING], self._covariance
        by_s = 1 + lubricant_share * self._mean[d]
        by_d = lubricant_share * (1 + self._mean[s])
        variance = by_s**2 * p[s, s] + 2 * by_s * by_d * p[s, d] + by_d**2 * p[d, d]
        return (1 + self._mean[s]) * by_s - 1, np.sqrt(np.maximum(variance, 0))

    def misfit_sd(self) -> Array:
        """How far the shift may be off because the law does not fit the present motion."""
        slots = self._slots[MISFIT]
        return np.asarray(np.sqrt(self._covariance[slots, slots] + (self._mean[slots] / 2) ** 2))

    def regressor(self, inputs: Bins) -> Array:
        rows = self._body.regressor(inputs.position, inputs.velocity, inputs.acceleration)
        return zeroed(rows)

    def relearned(self, regressor: Array) -> Array:
        """The torque by which a learned load has moved since the baseline; zero with a URDF."""
        offset = self.parameters.offset - self.baseline.parameters.offset
        return (regressor @ (self.inertial - self.baseline.inertial) + offset) * (not self.links)

    def residual(self, bins: Bins, load: Array) -> Array:
        """The torque that the joints' present condition does not explain."""
        doing = operation(bins, self.baseline.temperature, self.baseline.observed)
        return bins.torque - torque(self.parameters, doing, load)

    def learn(self, sample: Sample, regressor: Array) -> bool:
        """Take it in, unless something unknown is acting on the robot. Says whether it did."""
        bins, used = sample.bins, sample.used
        seconds = BIN * used.sum(axis=0)
        elapsed = np.inf if self._time is None else abs(bins.t[-1] - self._time)
        if COOLING_TIME < elapsed < np.inf and not self._cooled:
            self._allow_for_a_warm_start()
        doing = operation(bins, self.baseline.temperature, self.baseline.observed)
        doing = replace(doing, new=sample.new)
        self._advance(elapsed, seconds, zeroed(doing.warming[-1]), sample.hall_known)
        self._time = float(bins.t[-1])
        if not self.links and self._awaits_program(sample, paused=elapsed > PAUSE):
            return True
        if sample.hall:
            self._take_hall(sample.hall.at(float(bins.t[-1]), sample.hall_known))
        load = regressor @ self.inertial
        predicted, own_slopes, load_slope = linearise(self._mean[self._slots], doing, load)
        body_slopes = regressor * load_slope[..., None]
        body_slopes = np.concatenate([body_slopes @ self._body.attachments, body_slopes], axis=-1)
        design = design_matrix(own_slopes, body_slopes, used)
        innovation, joint = (bins.torque - predicted)[used], np.nonzero(used)[1]

        covariance = self._covariance
        whitener, shared = self._whitener(covariance, design, joint)
        payload_effect = design[:, self._payload] * self.payload_sd
        effects = innovation, payload_effect, design[:, self._slots[SHIFT]]
        test = innovation_test(*(whitener @ effect for effect in effects))
        if test.strongest > SIGNIFICANT:
            clearly_payload = test.payload > test.strongest_friction + SIGNIFICANT
            if not clearly_payload and self.doubt < DEBOUNCE_TIME:
                self.doubt += float(seconds.max())
                return False
            stepped = (test.friction > SIGNIFICANT / 2) & (not clearly_payload)
            covariance = covariance + np.diag(self._jump(FRICTION_STEP * stepped))
            if self._novel >= NEW_PROGRAM:
                covariance += self._load_step()
            self.settled, self._steps = self.settled * ~stepped, self._steps + stepped
            pulls = self._slots[PULL, self._steps > STEPS]
            covariance[pulls, pulls] += self.baseline.friction[self._steps > STEPS] ** 2
            self._steps = self._steps * (self._steps <= STEPS)
            whitener, shared = self._whitener(covariance, design, joint)
        else:
            self.doubt = max(self.doubt - float(seconds.max()) / 4, 0.0)

        gain = whitener @ shared
        change = whitener @ innovation @ gain
        if not self._fits(innovation - design @ change, joint, seconds):
            return False
        self._mean = self._mean + change
        self._covariance = covariance - gain.T @ gain
        nights = self._slots[OVERNIGHT].tolist()
        jumped = [
            allow_for_step(self._mean, self._covariance, i, SHIFT_AFTER_PAUSE) for i in nights
        ]
        low, high = self.baseline.low[:SHIFT].ravel(), self.baseline.high[:SHIFT].ravel()
        self._mean = within_bounds(
            self._mean, self._covariance, self._slots[:SHIFT].ravel(), low, high
        )
        self.settled = np.where(jumped, 0.0, self.settled) + seconds
        self._steps = self._steps * np.exp(-seconds / STEPS_TIME)
        return True

    def overnight(self) -> "Ekf":
        """A copy that has been switched off for a long time."""
        return Ekf.of(structs.replace(self.state(), time=None, doubt=0.0), self._body, True)

    def adopt(self, baseline: Baseline, joints: Mask) -> None:
        """Start these joints afresh from a baseline that differs in them alone."""
        self.baseline = baseline
        slots = np.delete(self._slots, HALL, axis=0)[:, joints].ravel()
        self._mean[slots] = self._first_mean()[slots]
        self._covariance[slots] = self._covariance[:, slots] = 0
        block = np.ix_(slots, slots)
        self._covariance[block] = self._first_covariance()[block]
        self._noise = np.where(joints, baseline.noise, self._noise)
        self.explored = self.explored * ~joints

    def start_at(self, shift: Array, joints: Mask) -> None:
        self._mean[self._slots[SHIFT, joints]] = shift[joints]

    def expect_step(self, joints: Mask) -> None:
        """Let these joints' friction change at once, as after a regreasing."""
        shifts = self._slots[SHIFT]
        self._covariance[shifts, shifts] += joints * FRICTION_STEP**2
        self.settled = self.settled * ~joints

    def expect_load(self) -> None:
        """Let a learned load change at once, as with another tool."""
        self._covariance += self._load_step()
        self.doubt, self.settled = 0.0, 0 * self.settled

    def expect_links(self, change: Array) -> None:
        """Let π move by `change`, or not: a URDF may gain a gripper long after the robot did."""
        doubt, covariance = np.outer(change, change), self.baseline.covariance.copy()
        covariance[: len(change), : len(change)] += doubt
        self.baseline = replace(self.baseline, covariance=covariance)
        self._covariance[self._inertial, self._inertial] += doubt

    def state(self) -> EkfState:
        return EkfState(
            baseline=BaselineState(**vars(self.baseline)),
            mean=self._mean.copy(),
            covariance=self._covariance.copy(),
            noise=self._noise,
            time=self._time,
            doubt=self.doubt,
            explored=self.explored,
            settled=self.settled,
            steps=self._steps,
            novel=self._novel,
            cooled=self._cooled,
        )

    @classmethod
    def of(cls, state: EkfState, body: LoadModel, same_tools: bool) -> "Ekf":
        """With other tools, the payload is found anew."""
        ekf = cls(Baseline(**structs.asdict(state.baseline)), body)
        kept = slice(None if same_tools else ekf._payload.stop - len(ekf._mean), None)
        ekf._mean[kept], ekf._covariance[kept, kept] = (
            state.mean[kept],
            state.covariance[kept, kept],
        )
        ekf._noise, ekf.doubt, ekf._novel = state.noise, state.doubt, state.novel
        ekf.explored, ekf.settled, ekf._steps = state.explored, state.settled, state.steps
        ekf._time, ekf._cooled = state.time if same_tools else None, state.cooled
        return ekf

    def _take_hall(self, hall: Hall) -> None:
        """Keep what is known of all else given the hall, and replace what is known of that."""
        own = self.hall
        slope = self._covariance[self._slots[HALL, 0]] / own.variance
        self._mean += slope * (hall.mean - own.mean)
        self._covariance += np.outer(slope, slope * (hall.variance - own.variance))

    def _allow_for_a_warm_start(self) -> None:
        """At the first cooling, since the observer had to assume that the robot began cold.

        If friction fell less than its warming would have it, the robot may have been warm all
        along. The baseline is then that much warmer, and the effect of heat is yet to be seen.
        """
        baseline, self._cooled = self.baseline, True
        prior = joint_prior(*np.ones((3, len(baseline.known))))
        unseen = 1 - self.parameters.thinning / Parameters(*prior.mean).thinning
        joints = (unseen > WARM_START) & np.isnan(baseline.temperature)
        warmer = joints * unseen * self.explored[1]
        self.baseline = replace(baseline, observed=baseline.observed + warmer)
        slots = self._slots[BY_HEAT][:, joints].ravel()
        self._mean[slots] = prior.mean[BY_HEAT][:, joints].ravel()
        self._covariance[slots] = self._covariance[:, slots] = 0
        self._covariance[slots, slots] = prior.sd[BY_HEAT][:, joints].ravel() ** 2
        self.explored = self.explored * ~joints

    def _awaits_program(self, sample: Sample, paused: bool) -> bool:
        """A learned load may be far off in a new program, and must get its chance before friction
        does. So after a pause nothing is learned until it is clear whether the program is new."""
        before = self._novel * (not paused)
        self._novel = (before + BIN * sample.used.sum()) * sample.new[sample.used].all()
        if before < NEW_PROGRAM <= self._novel:
            self._covariance += self._load_step()
        return bool(0 < self._novel < NEW_PROGRAM and not self.settled.any())

    def _load_step(self) -> Array:
        """The covariance of a learned load's change with the payload: mostly, it is scaled."""
        sd, whole = np.zeros((2, len(self._mean)))
        inertia = self._slots[ROTOR_INERTIA]
        whole[self._inertial] = LOAD_SCALE * self.baseline.inertial
        sd[self._inertial] = LOAD_STEP * self.baseline.inertial_sd
        sd[inertia] = LOAD_SCALE * self.baseline.parameters.rotor_inertia
        return np.diag(sd**2) + np.outer(whole, whole)

    def _first_mean(self) -> Array:
        empty = np.zeros(self._payload.stop)
        return np.concatenate([empty, self.baseline.inertial, self.baseline.own.ravel()])

    def _first_covariance(self) -> Array:
        covariance = np.pad(self.baseline.covariance, (self._payload.stop, 0))
        passing = self._slots[DAMPING:].ravel()
        covariance[np.ix_(passing, passing)] = self._passing_covariance(0.0, hall_known=False)
        return covariance

    def _passing_covariance(self, warmer: Array | float, hall_known: bool) -> Array:
        """What damping, temperature bias and misfit are known to, without data."""
        baseline, count = self.baseline, len(self.baseline.known)
        parts = CARRIED_PARTS * baseline.load / baseline.friction * (not self._body.links)
        heat, misfit = np.hypot(OWN_HEAT_SD, OWN_WARMING_SD * warmer), np.hypot(MISFIT_SD, parts)
        covariance = np.diag(np.ravel(np.broadcast_arrays(DAMPING_SD, heat, 0.0, misfit)) ** 2)
        covariance[2 * count : -count, 2 * count : -count] = hall_sd(hall_known) ** 2
        return covariance

    @property
    def payload_sd(self) -> Array:
        """It goes with the links' masses, which the baseline may have found to be far greater."""
        widening = self.baseline.inertial_sd / self._body.nominal_sd
        return self._body.payload_sd * (max(widening.min(), 1.0) if self._body.tools else 1.0)

    def _jump(self, shift: Array | float, payload: float = 1.0) -> Array:
        """The variances that a change of these sizes adds."""
        sd = np.zeros(len(self._mean))
        sd[self._payload], sd[self._slots[SHIFT]] = payload * self.payload_sd, shift
        return sd**2

    def _explore(self, warmer: Array, seconds: Array) -> bool:
        """Whether some joint is at a temperature that is new to it, which then becomes less so."""
        colder, hotter = warmer - self.explored
        beyond = np.array([np.minimum(colder, 0), np.maximum(hotter, 0)])
        self.explored = self.explored + beyond * seconds / EXPLORING_TIME
        return bool((abs(beyond) > WARMING_UP)[:, self.baseline.known].any())

    def _advance(self, elapsed: float, sliding: Array, warmer: Array, hall_known: bool) -> None:
        """Shift and payload wander freely; the passing states revert to zero (Gauss-Markov)."""
        passing, exploring = self._slots[DAMPING:].ravel(), self._explore(warmer, sliding)
        times = np.repeat([DAMPING_TIME, HALL_TIME, HALL_TIME, MISFIT_TIME], len(sliding))
        kept = np.exp(-elapsed / times)
        self._mean[passing] *= kept
        self._covariance[passing] *= kept[:, None]
        self._covariance[:, passing] *= kept
        fresh = (1 - np.outer(kept, kept)) * self._passing_covariance(warmer, hall_known)
        self._covariance[np.ix_(passing, passing)] += fresh
        if elapsed > PAUSE:
            variances, self.settled = self._jump(SHIFT_AFTER_PAUSE), 0 * sliding
            shifts, nights = self._slots[[SHIFT, OVERNIGHT]]
            self._mean[nights] = self._covariance[nights] = self._covariance[:, nights] = 0
            self._covariance[shifts, nights] = self._covariance[nights, shifts] = variances[shifts]
            variances[nights] = variances[shifts]
        else:
            drift = SHIFT_DRIFT * np.sqrt(sliding) * (not exploring)
            variances = self._jump(drift, PAYLOAD_DRIFT * np.sqrt(sliding.max()))
        self._covariance[np.diag_indices(len(variances))] += variances

    def _whitener(self, covariance: Array, design: Array, joint: Indices) -> tuple[Array, Array]:
        """The inverse Cholesky factor of the innovation's covariance, and H·P."""
        shared = design @ covariance
        noise = np.diag(CORRELATION * self._noise[joint] ** 2)
        return dtrtri(np.linalg.cholesky(shared @ design.T + noise), lower=True)[0], shared

    def _fits(self, error: Array, joint: Indices, seconds: Array) -> bool:
        """Whether what is left is noise. Either way, the noise level moves a little towards it."""
        squared = np.bincount(joint, error**2, len(seconds)) / np.maximum(seconds / BIN, 1)
        most, variance = (FOREIGN * self._noise) ** 2, self._noise**2
        variance += (np.minimum(squared, most) - variance) * seconds / NOISE_TIME
        floor = self.baseline.noise
        self._noise = np.clip(np.sqrt(variance), floor, MOST_NOISE * floor)
        return bool((squared <= most).all())
