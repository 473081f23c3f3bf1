"""One chain's way from its first motion, through a baseline, to a tracked condition."""

import hashlib
from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, Mask, Snapshot
from twin_node.core.dynamics.baseline import Baseline
from twin_node.core.dynamics.bins import BIN, Bins
from twin_node.core.dynamics.collector import BaselineCollector
from twin_node.core.dynamics.ekf import Ekf
from twin_node.core.dynamics.identify import identify
from twin_node.model.robot import Chain

USES = ("baseline", "learned", "standstill", "saturation", "contact", "missing")
"""What can become of a joint's samples."""

SATURATION = 0.98
"""Share of the peak torque from which a drive is taken to be at its limit."""


class ChainEstimator:
    """Gathers a baseline for each joint that lacks a reference, and tracks the others."""

    def __init__(self, chain: Chain, saved: Snapshot | None = None) -> None:
        self.chain = chain
        joints = chain.joints
        self._explainable = np.array([not joint.unmodelled for joint in joints])
        self._peak = np.array([joint.config.ratings.peak_torque or np.inf for joint in joints])
        self._declared = False

        saved = saved or {}
        self.collector = BaselineCollector(len(joints), saved.get("baseline"))
        self.ekf: Ekf | None = None
        if "reference" in saved:
            self.ekf = Ekf(Baseline(**saved["reference"]), chain.body, saved["tracker"])

    @property
    def known(self) -> Mask:
        """The joints that have a reference."""
        return self.ekf.baseline.known if self.ekf else np.zeros_like(self._explainable)

    def learn(self, bins: Bins) -> Array:
        """Take in this chain's bins. Returns the seconds that went to each of `USES`, by joint."""
        moving = np.isfinite(bins.velocity + bins.acceleration)
        if self.chain.body.links:
            moving &= np.isfinite(bins.position)
        whole = moving.all(axis=1, keepdims=True) & np.isfinite(bins.torque) & self._explainable
        saturated = whole & (abs(bins.torque) >= SATURATION * self._peak)
        sliding = whole & ~saturated & (bins.direction != 0)
        tracked, gathered = sliding & self.known, sliding & ~self.known

        load, contact = np.zeros_like(bins.torque), False
        if self.ekf and sliding.any():
            regressor = self.chain.body.regressor(bins.position, bins.velocity, bins.acceleration)
            regressor = np.nan_to_num(regressor)
            if tracked.any():
                contact = self.ekf.learn(bins, regressor, tracked) == "contact"
            load = regressor @ self.ekf.inertial
        if gathered.any() and not contact:
            self.collector.add(replace(bins, direction=bins.direction * gathered), load)
            if not self._declared and (self.ekf or self.collector.complete()):
                self._identify(self.collector.covered())

        still = whole & ~saturated & ~sliding
        kept = not contact
        uses = gathered & kept, tracked & kept, still, saturated, sliding & contact, ~whole
        return np.asarray(BIN * np.sum(uses, axis=1))

    def begin_baseline(self) -> None:
        """Forget the reference, and gather until `close_baseline`."""
        self.forget(np.ones_like(self.known))
        self._declared = True

    def close_baseline(self) -> None:
        self._declared = False
        self._identify(self.collector.usable())

    def forget(self, joints: Mask) -> None:
        """Let these joints make a new reference from their next motion."""
        self.collector.forget(joints)
        if self.ekf and (remaining := self.known & ~joints).any():
            self.ekf.baseline = replace(self.ekf.baseline, known=remaining)
        else:
            self.ekf = None

    def snapshot(self) -> Snapshot:
        saved = {"baseline": self.collector.snapshot()}
        if self.ekf:
            saved |= {"reference": vars(self.ekf.baseline), "tracker": self.ekf.snapshot()}
        return saved

    def _identify(self, joints: Mask) -> None:
        if not joints.any():
            return
        bins, load = self.collector.gathered()
        used, body = (bins.direction != 0) & joints, self.chain.body
        if self.ekf:
            late = identify(bins, used, body, known_load=load)
            self.ekf.adopt(self.ekf.baseline.adopting(late, joints), joints)
            self.collector.forget(joints)
        else:
            self.ekf = Ekf(identify(bins, used, body), body)
            self.collector.forget(np.ones_like(joints))  # The others' bins lack their load.


def fingerprint(chain: Chain) -> str:
    """Changes with anything that makes a reference meaningless, and with nothing else."""
    gains = [
        (joint.name, own.gear_ratio, own.torque_per_effort, own.torque_per_ampere, joint.rotary)
        for joint in chain.joints
        for own in [joint.config]
    ]
    body = chain.body
    numbers = np.concatenate([body.nominal, body.geometry, body.attachments.ravel()])
    rounded = (np.round(numbers, 5) + 0.0).tolist()  # Adding zero turns -0.0 into 0.0.
    return hashlib.sha256(repr((gains, rounded)).encode()).hexdigest()[:16]
