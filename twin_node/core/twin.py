"""The core. Arrays with their timestamps go in and values come out; it has no clock of its own."""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import chain, compress
from typing import Any

import numpy as np

from twin_node.common.errors import RecordingError
from twin_node.common.lifecycle import Part, Reset
from twin_node.common.records import Action, Quantity, Record
from twin_node.common.signals import Array, Batch, Estimate, Finding, Mask, Motion, Unknown
from twin_node.common.workers import Offload
from twin_node.core.backlash.by_hand import ByHand
from twin_node.core.compensation.model import CorrectionModel
from twin_node.core.condition import Condition, SensorCondition, known
from twin_node.core.dynamics.lead import LeadFilter
from twin_node.core.edits import losses, makeups, recoupled, with_absent
from twin_node.core.encoder.perceptron import Perceptron
from twin_node.core.health.alerts import Alert, Source
from twin_node.core.health.attribution import attributed
from twin_node.core.offsets import Offsets
from twin_node.core.pace import Pace
from twin_node.core.parts import Parts
from twin_node.core.sag import SagModel
from twin_node.core.vibration import Capture
from twin_node.inputs.cleaning.alignment import carried
from twin_node.inputs.stream.steps import STEP, Step
from twin_node.model.config import Config
from twin_node.model.robot import describe_robot
from twin_node.state.schema import RobotState, TwinState


class TwinCore:
    """One robot, continued from `state` if given.

    A `live` twin takes data whatever its stamps; otherwise it skips what it has seen.
    """

    def __init__(self, config: Config, state: TwinState | None = None, live: bool = False) -> None:
        # A baseline that an earlier release made of a large tree as a whole stays whole.
        whole = [chain.joints for chain in state.dynamics.chains if chain.ekf] if state else []
        self.config, self.robot = config, describe_robot(config, whole)
        self.now = -math.inf  # The time of the newest sample.
        self.troubles: dict[str, list[Finding]] = {}  # The drivers' own, such as a full disk.
        self.on_motion: Callable[[Motion], None] | None = None  # Called before learning from it.
        self.losses: dict[str, str] = {}  # By joint: what an edit would cost, until it is reset.

        self._parts, self._live, self._loaded = Parts(config, self.robot, live), live, state
        self._offsets = Offsets(config, self.robot, self._parts)
        self._named: dict[str, Part[Any]] = vars(self._parts)
        self._last_seen = np.full(len(config.joints), np.nan)  # Within the open minute.
        self._present: Mask = np.zeros(len(config.joints), bool)  # In the last step.
        self._had_baseline = self._present
        self._pose = np.full(len(config.joints), np.nan)  # The newest, of the joints.
        self._records: list[Record] = []
        self._pace: Pace | None = None
        self._lead = LeadFilter(self._parts.dynamics)
        if state:
            self.now = state.robot.time
            pose = dict(zip(state.robot.joints, state.robot.pose, strict=False))
            self._pose = np.array([pose.get(name) for name in config.joints], float)
            for name, part in self._named.items():
                part.load(getattr(state, name))
            self._reset(Reset(self._parts.dynamics.rescaled, "effort_scale", self.now))
            self._reset(Reset(recoupled(state.robot, self.robot.joints), "transmission", self.now))
            self.losses = losses(state, config, self._parts.dynamics.lost)
        self._estimates = self._parts.estimates()

    # Data in.

    def feed(self, batch: Batch) -> None:
        """Raises `UnseenPastError` if the twin is not live and the data is old but unseen."""
        self._take(self._parts.stream.add(batch))

    def wait(self, elapsed: float, now: float) -> None:
        """Tell a live twin that time has passed, so that it can notice silence."""
        self._take(self._parts.stream.wait(elapsed))
        if self._parts.stream.silent:
            self._close_minute()
            self._judge(now)

    def hurry(self, offload: Offload = partial) -> None:
        """Nothing will be asked of the twin until `pause`, so it may take long steps.

        The temporal encoder's share of those goes to `offload`.
        """
        if not (self.on_motion or self._offsets.wanted or self.robot.legs):
            self._pace = Pace(offload)

    def pause(self) -> None:
        """Take in all that was waiting for later data, as at the end of a recording."""
        self._take(self._parts.stream.flush())
        self._parts.stream.pace(STEP)
        self._pace = None

    def flush(self) -> None:
        """Evaluate everything, the open minute included."""
        self.pause()
        for monitor in self._parts.vibration.monitors.values():
            monitor.flush()
        self._estimates = self._parts.estimates()
        self._close_minute()
        if math.isfinite(self.now):
            self._judge(self.now)

    def fit_in(self, executor: Executor) -> None:
        """Fit baselines and run self-tests there, so that `feed` never waits for them."""
        self._parts.dynamics.worker.executor = executor

    def shed(self, shedding: bool) -> None:
        """Under overload, leave vibration unanalysed."""
        self._parts.vibration.shed(shedding)

    def _take(self, steps: Iterable[Step]) -> None:
        parts = self._parts
        for step in steps:
            if not len(step.joints):
                parts.vibration.update_alone(step.chunks)
                continue
            if step.joints.t[-1] // 60 != self.now // 60:
                self._close_minute()
            motion: Motion | None
            if not (self._pace and step.long):
                motion = parts.agreement.update(step.joints)
            elif (
                step.chunks
                or self._pace.resumes(step.joints.t)
                or not (motion := parts.agreement.update_if_calm(step.joints))
            ):
                self._take(parts.stream.split(step))
                continue
            self._step(step, motion)
            if self._pace:
                parts.stream.pace(self._pace.update(motion.t, parts.calm and not step.chunks))

    def _step(self, step: Step, motion: Motion) -> None:
        """The whole data flow, for one step of samples that have been checked."""
        parts, dynamics, end = self._parts, self._parts.dynamics, float(step.joints.t[-1])
        if self.on_motion:
            self.on_motion(motion)
        planned, offsets = motion, np.zeros_like(motion.position)
        if self._offsets.wanted:
            offsets = self._offsets.offered(self.correction(), planned)
            motion = parts.servo_loops.commanded(planned, offsets)
        prediction = dynamics.predict(motion)
        parts.vibration.update(step.chunks, motion, prediction.load)
        offload = self._pace.offload if self._pace and step.long else partial
        begun = parts.learned.begin(prediction.residuals, parts.vibration.index(), offload)
        residual = motion.torque - prediction.expected
        if evidence := dynamics.update(motion, prediction.load):
            parts.symptoms.update(motion, residual, evidence, parts.agreement.withheld)
        inertia = dynamics.fit.now.rotor_inertia, dynamics.link_inertia
        parts.backlash.update(motion, prediction.load, residual, inertia)
        parts.servo_loops.update(planned, prediction.load, offsets)
        parts.learned.update(motion, begun)
        self._estimates = parts.estimates()

        if step.fresh:
            parts.usage.update(coarse := motion.coarse, dynamics.temperature, parts.gait.impacts)
            parts.health.update(coarse, self._estimates, parts.agreement.withheld)
            parts.compensator.update(planned.coarse if self._offsets.wanted else coarse)
            self._offsets.planner.update(coarse)
            dynamics.trusted = parts.health.trusted and not parts.agreement.rescaled
        if step.fresh and (self._live or end > self.now):
            self.now, self._present = end, np.asarray(carried(step.joints).any(axis=0))
            self._last_seen[self._present] = end
            self._pose = self.robot.transmission.joint_motion(_newest(motion.position))
            self._judge(end)

    def _judge(self, now: float) -> None:
        parts = self._parts
        own = parts.health.findings(self._estimates)
        own += parts.symptoms.findings() + parts.vibration.findings()
        found = (
            own,
            parts.health.corroboration.findings(own),
            parts.stream.findings(),
            parts.agreement.findings(),
            parts.gait.findings(),
            parts.compensator.findings(),
        )
        named = attributed(chain(*found, *self.troubles.values()), self.robot.joints)
        parts.alerts.update(named, now, self._obstacle)

    def _obstacle(self, alert: Source) -> Unknown | None:
        """Why it cannot be told whether this wear has gone."""
        if (
            alert.category != "wear"
            or alert.level == "info"
            or alert.joint not in self.config.joints
        ):
            return None
        if alert.sensor:
            gone = alert.sensor not in self.config.vibration
            return Unknown("its sensor has left the configuration") if gone else None
        j = self.config.joint_names.index(alert.joint)
        estimate = (vars(self._estimates[j]) | self._parts.symptoms.readings(j))[alert.kind]
        return estimate if isinstance(estimate, Unknown) else None

    def _close_minute(self) -> None:
        for j in np.flatnonzero(np.isfinite(self._last_seen)).tolist():
            alarmed = self._parts.vibration.alarmed(j)
            self._parts.health.forecast(j, self.now, self._estimates[j], alarmed)
        self._records += self._open_records()
        self._last_seen[:] = np.nan

    def _open_records(self) -> list[Record]:
        return [] if np.isnan(self._last_seen).all() else self.condition().records(self._last_seen)

    # Values out.

    def condition(self) -> Condition:
        parts = self._parts
        arriving = (self._present & (not parts.stream.silent)).tolist()
        inputs = parts.compensator_inputs(self._estimates)
        geared = self._offsets.inputs(self._estimates, inputs)
        offsets, sag = self._offsets.conditions(geared), self._offsets.sag(geared)
        own = parts.joints(self._estimates, inputs, offsets, arriving)
        joints = {each.joint.name: each for each in own}
        monitors = parts.vibration.monitors.items()
        sensors = {name: SensorCondition(each.reading, each.spectrum()) for name, each in monitors}
        tools = parts.dynamics.payload(), parts.dynamics.payloads(), sag.at_rest(self._pose)
        encoder = parts.learned.residual.name(parts.learned.encoder.name)
        alerts = tuple(parts.alerts.alerts)
        return Condition(self.config, self.now, joints, sensors, *tools, encoder, alerts)

    def sag(self) -> SagModel:
        """Of the robot as it is now."""
        inputs = self._parts.compensator_inputs(self._estimates)
        return self._offsets.sag(self._offsets.inputs(self._estimates, inputs))

    def correction(self) -> CorrectionModel:
        """What the fast loop is to evaluate until it is handed the next."""
        offsets, inputs = self._offsets, self._parts.compensator_inputs(self._estimates)
        model = self._parts.compensator.plan(inputs)
        if offsets.wanted:
            model = offsets.added_to(model, offsets.inputs(self._estimates, inputs))
        return model

    @property
    def latent(self) -> Array:
        """As published: (the latent and its confidence, joints, dimensions)."""
        return self._parts.latent(self._estimates)[:2]

    @property
    def first(self) -> float:
        """The time of the oldest sample; like `now`, -inf without one."""
        return self._parts.stream.first

    @property
    def skipped(self) -> int:
        """Joint samples that the state had seen before."""
        return self._parts.stream.skipped

    def expected(self, motion: Motion, timely: bool = True) -> Array:
        """Each joint's torque for this motion, from no later sample and none of its effort.

        Unless `timely`, its inertial part is 30 ms late, but never overshoots.
        """
        dynamics = self._parts.dynamics
        prediction = dynamics.predict(self._lead.update(motion) if timely else motion, exact=True)
        learned = self._parts.learned.residual.torque(motion, prediction.residuals)
        motors = prediction.expected + learned * np.nan_to_num(dynamics.fit.friction)
        return self.robot.transmission.joint_torque(motors)

    def forecast(self, joint: str, time: float) -> tuple[Estimate | None, Estimate | None]:
        """The friction shift and the backlash that a joint's trend gives for then."""
        health = self._parts.health
        return health.prognoses[self.config.joint_names.index(joint)].at(time + health.clock_offset)

    def take_records(self, open_too: bool = False) -> list[Record]:
        """The minutes closed since the last call. The open one will come again, further on."""
        records, self._records = self._records, []
        return records + self._open_records() if open_too else records

    def take_alerts(self) -> list[Alert]:
        """Those that have changed since the last call."""
        return self._parts.alerts.take_changed()

    def take_captures(self) -> list[Capture]:
        monitors = self._parts.vibration.monitors.values()
        return [capture for monitor in monitors for capture in monitor.take_captures()]

    def state(self, *names: str) -> dict[str, Any]:
        """These fields of `TwinState`, or all of them."""
        parts = {n: part.state() for n, part in self._named.items() if not names or n in names}
        whole = {n: with_absent(own, getattr(self._loaded, n, own)) for n, own in parts.items()}
        robot = RobotState(
            self.now,
            self.config.joint_names,
            makeups(self.robot.joints),
            self.config.floating_base,
            tuple(map(known, self._pose)),
        )
        return whole | {"robot": robot}

    # What people do to it.

    def begin_baseline(self) -> None:
        """Learn a new baseline from all that comes until `close_baseline`, seen before or not."""
        parts = self._parts
        self._had_baseline = np.isfinite(parts.dynamics.shift[0])
        self._reset(Reset(np.ones_like(self._present), "baseline", self.now))
        parts.stream.revisiting = True
        parts.dynamics.begin_baseline()
        for monitor in parts.vibration.monitors.values():
            monitor.begin_baseline()

    def close_baseline(self) -> list[str]:
        """Returns the joints that had a baseline and now have none.

        Raises `RecordingError` if that is all of them; the twin must then be dropped unsaved.
        """
        parts = self._parts
        self.pause()
        parts.stream.revisiting = False
        parts.dynamics.close_baseline()
        parts.learned.buffer.hand_over()
        for monitor in parts.vibration.monitors.values():
            monitor.close_baseline()
        self.flush()
        fitted = parts.dynamics.fit.known
        if self._had_baseline.any() and not fitted.any():
            raise RecordingError(
                "not enough motion with effort for a baseline; the old one is kept"
            )
        return list(compress(self.config.joints, self._had_baseline & ~fitted))

    def maintain(self, joints: Sequence[str], action: Action, time: float) -> None:
        """A regreasing keeps the baselines, and a new bearing that of friction.

        The others drop them, and a replacement the usage too.
        """
        self._close_minute()
        self._reset(Reset(np.isin(self.config.joint_names, joints), action, time))
        self._judge_backlash(time)

    def measured(self, joint: str, quantity: Quantity, reading: ByHand) -> None:
        """Take a reading by hand, of any date in the joint's present life."""
        j = self.config.joint_names.index(joint)
        self._parts.backlash.measured(j, quantity, reading)
        if quantity == "backlash":
            self._parts.health.measured(j, reading)
        self._judge_backlash(reading.time)

    def replaced_earlier(self, joint: str, time: float) -> None:
        """Drop what was measured by hand until then, and its alert. All that was sensed stands."""
        j = self.config.joint_names.index(joint)
        self._parts.backlash.replaced(j, time)
        self._parts.health.replaced(j, time)
        by_hand = isinstance(self._estimates[j].backlash, ByHand)
        self._judge_backlash(time, renewed=joint if by_hand else None)

    def _judge_backlash(self, time: float, renewed: str | None = None) -> None:
        """At once, since readings by hand may be all that the twin ever gets."""
        parts = self._parts
        self._estimates = parts.estimates()
        found = attributed(parts.health.backlash_findings(self._estimates), self.robot.joints)
        parts.alerts.update(
            found,
            max(time, self.now),
            lambda alert: None if alert.joint == renewed else self._obstacle(alert),
            kind="backlash",
        )

    def regreased_earlier(self, joint: str, time: float) -> None:
        """Let the trend step back then. What was measured since stands, and so do the alerts."""
        health = self._parts.health
        health.prognoses[self.config.joint_names.index(joint)].regreased(time + health.clock_offset)

    def acknowledge(self, alert: int, time: float) -> None:
        self._parts.alerts.acknowledge(alert, time)

    def _reset(self, reset: Reset) -> None:
        for part in self._named.values():
            part.reset(reset)
        for j in reset.indices("replace", "baseline"):
            self.losses.pop(self.config.joint_names[j], None)
        self._estimates = self._parts.estimates()

    # For `twin train`.

    def missed(self, motion: Motion) -> tuple[Array, Array]:
        """The inputs of each joint's own network, and what it is to give, in units of friction."""
        dynamics = self._parts.dynamics
        prediction = dynamics.predict(self._lead.update(motion), exact=True)
        inputs = self._parts.learned.residual.inputs(motion, prediction.residuals)
        return inputs, (motion.torque - prediction.expected) / dynamics.fit.friction

    @property
    def undisturbed(self) -> Mask:
        """The joints with a baseline whose last step had neither contact nor saturation."""
        return np.asarray(self._parts.dynamics.undisturbed.all(axis=0))

    @property
    def networks(self) -> list[Perceptron | None]:
        """Each joint's own, for training to replace."""
        return self._parts.learned.residual.own


def _newest(samples: Array) -> Array:
    """The last value in each column that is not NaN, if there is one."""
    return np.asarray(
        samples[-1 - np.isfinite(samples)[::-1].argmax(axis=0), np.arange(samples.shape[1])]
    )
