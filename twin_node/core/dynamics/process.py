"""The state of a chain's extended Kalman filter, and its process model: how it moves unobserved.

The baseline's parameters are in the state with the covariance that their identification left and no
process noise. So a speed, pose or temperature that was not seen then extends the baseline, once,
and what has been seen stays as it was.
"""

from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, Mask, zeroed
from twin_node.core.dynamics.baseline import Baseline, operation
from twin_node.core.dynamics.bins import Bins
from twin_node.core.dynamics.hall import HALL_TIME, OWN_HEAT_SD, OWN_WARMING_SD, Hall, hall_sd
from twin_node.core.dynamics.joint_model import (
    BY_HEAT,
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
from twin_node.core.dynamics.layout import Layout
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
        joints = len(baseline.known)
        self.body, self.links, self.layout = body, body.links, Layout(body, joints)
        self._slots, self.baseline = self.layout.slots, baseline
        times = [DAMPING_TIME, WINDING_TIME, HALL_TIME, HALL_TIME, MISFIT_TIME]
        self._passing_times = np.repeat(times, joints)
        self._noise, self._base_known = baseline.noise, False  # Both of late.
        self.sway: Array = np.zeros(joints)  # Nm that an unmeasured base may add, in this pose.
        self.mean, self._covariance = self._first_mean(), self._first_covariance()
        self.explored: Array = np.zeros((2, joints))  # The least and the most warming, in K.
        self._time: float | None = None

    @property
    def baseline(self) -> Baseline:
        return self._baseline

    @baseline.setter
    def baseline(self, baseline: Baseline) -> None:
        self._baseline, body = baseline, self.body
        # A payload goes with the links' masses, which may have been found to be far greater.
        widening = max((baseline.inertial_sd / body.nominal_sd).min(), 1.0) if body.tools else 1.0
        self.payload_sd: Array = body.payload_sd * widening
        parts = CARRIED_PARTS * baseline.load / baseline.friction * (not self.links)
        self._program_sd = np.hypot(MISFIT_SD, np.hypot(parts, baseline.parts_sd))
        # A learned load grows with a payload just as it does with a servo's resistance.
        load = baseline.load * bool(self.links)
        self._winding_sd = baseline.constants.winding_sd(load, baseline.friction)

    @property
    def parameters(self) -> Parameters:
        return Parameters(*self.mean[self._slots])

    @property
    def inertial(self) -> Array:
        """π, with the payload."""
        return self.mean[self.layout.inertial] + self.carried

    @property
    def loaded(self) -> Array:
        """π, with the part of this move too."""
        part = self.mean[self.layout.part][: len(self.body.payload_sd)]
        return np.asarray(self.inertial + self.body.attachments @ part)

    @property
    def carried(self) -> Array:
        """The payload's part of π."""
        return self.body.attachments @ self.mean[self.layout.payload]

    @property
    def hall(self) -> Hall:
        slot = self._slots[HALL, 0]
        return Hall(self.mean[slot], self._covariance[slot, slot], self._time or 0.0)

    def gait_error(self, noise: Array) -> Array:
        """Nm that may pass for a leg's friction in another gait.

        A gait goes round one loop, so what the model misses is tied to the direction of motion and
        does not all average out.
        """
        return np.hypot(noise * GAIT_ERROR[self._base_known] * self.body.floating, self.sway)

    def payload(self) -> tuple[Array, Array]:
        """Each tool's mass beyond the baseline's, and their covariance."""
        masses = slice(self.layout.payload.start, self.layout.payload.stop, 4)
        return self.mean[masses], self._covariance[masses, masses]

    def shift(self, lubricant_share: Array) -> tuple[Array, Array]:
        """The relative change of a friction with this share of lubricant drag, and its sd."""
        s, d, p = self._slots[SHIFT], self._slots[DAMPING], self._covariance
        by_s = 1 + lubricant_share * self.mean[d]
        by_d = lubricant_share * (1 + self.mean[s])
        variance = by_s**2 * p[s, s] + 2 * by_s * by_d * p[s, d] + by_d**2 * p[d, d]
        return (1 + self.mean[s]) * by_s - 1, np.sqrt(np.maximum(variance, 0))

    def misfit_sd(self) -> Array:
        """How far the shift may be off because the law does not fit the present motion."""
        variances, misfits = self._covariance.diagonal(), self._slots[MISFIT]
        variance = np.minimum(variances[self._slots[SHIFT]], variances[misfits])
        return np.asarray(np.sqrt(variance + (self.mean[misfits] / 2) ** 2))

    def cold_sd(self, states: Array, warming: Array, unsensed: Mask) -> Array:
        """How far it may be off, in each state, because the joints are colder than at baseline."""
        own = self.layout.parameters(states)
        # A joint that seems to mind the cold little may have warmed little.
        p = own._replace(thinning=np.maximum(own.thinning, THINNING), hot_drag=0 * own.hot_drag)
        return COLD_SD * np.maximum(self._by_heat(p, warming, unsensed), 0)

    def regressor(self, inputs: Bins) -> Array:
        return zeroed(self.body.regressor(*inputs.kinematics))

    def residual(self, bins: Bins, load: Array) -> Array:
        """The torque that the joints' present condition does not explain."""
        doing = operation(bins, self.baseline.temperature, self.baseline.observed)
        return bins.torque - torque(self.parameters, doing, load)

    def start_at(self, shift: Array, joints: Mask) -> None:
        self.mean[self._slots[SHIFT, joints]] = shift[joints]

    def expect_links(self, change: Array) -> None:
        """Let π move by `change`, or not: a URDF may gain a gripper long after the robot did."""
        doubt, covariance = np.outer(change, change), self.baseline.covariance.copy()
        covariance[: len(change), : len(change)] += doubt
        self.baseline = replace(self.baseline, covariance=covariance)
        self._covariance[self.layout.inertial, self.layout.inertial] += doubt

    def _follow_base(self, inputs: Bins, rows: slice) -> None:
        self._base_known = self.body.floating and bool(np.isfinite(inputs.base[rows]).any())
        if self.body.floating and not self._base_known:
            pose, pushes = np.tile(inputs.position[rows][-1], (3, 1)), SWAY * np.eye(3, 9, 3)
            torques = self.body.torque(self.inertial, pose, 0 * pose, 0 * pose, pushes)
            self.sway = np.linalg.norm(zeroed(torques), axis=0)

    def _begin_move(self) -> None:
        """After a stop, the robot may hold another part."""
        part = self.layout.part
        self.mean[part] = self._covariance[part] = self._covariance[:, part] = 0
        torque = np.hypot(LOAD_SCALE * self.baseline.load, PICK_AND_PLACE * self.baseline.friction)
        sd = self.payload_sd if self.body.tools else torque * self.body.grips
        self._covariance[part, part] = np.diag(sd**2)

    def _keep_part(self) -> None:
        """Count it as payload from here on, or without a tool as each joint's offset."""
        part = self.layout.part
        into = self.layout.payload if self.body.tools else self._slots[OFFSET]
        for values in (self.mean, self._covariance, self._covariance.T):
            values[into] += values[part]
            values[part] = 0

    def _take_hall(self, hall: Hall) -> None:
        """Keep what is known of all else given the hall, and replace what is known of that."""
        own = self.hall
        slope = self._covariance[self._slots[HALL, 0]] / own.variance
        self.mean += slope * (hall.mean - own.mean)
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
        self.mean[slots] = prior.mean[BY_HEAT][:, joints].ravel()
        self._covariance[slots] = self._covariance[:, slots] = 0
        self._covariance[slots, slots] = prior.sd[BY_HEAT][:, joints].ravel() ** 2
        self.explored = self.explored * ~joints

    def _load_step(self) -> Array:
        """The covariance of a learned load's change with the payload: mostly, it is scaled."""
        sd, whole = np.zeros((2, len(self.mean)))
        inertia = self._slots[ROTOR_INERTIA]
        whole[self.layout.inertial] = LOAD_SCALE * self.baseline.inertial
        sd[self.layout.inertial] = LOAD_STEP * self.baseline.inertial_sd
        sd[inertia] = LOAD_SCALE * self.baseline.parameters.rotor_inertia
        return np.diag(sd**2) + np.outer(whole, whole)

    def _first_mean(self) -> Array:
        empty = np.zeros(self.layout.payload.stop)
        return np.concatenate([empty, self.baseline.inertial, self.baseline.own.ravel()])

    def _first_covariance(self) -> Array:
        covariance = np.pad(self.baseline.covariance, (self.layout.payload.stop, 0))
        passing = self.layout.passing
        covariance[passing, passing] = self._passing_covariance(0.0, hall_known=False)
        return covariance

    def _passing_covariance(self, warmer: Array | float, hall_known: bool) -> Array:
        """What damping, the temperature biases and misfit are known to, without data."""
        count, sd = len(self._noise), np.empty((5, len(self._noise)))
        heat, misfit = np.hypot(OWN_HEAT_SD, OWN_WARMING_SD * warmer), self._program_sd
        if self.body.floating:
            misfit = np.hypot(misfit, self.gait_error(self._noise) / self.baseline.friction)
        sd[0], sd[1], sd[2], sd[3], sd[4] = DAMPING_SD, self._winding_sd, heat, 0.0, misfit
        covariance = np.diag(sd.ravel() ** 2)
        covariance[3 * count : -count, 3 * count : -count] = hall_sd(hall_known) ** 2
        return covariance

    def _jump(self, shift: Array | float, payload: float = 1.0) -> Array:
        """The variances that a change of these sizes adds."""
        sd = np.zeros(len(self.mean))
        sd[self.layout.payload], sd[self._slots[SHIFT]] = payload * self.payload_sd, shift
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
        usual, whether = self.baseline, np.array([False, True], ndmin=p.shift.ndim + 1).T
        unworn = p._replace(shift=0 * p.shift)  # It cancels, except at −1, where all is zero.
        law = friction_law(unworn, whether * warming, whether & unsensed)
        then, now = law.torque(usual.speed, usual.load, 1.0)
        return np.asarray((now - then) / np.maximum(then, 1e-12))

    def _advance(self, elapsed: float, sliding: Array, warmer: Array, hall_known: bool) -> None:
        """Shift and payload wander freely; the passing states revert to zero (Gauss-Markov)."""
        passing, exploring = self.layout.passing, self._explore(warmer, sliding)
        kept = np.exp(-elapsed / self._passing_times)
        self.mean[passing] *= kept
        self._covariance[passing] *= kept[:, None]
        self._covariance[:, passing] *= kept
        fresh = (1 - kept[:, None] * kept) * self._passing_covariance(warmer, hall_known)
        self._covariance[passing, passing] += fresh
        if elapsed > PAUSE:
            variances = self._jump(SHIFT_AFTER_PAUSE)
            shifts, nights = self._slots[[SHIFT, OVERNIGHT]]
            self.mean[nights] = self._covariance[nights] = self._covariance[:, nights] = 0
            self._covariance[shifts, nights] = self._covariance[nights, shifts] = variances[shifts]
            variances[nights] = variances[shifts]
        else:
            held = exploring and self._by_heat(self.parameters, 1.0) < 0
            drift = SHIFT_DRIFT * np.sqrt(sliding) * np.logical_not(held)
            variances = self._jump(drift, PAYLOAD_DRIFT * np.sqrt(sliding.max()))
        self._covariance.flat[:: len(variances) + 1] += variances
