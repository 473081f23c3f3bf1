"""The core. Arrays with their timestamps go in and values come out; it has no clock of its own."""

import math
from collections.abc import Callable, Iterable
from itertools import chain, compress

import numpy as np

from twin_node.common.errors import RecordingError
from twin_node.common.records import Action, Record
from twin_node.common.signals import Array, Batch, Finding, Mask, Motion, Snapshot
from twin_node.core import assessment
from twin_node.core.backlash import GearObserver
from twin_node.core.compensation.compensator import FrictionCompensator
from twin_node.core.compensation.inputs import CompensatorInputs
from twin_node.core.compensation.model import CorrectionModel
from twin_node.core.dynamics.estimator import Estimator
from twin_node.core.dynamics.motion import Differentiator
from twin_node.core.encoder import BaselineBuffer, ResidualNetwork, TemporalEncoder
from twin_node.core.health.alerts import AlertBook
from twin_node.core.health.health import Health
from twin_node.core.vibration.monitors import VibrationMonitors
from twin_node.inputs.stream import Step, Stream
from twin_node.model.config import Config
from twin_node.model.robot import describe_robot


class Twin:
    """One robot, continued from `saved` if given.

    A `live` twin takes data whatever its stamps; otherwise it skips what it has seen. With
    `new_baseline`, a saved reference that no longer fits the configuration is dropped, not refused.
    """

    def __init__(
        self,
        config: Config,
        saved: Snapshot | None = None,
        *,
        live: bool = False,
        new_baseline: bool = False,
    ) -> None:
        saved, mechanism, count = saved or {}, describe_robot(config), len(config.joints)
        self.config, joints = config, mechanism.joints
        self.stream = Stream(config, [j.rotary for j in joints], live, saved.get("stream", {}))
        self._differentiator = Differentiator(config)
        self.estimator = Estimator(
            mechanism, config.ambient_temperature, saved.get("estimator", {}), new_baseline
        )
        self.gear, self.encoder = GearObserver(joints), TemporalEncoder(count)
        self.residual = ResidualNetwork(mechanism.transmission, self.encoder.folder)
        self._recall = BaselineBuffer(self.estimator, self.encoder)
        self.sensors = VibrationMonitors(config, mechanism.transmission, saved.get("sensors", {}))
        self.health = Health(config, self.estimator, saved.get("health", {}))
        self.planner = FrictionCompensator(joints, config)
        self.alerts = AlertBook(saved.get("alerts", {}))

        self.now: float = saved.get("now", -math.inf)  # The time of the newest sample.
        self.troubles: dict[str, list[Finding]] = {}  # The drivers' own, such as a full disk.
        self.on_motion: Callable[[Motion], None] | None = None  # Called before learning from it.
        self._live, self._had_reference = live, self.estimator.fit.known
        self._last_seen = np.full(count, np.nan)  # Each joint's newest sample in the open minute.
        self._present: Mask = np.zeros(count, bool)  # In the last step.
        self._records: list[Record] = []
        self._saved_joints: Snapshot = saved.get("joints", {})
        for j, name in enumerate(config.joints):
            if own := self._saved_joints.get(name):
                self.gear.restore(j, own["gear"])
                self.encoder.restore(j, own["encoder"])
                self.residual.restore(j, own.get("residual"))
        self._assess()

    def feed(self, batch: Batch) -> None:
        """Raises `UnseenPastError` if the twin is not live and the data is old but unseen."""
        self._take(self.stream.add(batch))

    def wait(self, elapsed: float, now: float) -> None:
        """Tell a live twin that time has passed, so that it can notice silence."""
        self._take(self.stream.wait(elapsed))
        if self.stream.silent:
            self._close_minute()
            self._judge(now)

    def pause(self) -> None:
        """Take in all that was waiting for later data, as at the end of a recording."""
        self._take(self.stream.flush())

    def flush(self) -> None:
        """Evaluate everything, the open minute included."""
        self.pause()
        for monitor in self.sensors.monitors.values():
            monitor.flush()
        self.encoder.flush()
        self._assess()
        self._close_minute()
        if math.isfinite(self.now):
            self._judge(self.now)

    def _take(self, steps: Iterable[Step]) -> None:
        for step in steps:
            if len(step.joints):
                self._step(step)
            else:
                self.sensors.hear_alone(step.chunks)

    def _step(self, step: Step) -> None:
        """The whole data flow, for half a second of samples."""
        end = float(step.joints.t[-1])
        if end // 60 != self.now // 60:
            self._close_minute()

        motion = self._differentiator.derive(step.joints)
        if self.on_motion:
            self.on_motion(motion)
        prediction = self.estimator.predict(motion)
        self.estimator.learn(motion, prediction.load)
        inertia = self.estimator.fit.now.rotor_inertia, self.estimator.link_inertia
        self.gear.update(motion, prediction.load, motion.torque - prediction.expected, inertia)
        self.sensors.hear(step.chunks)
        self.sensors.follow(motion, prediction.load)
        self.encoder.update(prediction.residuals, self.sensors.index(), self.estimator.undisturbed)
        self._recall.keep(motion, prediction.residuals.temperature[-1])
        self._assess()

        if step.fresh:
            self.health.update(coarse := motion.coarse, self.conditions)
            self.planner.observe(coarse)
        if step.fresh and (self._live or end > self.now):
            self.now = end
            self._present = coarse.present
            self._last_seen[self._present] = end
            self._judge(end)

    def _assess(self) -> None:
        self.conditions = assessment.conditions(
            self.estimator, self.gear, self.encoder, self.sensors
        )

    def _judge(self, now: float) -> None:
        found = self.health.findings(self.conditions, self.sensors.findings())
        others = chain(self.stream.findings(), self.planner.findings(), *self.troubles.values())
        self.alerts.update([*found, *others], now)

    def _close_minute(self) -> None:
        for j in map(int, np.flatnonzero(np.isfinite(self._last_seen))):
            self.health.forecast(j, self.now, self.conditions[j], self.sensors.alarmed(j))
        self._records += self._open_records()
        self._last_seen[:] = np.nan

    def _open_records(self) -> list[Record]:
        if np.isnan(self._last_seen).all():
            return []
        sizes = self.planner.preview(self.situation())
        return assessment.records(
            self._last_seen, self.conditions, self.estimator, self.health, sizes
        )

    def expected(self, motion: Motion) -> Array:
        """The whole torque that this motion needs, from no later sample and none of its effort."""
        prediction = self.estimator.predict(motion, exact=True)
        learned = self.residual.torque(motion, prediction.residuals, self.encoder.latent)
        return prediction.expected + learned * np.nan_to_num(self.estimator.fit.friction)

    def stale(self) -> list[str]:
        """The joints of which no samples are arriving."""
        arriving = self._present & (not self.stream.silent)
        return [name for name, each in zip(self.config.joints, arriving, strict=True) if not each]

    def situation(self) -> CompensatorInputs:
        analytical = assessment.situation(self.conditions, self.estimator, self.health)
        return assessment.with_residual(analytical, self.residual, self.encoder)

    def correction(self) -> CorrectionModel:
        """What the fast loop is to evaluate until it is handed the next."""
        return self.planner.plan(self.situation())

    def take_records(self, open_too: bool = False) -> list[Record]:
        """The minutes closed since the last call. The open one will come again, further on."""
        records, self._records = self._records, []
        return records + self._open_records() if open_too else records

    def begin_baseline(self) -> None:
        """Learn a new reference from all that comes until `close_baseline`, seen before or not."""
        self.stream.revisiting, self._had_reference = True, self.estimator.fit.known
        self.estimator.begin_baseline()
        for j in range(len(self.config.joints)):
            self._start_over(j, self.now)
        for monitor in self.sensors.monitors.values():
            monitor.begin_baseline()

    def close_baseline(self) -> list[str]:
        """Returns the joints that had a reference and now have none.

        Raises `RecordingError` if that is all of them; the twin must then be dropped unsaved.
        """
        self.pause()
        self.stream.revisiting = False
        self.estimator.close_baseline()
        self._recall.hand_over()
        for monitor in self.sensors.monitors.values():
            monitor.close_baseline()
        self.flush()
        known = self.estimator.fit.known
        if self._had_reference.any() and not known.any():
            raise RecordingError(
                "not enough motion with effort for a baseline; the old one is kept"
            )
        return list(compress(self.config.joints, self._had_reference & ~known))

    def maintain(self, joint: str, action: Action, now: float) -> None:
        """A regreasing keeps the reference. The others drop it, and a replacement the usage too."""
        j = self.config.joint_names.index(joint)
        alone = np.arange(len(self.config.joints)) == j
        self._close_minute()
        if action == "regrease":
            self.estimator.expect_step(alone)
            self.encoder.expect_step(j)
            self.health.regreased(j)
            self.alerts.service(joint, now, "friction")
        else:
            self.estimator.forget(alone)
            self._start_over(j, now)
        if action == "replace":
            self.health.usage.reset(j)
        self._assess()

    def _start_over(self, j: int, now: float) -> None:
        self.gear.reset(j)
        self.encoder.reset(j)
        self._recall.start_over(j)
        self.residual.own[j] = None
        self.health.start_over(j)
        for monitor in self.sensors.on(j):
            monitor.reset()
        self.alerts.service(self.config.joint_names[j], now)

    def snapshot(self) -> Snapshot:
        """All that a twin needs to continue from here. It shares arrays with this one."""
        for j, name in enumerate(self.config.joints):
            own = {"gear": self.gear.snapshot(j), "encoder": self.encoder.snapshot(j)}
            self._saved_joints[name] = own | {"residual": self.residual.snapshot(j)}
        parts = "stream", "estimator", "sensors", "health", "alerts"
        whole = {name: getattr(self, name).snapshot() for name in parts}
        return {**whole, "joints": self._saved_joints, "now": self.now}
