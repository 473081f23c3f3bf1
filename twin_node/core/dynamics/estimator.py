"""The analytical layer of a whole robot: its chains, their temperatures and their payloads."""

import numpy as np

from twin_node.common.errors import StateError
from twin_node.common.signals import Array, Estimate, Mask, Motion, Snapshot, Unknown
from twin_node.core.dynamics.baseline import warming
from twin_node.core.dynamics.bins import Binner, Bins
from twin_node.core.dynamics.chain import USES, ChainEstimator, fingerprint
from twin_node.core.dynamics.fit import Fit
from twin_node.core.dynamics.joint_model import friction_law
from twin_node.core.dynamics.prediction import Prediction, predict, rigid_load
from twin_node.core.dynamics.temperature import ThermalObserver
from twin_node.model.physics.friction import Friction
from twin_node.model.robot import RobotDescription

LOAD_TIME = 10.0
"""Seconds of motion over which the typical load and inertia are averaged: a cycle or two."""

PAYLOAD_FLOOR = 0.02
"""Of an unknown payload's spread: what errors of the links' own masses pass for."""


class Estimator:
    """Raises `StateError` if a saved reference is of another mechanism, unless it `may_forget`."""

    def __init__(
        self, mechanism: RobotDescription, ambient: float, saved: Snapshot, may_forget: bool
    ) -> None:
        self.joints = joints = mechanism.joints
        self._rest_speed = np.array([joint.rest_speed for joint in joints])
        self._binner = Binner(self._rest_speed)
        self._thermal = ThermalObserver(joints, ambient)

        # What was saved of joints that have left the configuration is kept for their return.
        self._saved: Snapshot = {"chains": {}, "joints": {}, **saved}
        self._prints = [fingerprint(chain) for chain in mechanism.chains]
        self._drop_outdated(may_forget)
        self.chains = [
            ChainEstimator(chain, self._saved["chains"].get(key))
            for chain, key in zip(mechanism.chains, self._prints, strict=True)
        ]
        self.uses = np.zeros((len(USES), len(joints)))  # Seconds since each joint's baseline began.
        self.latest = self.uses.copy()  # The same, of the last block alone.
        self.typical_load = np.zeros(len(joints))  # Nm, the mean size while moving.
        self.link_inertia, self.measured = np.full((2, len(joints)), np.nan)  # kg·m², °C
        for j, joint in enumerate(joints):
            if own := self._saved["joints"].get(joint.name):
                self._thermal.restore(j, own["thermal"])
                self.uses[:, j] = own["uses"]
                self.typical_load[j], self.link_inertia[j], self.measured[j] = own["recent"]
        self._refit()

    @property
    def temperature(self) -> Array:
        """Each joint's sensor, or else the observer's housing."""
        return np.where(np.isnan(self.measured), self._thermal.housing, self.measured)

    @property
    def undisturbed(self) -> Mask:
        """The joints with a reference whose last block had neither contact nor saturation."""
        disturbed = self.latest[[USES.index("contact"), USES.index("saturation")]].any(axis=0)
        return self.fit.known & ~disturbed

    @property
    def credible_temperature(self) -> Array:
        """NaN where it is neither measured nor modelled from a rating, and so only a trend."""
        rated = [bool(joint.config.ratings.continuous_torque) for joint in self.joints]
        return np.where(rated, self.temperature, self.measured)

    def predict(
        self, motion: Motion, exact: bool = False, observed: Array | None = None
    ) -> Prediction:
        """What the models, as they stand, make of this motion: now, or at `observed` °C."""
        housing = self._thermal.housing if observed is None else observed
        load = rigid_load(self.chains, motion, exact)
        return predict(self.fit, motion, load, housing, self._rest_speed)

    def learn(self, motion: Motion, load: Array) -> None:
        bins = self._binner.add(motion, self._thermal.housing)
        self._thermal.update(coarse := motion.coarse)
        self.measured = motion.temperature[-1]
        self.latest = np.zeros_like(self.uses)
        for each in self.chains if len(bins) else ():
            columns = each.chain.columns
            own = {name: part[:, columns] for name, part in vars(bins).items() if name != "t"}
            self.latest[:, columns] = each.learn(Bins(t=bins.t, **own))
        self.uses += self.latest
        self._follow_load(coarse, load[np.searchsorted(motion.t, coarse.t)])
        self._refit()

    def laws(self) -> tuple[Friction, Friction]:
        """Friction now at today's temperature, and as it was at baseline."""
        fit = self.fit
        warmer = warming(self.measured, self._thermal.housing, fit.temperature, fit.observed)
        unsensed = np.isnan(self.measured - fit.temperature)
        return friction_law(fit.now, warmer, unsensed), friction_law(fit.then, 0 * warmer, unsensed)

    def payloads(self) -> dict[str, Estimate]:
        """The mass at each tool link of a chain that has a reference, beyond the baseline's."""
        found: dict[str, Estimate] = {}
        for each in self.chains:
            if each.ekf:
                body, (mass, covariance) = each.chain.body, each.ekf.payload()
                floor = PAYLOAD_FLOOR * body.payload_sd[::4]
                sd = np.sqrt(np.diag(covariance) + floor**2)
                found |= {
                    t: Estimate(float(mass[i]), float(sd[i])) for i, t in enumerate(body.tools)
                }
        return found

    def obstacle(self, j: int) -> Unknown | None:
        """Why a joint's friction cannot be told, if so."""
        joint, seconds = self.joints[j], dict(zip(USES, self.uses[:, j], strict=True))
        if joint.unmodelled:
            return Unknown(joint.unmodelled)
        if joint.config.torque_sensor == "link":
            return Unknown(
                "its torque sensor is on the link's side, which hides the gear's friction"
            )
        if self.fit.known[j]:
            return None
        if seconds["missing"] > sum(seconds.values()) / 2:
            return Unknown("its samples lack effort or position, or are too far apart")
        return Unknown(f"not enough motion for a baseline yet ({seconds['baseline']:.0f} s so far)")

    def begin_baseline(self) -> None:
        for each in self.chains:
            each.begin_baseline()
        self.uses[:] = 0
        self._refit()

    def close_baseline(self) -> None:
        for each in self.chains:
            each.close_baseline()
        self._refit()

    def forget(self, joints: Mask) -> None:
        """Let these joints make a new reference from their next motion."""
        for each in self.chains:
            if joints[each.chain.columns].any():
                each.forget(joints[each.chain.columns])
        self.uses[:, joints] = 0
        self._refit()

    def expect_step(self, joints: Mask) -> None:
        for each in self.chains:
            if each.ekf:
                each.ekf.expect_step(joints[each.chain.columns])
        self._refit()

    def snapshot(self) -> Snapshot:
        for each, key in zip(self.chains, self._prints, strict=True):
            names = [joint.name for joint in each.chain.joints]
            self._saved["chains"][key] = {"names": names, **each.snapshot()}
        for j, joint in enumerate(self.joints):
            self._saved["joints"][joint.name] = {
                "thermal": self._thermal.snapshot(j),
                "uses": self.uses[:, j],
                "recent": np.array([self.typical_load[j], self.link_inertia[j], self.measured[j]]),
            }
        return self._saved

    def _refit(self) -> None:
        self.fit = Fit.of(self.chains, len(self.joints))

    def _drop_outdated(self, may_forget: bool) -> None:
        modelled = {joint.name for joint in self.joints if not joint.unmodelled}
        for key, chain in list(self._saved["chains"].items()):
            if key not in self._prints and (names := [n for n in chain["names"] if n in modelled]):
                if "reference" in chain and not may_forget:
                    raise StateError(
                        f"the baseline of {', '.join(names)} was made with another URDF, gravity, "
                        "set of joints or tools, gear ratio or effort scale. Put that back, or "
                        "start anew: `twin replay --baseline` or `twin maintenance baseline --all`"
                    )
                del self._saved["chains"][key]

    def _follow_load(self, motion: Motion, load: Array) -> None:
        weight = motion.dt[:, None] * ((abs(motion.velocity) > self._rest_speed) & ~np.isnan(load))
        pull = (weight * np.nan_to_num(abs(load) - self.typical_load)).sum(axis=0)
        self.typical_load = self.typical_load + pull / LOAD_TIME
        for each in self.chains:
            columns = each.chain.columns
            if each.ekf and weight[:, columns].any():
                now = each.chain.body.inertia(motion.position[-1, columns], each.ekf.inertial)
                before = self.link_inertia[columns]
                eased = before + (now - before) * motion.dt.sum() / LOAD_TIME
                self.link_inertia[columns] = np.where(np.isnan(eased), np.fmax(now, before), eased)
