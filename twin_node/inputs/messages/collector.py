"""Gathers raw messages as they arrive, and decodes them a batch at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from twin_node.common.signals import Array, Batch, Finding, JointBlock, Level, VibrationChunk
from twin_node.inputs.cleaning.alignment import LIVES
from twin_node.inputs.feet import by_joint, no_feet
from twin_node.inputs.messages import vibration
from twin_node.inputs.messages.audio import AudioDecoder, UndescribedError
from twin_node.inputs.messages.cdr import MalformedError, deserialize, text
from twin_node.inputs.messages.companions import Companion, Timeline
from twin_node.inputs.messages.dynamic_joint_state import DynamicLayouts, Interfaces
from twin_node.inputs.messages.imu import read_imu
from twin_node.inputs.messages.inputs import (
    AUDIO,
    AUDIO_INFO,
    BATTERY_STATE,
    IMU,
    MULTI_ARRAY,
    POINT_CLOUD,
    TEMPERATURE,
    Input,
    inputs_of,
)
from twin_node.inputs.messages.states import StateDecoder, States
from twin_node.model.config import Config
from twin_node.model.legs import contact_columns

LARGEST_MESSAGE = 32 * 2**20
"""Bytes: over ten seconds of three axes at 200 kHz in one chunk."""

MOST_WAITING = 96 * 2**20
"""Bytes between two batches, beyond which messages are dropped: a fifth of the daemon's memory."""

OVERHEAD = 100
"""Bytes that Python needs for each waiting message, besides its contents."""

SLOW_REACH = 2.0
"""Seconds within which a temperature or voltage meets a joint state. Cleaning holds it on."""

INFO_OVERDUE = 12.0
"""Seconds of audio without an AudioInfo that are worth a warning. One is due every five."""

POSITION, VELOCITY, EFFORT = range(3)

_COMPANIONS = {
    "reference": {
        "reference_position": POSITION,
        "reference_velocity": VELOCITY,
        "command": EFFORT,
    },
    "controller_state": {"reference_position": POSITION, "reference_velocity": VELOCITY},
    "motor_currents": {"current": EFFORT},
    "output_states": {"output_position": POSITION},
    "motor_pwm": {"pwm": EFFORT},
    "motors_enabled": {"enabled": EFFORT},
}
_SAMPLES: dict[str, Callable[[bytes], tuple[float, vibration.Samples]]] = {
    POINT_CLOUD: vibration.point_cloud,
    MULTI_ARRAY: vibration.multi_array,
    IMU: vibration.imu,
}

_T = TypeVar("_T")
_Queue = tuple[list[bytes], list[float]]  # Messages, and when they arrived.


class Collector:
    """Turns the messages of all inputs into batches. Bad messages become findings, never errors.

    Joint rows keep their order of arrival, and are not yet cleaned. Not thread-safe.
    """

    def __init__(self, config: Config) -> None:
        self.inputs = inputs_of(config)
        self.waiting = 0  # Bytes.
        self._config, self._by_key = config, {each.key: each for each in self.inputs}
        self._queues: dict[str, dict[str, _Queue]] = {
            each.key: {kind: ([], []) for kind in each.types} for each in self.inputs
        }
        self._heard: set[str] = set()  # The keys of the inputs that have messages waiting.
        self._findings: dict[tuple[str, str], Finding] = {}
        joints = config.joint_names
        self._column = {name: column for column, name in enumerate(joints)}
        self._decoders = {key: StateDecoder(joints) for key in ["joint_states", *_COMPANIONS]}
        devices = [own.device or name for name, own in config.joints.items()]
        distinct, self._device = np.unique(devices, return_inverse=True)  # Two may share a servo.
        self._decoders["dynamic_joint_states"] = StateDecoder(distinct.tolist(), DynamicLayouts)
        servos = np.array([own.pwm_per_effort is not None for own in config.joints.values()])
        self._interfaces = Interfaces(servos, SLOW_REACH)
        self._feet = contact_columns(config)
        self._decoders["foot_contacts"] = StateDecoder(list(self._feet))
        self._contacts = Companion((len(self._feet),), LIVES["contact"])
        self._imu = Companion((6,), LIVES["imu"])
        self._companions = {
            key: Companion((3, len(joints)), life=min(LIVES[signal] for signal in signals))
            for key, signals in _COMPANIONS.items()
        }
        self._temperature = Timeline(len(joints), SLOW_REACH)
        self._voltage, self._ambient = Timeline(1, SLOW_REACH), Timeline(1, SLOW_REACH)
        self._audio = {
            each.sensor: AudioDecoder(config.vibration[each.sensor])
            for each in self.inputs
            if each.sensor and AUDIO in each.types
        }
        self._undescribed_since: dict[str, float] = {}

    @property
    def other_joints(self) -> tuple[str, ...]:
        """Some of the names in joint states that had nothing on a configured joint."""
        return tuple(self._decoders["joint_states"].other_names)

    def add(self, source: Input, message_type: str, raw: bytes, arrival: float) -> None:
        """Queue one CDR message. `arrival` is in seconds, and stands in for a zero stamp."""
        queue, size = self._queues[source.key].get(message_type), len(raw)
        if queue is None:
            self._refuse(source, f"is a {message_type}, not a {' or '.join(source.types)}")
        elif size > LARGEST_MESSAGE:
            self._refuse(source, f"is larger than {LARGEST_MESSAGE >> 20} MiB")
        elif self.waiting > MOST_WAITING:
            self._refuse(source, "came faster than the twin could take it", "messages_dropped")
        else:
            queue[0].append(raw)
            queue[1].append(arrival)
            self._heard.add(source.key)
            self.waiting += size + OVERHEAD

    def extend(
        self, source: Input, message_type: str, raws: list[bytes], arrivals: list[float]
    ) -> None:
        """The same as `add` for each message, but quicker."""
        queue, size = self._queues[source.key].get(message_type), sum(map(len, raws))
        if queue is None or size > LARGEST_MESSAGE or self.waiting > MOST_WAITING:
            for raw, arrival in zip(raws, arrivals, strict=True):
                self.add(source, message_type, raw, arrival)
        elif raws:
            queue[0].extend(raws)
            queue[1].extend(arrivals)
            self._heard.add(source.key)
            self.waiting += size + OVERHEAD * len(raws)

    def take(self) -> Batch:
        """All that was added since the last batch. Its findings are of those messages only."""
        joints = self._joints()
        chunks = [chunk for each in self.inputs for chunk in self._chunks(each)]
        findings, self._findings, self.waiting = tuple(self._findings.values()), {}, 0
        self._heard.clear()
        return Batch(joints, tuple(sorted(chunks, key=lambda chunk: chunk.t)), findings)

    def _joints(self) -> JointBlock:
        states = self._states("joint_states")
        t = np.where(states.t == 0, states.arrival, states.t)
        states = States(t, states.arrival, states.values)
        position, velocity, effort = states.values.transpose(1, 0, 2)
        signals: dict[str, Array] = {"position": position, "velocity": velocity, "effort": effort}
        for key, companion in self._companions.items():
            if self._has_waiting(key):
                companion.extend(self._states(key))
            if companion:
                values, age = companion.at(states)
                if key == "output_states":  # Or the travel since would pass for backlash.
                    speed = np.where(np.isfinite(velocity), velocity, 0.0)
                    values[:, POSITION] += speed * age[:, POSITION]
                for name, part in _COMPANIONS[key].items():
                    first = signals.get(name, values[:, part])
                    signals[name] = np.where(np.isnan(first), values[:, part], first)
        # Slow sensors often have a clock of their own, and when they arrive is exact enough.
        self._record(self._temperature, "joint_temperatures", self._read_temperature)
        self._record(self._voltage, "battery_state", _read_voltage)
        self._record(self._ambient, "ambient_temperature", _read_ambient)
        if self._temperature:
            signals["temperature"] = self._temperature.at(states.arrival)[0]
        if self._voltage:
            signals["bus_voltage"] = self._voltage.at(states.arrival)[0][:, 0]
        if self._ambient:
            signals["ambient_temperature"] = self._ambient.at(states.arrival)[0][:, 0]
        if self._has_waiting("dynamic_joint_states"):
            messages = self._states("dynamic_joint_states")
            self._interfaces.extend(replace(messages, values=messages.values[..., self._device]))
        self._interfaces.complete(signals, states)
        return JointBlock.of(t, len(self._column), **signals, **self._base_and_feet(states))

    def _base_and_feet(self, states: States) -> dict[str, Array]:
        if self._has_waiting("imu"):
            read = self._each(self._by_key["imu"], IMU, read_imu)
            table = np.array([[t, arrival, *row] for arrival, (t, row) in read]).reshape(-1, 8)
            self._imu.extend(States(table[:, 0], table[:, 1], table[:, 2:]))
        if self._has_waiting("foot_contacts"):
            self._contacts.extend(self._foot_contacts())
        signals = {"imu": self._imu.at(states)[0]} if self._imu else {}
        if self._contacts:
            by_foot = zip(self._feet, self._contacts.at(states)[0].T, strict=True)
            signals["contact"] = by_joint(dict(by_foot), self._feet, len(self._column))
        return signals

    def _foot_contacts(self) -> States:
        source, messages = self._by_key["foot_contacts"], self._states("foot_contacts")
        names = (name for each in self._decoders[source.key].last_layouts for name in each.names)
        if others := [name for name in dict.fromkeys(names) if name not in self._feet]:
            message = f"Contacts on {source.topic} were left out: {no_feet(others, self._feet)}."
            self._findings[source.key, "no_foot"] = Finding("data", "no_foot", "info", message)
        return replace(messages, values=messages.values[:, EFFORT])

    def _states(self, key: str) -> States:
        source = self._by_key[key]
        raws, arrivals = self._drain(source, source.types[0])
        return self._decoders[key].decode(raws, arrivals, partial(self._refuse, source))

    def _record(self, timeline: Timeline, key: str, read: Callable[[bytes], Array]) -> None:
        if not self._has_waiting(key):
            return
        source = self._by_key[key]
        if readings := list(self._each(source, source.types[0], read)):
            arrivals, values = zip(*readings, strict=True)
            timeline.extend(np.array(arrivals), np.array(values))

    def _read_temperature(self, raw: bytes) -> Array:
        message, row = deserialize(raw, TEMPERATURE), np.full(len(self._column), np.nan)
        if (joint := text(message.frame_id)) in self._column:
            row[self._column[joint]] = message.temperature
        return row

    def _chunks(self, source: Input) -> Iterator[VibrationChunk]:
        if source.sensor is None:
            return
        readers = _SAMPLES
        if audio := self._audio.get(source.sensor):
            list(
                self._each(self._by_key[f"audio_info.{source.sensor}"], AUDIO_INFO, audio.describe)
            )
            readers = {AUDIO: audio.read}
        if not self._has_waiting(source.key):
            return
        rate = self._config.vibration[source.sensor].rate_hz
        for kind, read in readers.items():
            timed = [
                (stamp or arrival - (len(samples) - 1) / rate, samples)
                for arrival, (stamp, samples) in self._each(source, kind, read)
                if len(samples)
            ]
            for t, samples in vibration.gather(timed, rate) if kind == IMU and timed else timed:
                yield VibrationChunk(source.sensor, t, samples)

    def _each(
        self, source: Input, kind: str, read: Callable[[bytes], _T]
    ) -> Iterator[tuple[float, _T]]:
        for raw, arrival in zip(*self._drain(source, kind), strict=True):
            try:
                yield arrival, read(raw)
            except UndescribedError as error:
                waited = arrival - self._undescribed_since.setdefault(source.key, arrival)
                self._refuse(source, error, expected=waited < INFO_OVERDUE)
            except MalformedError as error:
                self._refuse(source, error)

    def _has_waiting(self, key: str) -> bool:
        return key in self._heard

    def _drain(self, source: Input, kind: str) -> _Queue:
        queues = self._queues[source.key]
        queue, queues[kind] = queues[kind], ([], [])
        return queue

    def _refuse(
        self, source: Input, why: object, kind: str = "unusable_message", expected: bool = False
    ) -> None:
        if (source.key, kind) not in self._findings:
            message = f"A message on {source.topic} was left out because it {why}."
            level: Level = "info" if source.guessed or expected else "warning"
            finding = Finding("data", kind, level, message, sensor=source.sensor)
            self._findings[source.key, kind] = finding


def _read_voltage(raw: bytes) -> Array:
    return np.array([deserialize(raw, BATTERY_STATE).voltage])


def _read_ambient(raw: bytes) -> Array:
    return np.array([deserialize(raw, TEMPERATURE).temperature])
