"""The twin's parts, and what they know together."""

import math
from dataclasses import replace
from typing import TypeVar

import numpy as np

from twin_node.common.signals import Array, Estimate, Unknown
from twin_node.core.agreement import Agreement
from twin_node.core.backlash import GearObserver
from twin_node.core.compensation.compensator import FrictionCompensator
from twin_node.core.compensation.inputs import CompensatorInputs
from twin_node.core.condition import (
    EncoderReading,
    JointCondition,
    OffsetCondition,
    known,
    value_of,
)
from twin_node.core.dynamics.carry import ROUGH
from twin_node.core.dynamics.chain import USES
from twin_node.core.dynamics.estimator import Estimator
from twin_node.core.dynamics.identified import identified
from twin_node.core.encoder import estimates
from twin_node.core.encoder.layer import LearnedLayer
from twin_node.core.gait import Gait
from twin_node.core.health.alerts import AlertBook
from twin_node.core.health.friction import SURE
from twin_node.core.health.health import Health, JointEstimates
from twin_node.core.health.prognosis import Forecast
from twin_node.core.health.sensitivity import blindness, provisional, sensitivity
from twin_node.core.health.usage import Usage
from twin_node.core.servo_loops import ServoLoops
from twin_node.core.symptoms import SymptomWatch
from twin_node.core.vibration.monitors import VibrationMonitors
from twin_node.inputs.stream import Stream
from twin_node.model.config import Config
from twin_node.model.robot import RobotDescription

_T = TypeVar("_T")


class Parts:
    """Each attribute is a `Part`, and has the name of its field in `TwinState`."""

    def __init__(self, config: Config, robot: RobotDescription, live: bool) -> None:
        self.stream = Stream(config, [joint.rotary for joint in robot.joints], live)
        self.dynamics = Estimator(robot, config.ambient_temperature)
        self.gait = Gait(config, robot)
        self.agreement = Agreement(config, self.dynamics, self.gait)
        self.symptoms = SymptomWatch(config, robot, self.dynamics)
        self.backlash = GearObserver(robot.joints, robot.legs)
        self.servo_loops = ServoLoops(robot.joints)
        self.vibration = VibrationMonitors(config, robot)
        self.learned = LearnedLayer(self.dynamics, robot.transmission)
        self.usage = Usage(robot.joints)
        self.health = Health(config, self.dynamics, self.symptoms, self.vibration, self.usage)
        self.compensator = FrictionCompensator(robot.joints, config, robot.transmission)
        self.alerts = AlertBook(config.joint_names)

    @property
    def calm(self) -> bool:
        """Whether the last step showed nothing that calls for a prompt answer."""
        return all(p.calm for p in (self.agreement, self.dynamics, self.health, self.symptoms))

    def estimates(self) -> list[JointEstimates]:
        """The analytical estimates, fused with the temporal encoder's."""
        fit, reading, found = self.dynamics.fit, self.learned.encoder.steady, []
        parted = fit.damping, fit.damping_sd, fit.breakaway, fit.breakaway_sd
        rows = np.array([*self.dynamics.shift, *parted]).T.tolist()
        for j, (own, index) in enumerate(zip(rows, self.vibration.index(), strict=True)):
            misled = self.agreement.obstacle(j) or self.dynamics.outdated(j)
            obstacle = misled or self.dynamics.obstacle(j)
            # A joint that could miss wear is unknown, unless it shows some all the same.
            blind = (
                None
                if obstacle or own[0] > SURE * own[1]
                else self._unless_regreased(j, blindness(fit, j, self.health.limits))
            )
            unknown = misled or blind or self.dynamics.obstacle(j, carried=True)
            friction = unknown or Estimate(*own[:2])
            obstacle = obstacle or blind
            damping, breakaway = obstacle or Estimate(*own[2:4]), obstacle or Estimate(*own[4:])
            stiffness, backlash = self.backlash.stiffness_shift(j), self.backlash.backlash(j)
            if isinstance(damping, Estimate) and isinstance(breakaway, Estimate):
                damping = estimates.damping(reading, j, damping)
                breakaway = estimates.breakaway(reading, j, breakaway)
                stiffness = estimates.stiffness(reading, j, stiffness)
            shifts = friction, damping, breakaway, stiffness
            found.append(
                JointEstimates(*shifts, backlash, known(index), estimates.wear_odds(reading, j))
            )
        return found

    def latent(self, joints: list[JointEstimates]) -> Array:
        """(the latent, its confidence and its sd, joints, dimensions), as published."""
        stiffness = [self.backlash.stiffness_shift(j) for j in range(len(joints))]
        added = [
            Estimate(now.value - first, math.sqrt(2) * now.sd)
            if isinstance(now := own.backlash, Estimate)
            else None
            for own, first in zip(joints, self.health.first_backlash, strict=True)
        ]
        stale = self.agreement.unfollowed
        return estimates.published(self.learned.encoder, self.dynamics, stale, stiffness, added)

    def compensator_inputs(self, joints: list[JointEstimates]) -> CompensatorInputs:
        dynamics, health = self.dynamics, self.health
        fit, (now, baseline), load = dynamics.fit, dynamics.laws(), dynamics.typical_load
        phases = [self._forecast(j, own).phase for j, own in enumerate(joints)]
        unseen = np.array([value_of(own.breakaway) for own in joints], float) - fit.breakaway
        now = estimates.with_breakaway(now, unseen * baseline.dry(0 * load, load), fit.speed)
        return CompensatorInputs(
            known=np.array([not self._doubt(j, own) for j, own in enumerate(joints)]),
            now=now,
            baseline=baseline,
            load=load,
            friction=fit.friction,
            speed=fit.speed,
            inertia=fit.now.rotor_inertia + np.nan_to_num(dynamics.link_inertia),
            shift=fit.shift,
            shift_sd=fit.shift_sd,
            backlash=np.array([value_of(own.backlash) for own in joints], float),
            backlash_baseline=health.first_backlash,
            temperature=dynamics.credible_temperature,
            rms_torque=health.stress.rms_torque,
            accelerated=np.array(phases) == "accelerated",
            bus_voltage=health.bus_voltage,
        )

    def joints(
        self,
        joints: list[JointEstimates],
        inputs: CompensatorInputs,
        offsets: list[OffsetCondition],
        arriving: list[bool],
    ) -> list[JointCondition]:
        dynamics, encoder = self.dynamics, self.learned.encoder
        (models, links), (latent, confidence, sd) = identified(dynamics), self.latent(joints)
        shifts, checked = [own.friction for own in joints], self.agreement.conditions()
        corrections, advice = self.compensator.preview(inputs), self.compensator.advice(inputs)
        return [
            JointCondition(
                joint=dynamics.joints[j],
                arriving=arriving[j],
                inputs=checked[j],
                estimates=own,
                sensitivity=self.agreement.obstacle(j)
                or dynamics.outdated(j)
                or dynamics.obstacle(j)
                or self._unless_regreased(j, sensitivity(dynamics.fit, j, self.health.limits)),
                provisional=provisional(dynamics.fit, j),
                baseline_progress=None if self.agreement.obstacle(j) else dynamics.progress(j),
                regreased=self.symptoms.regreased(j)
                or (self.health.regreased(j) and not dynamics.obstacle(j, carried=True)),
                asymmetry=self.health.symmetry.of(j, shifts),
                symptoms=self.symptoms.readings(j, self.agreement.obstacle(j)),
                residual=self.symptoms.residual(j),
                carried=isinstance(own.friction, Estimate) and j not in models,
                roughly_carried=bool(dynamics.fit.carried_sd[j] > ROUGH),
                stiffness=self.backlash.stiffness(j),
                first_backlash=float(self.health.first_backlash[j]),
                by_hand=self.backlash.by_hand(j),
                temperature=float(dynamics.temperature[j]),
                temperature_measured=math.isfinite(dynamics.measured[j]),
                encoder=EncoderReading(
                    tuple(latent[j].tolist()),
                    tuple(sd[j].tolist()),
                    tuple(confidence[j].tolist()),
                    encoder.blind(j, confidence[j], self._unread(j)),
                    float(encoder.prompt.weight[j]),
                    encoder.reason(j),
                    self.learned.residual.own[j] is not None,
                ),
                forecast=self._forecast(j, own),
                usage=self.usage.totals(j),
                moved=float(self.usage.moved[j]),
                rms_torque=self.health.stress.recent_rms(j, self.usage.totals(j)),
                seconds=dict(zip(USES, dynamics.uses[:, j].tolist(), strict=True)),
                correction=float(corrections[j]),
                doubt=self._doubt(j, own),
                offset=offsets[j],
                derating=advice[j],
                model=models.get(j),
                link=links.get(j),
            )
            for j, own in enumerate(joints)
        ]

    def _unless_regreased(self, j: int, found: _T | Unknown) -> _T | Unknown:
        """New grease widens the sd, which is then no fault of the motion."""
        fresh = isinstance(found, Unknown) and self.health.regreased(j)
        return Unknown("it has moved too little since it was regreased") if fresh else found

    def _unread(self, j: int) -> str | None:
        """Why the temporal encoder gets nothing of a joint."""
        if unknown := self.agreement.obstacle(j) or self.dynamics.obstacle(j):
            return unknown.reason
        return self.agreement.doubt(j) if self.agreement.unfollowed[j] else None

    def _doubt(self, j: int, own: JointEstimates) -> str | None:
        """Why a joint may have no correction. Every doubt that the estimator can have is here."""
        if doubt := self.agreement.doubt(j) or self.dynamics.servos.doubt(j):
            return doubt
        if isinstance(own.damping, Unknown):
            return own.damping.reason
        return None if self.health.trusted else "the torques no longer fit the baseline"

    def _forecast(self, j: int, own: JointEstimates) -> Forecast:
        """The trend's, on the data's clock, with the temporal encoder's evidence on the phase."""
        trend, offset = self.health.prognoses[j].forecast, self.health.clock_offset
        if offset:
            trend = replace(trend, fan=tuple((t - offset, a, b, c) for t, a, b, c in trend.fan))
        if not trend.probabilities or own.wear_odds == 1:
            return trend
        accelerated = own.wear_odds * trend.probabilities["accelerated"]
        weights = trend.probabilities | {"accelerated": accelerated}
        shares = {phase: weight / sum(weights.values()) for phase, weight in weights.items()}
        return replace(trend, phase=max(shares, key=shares.__getitem__), probabilities=shares)
