"""The controller's side of a correction. Public, and needs only NumPy and rclpy.

    corrections = CorrectionClient(node, {"shoulder": 10.0, "elbow": 6.0})
    command = controller_torque + corrections.torque()

or, for a robot that takes positions,

    offsets = OffsetClient(node, {"shoulder": OffsetLimits(0.02, rate=0.3, lower=-3.0, upper=3.0)})
    command = offsets.command(setpoint)

The twin is never in the command path: if it stops, a torque fades to zero within 100 ms, an offset
at its rate, and the controller carries on. include/twin_node/correction_client.hpp has the same
logic in C++.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["CorrectionClient", "CorrectionGate", "OffsetClient", "OffsetGate", "OffsetLimits"]

HOLD = 0.05
"""Seconds for which a correction holds in full: a few lost messages, or a 30 Hz driver's cycle."""

FADE = 0.04
"""Seconds in which it then fades out, or back in. That leaves a 100 Hz loop a cycle to spare."""


class CorrectionGate:
    """Orders, clamps and fades corrections, with no ROS in it and no clock of its own.

    `limits` maps each joint, in the caller's order, to the most Nm that it may be given. One
    thread may call `receive` while another calls `torque`. Raises `ValueError` for a limit that
    is negative or not finite.
    """

    def __init__(self, limits: Mapping[str, float]) -> None:
        for name, limit in limits.items():
            if not 0 <= limit < math.inf:
                raise ValueError(f"the limit of `{name}` must be finite and not negative: {limit}")
        self._limits = {name: float(limit) for name, limit in limits.items()}
        self._newest = dict.fromkeys(limits, (0.0, -math.inf, math.nan))  # Nm, arrival, stamp.
        self._gains = dict.fromkeys(limits, 0.0)
        self._now = math.nan

    def receive(
        self, now: float, stamp: float, names: Iterable[str], efforts: Iterable[float]
    ) -> None:
        """Take a message that arrived at `now`. Other joints and non-finite values are ignored."""
        for name, effort in zip(names, efforts, strict=False):
            limit = self._limits.get(name)
            if limit is not None and math.isfinite(effort):
                self._newest[name] = min(max(effort, -limit), limit), now, stamp

    def torque(self, now: float, stamp: float = math.nan) -> NDArray[np.float64]:
        """The Nm to add to each joint's command at `now`, on the clock that `receive` was given.

        With the `stamp` of the newest joint state, late answers fade as missing ones do.
        """
        rise = (now - self._now) / FADE if now > self._now else 0.0
        self._now, torques = now, []
        for name, (effort, arrival, answered) in self._newest.items():
            # Another thread's message can be a moment newer than `now`. Much newer means that
            # the clock was set back.
            age = abs(now - arrival)
            if stamp - answered > age:
                age = stamp - answered
            allowed = min(1 - (age - HOLD) / FADE, 1.0) if age < HOLD + FADE else 0.0
            self._gains[name] = gain = min(self._gains[name] + rise, allowed)
            torques.append(gain * effort)
        return np.array(torques, dtype=np.float64)


@dataclass(frozen=True)
class OffsetLimits:
    """What one joint's position command may be given. For a linear joint, read m for rad."""

    offset: float  # rad
    rate: float  # rad/s at which the offset may change, also as it fades.
    lower: float = -math.inf  # The joint's position limits.
    upper: float = math.inf

    def __post_init__(self) -> None:
        if not 0 < self.rate < math.inf:
            raise ValueError(f"the rate of an offset must be finite and positive: {self.rate}")
        if not self.lower <= self.upper:
            raise ValueError(f"position limits must be in order: {self.lower}, {self.upper}")


class OffsetGate:
    """A `CorrectionGate` for position offsets, which then holds them to a rate and to a range.

    `limits` has the joints in the caller's order. Raises `ValueError` like `CorrectionGate`.
    """

    def __init__(self, limits: Mapping[str, OffsetLimits]) -> None:
        self._gate = CorrectionGate({name: own.offset for name, own in limits.items()})
        self._limits, self._offsets, self._now = (
            list(limits.values()),
            [0.0] * len(limits),
            math.nan,
        )

    def receive(
        self, now: float, stamp: float, names: Iterable[str], offsets: Iterable[float]
    ) -> None:
        """Take a message's `position`, as `CorrectionGate.receive` does its `effort`."""
        self._gate.receive(now, stamp, names, offsets)

    def command(
        self, now: float, setpoints: ArrayLike, stamp: float = math.nan
    ) -> NDArray[np.float64]:
        """The setpoints with their offsets added. Raises `ValueError` unless each joint has one.

        An offset takes no command beyond a position limit, nor further beyond it than it was.
        """
        commands = np.array(setpoints, dtype=np.float64)
        if commands.shape != (len(self._limits),):
            raise ValueError(f"expected {len(self._limits)} setpoints, not {commands.shape}")
        # A loop that has paused must not make up for it in one step.
        dt, self._now = min(now - self._now, HOLD) if now > self._now else 0.0, now
        rows = self._limits, commands.tolist(), self._gate.torque(now, stamp).tolist()
        for j, (own, setpoint, wanted) in enumerate(zip(*rows, strict=True)):
            last, most = self._offsets[j], own.rate * dt
            offset = min(max(wanted, last - most), last + most) if math.isfinite(setpoint) else 0.0
            commands[j] = command = setpoint + offset
            if offset > 0 and command > own.upper:
                commands[j], offset = max(own.upper, setpoint), max(own.upper - setpoint, 0.0)
            elif offset < 0 and command < own.lower:
                commands[j], offset = min(own.lower, setpoint), min(own.lower - setpoint, 0.0)
            self._offsets[j] = offset
        return commands


class CorrectionClient:
    """Subscribes `node` to the twin's corrections. The node must be spun as usual.

    `limits` is as for `CorrectionGate`.
    """

    def __init__(
        self, node: Any, limits: Mapping[str, float], topic: str = "twin/residual"
    ) -> None:
        self._gate = CorrectionGate(limits)
        self.subscription = _subscribe(node, topic, "effort", self._gate.receive)

    def torque(self, stamp: Any = None) -> NDArray[np.float64]:
        """The Nm to add to each joint's command now. It never waits.

        Pass the newest joint state's `header.stamp`, and a twin that lags is faded out too.
        """
        return self._gate.torque(time.monotonic(), _seconds(stamp))


class OffsetClient:
    """The same for position offsets. `limits` is as for `OffsetGate`."""

    def __init__(
        self, node: Any, limits: Mapping[str, OffsetLimits], topic: str = "twin/residual"
    ) -> None:
        self._gate = OffsetGate(limits)
        self.subscription = _subscribe(node, topic, "position", self._gate.receive)

    def command(self, setpoints: ArrayLike, stamp: Any = None) -> NDArray[np.float64]:
        """The setpoints with their offsets added. Call it once in every cycle; it never waits.

        The twin's reference must be the setpoints, not this command.
        """
        return self._gate.command(time.monotonic(), setpoints, _seconds(stamp))


def _subscribe(node: Any, topic: str, field: str, receive: Callable[..., None]) -> Any:
    from rclpy.qos import QoSProfile, ReliabilityPolicy
    from sensor_msgs.msg import JointState

    def heard(message: Any) -> None:
        stamp = _seconds(message.header.stamp)
        receive(time.monotonic(), stamp, message.name, getattr(message, field))

    newest_only = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
    return node.create_subscription(JointState, topic, heard, newest_only)


def _seconds(stamp: Any) -> float:
    """NaN for a stamp that is missing or zero."""
    return math.nan if stamp is None else (stamp.sec + 1e-9 * stamp.nanosec) or math.nan
