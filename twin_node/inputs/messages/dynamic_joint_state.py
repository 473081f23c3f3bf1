"""A drive's further signals, from a control_msgs/DynamicJointState."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, Mask, zeroed
from twin_node.inputs.cleaning.alignment import FAST
from twin_node.inputs.cleaning.values import signed
from twin_node.inputs.messages.companions import Companion, Timeline
from twin_node.inputs.messages.joint_state import Cursor, Layouts
from twin_node.inputs.messages.states import States

CURRENT, PWM, ENABLED, TEMPERATURE, SUPPLY, VOLTAGE = range(6)

_ROWS = {
    "current": CURRENT,
    "temperature": TEMPERATURE,
    "voltage": VOLTAGE,
    # ROBOTIS's driver names a servo's registers. It also accepts `torque_enable` on a joint, but
    # leaves that at 0 for ever.
    "Present PWM": PWM,
    "Torque Enable": ENABLED,
    "Present Temperature": TEMPERATURE,
    "Present Input Voltage": SUPPLY,
}

FULL_PWM = 885
"""Counts of a Dynamixel of the X or MX series at full voltage. They come as 16 unsigned bits."""


class DynamicLayouts(Layouts):
    """It begins as a JointState does. Then each joint has its interfaces' names, and values."""

    rows = VOLTAGE + 1

    def _places(self, cursor: Cursor, names: list[str]) -> Iterator[tuple[int, str, int]]:
        for name in names[: cursor.count()]:
            for interface, place in zip(cursor.names(), cursor.doubles(), strict=False):
                if interface in _ROWS:
                    yield _ROWS[interface], name, place


class Interfaces:
    """Stands in for a signal's own topic, on joints that have never had a value from that.

    So a joint's signal does not switch between two sensors whenever one of them is late. Only on
    the `servos` is `voltage` the supply's: another drive may mean its winding's.
    """

    def __init__(self, servos: Mask, reach: float) -> None:
        self._servos, self._fast = servos, Companion((TEMPERATURE, len(servos)), FAST["current"])
        self._temperatures, self._supply = Timeline(len(servos), reach), Timeline(1, reach)
        self._served: dict[str, Mask] = {}

    def extend(self, messages: States) -> None:
        fast, slow = np.split(messages.values.copy(), [TEMPERATURE], axis=1)
        fast[:, PWM] = signed(fast[:, PWM], 2.0**16) / FULL_PWM
        self._fast.extend(replace(messages, values=fast))
        # An interface that a driver declares and never writes is NaN, or 0.
        celsius, supply, voltage = np.where(slow == 0, np.nan, slow).swapaxes(0, 1)
        self._temperatures.extend(messages.arrival, celsius)
        volts = np.hstack([supply, voltage[:, self._servos]])
        count = np.isfinite(volts).sum(axis=1, keepdims=True)
        mean = zeroed(volts).sum(axis=1, keepdims=True) / np.where(count, count, np.nan)
        self._supply.extend(messages.arrival, mean)

    def complete(self, signals: dict[str, Array], states: States) -> None:
        """Add to the `signals` that go with these states."""
        for signal in signals.keys() & {"current", "pwm", "enabled", "temperature", "bus_voltage"}:
            given = ~np.isnan(signals[signal]).all(axis=0)
            self._served[signal] = np.asarray(self._served.get(signal, False) | given)
        if not self._temperatures:
            return
        fast = self._fast.at(states)[0]
        for signal, values in (
            ("current", fast[:, CURRENT]),
            ("pwm", fast[:, PWM]),
            ("enabled", fast[:, ENABLED]),
            ("temperature", self._temperatures.at(states.arrival)[0]),
            ("bus_voltage", self._supply.at(states.arrival)[0][:, 0]),
        ):
            own = signals.get(signal, np.nan)
            signals[signal] = np.where(self._served.get(signal, False), own, values)
