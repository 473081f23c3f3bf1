"""One chain's way from its first motion, through a baseline, to a tracked condition."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from twin_node.common.signals import Array, Mask
from twin_node.core.dynamics.bins import BIN, Bins
from twin_node.core.dynamics.carry import shift_now
from twin_node.core.dynamics.collector import BaselineCollector
from twin_node.core.dynamics.edits import Edit, body_of, scales_of
from twin_node.core.dynamics.ekf import Ekf
from twin_node.core.dynamics.identify import identify
from twin_node.core.dynamics.innovation import FRICTION_STEP
from twin_node.model.robot import Chain
from twin_node.state.schema import CarriedState, ChainState

USES = ("baseline", "learned", "standstill", "saturation", "contact", "missing")
"""What can become of a joint's samples."""

SATURATION = 0.98
"""Share of the peak torque from which a drive is taken to be at its limit."""


class ChainEstimator:
    """Gathers motion for each joint that lacks a baseline, and runs the EKF on the others."""

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        joints = chain.joints
        self._explainable = np.array([not joint.unmodelled for joint in joints])
        self._peak = np.array([joint.config.ratings.peak_torque or np.inf for joint in joints])
        self.declared = False  # All that comes is baseline, until `close_baseline`.
        self.collector = BaselineCollector(len(joints))
        self.ekf: Ekf | None = None
        self.carried: dict[int, CarriedState] = {}  # Of the joints whose model an edit has voided.

    @property
    def known(self) -> Mask:
        """The joints that have a baseline."""
        return self.ekf.baseline.known if self.ekf else np.zeros_like(self._explainable)

    def update(self, bins: Bins) -> Array:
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
            if not self.declared and (self.ekf or self.collector.complete()):
                self._identify(self.collector.covered())

        still = whole & ~saturated & ~sliding
        kept = not contact
        uses = gathered & kept, tracked & kept, still, saturated, sliding & contact, ~whole
        return np.asarray(BIN * np.sum(uses, axis=1))

    def close_baseline(self) -> None:
        self.declared = False
        self._identify(self.collector.usable())

    def forget(self, joints: Mask) -> None:
        """Let these joints make a new baseline from their next motion."""
        self.collector.forget(joints)
        self.carried = {j: each for j, each in self.carried.items() if not joints[j]}
        if self.ekf and (remaining := self.known & ~joints).any():
            self.ekf.baseline = replace(self.ekf.baseline, known=remaining)
        else:
            self.ekf = None

    def expect_step(self, joints: Mask) -> None:
        """Let these joints' friction change at once, as after a regreasing."""
        if self.ekf:
            self.ekf.expect_step(joints)
        for j, each in self.carried.items():
            self.carried[j] = structs.replace(each, sd=np.hypot(each.sd, joints[j] * FRICTION_STEP))

    def state(self) -> ChainState:
        names = tuple(joint.name for joint in self.chain.joints)
        ekf = self.ekf.state() if self.ekf else None
        return ChainState(names, body_of(self.chain), self.collector.state(), ekf)

    def load(self, state: ChainState, edit: Edit) -> None:
        self.collector.load(state.collector)
        if state.ekf:
            self.ekf = Ekf.of(state.ekf, self.chain.body, edit.same_tools)
            self.ekf.expect_links(edit.links)

    def _identify(self, joints: Mask) -> None:
        if not joints.any():
            return
        (bins, load), body = self.collector.gathered(), self.chain.body
        found = identify(bins, (bins.direction != 0) & joints, body, load if self.ekf else None)
        if not self.ekf:
            rows = body.regressor(bins.position, bins.velocity, bins.acceleration)
            load = np.nan_to_num(rows) @ found.inertial
        shift, sd = np.zeros((2, len(joints)))
        for j in self.carried.keys() & set(np.flatnonzero(joints).tolist()):
            scales = scales_of(self.chain.joints[j])
            shift[j], sd[j] = shift_now(self.carried.pop(j), found, j, bins, load, scales)
        baseline = found.rewound(shift, sd)
        if self.ekf:
            self.ekf.adopt(self.ekf.baseline.adopting(baseline, joints), joints)
            self.collector.forget(joints)
        else:
            self.ekf = Ekf(baseline, body)
            self.collector.forget(np.ones_like(joints))  # The others' bins lack their load.
        self.ekf.start_at(shift, joints)
