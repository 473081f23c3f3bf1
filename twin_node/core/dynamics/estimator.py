"""The analytical layer of a whole robot: its chains, their temperatures and their payloads."""

import math
from dataclasses import replace
from itertools import compress

import numpy as np

from twin_node.common.lifecycle import Reset, stored
from twin_node.common.signals import Array, Estimate, Mask, Motion, Unknown, zeroed
from twin_node.common.workers import Worker
from twin_node.core.dynamics.baseline import warming
from twin_node.core.dynamics.bins import BIN, Binner, Bins
from twin_node.core.dynamics.chain import USES, ChainEstimator
from twin_node.core.dynamics.cycles import OF_MODEL, Visit, memories_of
from twin_node.core.dynamics.edits import edit_of, scales_of
from twin_node.core.dynamics.fit import Fit
from twin_node.core.dynamics.joint_model import friction_law
from twin_node.core.dynamics.learner import Evidence as Evidence
from twin_node.core.dynamics.learner import Learner
from twin_node.core.dynamics.polarity import UNSIGNED, Polarity
from twin_node.core.dynamics.prediction import (
    Prediction,
    link_inertia,
    operation_of,
    predict,
    rigid_load,
)
from twin_node.core.dynamics.servos import Servos
from twin_node.core.dynamics.short_steps import ShortSteps
from twin_node.core.dynamics.temperature import ThermalObserver, Warmth
from twin_node.core.dynamics.unexplained import Unexplained
from twin_node.inputs.stream.steps import step_edges
from twin_node.model.physics.friction import Friction
from twin_node.model.robot import RobotDescription
from twin_node.state.schema import CarriedState, ChainState, DynamicsState, JointDynamicsState

LOAD_TIME = 10.0
"""Seconds of motion over which the typical load and inertia are averaged: a cycle or two."""

PAYLOAD_FLOOR = 0.02
"""Of an unknown payload's sd: what errors of the links' own masses pass for."""

LEARNING = "not enough motion for a baseline yet"

OUTDATED = 60.0
"""Seconds of motion without a usable torque that end a joint's estimate."""

LONGEST_STRIDE = 6.0
"""Times the swing that is learned from. A joint with more stance was standing, not walking."""

_SLIDING = [USES.index(use) for use in ("baseline", "learned", "contact")]


class Estimator:
    """Predicts each joint's torque, and learns from what was measured."""

    def __init__(self, robot: RobotDescription, ambient: float) -> None:
        self.joints = joints = robot.joints
        self.transmission = robot.transmission
        self.legs = robot.legs
        self._names = [joint.name for joint in joints]
        self._rest_speed = np.array([joint.rest_speed for joint in joints])
        self._thermal = ThermalObserver(joints, ambient)
        self.servos = Servos(joints, self._thermal)
        self._binner = Binner(self._rest_speed, self.servos.supply)
        self.memories, self.polarity = memories_of(robot), Polarity(len(joints))
        memory_of = {j: memory for memory in self.memories for j in memory.columns}
        alone, self.worker = len(robot.chains) == 1, Worker()
        self.chains = [
            ChainEstimator(each, memory_of[each.columns[0]], alone, self.worker)
            for each in robot.chains
        ]
        self._learner = Learner(self.chains, self.memories)
        self.suspect: Mask = np.zeros(len(joints), bool)  # Nothing is remembered as healthy there.
        self._outdated: list[ChainState] = []  # Kept until replaced, in case the edit is undone.
        self._unmodelled: dict[int, CarriedState] = {}  # Of the joints that are in no chain now.
        self.uses = np.zeros((len(USES), len(joints)))  # Seconds since each joint's baseline began.
        self.latest = self.uses.copy()  # The same, of the last block alone.
        self.stepwise: Array = self.latest[:, None]  # That, as (`USES`, short steps, joints).
        self._rejected: Array = np.zeros(len(joints))  # Seconds on end that did not fit.
        self.typical_load = np.zeros(len(joints))  # Nm, the mean size while moving.
        self.link_inertia, self.measured = np.full((2, len(joints)), np.nan)  # kg·m², °C
        self.trusted = True  # False while the shifts may be a change of the effort's unit.
        self.declared = False  # All that comes is baseline, until `close_baseline`.
        self.rescaled: Mask = np.zeros(len(joints), bool)  # Found by `load`, as is `lost`.
        self.lost: Mask = np.zeros(len(joints), bool)
        self._refit()

    @property
    def shift(self) -> Array:
        """(2, joints): friction shift and its standard deviation; tracked, carried or else NaN."""
        shift = np.array([self.fit.shift, self.fit.shift_sd])
        for j, each in self._carried().items():
            shift[:, j] = each.shift, each.sd
        return shift

    @property
    def temperature(self) -> Array:
        """Each joint's sensor, or else the observer's housing."""
        return np.where(np.isnan(self.measured), self._thermal.housing, self.measured)

    @property
    def usual_torque(self) -> Array:
        """Nm of friction and load while a joint with a baseline moves; NaN for any other."""
        return self.fit.friction + self.typical_load

    @property
    def hall_known(self) -> bool:
        return self._thermal.hall_known

    @property
    def unsaturated(self) -> Mask:
        """(short steps, joints) of the last block: those with a baseline and no saturation."""
        return np.asarray(self.fit.known & (self.stepwise[USES.index("saturation")] == 0))

    @property
    def undisturbed(self) -> Mask:
        """Those of them that had no contact either."""
        return np.asarray(self.unsaturated & (self.stepwise[USES.index("contact")] == 0))

    @property
    def calm(self) -> bool:
        """Whether the models may be left as they stand for a long step.

        Not so with contact, saturation, a doubt or a jump in the last block, nor around a baseline.
        """
        saturated = self.latest[USES.index("saturation")].any()
        return not (self.declared or saturated) and all(each.calm for each in self.chains)

    @property
    def credible_temperature(self) -> Array:
        """NaN where it is neither measured nor modelled from a rating, and so only a trend."""
        rated = [bool(joint.config.ratings.continuous_torque) for joint in self.joints]
        return np.where(rated, self.temperature, self.measured)

    @property
    def strides(self) -> Array:
        """Seconds of a joint's motion for each second outside stance, which alone is learned from.

        A time for which something must last is counted in the former.
        """
        stance, sliding = self.uses[USES.index("stance")], self.uses[_SLIDING].sum(axis=0)
        return np.asarray(np.minimum(1 + stance / np.maximum(sliding, 1.0), LONGEST_STRIDE))

    def predict(
        self, motion: Motion, exact: bool = False, observed: Array | None = None
    ) -> Prediction:
        """What the models, as they stand, make of this motion: now, or at `observed` °C."""
        edges = step_edges(motion.t) if not exact else np.array([0, len(motion)])
        if observed is None:  # As its short steps will find it, on average.
            observed = self._thermal.ahead(float((motion.t[edges[:-1]] - motion.t[0]).mean()))
        load = rigid_load(self.chains, motion, edges, exact)
        link = link_inertia(self.chains, motion.position[(edges[:-1] + edges[1:]) // 2])
        doing = operation_of(self.fit, motion, observed, self._rest_speed, exact)
        return predict(self.fit, motion, doing, edges, load, link)

    def update(self, motion: Motion, load: Array) -> Evidence | None:
        """None if the motion completes no bin."""
        ends, coarse = motion.t[step_edges(motion.t)[1:] - 1], motion.coarse
        coarse_steps = ShortSteps.ending(coarse.t, ends)
        warmth = self._thermal.update(coarse, coarse_steps)
        bins, steps = self._bins(motion, ends, warmth)
        self.measured = motion.temperature[-1]
        self.latest = np.zeros_like(self.uses)
        self.stepwise = self.latest[:, None]
        evidence = self._learn(bins, steps, warmth) if len(bins) else None
        self._follow_load(coarse, coarse_steps, load[motion.t.searchsorted(coarse.t)])
        self._refit()
        return evidence

    def discard(self, joints: Mask) -> None:
        """Drop what has been gathered towards a baseline of these joints."""
        for each in self.chains:
            if (own := joints[each.chain.columns] & ~each.known).any():
                each.discard(own)
                self.uses[USES.index("baseline"), np.compress(own, each.chain.columns)] = 0

    def accept_payload(self) -> None:
        """Take the learned loads, once they have settled, for healthy."""
        for memory in self.memories:
            memory.forget(np.ones(len(memory.columns), bool), "load")

    def laws(self) -> tuple[Friction, Friction]:
        """Friction now at today's temperature, and as it was at baseline."""
        fit = self.fit
        warmer = warming(self.measured, self._thermal.housing, fit.temperature, fit.observed)
        unsensed = np.isnan(self.measured - fit.temperature)
        return friction_law(fit.now, warmer, unsensed), friction_law(fit.then, 0 * warmer, unsensed)

    def payloads(self) -> dict[str, Estimate]:
        """The mass at each tool link of a chain that has a baseline, less that at baseline."""
        found: dict[str, Estimate] = {}
        for each in self.chains:
            if each.ekf:
                body, (mass, covariance) = each.chain.body, each.ekf.payload()
                floor = PAYLOAD_FLOOR * each.ekf.payload_sd[::4]
                sd = np.sqrt(np.diag(covariance) + floor**2)
                for i, tool in enumerate(body.tools):  # A limb and its trunk both weigh it.
                    if tool not in found or sd[i] < found[tool].sd:
                        found[tool] = Estimate(float(mass[i]), float(sd[i]))
        return found

    def payload(self) -> Estimate | Unknown:
        """The mass on all tools together, beyond the baseline's."""
        if tools := self.payloads().values():
            return Estimate(sum(t.value for t in tools), math.hypot(*(t.sd for t in tools)))
        if any(each.chain.body.tools for each in self.chains):
            return Unknown("not enough motion for a baseline yet")
        return Unknown("needs a URDF, and a tool link that is not a foot")

    def obstacle(self, j: int, carried: bool = False) -> Unknown | None:
        """Why a joint's friction is not tracked, or if a `carried` shift will do, not known."""
        joint, seconds = self.joints[j], dict(zip(USES, self.uses[:, j], strict=True))
        if joint.unmodelled:
            return Unknown(joint.unmodelled)
        if joint.config.torque_sensor == "link":
            return Unknown(
                "its torque sensor is on the link's side, which hides the gear's friction"
            )
        if self.polarity.unsigned:
            return Unknown(UNSIGNED)
        if self.fit.known[j] or (carried and np.isfinite(self.shift[0, j])):
            return None
        if seconds["missing"] > sum(seconds.values()) / 2:
            return Unknown("its samples lack effort or position, or are too far apart")
        return Unknown(f"{LEARNING} ({seconds['baseline']:.0f} s so far)")

    def progress(self, j: int) -> float | None:
        """The share of a baseline's motion that a joint has made, if that is all that it lacks."""
        if (why := self.obstacle(j, carried=True)) and why.reason.startswith(LEARNING):
            return next(each.progress(j) for each in self.chains if j in each.chain.columns)
        return None

    def outdated(self, j: int) -> Unknown | None:
        """Why a tracked joint's shift is no longer of now. The other chains may be learning."""
        why = "its torque has long not fitted the baseline; look for contact or an unlisted load"
        return Unknown(why) if self._rejected[j] > OUTDATED else None

    def begin_baseline(self) -> None:
        self.declared = True
        for each in self.chains:
            each.declared = True

    def close_baseline(self) -> None:
        self.declared = False
        for each in self.chains:
            each.close_baseline()
        self._refit()

    def reset(self, reset: Reset) -> None:
        """After a regreasing friction may step. Otherwise the next motion makes a new baseline."""
        if reset.reason == "bearing":  # It is no part of the gear.
            return
        anew = reset.indices("replace", "baseline")
        for each in self.chains:
            joints = reset.joints[each.chain.columns]
            if anew and joints.any():
                each.forget(joints)
            elif each.ekf or reset.reason == "regrease":
                each.expect_step(joints)
        for memory in self.memories if anew else ():
            memory.forget(reset.joints[memory.columns])
        if len(anew) == len(self.joints) or reset.indices("effort_scale"):
            self.polarity = Polarity(len(self.joints))
        for j in reset.indices("transmission"):
            self._drop_law(j)
            for memory in (each for each in self.memories if j in each.columns):
                memory.forget(np.ones(len(memory.columns), bool))  # Its places have moved.
        self.uses[:, anew] = self._rejected[anew] = 0
        self._unmodelled = {j: each for j, each in self._unmodelled.items() if j not in anew}
        self._outdated = self._not_of({self._names[j] for j in anew})
        self._refit()

    def state(self) -> DynamicsState:
        joints, carried, fit = {}, self._carried(), self.fit
        for j, name in enumerate(self._names):
            seconds = dict(zip(USES, self.uses[:, j], strict=True))
            recent = self.typical_load[j], self.link_inertia[j], self.measured[j]
            known = fit.carried(j, scales_of(self.joints[j])) if fit.known[j] else carried.get(j)
            joints[name] = JointDynamicsState(
                self._thermal.state(j),
                seconds,
                *recent,
                known,
                self.polarity.state(j),
                self._rejected[j],
            )
        outdated = self._not_of(set(compress(self._names, self.fit.known)))
        chains = [*outdated, *(each.state() for each in self.chains)]
        return DynamicsState(chains, joints, self.trusted, [m.state() for m in self.memories])

    def load(self, state: DynamicsState) -> None:
        """A joint whose model no longer holds carries its friction shift over to the next one."""
        for j, own in stored(self._names, state.joints):
            self._thermal.load(j, own.thermal)
            self.polarity.load(j, own.polarity)
            self.uses[:, j] = [own.seconds.get(use, 0.0) for use in USES]
            self.typical_load[j], self.link_inertia[j] = own.typical_load, own.link_inertia
            self.measured[j], self._rejected[j] = own.measured_temperature, own.rejected
            if own.friction:
                self._unmodelled[j] = own.friction
        for memory in self.memories:
            memory.load(state.cycles)
        self.trusted, unused = state.trusted, list(state.chains)
        for each in self.chains:
            columns = each.chain.columns
            for i, then in enumerate(unused):
                if edit := edit_of(then, each.chain):
                    self.rescaled[columns] = edit.rescaled
                    # A new scale that answers an alert restores the baseline's own units.
                    if not (edit.rescaled.any() and self.trusted):
                        each.load(unused.pop(i), edit)
                        break
            for i, j in enumerate(columns):
                if (friction := self._unmodelled.pop(j, None)) and not each.known[i]:
                    each.carried[i] = friction
            carried = np.isin(range(len(columns)), list(each.carried))
            self.lost[columns] = carried & (not self.trusted)
            self._rejected[columns] *= each.known
            self.uses[:, columns] *= each.known | each.gathering | ~carried
        self._outdated = [chain for chain in unused if chain.ekf]
        self._refit()
        for memory in self.memories:
            memory.forget(~self.fit.known[memory.columns], *OF_MODEL)

    def _bins(self, motion: Motion, ends: Array, warmth: list[Warmth]) -> tuple[Bins, ShortSteps]:
        """Each is of the short step whose samples complete it, and has that one's temperatures."""
        bins = self._binner.add(motion)
        steps = ShortSteps.ending(np.rint(bins.t / BIN), ends / BIN - 0.5)
        both = np.array([(each.winding, each.housing) for each in warmth]).T[..., steps.of_row]
        winding, housing = np.asfortranarray(both.T).swapaxes(0, 1)
        rise = self.servos.winding_rise(winding, housing)
        return replace(bins, observed=housing, winding_rise=rise), steps

    def _learn(self, bins: Bins, steps: ShortSteps, warmth: list[Warmth]) -> Evidence:
        self.polarity.update(bins)
        visit = Visit.of(self.memories, bins, steps.of_row)
        evidence = Evidence(bins, visit, Unexplained.empty(bins.torque.shape), steps)
        if self.polarity.unsigned:
            for each in self.chains:  # They may have begun before this was known.
                each.forget(np.ones(len(each.known), bool))
                each.calm = True
            return evidence
        hall_known = [each.hall_known for each in warmth]
        uses = self._learner.update(evidence, steps, hall_known, self.suspect)
        self.latest, self.stepwise = uses.sum(axis=1), uses
        self.uses += self.latest
        contacts, learning = uses[USES.index("contact")], uses[USES.index("learned")] > 0
        for contact, learned in zip(contacts, learning, strict=True):
            self._rejected = np.where(learned, 0.0, self._rejected + contact)
        return evidence

    def _carried(self) -> dict[int, CarriedState]:
        waiting = {c.chain.columns[i]: own for c in self.chains for i, own in c.carried.items()}
        return self._unmodelled | waiting

    def _drop_law(self, j: int) -> None:
        """The old friction law was of other signals, so it can measure no shift in the new ones."""
        places = [
            (c.carried, c.chain.columns.index(j)) for c in self.chains if j in c.chain.columns
        ]
        for carried, i in (*places, (self._unmodelled, j)):
            if i in carried:
                carried[i] = CarriedState(carried[i].shift, carried[i].sd, None)

    def _refit(self) -> None:
        self.fit = Fit.of(self.chains, len(self.joints))
        self.servos.follow((c.chain.columns, c.ekf.baseline) for c in self.chains if c.ekf)

    def _not_of(self, names: set[str]) -> list[ChainState]:
        return [chain for chain in self._outdated if names.isdisjoint(chain.joints)]

    def _follow_load(self, motion: Motion, steps: ShortSteps, load: Array) -> None:
        weight = motion.dt[:, None] * ((abs(motion.velocity) > self._rest_speed) & ~np.isnan(load))
        shares, pulls = steps.sums(np.array([weight, weight * zeroed(abs(load))])) / LOAD_TIME
        inertias = link_inertia(self.chains, motion.position[steps.last], unmodelled=0.0)
        moved = np.zeros(shares.shape, bool)
        for each in self.chains:
            if each.ekf:
                moved[:, each.chain.columns] = shares[:, each.chain.columns].any(axis=1)[:, None]
        for k, passed in enumerate(steps.sums(motion.dt) / LOAD_TIME):
            self.typical_load = self.typical_load + pulls[k] - shares[k] * self.typical_load
            now, before = np.where(moved[k], inertias[k], np.nan), self.link_inertia
            eased = before + (now - before) * passed
            self.link_inertia = np.where(np.isnan(eased), np.fmax(now, before), eased)
