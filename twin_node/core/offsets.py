"""Position offsets: gathers what the parts know of each gear and servo, and plans from it."""

from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, Estimate, Motion, Unknown
from twin_node.core.compensation.corrector import Corrector
from twin_node.core.compensation.gears import UNKNOWN, Gears, gear_of
from twin_node.core.compensation.inputs import CompensatorInputs
from twin_node.core.compensation.model import CorrectionModel
from twin_node.core.compensation.offset_planner import LOAD_ERROR, OffsetInputs, OffsetPlanner
from twin_node.core.condition import OffsetCondition
from twin_node.core.dynamics.identified import identified
from twin_node.core.dynamics.integral import interpolate
from twin_node.core.health.health import JointEstimates
from twin_node.core.parts import Parts
from twin_node.core.sag import SagModel
from twin_node.model.config import Config
from twin_node.model.linkage import Linkage
from twin_node.model.robot import RobotDescription


class Offsets:
    """It stores nothing: all that it plans from is in the parts."""

    def __init__(self, config: Config, robot: RobotDescription, parts: Parts) -> None:
        self._config, self._robot, self._parts = config, robot, parts
        self.planner = OffsetPlanner(robot.joints, config)
        self.wanted = bool(self.planner.limit.any())
        self._corrector = Corrector(len(robot.joints))

    def added_to(self, model: CorrectionModel, inputs: OffsetInputs) -> CorrectionModel:
        offset = self.planner.plan(inputs, self._parts.compensator.gains)
        return replace(model, offset=offset, linkage=self._linkage(inputs))

    def offered(self, model: CorrectionModel, motion: Motion) -> Array:
        """The motors' offsets that a fast loop makes of this model, for each sample."""
        coarse = motion.coarse
        self._corrector.load(model, float(coarse.t[0]))
        offsets = self._robot.transmission.motor_motion(self._corrector.run(coarse).offset)
        return interpolate(coarse.t - coarse.t[0], offsets, motion.t - coarse.t[0])

    def conditions(self, inputs: OffsetInputs) -> list[OffsetCondition]:
        found, doubts = [], self._corrector.offset_doubts()
        for j, preview in enumerate(self.planner.preview(inputs).tolist()):
            stiffness = loop if isinstance(loop := inputs.loops[j], Unknown) else loop.stiffness
            lacking, applied = self.planner.lacking(inputs, j), self._parts.servo_loops.applied(j)
            found.append(OffsetCondition(preview, lacking, doubts[j], applied, stiffness))
        return found

    def gears(self, j: int, own: JointEstimates) -> Gears:
        """Now and at baseline by one method, so that its errors cancel."""
        joint, observer = self._robot.joints[j], self._parts.backlash
        now, first = _or_nan(own.backlash), float(self._parts.health.first_backlash[j])
        if [each.value for each in observer.by_hand(j)["backlash"]] == [first] == [now.value]:
            first = np.nan  # One reading cannot tell whether the gear was new.
        stepped = observer.lost_motion(j)
        gaps = stepped or (now, Estimate(first, 0.0))
        stiffness, shift = _or_nan(observer.stiffness(j)), _or_nan(observer.stiffness_shift(j))
        shares = shift.sd / (1 + shift.value), stiffness.sd / stiffness.value
        before = stiffness.value / (1 + shift.value)
        then = Estimate(before, before * max(shares[0] ** 2 - shares[1] ** 2, 0.0) ** 0.5)
        load = observer.stiffness_load(j) or float(self._parts.dynamics.typical_load[j])
        pairs = zip(gaps, (stiffness, then), strict=True)
        today, baseline = (gear_of(joint, *pair, load, bool(stepped)) for pair in pairs)
        if np.isnan(before):  # A data sheet says nothing of how a gear has changed.
            baseline = replace(baseline, compliance=np.full(3, np.nan))
        return Gears(today, baseline, _or_nan(observer.output_friction(j)))

    def inputs(self, estimates: list[JointEstimates], friction: CompensatorInputs) -> OffsetInputs:
        joints = range(len(estimates))
        return OffsetInputs(
            friction=friction,
            loops=[self._parts.servo_loops.loop(j) for j in joints],
            gears=[self.gears(j, own) for j, own in enumerate(estimates)],
            unloaded=[self._unloaded(j) for j in joints],
        )

    def sag(self, inputs: OffsetInputs) -> SagModel:
        own, links = inputs.friction, identified(self._parts.dynamics)[1]
        dry = np.maximum(own.now.coulomb + own.now.stribeck, LOAD_ERROR * own.load)
        gears, inertias = [each.now for each in inputs.gears], {j: x.now for j, x in links.items()}
        friction = np.where(own.known, dry, np.nan)
        return SagModel(self._robot, gears, friction, inputs.unloaded, inertias)

    def _unloaded(self, j: int) -> str | None:
        """Why the load through a gear is unknown. Without a baseline, the URDF's word is taken."""
        parts, joint = self._parts, self._robot.joints[j]
        if not self._robot.structure:
            return joint.unmodelled or "its load is known only from a URDF, on a fixed base"
        if joint.weightless and self._unweighed(j):
            return "the URDF has no masses, and there is no baseline to give its load"
        if not (joint.usual_friction or parts.dynamics.fit.known[j]):
            return "without a baseline, its flank needs `ratings.continuous_torque` to go by"
        if not parts.health.trusted:
            return "the torques no longer fit the baseline"
        fault = parts.agreement.fault(j)
        return joint.unmodelled or fault or parts.dynamics.servos.doubt(j)

    def _unweighed(self, j: int) -> bool:
        return bool(self._robot.joints[j].massless) and not self._parts.dynamics.fit.known[j]

    def _linkage(self, inputs: OffsetInputs) -> Linkage | None:
        """Links and bearings do not wear, so only `ideal` cancels sag, and only all of it."""
        if not (structure := self._robot.structure):
            return None
        links = identified(self._parts.dynamics)[1]
        linkage = structure.carrying({j: link.now for j, link in links.items()})
        sure = self._config.correction.mode == "ideal"
        sure &= not any(structure.locked.values())
        sure &= not any(inputs.unloaded[j] or self._unweighed(j) for j in structure.bodies)
        share = sure * self._parts.compensator.gains[list(structure.bodies)].min()
        return replace(linkage, compliance=share * linkage.compliance)


def _or_nan(estimate: Estimate | Unknown) -> Estimate:
    return UNKNOWN if isinstance(estimate, Unknown) else estimate
