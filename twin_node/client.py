"""The controller's side of a correction. Public, and needs only NumPy and rclpy.

    corrections = CorrectionClient(node, {"shoulder": 10.0, "elbow": 6.0})
    ...
    command = controller_torque + corrections.torque()

The twin is never in the command path: if it stops, the correction fades to zero within 100 ms and
the controller carries on. include/twin_node/correction_client.hpp has the same logic in C++.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = ["CorrectionClient", "CorrectionGate"]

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


class CorrectionClient:
    """Subscribes `node` to the twin's corrections. The node must be spun as usual.

    `limits` is as for `CorrectionGate`.
    """

    def __init__(
        self, node: Any, limits: Mapping[str, float], topic: str = "twin/residual"
    ) -> None:
        from rclpy.qos import QoSProfile, ReliabilityPolicy
        from sensor_msgs.msg import JointState

        self._gate = CorrectionGate(limits)
        newest_only = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self.subscription = node.create_subscription(JointState, topic, self._receive, newest_only)

    def torque(self, stamp: Any = None) -> NDArray[np.float64]:
        """The Nm to add to each joint's command now. It never waits.

        Pass the newest joint state's `header.stamp`, and a twin that lags is faded out too.
        """
        return self._gate.torque(time.monotonic(), _seconds(stamp))

    def _receive(self, message: Any) -> None:
        stamp = _seconds(message.header.stamp)
        self._gate.receive(time.monotonic(), stamp, message.name, message.effort)


def _seconds(stamp: Any) -> float:
    """NaN for a stamp that is missing or zero."""
    return math.nan if stamp is None else (stamp.sec + 1e-9 * stamp.nanosec) or math.nan
