"""One chain's way from its first motion, through a baseline, to a tracked condition."""

import hashlib
from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, Mask, Snapshot
from twin_node.core.dynamics.baseline import Baseline
from twin_node.core.dynamics.bins import BIN, Bins
from twin_node.core.dynamics.identify import identify
from twin_node.core.dynamics.reference import Reference
from twin_node.core.dynamics.tracker import Tracker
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
        self.baseline = Baseline(len(joints), saved.get("baseline"))
        self.tracker: Tracker | None = None
        if "reference" in saved:
            self.tracker = Tracker(Reference(**saved["reference"]), chain.body, saved["tracker"])

    @property
    def known(self) -> Mask:
        """The joints that have a reference."""
        return self.tracker.reference.known if self.tracker else np.zeros_like(self._explainable)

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
        if self.tracker and sliding.any():
            regressor = self.chain.body.regressor(bins.position, bins.velocity, bins.acceleration)
            regressor = np.nan_to_num(regressor)
            if tracked.any():
                contact = self.tracker.learn(bins, regressor, tracked) == "contact"
            load = regressor @ self.tracker.inertial
        if gathered.any() and not contact:
            self.baseline.add(replace(bins, direction=bins.direction * gathered), load)
            if not self._declared and (self.tracker or self.baseline.complete()):
                self._identify(self.baseline.covered())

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
        self._identify(self.baseline.usable())

    def forget(self, joints: Mask) -> None:
        """Let these joints make a new reference from their next motion."""
        self.baseline.forget(joints)
        if self.tracker and (remaining := self.known & ~joints).any():
            self.tracker.reference = replace(self.tracker.reference, known=remaining)
        else:
            self.tracker = None

    def snapshot(self) -> Snapshot:
        saved = {"baseline": self.baseline.snapshot()}
        if self.tracker:
            saved |= {"reference": vars(self.tracker.reference), "tracker": self.tracker.snapshot()}
        return saved

    def _identify(self, joints: Mask) -> None:
        if not joints.any():
            return
        bins, load = self.baseline.gathered()
        used, body = (bins.direction != 0) & joints, self.chain.body
        if self.tracker:
            late = identify(bins, used, body, known_load=load)
            self.tracker.adopt(self.tracker.reference.adopting(late, joints), joints)
            self.baseline.forget(joints)
        else:
            self.tracker = Tracker(identify(bins, used, body), body)
            self.baseline.forget(np.ones_like(joints))  # The others' bins lack their load.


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
