"""All the accelerometers, each beside the motion of its joint."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from twin_node.common.lifecycle import Reset
from twin_node.common.signals import Array, Estimate, Finding, Motion, VibrationChunk
from twin_node.core.vibration import SensorMonitor
from twin_node.core.vibration.shaft import HISTORY, NEIGHBOURS
from twin_node.model.config import Config
from twin_node.model.robot import RobotDescription
from twin_node.state.schema.sensors import VibrationState

SILENT = 60.0
"""Seconds of joint states without a chunk. Some sensors send only a burst every 20 or 30 s."""


class _Moves(NamedTuple):
    """What the monitors need of one step."""

    t: Array
    position: Array
    velocity: Array
    torque: Array
    load: Array


class VibrationMonitors:
    """Routes samples to each sensor's monitor, and sums the monitors up by joint."""

    def __init__(self, config: Config, robot: RobotDescription) -> None:
        self._config, self._transmission = config, (transmission := robot.transmission)
        # Without masses, the load is known only after the baseline, and would fall in other bins.
        weighed = (c for c in robot.chains if c.body.links and c.body.nominal.any())
        self._weighed = {j for chain in weighed for j in chain.columns}
        self._column = {n: config.joint_names.index(s.joint) for n, s in config.vibration.items()}
        joints = range(len(config.joints))
        self._beside = {
            name: sorted(joints, key=lambda j: abs(j - own))[1 : 1 + NEIGHBOURS]
            for name, own in self._column.items()
        }
        self._silence = dict.fromkeys(config.vibration, 0.0)
        self._heard: set[str] = set()  # The sensors that have sent anything. They get each step.
        self._recent: deque[_Moves] = deque()  # For the others, in case they begin.
        self.monitors = {
            name: SensorMonitor(name, sensor, float(transmission.ratios[self._column[name]]))
            for name, sensor in config.vibration.items()
        }

    def update_alone(self, chunks: Iterable[VibrationChunk]) -> None:
        """Take chunks for which no joint states came, and let the monitors give up on them."""
        for chunk in chunks:
            self._route([chunk])
            self.monitors[chunk.sensor].update(chunk.t)

    def update(self, chunks: Iterable[VibrationChunk], motion: Motion, load: Array) -> None:
        """Analyse all the samples up to the end of this motion."""
        if not self.monitors:
            return
        self._route(chunks)
        moves = _Moves(motion.t, motion.position, motion.velocity, motion.torque, load)
        self._remember(moves)
        seconds = float(motion.dt.sum())
        for name, monitor in self.monitors.items():
            if name in self._heard:
                self._send(name, moves)
                monitor.update(float(motion.t[-1]))
            self._silence[name] += seconds

    def shed(self, shedding: bool) -> None:
        for monitor in self.monitors.values():
            monitor.shed(shedding)

    def on(self, j: int) -> list[SensorMonitor]:
        return [self.monitors[name] for name, column in self._column.items() if column == j]

    def alarmed(self, j: int) -> bool:
        """Whether any of a joint's sensors reports wear."""
        found = (finding for monitor in self.on(j) for finding in monitor.findings())
        return any(each.category == "wear" and each.level != "info" for each in found)

    def index(self) -> Array:
        """Each joint's worst vibration health index, or NaN."""
        worst = np.full(len(self._config.joints), np.nan)
        for name, j in self._column.items():
            if isinstance(index := self.monitors[name].reading.health_index, Estimate):
                worst[j] = np.fmax(worst[j], index.value)
        return worst

    def findings(self) -> list[Finding]:
        found = [finding for monitor in self.monitors.values() for finding in monitor.findings()]
        for name, sensor in self._config.vibration.items():
            if self._silence[name] > SILENT:
                message = (
                    f"No samples are coming on {sensor.topic}, so it shows nothing of the joint."
                )
                found.append(Finding("data", "stale", "warning", message, sensor.joint, name))
        return found

    def reset(self, reset: Reset) -> None:
        for j in reset.indices("bearing", "replace", "baseline"):
            for monitor in self.on(j):
                monitor.reset()
        for j in reset.indices("transmission"):
            for monitor in self.on(j):
                monitor.recouple()

    def state(self) -> VibrationState:
        return VibrationState({name: each.state() for name, each in self.monitors.items()})

    def load(self, state: VibrationState) -> None:
        for name in self.monitors.keys() & state.sensors.keys():
            self.monitors[name].load(state.sensors[name])

    def _route(self, chunks: Iterable[VibrationChunk]) -> None:
        for chunk in chunks:
            if chunk.sensor not in self._heard:
                self._heard.add(chunk.sensor)
                for moves in self._recent:
                    self._send(chunk.sensor, moves)
            self.monitors[chunk.sensor].add_chunk(chunk)
            self._silence[chunk.sensor] = 0.0

    def _remember(self, moves: _Moves) -> None:
        """As much as a monitor would have kept."""
        recent = self._recent
        if recent and moves.t[0] < recent[-1].t[-1]:  # The clock was set back.
            recent.clear()
        while recent and recent[0].t[-1] < recent[-1].t[-1] - HISTORY:
            recent.popleft()
        recent.append(moves)

    def _send(self, name: str, moves: _Moves) -> None:
        j = self._column[name]
        ratio, load = self._transmission.ratios[j], moves.load[:, j]
        shaft = ratio * moves.position[:, j], ratio * moves.velocity[:, j]
        load = np.where(np.isfinite(load) & (j in self._weighed), load, moves.torque[:, j])
        self.monitors[name].add_motion(moves.t, *shaft, load, moves.velocity[:, self._beside[name]])
