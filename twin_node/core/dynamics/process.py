"""The state of a chain's extended Kalman filter, and its process model: how it moves unobserved.

The state is (part, payload, π, own parameters). The baseline's parameters are in it with the
covariance that their identification left and no process noise. So a speed, pose or temperature
that was not seen then extends the baseline, once, and what has been seen stays as it was.
"""

from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, Mask, zeroed
from twin_node.core.dynamics.baseline import Baseline, operation
from twin_node.core.dynamics.bins import Bins
from twin_node.core.dynamics.hall import HALL_TIME, OWN_HEAT_SD, OWN_WARMING_SD, Hall, hall_sd
from twin_node.core.dynamics.joint_model import (
    BY_HEAT,
    COUNT,
    DAMPING,
    HALL,
    MISFIT,
    OFFSET,
    OVERNIGHT,
    ROTOR_INERTIA,
    SHIFT,
    Parameters,
    friction_law,
    torque,
)
from twin_node.core.dynamics.parts import PICK_AND_PLACE
from twin_node.core.dynamics.priors import THINNING, joint_prior
from twin_node.core.dynamics.servo_model import WINDING_TIME
from twin_node.model.load import LoadModel

SHIFT_DRIFT = 0.0015
"""Per √s of motion. With a real joint's noise, the filter then settles in about half a minute."""

WARMING_UP, EXPLORING_TIME = 0.1, 120.0
"""K by which a joint must be beyond the temperatures that it has spent so many seconds at. Its
shift is then held, since the data could not part it from how friction answers to heat: unless
that answer is a rise, which is likelier to be wear."""

SHIFT_AFTER_PAUSE = 0.05
"""How far friction may have moved by the time that a robot starts again."""

DAMPING_SD, DAMPING_TIME = 0.06, 900.0
"""One joint's grease wanders by this share over about its thermal time constant, in s."""

MISFIT_SD, MISFIT_TIME = 0.03, 600.0
"""A real joint's friction departs from the law by this share in another program, of so many s."""

COLD_SD = 0.25
"""Of the friction that cold adds. That is extrapolated from warm-ups, in which a joint that warms
more cannot be told from one whose grease thins more."""

CARRIED_PARTS = 0.04
"""Of a learned load: what parts that are carried one way only can add to that."""

GAIT_ERROR = {True: 0.5, False: 1.0}
"""Of a leg's residual: what may pass for friction, with an IMU and without. Much of it is ringing,
whereas all that the base does is in step with the gait."""

SWAY = 0.6
"""m/s² of a base's acceleration that are in step with a joint's direction: a fifth of a trot's."""

PAYLOAD_DRIFT = 0.0005
"""Per √s of motion, as a share of an unknown payload: hoses fill, cables shift."""

LOAD_SCALE, LOAD_STEP = 0.3, 0.05
"""How far a payload moves a learned load: as a whole, and each term, as a share of its prior."""

PAUSE = 30.0
"""Seconds without learning after which anything may have been done to the robot."""

WARM_START = 0.25
"""The share of the usual fall in friction that a first run must lack, to have begun warm."""


class Process:
    """What is known of one chain, as a normal distribution."""

    def __init__(self, baseline: Baseline, body: LoadModel) -> None:
        self.baseline, self._body, self.links = baseline, body, body.links
        self._part = slice(len(body.payload_sd) or len(baseline.known))
        self._payload = slice(self._part.stop, self._part.stop + len(body.payload_sd))
        self._inertial = slice(self._payload.stop, self._payload.stop + len(baseline.inertial))
        self._own = slice(self._inertial.stop, None)
        joints = len(baseline.known)
        self._slots = self._own.start + np.arange(COUNT * joints).reshape(COUNT, joints)
        self._noise, self._base_known = baseline.noise, False  # Both of late.
        self.sway: Array = np.zeros(joints)  # Nm that an unmeasured base may add, in this pose.
        self._mean, self._covariance = self._first_mean(), self._first_covariance()
        self.explored: Array = np.zeros((2, joints))  # The least and the most warming, in K.
        self._time: float | None = None

    @property
    def parameters(self) -> Parameters:
        return Parameters(*self._mean[self._slots])

    @property
    def inertial(self) -> Array:
        """π, with the payload."""
        return self._mean[self._inertial] + self.carried

    @property
    def loaded(self) -> Array:
        """π, with the part of this move too."""
        part = self._mean[self._part][: len(self._body.payload_sd)]
        return np.asarray(self.inertial + self._body.attachments @ part)

    @property
    def carried(self) -> Array:
        """The payload's part of π."""
        return self._body.attachments @ self._mean[self._payload]

    @property
    def hall(self) -> Hall:
        slot = self._slots[HALL, 0]
        return Hall(self._mean[slot], self._covariance[slot, slot], self._time or 0.0)

    def gait_error(self, noise: Array) -> Array:
        """Nm that may pass for a leg's friction in another gait.

        A gait goes round one loop, so what the model misses is tied to the direction of motion and
        does not all average out.
        """
        return np.hypot(noise * GAIT_ERROR[self._base_known] * self._body.floating, self.sway)

    def payload(self) -> tuple[Array, Array]:
        """Each tool's mass beyond the baseline's, and their covariance."""
        masses = slice(self._payload.start, self._payload.stop, 4)
        return self._mean[masses], self._covariance[masses, masses]

    def part_load(self, regressor: Array, new: Mask | bool) -> Array:
        """The torque of this move's part, in `new` motion. Elsewhere, an earlier pass holds it."""
        return np.asarray(self._part_effect(regressor) @ self._mean[self._part] * new)

    def shift(self, lubricant_share: Array) -> tuple[Array, Array]:
        """The relative change of a friction with this share of lubricant drag, and its sd."""
        s, d, p = self._slots[SHIFT], self._slots[DAMPING], self._covariance
        by_s = 1 + lubricant_share * self._mean[d]
        by_d = lubricant_share * (1 + self._mean[s])
        variance = by_s**2 * p[s, s] + 2 * by_s * by_d * p[s, d] + by_d**2 * p[d, d]
        return (1 + self._mean[s]) * by_s - 1, np.sqrt(np.maximum(variance, 0))

    def misfit_sd(self) -> Array:
        """How far the shift may be off because the law does not fit the present motion."""
        variance = np.diag(self._covariance)[self._slots[[SHIFT, MISFIT]]].min(axis=0)
        return np.asarray(np.sqrt(variance + (self.parameters.misfit / 2) ** 2))

    def cold_sd(self, bins: Bins) -> Array:
        """How far it may be off because the joints are colder than at baseline."""
        doing = operation(bins[-1:], self.baseline.temperature, self.baseline.observed)
        own = self.parameters  # A joint that seems to mind the cold little may have warmed little.
        p = own._replace(thinning=np.maximum(own.thinning, THINNING), hot_drag=0 * own.hot_drag)
        added = self._by_heat(p, zeroed(doing.warming), doing.unsensed)
        return COLD_SD * np.maximum(added, 0)

    def regressor(self, inputs: Bins) -> Array:
        return zeroed(self._body.regressor(*inputs.kinematics))

    def relearned(self, regressor: Array) -> Array:
        """The torque by which a learned load has moved since the baseline; zero with a URDF."""
        offset = self.parameters.offset - self.baseline.parameters.offset
        return (regressor @ (self.inertial - self.baseline.inertial) + offset) * (not self.links)

    def residual(self, bins: Bins, load: Array) -> Array:
        """The torque that the joints' present condition does not explain."""
        doing = operation(bins, self.baseline.temperature, self.baseline.observed)
        return bins.torque - torque(self.parameters, doing, load)

    def start_at(self, shift: Array, joints: Mask) -> None:
        self._mean[self._slots[SHIFT, joints]] = shift[joints]

    def expect_links(self, change: Array) -> None:
        """Let π move by `change`, or not: a URDF may gain a gripper long after the robot did."""
        doubt, covariance = np.outer(change, change), self.baseline.covariance.copy()
        covariance[: len(change), : len(change)] += doubt
        self.baseline = replace(self.baseline, covariance=covariance)
        self._covariance[self._inertial, self._inertial] += doubt

    def _follow_base(self, inputs: Bins) -> None:
        self._base_known = bool(np.isfinite(inputs.base).any())
        if self._body.floating and not self._base_known:
            pose, pushes = np.tile(inputs.position[-1], (3, 1)), SWAY * np.eye(3, 9, 3)
            torques = self._body.regressor(pose, 0 * pose, 0 * pose, pushes) @ self.inertial
            self.sway = np.linalg.norm(zeroed(torques), axis=0)

    def _begin_move(self) -> None:
        """After a stop, the robot may hold another part."""
        part = self._part
        self._mean[part] = self._covariance[part] = self._covariance[:, part] = 0
        torque = np.hypot(LOAD_SCALE * self.baseline.load, PICK_AND_PLACE * self.baseline.friction)
        sd = self.payload_sd if self._body.tools else torque * self._body.grips
        self._covariance[part, part] = np.diag(sd**2)

    def _keep_part(self) -> None:
        """Count it as payload from here on, or without a tool as each joint's offset."""
        part = self._part
        into = self._payload if self._body.tools else self._slots[OFFSET]
        for values in (self._mean, self._covariance, self._covariance.T):
            values[into] += values[part]
            values[part] = 0

    def _part_effect(self, regressor: Array) -> Array:
        """Without a tool to hang it on, a part is a constant torque on each joint."""
        return regressor @ self._body.attachments if self._body.tools else np.eye(self._part.stop)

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
        baseline = self.baseline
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
        """What damping, the temperature biases and misfit are known to, without data."""
        baseline, count = self.baseline, len(self.baseline.known)
        parts = CARRIED_PARTS * baseline.load / baseline.friction * (not self._body.links)
        parts = np.hypot(
            np.hypot(parts, baseline.parts_sd), self.gait_error(self._noise) / baseline.friction
        )
        heat, misfit = np.hypot(OWN_HEAT_SD, OWN_WARMING_SD * warmer), np.hypot(MISFIT_SD, parts)
        # A learned load grows with a payload just as it does with a servo's resistance.
        winding = baseline.constants.winding_sd(baseline.load * bool(self.links), baseline.friction)
        covariance = np.diag(
            np.ravel(np.broadcast_arrays(DAMPING_SD, winding, heat, 0.0, misfit)) ** 2
        )
        covariance[3 * count : -count, 3 * count : -count] = hall_sd(hall_known) ** 2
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

    def _by_heat(
        self, p: Parameters, warming: Array | float, unsensed: Mask | bool = False
    ) -> Array:
        """The share by which so much warming moves friction, at the usual speed and load."""
        usual, each = self.baseline, np.ones_like(self.baseline.speed)
        whether = np.array([[False], [True]])
        unworn = p._replace(shift=0 * each)  # The shift cancels, except at −1, where all is zero.
        law = friction_law(unworn, whether * warming, whether & unsensed)
        then, now = law.torque(usual.speed, usual.load, each)
        return np.asarray((now - then) / np.maximum(then, 1e-12))

    def _advance(self, elapsed: float, sliding: Array, warmer: Array, hall_known: bool) -> None:
        """Shift and payload wander freely; the passing states revert to zero (Gauss-Markov)."""
        passing, exploring = self._slots[DAMPING:].ravel(), self._explore(warmer, sliding)
        times = np.repeat(
            [DAMPING_TIME, WINDING_TIME, HALL_TIME, HALL_TIME, MISFIT_TIME], len(sliding)
        )
        kept = np.exp(-elapsed / times)
        self._mean[passing] *= kept
        self._covariance[passing] *= kept[:, None]
        self._covariance[:, passing] *= kept
        fresh = (1 - np.outer(kept, kept)) * self._passing_covariance(warmer, hall_known)
        self._covariance[np.ix_(passing, passing)] += fresh
        if elapsed > PAUSE:
            variances = self._jump(SHIFT_AFTER_PAUSE)
            shifts, nights = self._slots[[SHIFT, OVERNIGHT]]
            self._mean[nights] = self._covariance[nights] = self._covariance[:, nights] = 0
            self._covariance[shifts, nights] = self._covariance[nights, shifts] = variances[shifts]
            variances[nights] = variances[shifts]
        else:
            held = exploring and self._by_heat(self.parameters, 1.0) < 0
            drift = SHIFT_DRIFT * np.sqrt(sliding) * np.logical_not(held)
            variances = self._jump(drift, PAYLOAD_DRIFT * np.sqrt(sliding.max()))
        self._covariance[np.diag_indices(len(variances))] += variances
