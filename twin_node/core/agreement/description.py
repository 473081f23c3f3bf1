"""Whether the efforts agree with the robot's description, and putting gravity back into them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, Mask, Motion, Unknown
from twin_node.core.agreement.balance import LIKE_URDF, Balance, TorqueBalance
from twin_node.core.agreement.changes import like_baseline
from twin_node.core.agreement.faults import DELAYED, FAULTS, RESCALED, UNLIKE_URDF, Fault, Outcome
from twin_node.core.agreement.verdicts import in_step, like_urdf, passive
from twin_node.core.dynamics.bins import Binner
from twin_node.core.dynamics.estimator import Estimator
from twin_node.core.dynamics.integral import interpolate
from twin_node.core.dynamics.prediction import load_rows
from twin_node.inputs.stream.steps import step_edges
from twin_node.state.schema import BalanceState

PRECISE = 0.08
"""The largest relative standard deviation at which a gain is stated."""

JUDGED_EVERY = 3
"""Steps of motion between fits while all is well. A fit rests on eight or more."""

_FAULTS = [fault for fault in FAULTS if fault.late]


class DescriptionCheck:
    def __init__(self, estimator: Estimator) -> None:
        self._estimator, joints = estimator, estimator.joints
        self._binner = Binner(np.array([joint.rest_speed for joint in joints]))
        self._balances = [
            (TorqueBalance(each.chain), each)
            for each in estimator.chains
            if each.chain.body.links and each.chain.body.nominal.any()
        ]
        self._places = {
            j: (balance, i)
            for balance, each in self._balances
            for i, j in enumerate(each.chain.columns)
        }
        self._peak = np.array([joint.peak_torque for joint in joints], float)
        self._motor = np.array([joint.config.torque_sensor == "motor" for joint in joints])
        told = [joint.config.gravity_compensated for joint in joints]
        self._told, self._open = np.array(told) == np.True_, np.array([t is None for t in told])
        self._servo: Mask = np.zeros(len(joints), bool)  # A PWM has stood for its torque.
        self._signed: Mask = np.zeros(len(joints), bool)  # A negative effort has been seen.
        self.weightless: Mask = np.zeros(len(joints), bool)  # Found to lack gravity.

    @property
    def parts(self) -> list[object]:
        """All that `judge` changes."""
        return [self, self._binner, *(balance for balance, _ in self._balances)]

    def with_gravity(self, motion: Motion) -> Array:
        """All that the motors deliver."""
        torque, lacking = np.copy(motion.torque), self._told | self.weightless
        for balance, each in self._balances:
            if lacking[columns := each.chain.columns].any():
                rows = load_rows(motion)
                gravity = balance.gravity(motion.position[rows][:, each.chain.inputs])
                gravity = interpolate(motion.t[rows], gravity, motion.t)
                torque[:, columns] += np.where(lacking[columns], gravity, 0.0)
        return torque

    def judge(self, motion: Motion, suspect: Mask) -> list[Outcome]:
        """`suspect` are the joints that have lately shown one of these faults."""
        if not self._balances:
            return []
        failed, passed = ({fault: np.zeros_like(suspect) for fault in _FAULTS} for _ in range(2))
        gains, delays = np.full((2, len(suspect)), np.nan)
        self._signed = self._signed | (motion.torque < 0).any(axis=0)
        # Until its baseline has found a servo's scale and back-EMF, only its PWM's sign is judged.
        self._servo = servo = np.asarray(np.isfinite(motion.pwm).any(axis=0))
        if (raw := servo & ~self._estimator.fit.known).any():
            pwm = np.where(motion.enabled == 0, np.nan, motion.pwm)
            motion = replace(motion, torque=np.where(raw, pwm, motion.torque))
        bins, steps = self._binner.add(motion), len(step_edges(motion.t)) - 1
        for balance, each in self._balances:
            columns, baseline = each.chain.columns, each.ekf.baseline if each.ekf else None
            if not motion.dt[0]:  # The driver may have been changed in the pause.
                balance.moments[balance.known] = 0
            slid = balance.update(bins, baseline)
            if not (slid.any() and self._signed.any()):  # Without a sign, nothing balances.
                continue
            balance.unjudged += steps
            if balance.unjudged < JUDGED_EVERY and not suspect[columns].any():
                continue
            fit, balance.unjudged = balance.fit(), 0
            if not (baseline or servo[columns].any()) and self._finds_no_gravity(balance, fit):
                continue
            verdicts, delays[columns] = in_step(fit)
            verdicts |= passive(fit, baseline, self._motor[columns])
            verdicts |= like_urdf(fit, ~balance.known & ~servo[columns], self._peak[columns])
            gains[columns] = _precise(fit)
            if baseline:
                more, gain = like_baseline(balance, fit, baseline, bool(suspect[columns].any()))
                verdicts |= more
                gains[columns] = np.where(balance.known, gain, gains[columns])
            for fault, (wrong, judged) in verdicts.items():
                failed[fault][columns], passed[fault][columns] = wrong & judged, ~wrong & judged

        def cure(j: int) -> str:
            setting = self._estimator.joints[j].config.torque_per_effort / gains[j]
            words = f"{gains[j]:.2g} times its due; try `torque_per_effort: {setting:.3g}`"
            if self._servo[j]:
                words = f"{gains[j]:.2g} times its due; check the servo's voltage and PWM scale"
            return words if np.isfinite(setting) else ""

        details: dict[Fault, Callable[[int], str]] = {
            UNLIKE_URDF: lambda j: "gravity acts the other way" if gains[j] < 0 else cure(j),
            RESCALED: cure,
            DELAYED: lambda j: f"by {delays[j]:.1g} s",
        }
        return [Outcome(f, failed[f], passed[f], details.get(f, lambda _: "")) for f in _FAULTS]

    def gains(self) -> list[float | Unknown]:
        """Each joint's effort over what its load calls for."""
        fits = {balance: balance.fit() for balance, _ in self._balances}
        return [self._gain(j, fits) for j in range(len(self._peak))]

    def _gain(self, j: int, fits: dict[TorqueBalance, Balance]) -> float | Unknown:
        joint = self._estimator.joints[j]
        if j not in self._places:
            return Unknown(joint.unmodelled or "that takes a URDF with masses")
        if self._told[j] or self.weightless[j]:
            return Unknown("it lacks gravity, which is the measure")
        if self._servo[j]:
            return Unknown("it is a servo, whose scale the baseline finds")
        balance, i = self._places[j]
        fit = fits[balance]
        if np.isfinite(gain := float(_precise(fit)[i])):
            return gain
        if fit.heavy[i] and fit.gain.below(LIKE_URDF[0])[i]:
            return Unknown(
                "it does not follow the URDF's load. Check the joints' order and zero pose, "
                "`gravity` and the masses"
            )
        return Unknown("its load does not show in this motion")

    def forget(self, joints: Mask) -> None:
        for balance, each in self._balances:
            balance.moments[joints[each.chain.columns]] = 0

    def state(self, j: int) -> BalanceState | None:
        if j not in self._places:
            return None
        balance, i = self._places[j]
        flags = balance.known[i], self._signed[j], self.weightless[j]
        return BalanceState(balance.moments[i].copy(), balance.fingerprint, *map(bool, flags))

    def load(self, j: int, state: BalanceState) -> bool:
        """Returns whether it is still of this description and these settings."""
        self._signed[j], self.weightless[j] = state.signed, state.weightless and self._open[j]
        balance, i = self._places.get(j, (None, 0))
        if not balance or state.fingerprint != balance.fingerprint:
            return False
        balance.moments[i], balance.known[i] = state.moments, state.known
        return True

    def _finds_no_gravity(self, balance: TorqueBalance, fit: Balance) -> bool:
        columns = balance.chain.columns
        found = np.zeros_like(self.weightless)
        found[columns] = balance.weightless(fit)
        found &= self._open & ~self.weightless & (not balance.chain.body.floating)
        self.weightless = self.weightless | found
        self.forget(found)
        self._estimator.discard(found)
        return bool(found.any())


def _precise(fit: Balance) -> Array:
    return np.where(fit.gain.sd < PRECISE * abs(fit.gain.value), fit.gain.value, np.nan)
