"""Estimates a chain's friction and payload: an extended Kalman filter (EKF) around its baseline.

The state is (payload, π, own parameters). The baseline's parameters are in it with the
covariance that their identification left, so a speed, pose or temperature that was not seen then
is learned as part of the baseline, and raises the shift's sd rather than reading as wear.
"""

from dataclasses import replace
from typing import Literal

import numpy as np
from msgspec.structs import asdict
from scipy.linalg import solve_triangular

from twin_node.common.signals import Array, Indices, Mask
from twin_node.core.dynamics.baseline import CORRELATION, Baseline, operation
from twin_node.core.dynamics.bins import BIN, Bins
from twin_node.core.dynamics.innovation import FRICTION_STEP, innovation_test
from twin_node.core.dynamics.joint_model import (
    COUNT,
    DAMPING,
    SHIFT,
    TEMPERATURE_BIAS,
    Parameters,
    design_matrix,
    linearise,
)
from twin_node.model.load import LoadModel
from twin_node.state.schema import BaselineState, EkfState

SHIFT_DRIFT = 0.0015
"""Per √s of motion. With a real joint's noise, the filter then settles in about half a minute."""

SHIFT_AFTER_PAUSE = 0.05
"""How far friction may have moved by the time that a robot starts again."""

DAMPING_SD, DAMPING_TIME = 0.06, 900.0
"""One joint's grease wanders by this share over about its thermal time constant, in s."""

TEMPERATURE_BIAS_SD, TEMPERATURE_BIAS_TIME = 0.2, 7200.0
"""A hall is up to 10 K colder or warmer than assumed, for hours, and for all joints alike."""

PAYLOAD_DRIFT = 0.0005
"""Per √s of motion, as a share of an unknown payload: hoses fill, cables shift."""

BASELINE_MEMORY = 6 * 3600.0
"""Seconds of motion over which refinements of the baseline fade, so that months of one program
do not outvote the varied motion that it was identified from."""

PAUSE = 30.0
"""Seconds without learning after which anything may have been done to the robot."""

SIGNIFICANT = 6.0
"""Log odds above which a sudden change is taken seriously (400 to 1)."""

MISFIT = 4.0
"""A joint's RMS error, in units of its noise, above which something else is acting on it."""

DEBOUNCE_TIME = 5.0
"""Seconds for which the innovation test must fire before it may be friction. A push ends sooner."""

MOST_NOISE = 4.0
"""How many times noisier than at baseline a new program may be found to be."""

NOISE_TIME = 20.0
"""Seconds of motion over which that is learned."""


class Ekf:
    """The present condition of one chain."""

    def __init__(self, baseline: Baseline, body: LoadModel) -> None:
        self.baseline, self._body = baseline, body
        self._payload = slice(len(body.payload_sd))
        self._inertial = slice(self._payload.stop, self._payload.stop + len(baseline.inertial))
        self._own = slice(self._inertial.stop, None)
        joints = len(baseline.known)
        self._slots = self._own.start + np.arange(COUNT * joints).reshape(COUNT, joints)
        self._mean, self._covariance = self._resting_mean(), self._resting_covariance()
        self._noise, self._doubt = baseline.noise, 0.0
        self._time: float | None = None

    @property
    def parameters(self) -> Parameters:
        return Parameters(*self._mean[self._slots])

    @property
    def inertial(self) -> Array:
        """π, with the payload."""
        return self._mean[self._inertial] + self._body.attachments @ self._mean[self._payload]

    def payload(self) -> tuple[Array, Array]:
        """Each tool's mass beyond the baseline's, and their covariance."""
        masses = slice(0, self._payload.stop, 4)
        return self._mean[masses], self._covariance[masses, masses]

    def shift(self, lubricant_share: Array | float) -> tuple[Array, Array]:
        """The relative change of a friction with this share of lubricant drag, and its sd."""
        s, d, p = self._slots[SHIFT], self._slots[DAMPING], self._covariance
        by_s = 1 + lubricant_share * self._mean[d]
        by_d = lubricant_share * (1 + self._mean[s])
        variance = by_s**2 * p[s, s] + 2 * by_s * by_d * p[s, d] + by_d**2 * p[d, d]
        return (1 + self._mean[s]) * by_s - 1, np.sqrt(np.maximum(variance, 0))

    def learn(self, bins: Bins, regressor: Array, used: Mask) -> Literal["learned", "contact"]:
        """Take in up to a second of bins, unless something unknown is acting on the robot."""
        seconds = BIN * used.sum(axis=0)
        self._advance(float(bins.t[-1]), seconds)
        doing = operation(bins, self.baseline.temperature, self.baseline.observed)
        load = regressor @ self.inertial
        predicted, own_slopes, load_slope = linearise(self._mean[self._slots], doing, load)
        body_slopes = regressor * load_slope[..., None]
        body_slopes = np.concatenate([body_slopes @ self._body.attachments, body_slopes], axis=-1)
        design = design_matrix(own_slopes, body_slopes, used)
        innovation, joint = (bins.torque - predicted)[used], np.nonzero(used)[1]

        covariance = self._covariance
        root, shared = self._whitener(covariance, design, joint)
        payload_effect = design[:, self._payload] * self._body.payload_sd
        effects = innovation, payload_effect, design[:, self._slots[SHIFT]]
        test = innovation_test(*(solve_triangular(root, e, lower=True) for e in effects))
        if test.strongest > SIGNIFICANT:
            clearly_payload = test.payload > test.strongest_friction + SIGNIFICANT
            if not clearly_payload and self._doubt < DEBOUNCE_TIME:
                self._doubt += float(seconds.max())
                return "contact"
            stepped = (test.friction > SIGNIFICANT / 2) & (not clearly_payload)
            covariance = covariance + self._jump(FRICTION_STEP * stepped)
            root, shared = self._whitener(covariance, design, joint)
        else:
            self._doubt = max(self._doubt - float(seconds.max()) / 4, 0.0)

        gain = solve_triangular(root, shared, lower=True)
        change = solve_triangular(root, innovation, lower=True) @ gain
        if not self._fits(innovation - design @ change, joint, seconds):
            return "contact"
        self._mean = self._mean + change
        self._covariance = covariance - gain.T @ gain
        self._keep_in_bounds()
        return "learned"

    def adopt(self, baseline: Baseline, joints: Mask) -> None:
        """Start these joints afresh from a baseline that differs in them alone."""
        self.baseline = baseline
        slots = self._slots[:, joints].ravel()
        self._mean[slots] = self._resting_mean()[slots]
        self._covariance[slots] = self._covariance[:, slots] = 0
        block = np.ix_(slots, slots)
        self._covariance[block] = self._resting_covariance()[block]
        self._noise = np.where(joints, baseline.noise, self._noise)

    def start_at(self, shift: Array, joints: Mask) -> None:
        self._mean[self._slots[SHIFT, joints]] = shift[joints]

    def expect_step(self, joints: Mask) -> None:
        """Let these joints' friction change at once, as after a regreasing."""
        shifts = self._slots[SHIFT]
        self._covariance[shifts, shifts] += joints * FRICTION_STEP**2

    def expect_links(self, change: Array) -> None:
        """Let π move by `change`, or not: a URDF may gain a gripper long after the robot did."""
        doubt, covariance = np.outer(change, change), self.baseline.covariance.copy()
        covariance[: len(change), : len(change)] += doubt
        self.baseline = replace(self.baseline, covariance=covariance)
        self._covariance[self._inertial, self._inertial] += doubt

    def state(self) -> EkfState:
        estimate = self._mean.copy(), self._covariance.copy(), self._noise
        return EkfState(BaselineState(**vars(self.baseline)), *estimate, self._time, self._doubt)

    @classmethod
    def of(cls, state: EkfState, body: LoadModel, same_tools: bool) -> "Ekf":
        """With other tools, the payload is found anew."""
        ekf = cls(Baseline(**asdict(state.baseline)), body)
        kept = slice(None if same_tools else ekf._payload.stop - len(ekf._mean), None)
        ekf._mean[kept], ekf._covariance[kept, kept] = (
            state.mean[kept],
            state.covariance[kept, kept],
        )
        ekf._noise, ekf._doubt = state.noise, state.doubt
        ekf._time = state.time if same_tools else None
        return ekf

    def _keep_in_bounds(self) -> None:
        """Move to the most probable state in which no coefficient is beyond its bounds.

        Merely clipping one would raise the baseline's level, and the shift would sink to match.
        """
        slots, baseline = self._slots[:SHIFT].ravel(), self.baseline
        low, high = baseline.low[:SHIFT].ravel(), baseline.high[:SHIFT].ravel()
        held, mean = np.zeros(len(slots), bool), self._mean
        edge = np.clip(mean[slots], low, high)
        while (beyond := ~held & ((mean[slots] < low) | (mean[slots] > high))).any():
            edge[beyond], held = np.clip(mean[slots], low, high)[beyond], held | beyond
            shared = self._covariance[:, slots[held]]
            excess = self._mean[slots[held]] - edge[held]
            mean = self._mean - shared @ np.linalg.lstsq(shared[slots[held]], excess, rcond=None)[0]
        mean[slots] = np.clip(mean[slots], low, high)
        self._mean = mean

    def _resting_mean(self) -> Array:
        empty = np.zeros(self._payload.stop)
        return np.concatenate([empty, self.baseline.inertial, self.baseline.own.ravel()])

    def _resting_covariance(self) -> Array:
        """What the reverting states are known to, without any data since the baseline."""
        covariance = np.pad(self.baseline.covariance, (self._payload.stop, 0))
        covariance[self._slots[DAMPING], self._slots[DAMPING]] = DAMPING_SD**2
        covariance[np.ix_(self._slots[TEMPERATURE_BIAS], self._slots[TEMPERATURE_BIAS])] = (
            TEMPERATURE_BIAS_SD**2
        )
        return covariance

    def _jump(self, shift: Array | float, payload: float = 1.0) -> Array:
        """The covariance that a change of these sizes adds."""
        sd = np.zeros(len(self._mean))
        sd[self._payload], sd[self._slots[SHIFT]] = payload * self._body.payload_sd, shift
        return np.diag(sd**2)

    def _advance(self, time: float, sliding: Array) -> None:
        """Shift and payload wander freely; all else reverts to the baseline (Gauss-Markov)."""
        elapsed = np.inf if self._time is None else abs(time - self._time)
        self._time, moving = time, float(sliding.max())
        kept = np.full(len(self._mean), np.exp(-moving / BASELINE_MEMORY))
        kept[self._payload] = kept[self._slots[SHIFT]] = 1
        kept[self._slots[DAMPING]] = np.exp(-elapsed / DAMPING_TIME)
        kept[self._slots[TEMPERATURE_BIAS]] = np.exp(-elapsed / TEMPERATURE_BIAS_TIME)
        resting, both_kept = self._resting_mean(), np.outer(kept, kept)
        self._mean = resting + kept * (self._mean - resting)
        self._covariance = both_kept * self._covariance + (1 - both_kept) * (
            self._resting_covariance()
        )
        if elapsed > PAUSE:
            self._covariance += self._jump(SHIFT_AFTER_PAUSE)
        else:
            drift = SHIFT_DRIFT * np.sqrt(sliding), PAYLOAD_DRIFT * np.sqrt(moving)
            self._covariance += self._jump(*drift)

    def _whitener(self, covariance: Array, design: Array, joint: Indices) -> tuple[Array, Array]:
        """The Cholesky factor of the innovation's covariance, and H·P."""
        shared = design @ covariance
        noise = np.diag(CORRELATION * self._noise[joint] ** 2)
        return np.linalg.cholesky(shared @ design.T + noise), shared

    def _fits(self, error: Array, joint: Indices, seconds: Array) -> bool:
        """Whether what is left is noise. Either way, the noise level moves a little towards it."""
        squared = np.bincount(joint, error**2, len(seconds)) / np.maximum(seconds / BIN, 1)
        most, variance = (MISFIT * self._noise) ** 2, self._noise**2
        variance += (np.minimum(squared, most) - variance) * seconds / NOISE_TIME
        floor = self.baseline.noise
        self._noise = np.clip(np.sqrt(variance), floor, MOST_NOISE * floor)
        return bool((squared <= most).all())
